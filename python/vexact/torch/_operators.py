"""vexact's functions on tensors, with gradients. `torch.compile` traces what is here, down to one operator each."""

from collections.abc import Sequence
from typing import TypeAlias, TypedDict

import torch
from torch.autograd import forward_ad
from typing_extensions import Unpack  # which PyTorch brings

from . import _library
from ._gradients import WITH_DDOF
from ._tensors import FLOATS, DType, Tensor

Axis: TypeAlias = int | Sequence[int] | None


class Reducing(TypedDict, total=False):
    keepdims: bool
    where: Tensor
    by: Tensor
    groups: int
    dtype: DType


class Spreading(Reducing, total=False):
    ddof: int


def _check(call: str, tensor: Tensor, first: Tensor) -> None:
    if not isinstance(tensor, torch.Tensor):
        raise TypeError(f"vexact.torch.{call}: it takes tensors, not {type(tensor).__name__}")
    if tensor.device != first.device:
        raise RuntimeError(f"vexact.torch.{call}: expected one device, but found {first.device} and {tensor.device}")
    if forward_ad.unpack_dual(tensor).tangent is not None:  # which a custom operator would silently drop
        raise NotImplementedError(f"vexact.torch.{call}: it has no forward-mode derivative")


def _type_of(call: str, dtype: DType, *operands: Tensor) -> DType:
    """Checks the operands, and gives the result's type."""
    common = None
    for each in operands:
        _check(call, each, operands[0])
        if each.dtype not in FLOATS or each.layout != torch.strided:
            kind = f"{each.layout} of {each.dtype}"
            raise NotImplementedError(f"vexact.torch.{call}: it takes dense tensors of 16 to 64-bit floats, not {kind}")
        common = each.dtype if common is None else torch.promote_types(common, each.dtype)
    if dtype is not None and dtype not in FLOATS:
        raise TypeError(f"vexact.torch.{call}: dtype must be one of PyTorch's 16 to 64-bit floats, not {dtype!r}")
    return common if dtype is None else dtype


def _given(*tensors: Tensor) -> list[Tensor]:
    return [each for each in tensors if each is not None]


def _axes(call: str, axis: Axis, rank: int) -> list[int] | None:
    if axis is None:
        return None
    axes = [*axis] if isinstance(axis, Sequence) else [axis]
    for each in axes:
        if not -rank <= each < rank:
            raise IndexError(f"vexact.torch.{call}: axis {each} is out of range for a tensor with {rank} axes")
    return axes


def _reduce(
    call: str,
    operands: Sequence[Tensor],
    axis: Axis,
    keepdims: bool = False,
    where: Tensor = None,
    by: Tensor = None,
    groups: int | None = None,
    ddof: int = 0,
    dtype: DType = None,
) -> Tensor:
    dtype = _type_of(call, dtype, *operands)
    x, y = operands[0], operands[1] if len(operands) == 2 else None
    for each in _given(where, by):
        _check(call, each, x)
    if ddof != 0 and call not in WITH_DDOF:
        raise TypeError(f"vexact.torch.{call}: it takes no ddof")
    if (by is None) != (groups is None):
        raise TypeError(f"vexact.torch.{call}: by and groups go together")
    rank = x.dim() if y is None or x.dim() > y.dim() else y.dim()
    axes = _axes(call, 0 if axis is None and by is not None else axis, rank)
    return _library.reduce(call, x, y, where, by, 0 if groups is None else groups, axes, keepdims, ddof, dtype)


def sum(x: Tensor, *, axis: Axis = None, **options: Unpack[Reducing]) -> Tensor:
    """`vexact.sum`."""
    return _reduce("sum", [x], axis, **options)


def mean(x: Tensor, *, axis: Axis = None, weights: Tensor = None, **options: Unpack[Reducing]) -> Tensor:
    """`vexact.mean`. The weights have a gradient too."""
    return _reduce("mean", [x, *_given(weights)], axis, **options)


def norm(x: Tensor, *, axis: Axis = None, **options: Unpack[Reducing]) -> Tensor:
    """`vexact.norm`. Where it is 0, so is its gradient."""
    return _reduce("norm", [x], axis, **options)


