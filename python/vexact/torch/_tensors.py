"""Between tensors and expressions. PyTorch's dispatcher has vetted the tensors, and keeps their versions."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import torch

from .. import _core
from .._arrays import lend_torch
from .._expression import Expression, cast

Tensor: TypeAlias = Any
DType: TypeAlias = Any
Axes: TypeAlias = Sequence[int] | None

FLOATS = {torch.float16: "f16", torch.bfloat16: "bf16", torch.float32: "f32", torch.float64: "f64"}

# CUDA's own handle for the default stream. Given 0, the engine would wait in order to check keys.
_LEGACY_STREAM = 1


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)


def is_integer(dtype: DType) -> bool:
    """Or bool."""
    return not (dtype.is_floating_point or dtype.is_complex)


def wide_type(dtype: DType) -> DType:
    """The type that steps are computed in."""
    return torch.float64 if dtype is torch.float64 else torch.float32


def common_type(tensors: Iterable[Tensor]) -> DType:
    return functools.reduce(torch.promote_types, {each.dtype for each in tensors if each is not None})


def _aligned(x: Tensor) -> Tensor:
    """Or a copy. Weights that are mapped from a safetensors file, as distilgpt2's are, may start at any byte."""
    return x.clone() if x.data_ptr() % x.itemsize else x


def lazy(x: Tensor, dtype: DType = None) -> Expression:
    operand = lend_torch(_aligned(x), None, False)
    if operand is None:
        raise TypeError(f"it does not take elements of {x.dtype}")
    return Expression(operand if dtype is None or dtype is x.dtype else operand.cast(FLOATS[dtype]), {})


def wide(x: Tensor) -> Expression:
    return lazy(x, wide_type(x.dtype))


def rounded(value: Expression | float, dtype: DType) -> Expression:
    return cast(value, FLOATS[dtype])


def write(outputs: Sequence[Tensor], values: Sequence[Expression]) -> None:
    """To aligned tensors. On a GPU it only enqueues, on PyTorch's current stream."""
    first = outputs[0]
    stream = (torch._C._cuda_getCurrentRawStream(first.get_device()) or _LEGACY_STREAM) if first.is_cuda else 0
    targets = [lazy(each)._operand for each in outputs]
    _core.assign(targets, [each._operand for each in values], stream, torch.get_num_threads(), False)


def fill(out: Tensor, value: Expression) -> Tensor:
    write((target := _aligned(out),), (value,))
    return out if target is out else out.copy_(target)


def computed(value: Expression, beside: Tensor, dtype: DType = None) -> Tensor:
    """A new contiguous tensor, on the device of `beside`, and by default of its type."""
    return fill(beside.new_empty(value.shape, dtype=dtype), value)


def axes_of(x: Tensor, dim: int | Axes) -> Axes:
    """To PyTorch no axes mean all, and a tensor with none has an axis 0."""
    axes = (dim,) if isinstance(dim, int) else dim
    return None if not axes or (x.dim() == 0 and tuple(axes) in ((0,), (-1,))) else axes


def summed_to(value: Expression, like: Tensor) -> Tensor:
    """The gradient of a tensor that was broadcast."""
    shape = value.shape or ()
    own = (1,) * (len(shape) - like.dim()) + like.shape
    if axes := [axis for axis in range(-len(shape), 0) if own[axis] == 1 != shape[axis]]:
        value = value.sum(axis=axes, keepdims=True, dtype=FLOATS[like.dtype])
    return fill(like.new_empty(own), value).view(like.shape)
