"""Element-wise operations. Each is one formula, computed in f32 or f64 and then cast to the result's type."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import torch

from .._expression import Expression, cast, fma, iota, isfinite, maximum, minimum, sqrt, where
from .._functions import cos, erf, exp, expm1, log, log1p, rsqrt, sigmoid, sin, tanh
from ._table import KERNELS, covers
from ._tensors import FLOATS, DType, Tensor, common_type, fill, lazy, require, rounded, wide_type

Term: TypeAlias = Expression | float

_ROOT_OF_HALF = math.sqrt(0.5)
_NORMAL_PEAK = 1 / math.sqrt(2 * math.pi)
_GELU_SCALE = math.sqrt(2 / math.pi)
_GELU_CUBIC = 0.044715


def _is_whole(y: Expression) -> Expression:
    return (abs(y) >= 2.0**53) | (cast(cast(y, "i64"), "f64") == y)


def power(base: Term, exponent: Term) -> Expression:
    """The usual exponents by a step or two; the rest by exp(y log x) in f64, with the special cases of C's `pow`."""
    if isinstance(base, Expression) and not isinstance(exponent, Expression) and exponent in _POWERS:
        return _POWERS[exponent](base)
    x, y = cast(base, "f64"), cast(exponent, "f64")
    size = exp(where(abs(x) == 1, 0, y * log(abs(x))))
    signed = where(_is_whole(y) & ~_is_whole(y / 2) & ((x < 0) | (1 / x < 0)), -size, size)
    return where(y == 0, 1, where((x < 0) & isfinite(x) & ~_is_whole(y), math.nan, signed))


_POWERS: dict[float, Callable[[Expression], Expression]] = {
    1: lambda x: x,
    2: lambda x: x * x,
    3: lambda x: x * x * x,
    -1: lambda x: 1 / x,
    -2: lambda x: 1 / (x * x),
    0.5: sqrt,
    -0.5: rsqrt,
}


def _divide(x: Expression, y: Term, rounding_mode: str | None = None) -> Expression:
    require(rounding_mode is None, "it has a rounding mode")
    return x / y


def _lerp(start: Expression, end: Expression, weight: Term) -> Expression:
    """From the nearer end, so that weights of 0 and 1 give the ends themselves."""
    require(start.dtype == end.dtype, "its ends differ in type")
    share, gap = cast(weight, start.dtype), end - start
    return where(abs(share) < 0.5, fma(share, gap, start), fma(share - 1, gap, end))


def _clamp(x: Expression, least: Term | None = None, most: Term | None = None) -> Expression:
    require(least is not None or most is not None, "it has no bound")
    x = x if least is None else maximum(x, least)
    return x if most is None else minimum(x, most)


def _gelu_gate(x: Expression, approximate: str) -> Expression:
    require(approximate in ("none", "tanh"), "there is no such approximation")
    return erf(x * _ROOT_OF_HALF) if approximate == "none" else tanh((x * x * x * _GELU_CUBIC + x) * _GELU_SCALE)


def _gelu_gradient(grad: Expression, x: Expression, approximate: str = "none") -> Expression:
    gate = _gelu_gate(x, approximate)
    if approximate == "none":
        density = exp(x * x * -0.5) * _NORMAL_PEAK
    else:
        density = (1 - gate * gate) * (x * x * (3 * _GELU_CUBIC) + 1) * (_GELU_SCALE / 2)
    return grad * ((gate + 1) * 0.5 + x * density)


def _silu_gradient(grad: Expression, x: Expression) -> Expression:
    gate = sigmoid(x)
    return grad * gate * (x * (1 - gate) + 1)


