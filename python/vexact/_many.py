"""Reductions whose results are arrays. Each is a lazy reduction, assigned to a new array or to `out`."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

from . import _core, _groups, _libraries, _nulls
from ._core import Operand
from ._keywords import Options
from ._operands import REFUSALS, ArrayLike, labels_of, named, read_nullable, read_reduced, reduced_arguments, write
from ._options import FLOATS, RESULT_TYPES, names_of
from ._results import Stats

_ROUNDED = ("sum", "cumsum", "mean", "norm", "variance", "stdev", "dot", "covariance", "correlation")
_STATS = tuple(field.name for field in dataclasses.fields(Stats))


def rank_of(operands: Sequence[Operand]) -> int:
    return max(len(each.shape or ()) for each in operands)


def _check_weights(x: Operand, weights: Operand, axes: Sequence[int] | None) -> None:
    """`numpy.average` lays weights with one axis along the reduced one. Broadcasting them would give a plain mean."""
    shape = x.shape or ()
    if axes is None or len(axes) != 1 or not -len(shape) <= axes[0] < len(shape):
        return
    size, after = shape[axes[0]], len(shape) - 1 - axes[0] % len(shape)
    if after and size > 1 and weights.shape == (size,):
        wanted = (size, *[1] * after)
        raise ValueError(
            f"mean: weights broadcast from the last axis, so along axis {axes[0]} they need shape {wanted}"
        )


def lazily(
    call: str,
    operands: list[Operand],
    where: Operand | None,
    integers: Operand | None,
    options: Options,
    dtype: str | None,
) -> Operand:
    """`cumsum`, or any reduction but `stats`. The `integers` are the keys or the offsets, if there are any."""
    axes, keep, skip_nan, spoils = options.axis, options.keepdims, options.skip_nan, None
    if call == "mean" and len(operands) == 2:
        _check_weights(operands[0], operands[1], axes)
    groups = _groups.grouping(integers, options)
    if operands[0].has_masks or operands[-1].has_masks:
        operands, where, spoils = _nulls.for_many_results(
            call, operands, where, skip_nan, dtype is not None, axes, groups
        )

    def folded(name: str, terms: list[Operand], kind: str | None) -> Operand:
        if call == "cumsum":
            return _core.cumsum(terms[0], where, axes, kind, skip_nan)
        return _core.reduce_lazily(name, terms, where, axes, keep, groups, kind, options.ddof, skip_nan)

    value = folded(call, operands, dtype)
    if spoils is None:
        return value
    return _nulls.with_masks(value, _core.apply("equal", [folded("sum", [spoils], None), _core.constant(0)]))


def _stats_lazily(
    x: Operand, where: Operand | None, integers: Operand | None, options: Options, dtypes: Sequence[str | None]
) -> list[Operand]:
    """Each field, with a type from `dtypes`. They have the very same operands, and so share a pass."""
    axes, keep, ddof, skip_nan = options.axis, options.keepdims, options.ddof, options.skip_nan
    groups = _groups.grouping(integers, options)
    operands, where, _ = _nulls.for_many_results("stats", [x], where, skip_nan, False, axes, groups)
    default = None if x.dtype in FLOATS else "f64"  # even for the sum
    return [
        _core.reduce_lazily(name, operands, where, axes, keep, groups, dtype or default, ddof, skip_nan)
        for name, dtype in zip(_STATS, dtypes, strict=True)
    ]


def _read_integers(
    call: str, name: str, arrays: Sequence[ArrayLike], operands: list[Operand], options: Options
) -> Operand:
    """The keys or the offsets."""
    given = getattr(options, name)
    operand = _groups.read(call, name, given, functools.partial(read_nullable, stream=options.handle))
    integers = _groups.integers(call, name, operand)
    if labels := labels_of(given):
        others = dict(zip(names_of(call), map(labels_of, arrays), strict=False))
        _groups.check_labels(call, others, labels, rank_of(operands), options)
    return integers


def _arguments(
    call: str, operands: list[Operand], where: Operand | None, integers: Operand | None, options: Options
) -> dict[str, Operand | None]:
    return reduced_arguments(call, operands, where) | ({options.grouped: integers} if options.grouped else {})


def reduce(call: str, arrays: Sequence[ArrayLike], options: Options) -> Any:
    """To a new array, or a `Stats` of them."""
    operands, where = read_reduced(call, arrays, options.where, options.handle)
    integers = _read_integers(call, options.grouped, arrays, operands, options) if options.grouped else None
    first, library = _libraries.first_of((*arrays, options.by, options.offsets) if integers else arrays)
    wait = options.stream is None or not library.follows_streams
    try:
        if call == "stats":
            values = _stats_lazily(operands[0], where, integers, options, [options.dtype] * len(_STATS))
            results, outputs = zip(*(library.allocate(call, first, each, options) for each in values), strict=True)
        else:
            values = [lazily(call, operands, where, integers, options, options.dtype)]
            result, output = library.allocate(call, first, values[0], options)
            results, outputs = (result,), (output,)
        _core.assign(outputs, values, options.handle, options.threads, wait)
    except REFUSALS as error:
        raise named(call, error, _arguments(call, operands, where, integers, options)) from None
    if library.adopt:
        results = tuple(map(library.adopt, results))
    elif library.label and (reduced := _relabelled(call, first, operands, options)) is not None:
        results = tuple(library.label(each, first, reduced, options) for each in results)
    return Stats(**dict(zip(_STATS, results, strict=True))) if call == "stats" else results[0]


def reduced_in(array: Any, operands: list[Operand], options: Options) -> list[int] | None:
    """Which of the array's axes were reduced; None if it lacks the whole shape, so that its labels do not fit."""
    conditions = [_core.apply("isnan", [each]) for each in (operands[0], operands[-1])]  # which any types can pair as
    shape = _core.apply("equal", conditions).shape
    if shape is None or shape != array.shape:
        return None
    return [*range(len(shape))] if options.axis is None else [axis % len(shape) for axis in options.axis]