def variance(x: Tensor, *, axis: Axis = None, **options: Unpack[Spreading]) -> Tensor:
    """`vexact.variance`."""
    return _reduce("variance", [x], axis, **options)


def stdev(x: Tensor, *, axis: Axis = None, **options: Unpack[Spreading]) -> Tensor:
    """`vexact.stdev`. Where it is 0, so is its gradient."""
    return _reduce("stdev", [x], axis, **options)


def min(x: Tensor, *, axis: Axis = None, **options: Unpack[Reducing]) -> Tensor:
    """`vexact.min`. Ties share the gradient."""
    return _reduce("min", [x], axis, **options)


def max(x: Tensor, *, axis: Axis = None, **options: Unpack[Reducing]) -> Tensor:
    """`vexact.max`. Ties share the gradient."""
    return _reduce("max", [x], axis, **options)


def dot(x: Tensor, y: Tensor, *, axis: Axis = None, **options: Unpack[Reducing]) -> Tensor:
    """`vexact.dot`."""
    return _reduce("dot", [x, y], axis, **options)


def covariance(x: Tensor, y: Tensor, *, axis: Axis = None, **options: Unpack[Spreading]) -> Tensor:
    """`vexact.covariance`."""
    return _reduce("covariance", [x, y], axis, **options)


def correlation(x: Tensor, y: Tensor, *, axis: Axis = None, **options: Unpack[Reducing]) -> Tensor:
    """`vexact.correlation`."""
    return _reduce("correlation", [x, y], axis, **options)


def _over_rows(call: str, x: Tensor, axis: Axis, keepdims: bool, dtype: DType) -> Tensor:
    dtype = _type_of(call, dtype, x)
    return _library.rows(call, x, _axes(call, axis, x.dim()), keepdims, dtype)


def softmax(x: Tensor, axis: Axis = -1, *, dtype: DType = None) -> Tensor:
    """`vexact.softmax`."""
    return _over_rows("softmax", x, axis, False, dtype)


def log_softmax(x: Tensor, axis: Axis = -1, *, dtype: DType = None) -> Tensor:
    """`vexact.log_softmax`."""
    return _over_rows("log_softmax", x, axis, False, dtype)


def logsumexp(x: Tensor, axis: Axis = -1, keepdims: bool = False, *, dtype: DType = None) -> Tensor:
    """`vexact.logsumexp`."""
    return _over_rows("logsumexp", x, axis, keepdims, dtype)


def rms_norm(x: Tensor, weight: Tensor = None, eps: float = 1e-6, *, dtype: DType = None) -> Tensor:
    """`vexact.rms_norm`."""
    return _library.normalize("rms_norm", x, weight, None, eps, _type_of("rms_norm", dtype, x, *_given(weight)))


def layer_norm(
    x: Tensor, weight: Tensor = None, bias: Tensor = None, eps: float = 1e-5, *, dtype: DType = None
) -> Tensor:
    """`vexact.layer_norm`."""
    dtype = _type_of("layer_norm", dtype, x, *_given(weight, bias))
    return _library.normalize("layer_norm", x, weight, bias, eps, dtype)


def matmul(a: Tensor, b: Tensor, *, dtype: DType = None) -> Tensor:
    """`vexact.matmul`, of dense tensors. Each element of a gradient is exact too, and rounded once."""
    dtype = _type_of("matmul", dtype, a, b)
    if a.dim() == 0 or b.dim() == 0:
        raise RuntimeError("vexact.torch.matmul: both tensors need an axis")
    result = _library.matmul("matmul", a[None] if a.dim() == 1 else a, b[:, None] if b.dim() == 1 else b, dtype)
    result = result.squeeze(-2) if a.dim() == 1 else result
    return result.squeeze(-1) if b.dim() == 1 else result


def cumsum(x: Tensor, axis: int | None = None, *, dtype: DType = None) -> Tensor:
    """`vexact.cumsum`."""
    dtype = _type_of("cumsum", dtype, x)
    _axes("cumsum", axis, x.dim())
    return _library.cumsum("cumsum", *((x.reshape(-1), 0) if axis is None else (x, axis)), dtype)