_FORMULAS: dict[str, Callable[..., Expression]] = {
    **{each.__name__: each for each in (sqrt, rsqrt, exp, expm1, log, log1p, sin, cos, tanh, erf, sigmoid)},
    "add": lambda x, y, alpha=1: fma(y, alpha, x),
    "sub": lambda x, y, alpha=1: fma(y, -alpha, x),
    "rsub": lambda x, y, alpha=1: fma(x, -alpha, y),
    "mul": lambda x, y: x * y,
    "div": _divide,
    "reciprocal": _POWERS[-1],
    "pow": power,
    "addcmul": lambda x, y, z, value=1: fma(y * z, value, x),
    "addcdiv": lambda x, y, z, value=1: fma(y / z, value, x),
    "lerp": _lerp,
    # PyTorch leaves open which of two zeros these give.
    "maximum": maximum,
    "minimum": minimum,
    "clamp": _clamp,
    "clamp_min": maximum,
    "clamp_max": minimum,
    "relu": lambda x: maximum(x, 0),
    "gelu": lambda x, approximate="none": x * 0.5 * (_gelu_gate(x, approximate) + 1),
    "gelu_backward": _gelu_gradient,
    "silu": lambda x: x * sigmoid(x),
    "silu_backward": _silu_gradient,
    "sigmoid_backward": lambda grad, y: grad * (1 - y) * y,
    "tanh_backward": lambda grad, y: grad * (1 - y * y),
    "native_dropout_backward": lambda grad, mask, scale: grad * mask * scale,
}


def is_one_step(name: str, x: Any, y: Any = None, alpha: float = 1, rounding_mode: str | None = None) -> bool:
    """Whether PyTorch does it by one IEEE 754 operation on every device.

    It may contract an `alpha`. A GPU divides by a host scalar through its reciprocal. And the devices disagree on
    whether to round a scalar of another type to a 16-bit tensor's type first.
    """
    if alpha != 1 or rounding_mode is not None or not isinstance(x, torch.Tensor):
        return False
    if isinstance(y, torch.Tensor):
        return x.dtype is y.dtype and x.device == y.device
    return name != "div" and x.dtype is wide_type(x.dtype) and not isinstance(y, complex)


ONE_STEP = frozenset({"add", "sub", "mul", "div"})


def _result_type(tensors: Sequence[Tensor]) -> DType:
    """PyTorch's promotion, where that gives floats: tensors with axes outrank those without."""
    floats = [each for each in tensors if each.dtype in FLOATS]
    return common_type([each for each in floats if each.dim()] or floats) if floats else torch.get_default_dtype()


def _apply(name: str, in_place: bool, *args: Any, **kwargs: Any) -> Any:
    if name in ONE_STEP and is_one_step(name, *args, **kwargs):
        return NotImplemented
    tensors = [each for each in args if isinstance(each, torch.Tensor)]
    if not tensors:
        return NotImplemented  # plain numbers, which are the host's on every device
    dtype = tensors[0].dtype if len(tensors) == 1 and tensors[0].dtype in FLOATS else _result_type(tensors)
    on_gpu, steps = next((each for each in tensors if each.is_cuda), None), wide_type(dtype)

    def term(x: Any) -> Any:
        if not isinstance(x, torch.Tensor):
            return x
        is_host_scalar = on_gpu is not None and not x.is_cuda and x.dim() == 0
        return rounded(x.item(), steps) if is_host_scalar else lazy(x, steps)

    value = _FORMULAS[name](*map(term, args), **kwargs)
    if in_place:
        require(args[0].dtype in FLOATS and args[0].shape == value.shape, "the result does not fit")
        return fill(args[0], value if args[0].dtype is dtype else rounded(value, dtype))
    # As in PyTorch, the result's axes lie in memory as an operand's do, which a later `view` may rely on.
    shape, device = value.shape, (tensors[0] if on_gpu is None else on_gpu).device
    like = next((each for each in tensors if each.shape == shape), None)
    if like is None:
        return fill(torch.empty(shape, dtype=dtype, device=device), value)
    return fill(torch.empty_like(like, dtype=dtype, device=device), value)


for _name in _FORMULAS:
    KERNELS[_name] = functools.partial(_apply, _name, False)
    KERNELS[f"{_name}_"] = functools.partial(_apply, _name, True)


@covers("round")
def _round(x: Tensor, decimals: int = 0) -> Any:
    require(decimals == 0, "it has decimals")
    return NotImplemented


@covers("arange")
def _arange(*bounds: float, **options: Any) -> Tensor:
    out = torch.arange(*bounds, **options)
    start, step = bounds[0] if len(bounds) > 1 else 0, bounds[2] if len(bounds) > 2 else 1
    return fill(out, fma(iota(len(out), dtype="f64"), step, start))
