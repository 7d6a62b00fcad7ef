"""Operations that pick their steps by device, type or shape before a dispatch mode sees them. Each gets one formula."""

import functools
import math
from collections.abc import Sequence

import torch

from . import _operators
from ._table import COMPOSITES, covers
from ._tensors import FLOATS, Tensor, require, wide_type

CHOOSING = ("scaled_dot_product_attention", "rms_norm", "einsum", "linalg_multi_dot", "linalg_vecdot")


@covers("scaled_dot_product_attention", table=COMPOSITES)
def _attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor = None,
    dropout: float = 0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    """A key that is masked gets a weight of 0, and so changes no exact sum: padding and a cache leave no trace."""
    dtype, steps = query.dtype, wide_type(query.dtype)
    require(dtype in FLOATS and key.dtype is dtype and value.dtype is dtype, "its tensors are not of one float type")
    require(mask is None or mask.dtype in (torch.bool, torch.float32, dtype), "its mask has the wrong type")
    require(min(query.dim(), key.dim(), value.dim()) >= 2 + enable_gqa, "its tensors have too few axes")
    if enable_gqa:
        require(all(query.shape[-3] % each.shape[-3] == 0 for each in (key, value)), "its heads do not divide")
        # Before they are widened, so that gradients are rounded as in a model that repeats the heads itself.
        key, value = (each.repeat_interleave(query.shape[-3] // each.shape[-3], -3) for each in (key, value))
    scale = 1 / math.sqrt(query.shape[-1] or 1) if scale is None else scale
    scores = (query.to(steps) * scale) @ key.to(steps).mT
    if mask is not None:
        mask = mask.expand(scores.shape)  # or a mask that is too large would broadcast the scores
        scores = scores.where(mask, -math.inf) if mask.dtype is torch.bool else scores + mask
    if is_causal:
        scores = scores.where(scores.new_ones(scores.shape[-2:], dtype=torch.bool).tril(), -math.inf)
    weights = torch._safe_softmax(scores, -1)
    return ((torch.dropout(weights, dropout, True) if dropout else weights) @ value.to(steps)).to(dtype)


@covers("rms_norm", table=COMPOSITES)
def _rms_norm(x: Tensor, shape: Sequence[int], weight: Tensor = None, eps: float | None = None) -> Tensor:
    row = x.shape[x.dim() - len(shape) :]
    require(shape and [*row] == [*shape] and (weight is None or weight.shape == row), "its shapes do not fit")
    require(x.dtype in FLOATS, f"it does not take elements of {x.dtype}")
    eps = torch.finfo(wide_type(x.dtype)).eps if eps is None else eps
    flat = None if weight is None else weight.flatten()
    return _operators.rms_norm(x.flatten(-len(shape)), flat, eps, dtype=x.dtype).view(x.shape)


@covers("einsum", table=COMPOSITES)
def _einsum(equation: str, tensors: Sequence[Tensor], path: Sequence[int] | None = None) -> Tensor:
    """From left to right. A sum of one term is only a product there, which may be -0 until it is padded."""
    result = torch.ops.aten.einsum.default._op_dk(torch._C.DispatchKey.CompositeImplicitAutograd, equation, tensors)
    return result + 0 if len(tensors) > 1 and result.dtype in FLOATS else result


@covers("linalg_multi_dot", table=COMPOSITES)
def _multi_dot(tensors: Sequence[Tensor]) -> Tensor:
    """From left to right."""
    require(len(tensors) >= 2, "it has too few tensors")
    ranks = [each.dim() for each in tensors]
    require({ranks[0], ranks[-1]} <= {1, 2} and set(ranks[1:-1]) <= {2}, "its tensors are not matrices")
    return functools.reduce(torch.matmul, tensors)


@covers("linalg_vecdot", table=COMPOSITES)
def _vecdot(x: Tensor, y: Tensor, dim: int = -1) -> Tensor:
    require(x.dtype in FLOATS, f"it does not take elements of {x.dtype}")
    x, y = (each.movedim(dim, -1) for each in torch.atleast_1d(torch.broadcast_tensors(x, y)))
    return (x[..., None, :] @ y[..., None])[..., 0, 0]