def _relabelled(call: str, array: Any, operands: list[Operand], options: Options) -> list[int] | None:
    """The same, but a running sum keeps its axis as it is, unless it has made one of several."""
    reduced = reduced_in(array, operands, options)
    if call != "cumsum" or reduced is None:
        return reduced
    return [] if len(reduced) == 1 else None


def reduce_to_out(call: str, arrays: Sequence[ArrayLike], options: Options) -> object:
    out, handle = options.out, options.handle
    operands, where = read_reduced(call, arrays, options.where, handle)
    integers = _read_integers(call, options.grouped, arrays, operands, options) if options.grouped else None
    if call != "stats":
        output = write(call, "out", out, handle)
        outputs, dtypes = {"out": output}, [_rounded_to(output, call, options)]
    elif isinstance(out, Stats):
        outputs = {f"out.{name}": write(call, f"out.{name}", getattr(out, name), handle) for name in _STATS}
        dtypes = [_rounded_to(output, name, options) for name, output in zip(_STATS, outputs.values(), strict=True)]
    else:
        raise TypeError(f"stats: out must be a Stats of arrays, as an earlier call gave, not {type(out).__name__}")
    try:
        if call == "stats":
            values = _stats_lazily(operands[0], where, integers, options, dtypes)
        else:
            values = [lazily(call, operands, where, integers, options, dtypes[0])]
    except REFUSALS as error:
        raise named(call, error, _arguments(call, operands, where, integers, options)) from None
    for name, value in zip(outputs, values, strict=True):
        check_output(call, name, outputs[name], value)
    try:
        _core.assign([*outputs.values()], values, handle, options.threads, options.stream is None)
    except REFUSALS as error:
        raise named(call, error, _arguments(call, operands, where, integers, options) | outputs) from None
    return out


def _rounded_to(output: Operand, reduction: str, options: Options) -> str | None:
    if options.dtype is None and reduction in _ROUNDED and (dtype := output.dtype) in RESULT_TYPES:
        return dtype
    return options.dtype


def check_output(call: str, name: str, output: Operand, value: Operand) -> None:
    """`assign` would broadcast the value, round it a second time, or saturate it."""
    if output.shape != value.shape:
        raise ValueError(f"{call}: {name} has shape {output.shape} and the result has shape {value.shape}")
    to, of = output.dtype, value.dtype
    if to == of:
        return
    if to in RESULT_TYPES:
        is_exact = of not in FLOATS or call in ("min", "max") or name in ("out.min", "out.max")
        holds = is_exact or _bits(to) > _bits(of)
    else:
        holds = not {of, to} & {*FLOATS} and _bits(to) > _bits(of) and (to[0] == "i" or of[0] != "i")
    if not holds:
        raise TypeError(f"{call}: {name} is {to}, which cannot hold every result of type {of}")


def _bits(dtype: str) -> int:
    return 1 if dtype == "bool" else int(dtype.lstrip("bfiu").partition("_")[0])
