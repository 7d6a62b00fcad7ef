"""PyTorch's matrix products."""

import functools

from .. import _core
from .._expression import Expression, fma
from ._table import KERNELS
from ._tensors import FLOATS, DType, Tensor, computed, fill, lazy, require, wide


def product(a: Tensor, b: Tensor, dtype: DType) -> Tensor:
    return computed(Expression(_core.matmul(lazy(a)._operand, lazy(b)._operand, FLOATS[dtype]), {}), a, dtype)


def _multiply(ranks: tuple[int, int], a: Tensor, b: Tensor, dtype: DType = None) -> Tensor:
    require((a.dim(), b.dim()) == ranks and a.shape[:-2] == b.shape[:-2], "its shapes do not fit")
    require(a.dtype is b.dtype, "its tensors differ in type")
    return product(a, b, dtype or a.dtype)


def _multiply_and_add(
    ranks: tuple[int, int], bias: Tensor, a: Tensor, b: Tensor, dtype: DType = None, beta: float = 1, alpha: float = 1
) -> Tensor:
    """The product is rounded before the bias is added, as `linear` does either this or the two apart, by its layout."""
    require(bias.dtype in (a.dtype, dtype), "its tensors differ in type")
    out = _multiply(ranks, a, b, dtype)
    if alpha == beta == 1 and bias.device == out.device:
        return out.add_(bias)
    added = wide(bias.expand_as(out))
    return fill(out, wide(out) * alpha if beta == 0 else fma(added, beta, wide(out) * alpha))


for _name, _ranks in {"mm": (2, 2), "bmm": (3, 3), "mv": (2, 1), "dot": (1, 1), "vdot": (1, 1)}.items():
    KERNELS[_name] = functools.partial(_multiply, _ranks)
for _name, _ranks in {"addmm": (2, 2), "baddbmm": (3, 3), "addmv": (2, 1)}.items():
    KERNELS[_name] = functools.partial(_multiply_and_add, _ranks)
