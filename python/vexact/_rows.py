"""Formulas over rows. Each step is rounded in the operands' type, f32 at least, and each reduction is exact."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from . import _core, _libraries, _many, _nulls
from ._array import Array
from ._core import Operand
from ._keywords import Axes, CastingNow, Options, options_of, takes
from ._libraries import Library
from ._operands import REFUSALS, ArrayLike, check_labels, named, read_nullable, write
from ._options import RESULT_TYPES, tolerance
from ._shortcut import attempt

if TYPE_CHECKING:
    from typing_extensions import Unpack


def arguments(x: ArrayLike, weight: ArrayLike, bias: ArrayLike = None) -> dict[str, ArrayLike]:
    """Those of a norm that were given."""
    return {"x": x} | ({} if weight is None else {"weight": weight}) | ({} if bias is None else {"bias": bias})


def lazily(call: str, operands: Mapping[str, Operand], options: Options, eps: object, dtype: str | None) -> Operand:
    """A null is NaN. A masked element is refused, since it could be neither left out nor given a result."""
    x, valid = operands["x"], []
    for name, each in operands.items():
        if each.present is not None:
            cure = ".filled(value)" if call.endswith("norm") else ".filled(-inf) to leave the masked elements out"
            raise TypeError(f"{call}: {name} is masked: pass the array's {cure}")
        if each.valid is not None and name == "x":
            x = _nulls.cast(x, "f64")
        elif each.valid is not None:
            valid.append(each.valid)
    try:
        if call == "rms_norm":
            value = _core.rms_norm(x, operands.get("weight"), tolerance(call, "eps", eps))
        elif call == "layer_norm":
            value = _core.layer_norm(x, operands.get("weight"), operands.get("bias"), tolerance(call, "eps", eps))
        else:
            value = getattr(_core, call)(x, options.axis, options.keepdims)
    except REFUSALS as error:
        # The engine's errors name the shapes already.
        raise named(call, error, operands if len({each.device for each in operands.values()}) > 1 else {}) from None
    for mask in valid:
        value = _nulls.with_masks(value, mask)
    return value if dtype is None else value.cast(dtype)


def to_out(
    call: str, operands: Mapping[str, Operand], options: Options, value_in: Callable[[str | None], Operand]
) -> object:
    """Writes `out`. `value_in` gives the value in a result type, or in its own."""
    output = write(call, "out", options.out, options.handle)
    value = value_in(options.dtype or (output.dtype if output.dtype in RESULT_TYPES else None))
    _many.check_output(call, "out", output, value)
    try:
        _core.assign([output], [value], options.handle, options.threads, options.stream is None)
    except REFUSALS as error:
        raise named(call, error, {**operands, "out": output}) from None
    return options.out


def to_number(call: str, operands: Mapping[str, Operand], options: Options, value: Operand) -> Any:
    """For a value with no axes."""
    try:
        return Array(_memory=_core.evaluate(value, value.device or "cpu", options.handle, options.threads)).tolist()
    except REFUSALS as error:
        raise named(call, error, operands) from None


def to_new(
    call: str, operands: Mapping[str, Operand], options: Options, value: Operand, first: Any, library: Library
) -> Any:
    """Writes a new array, which the library has yet to adopt or label."""
    wait = options.stream is None or not library.follows_streams
    try:
        result, lent = library.allocate(call, first, value, options)
        assert lent is not None
        _core.assign([lent], [value], options.handle, options.threads, wait)
    except REFUSALS as error:
        raise named(call, error, operands) from None
    return result


def _now(call: str, arrays: Mapping[str, ArrayLike], given: Mapping[str, object], eps: object = 0.0) -> Any:
    in_order = "weight" in arrays or "bias" not in arrays
    if in_order and type(eps) is float and (done := attempt(call, (*arrays.values(),), given, eps)) is not None:
        return done
    options = options_of(call, given)
    operands = {name: read_nullable(call, name, each, options.handle) for name, each in arrays.items()}
    for name, each in arrays.items():
        if name != "x":
            check_labels(call, ("x", name), arrays["x"], each)
    if options.out is not None:
        return to_out(call, operands, options, lambda dtype: lazily(call, operands, options, eps, dtype))
    value = lazily(call, operands, options, eps, options.dtype)
    if call == "logsumexp" and not options.gives_arrays:
        return to_number(call, operands, options, value)
    first, library = _libraries.first_of([*arrays.values()])
    result = to_new(call, operands, options, value, first, library)
    if library.label and (reduced := _many.reduced_in(first, [operands["x"]], options)) is not None:
        return library.label(result, first, reduced if call == "logsumexp" else (), options)
    return library.adopt(result) if library.adopt else result


@takes(CastingNow)
def softmax(x: ArrayLike, axis: Axes = -1, **options: Unpack[CastingNow]) -> Any:
    """`t / sum(t)`, where `t = exp(x - max(x))`."""
    return _now("softmax", {"x": x}, {"axis": axis, **options})


@takes(CastingNow)
def log_softmax(x: ArrayLike, axis: Axes = -1, **options: Unpack[CastingNow]) -> Any:
    """`(x - max(x)) - log1p(r)`, where r is `sum(exp(x - max(x))) - 1`, rounded once."""
    return _now("log_softmax", {"x": x}, {"axis": axis, **options})


@takes(CastingNow)
def logsumexp(x: ArrayLike, axis: Axes = -1, keepdims: bool = False, **options: Unpack[CastingNow]) -> Any:
    """`max(x) + log1p(r)`, with the r of `log_softmax`; or `max(x)` if that is infinite. A number if `axis` is None."""
    return _now("logsumexp", {"x": x}, {"axis": axis, "keepdims": keepdims, **options})


@takes(CastingNow)
def rms_norm(x: ArrayLike, weight: ArrayLike = None, eps: float = 1e-6, **options: Unpack[CastingNow]) -> Any:
    """`x * rsqrt(dot(x, x) / n + eps) * weight` over the last axis, which is the weight's only one."""
    return _now("rms_norm", arguments(x, weight), options, eps)


@takes(CastingNow)
def layer_norm(
    x: ArrayLike, weight: ArrayLike = None, bias: ArrayLike = None, eps: float = 1e-5, **options: Unpack[CastingNow]
) -> Any:
    """`(x - mean(x)) * rsqrt(variance(x) + eps) * weight + bias` over the last axis, as in `rms_norm`."""
    return _now("layer_norm", arguments(x, weight, bias), options, eps)
