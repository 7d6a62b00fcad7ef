"""PyTorch's reductions, running sums, sums into places, and sorts."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import torch

from .._expression import Expression, where
from ._elementwise import power
from ._table import KERNELS, covers
from ._tensors import FLOATS, Axes, DType, Tensor, axes_of, computed, is_integer, lazy, require, rounded, wide

aten = torch.ops.aten


def _elements(x: Tensor, dtype: DType) -> tuple[Expression, DType]:
    """As PyTorch reads them when it is asked for a type, and the result's type."""
    dtype = dtype or x.dtype
    require(dtype in FLOATS, f"its result is of {dtype}")
    return lazy(x, None if torch.promote_types(x.dtype, dtype) is dtype and x.dtype in FLOATS else dtype), dtype


def _total(name: str, x: Tensor, dim: Axes = None, keepdim: bool = False, dtype: DType = None) -> Any:
    if dtype and is_integer(dtype):
        return NotImplemented
    elements, dtype = _elements(x, dtype)
    return computed(getattr(elements, name)(axis=axes_of(x, dim), keepdims=keepdim, dtype=FLOATS[dtype]), x, dtype)


def _spread(name: str, x: Tensor, dim: Axes = None, correction: float | None = None, keepdim: bool = False) -> Tensor:
    ddof = 1 if correction is None else int(correction)
    require(correction in (None, ddof), "its correction is a fraction")
    return computed(getattr(lazy(x), name)(axis=axes_of(x, dim), keepdims=keepdim, ddof=ddof, dtype=FLOATS[x.dtype]), x)


def _spread_and_mean(name: str, x: Tensor, dim: Axes = None, **options: Any) -> tuple[Tensor, Tensor]:
    return _spread(name, x, dim, **options), _total("mean", x, dim, options.get("keepdim", False))


def _extreme(name: str, x: Tensor, dim: int | Axes = None, keepdim: bool = False) -> Any:
    """PyTorch leaves open which of two zeros it gives, unless it also gives the place, which is the first."""
    if isinstance(dim, int) or x.numel() == 0:
        return NotImplemented
    return computed(getattr(lazy(x), name)(axis=axes_of(x, dim), keepdims=keepdim), x)


for _kernel, _names in (
    (_total, {"sum": "sum", "mean": "mean"}),
    (_spread, {"var": "variance", "std": "stdev"}),
    (_spread_and_mean, {"var_mean": "variance", "std_mean": "stdev"}),
    (_extreme, {"amax": "max", "max": "max", "amin": "min", "min": "min"}),
):
    KERNELS.update({theirs: functools.partial(_kernel, ours) for theirs, ours in _names.items()})


@covers("linalg_vector_norm")
def _norm(x: Tensor, order: float = 2, dim: Axes = None, keepdim: bool = False, dtype: DType = None) -> Any:
    if x.numel() == 0:
        return NotImplemented
    require(dtype is None or torch.promote_types(x.dtype, dtype) is dtype, "its type is narrower than the tensor's")
    if order == 2:
        return _total("norm", x, dim, keepdim, dtype)
    elements, dtype = _elements(x, dtype)
    sizes, along = abs(elements), dict[str, Any](axis=axes_of(x, dim), keepdims=keepdim)
    if math.isinf(order):
        value = sizes.max(**along) if order > 0 else sizes.min(**along)
    elif order in (0, 1):
        value = (sizes if order else sizes != 0).sum(dtype=FLOATS[dtype], **along)
    else:
        value = power(power(rounded(sizes, torch.float64), order).sum(**along), 1 / order)
    return computed(value, x, dtype)


@covers("cumsum")
def _cumsum(x: Tensor, dim: int, dtype: DType = None) -> Any:
    if dtype and is_integer(dtype):
        return NotImplemented
    elements, dtype = _elements(x, dtype)
    if axes_of(x, dim) is None:
        return computed(elements, x, dtype)
    return computed(elements.cumsum(axis=dim, dtype=FLOATS[dtype]), x, dtype)


@covers("embedding_dense_backward")
def _embedding_gradient(grad: Tensor, indices: Tensor, rows: int, padding: int, by_frequency: bool) -> Tensor:
    elements, keys = lazy(grad.reshape(indices.numel(), grad.shape[-1])), lazy(indices.reshape(-1))
    keyed = dict[str, Any](by=where(keys == padding, -1, keys), groups=rows)
    if by_frequency:
        return computed(where(elements.count(**keyed) > 0, elements.mean(dtype=FLOATS[grad.dtype], **keyed), 0), grad)
    return computed(elements.sum(dtype=FLOATS[grad.dtype], **keyed), grad)


def _added(x: Tensor, dim: int, keys: Tensor, source: Tensor, alpha: float = 1) -> Tensor:
    """What goes to each place is summed exactly, and then added to it."""
    require(source.dtype is x.dtype, "its tensors differ in type")
    sums = lazy(source).sum(by=lazy(keys), groups=x.shape[dim], axis=dim, dtype=FLOATS[x.dtype])
    return computed(wide(x) + sums * alpha, x)


def _places(x: Tensor) -> Tensor:
    """Picking from these makes keys, and has PyTorch check the indices."""
    return torch.arange(x.numel(), device=x.device).view(x.shape)


def _added_at(x: Tensor, places: Tensor, source: Tensor) -> Tensor:
    return _added(x.reshape(-1), 0, places.reshape(-1), source.reshape(-1)).view(x.shape)


@covers("index_add")
def _index_add(x: Tensor, dim: int, index: Tensor, source: Tensor, alpha: float = 1) -> Tensor:
    rows, added = torch.atleast_1d(x), torch.atleast_1d(source)
    keys = torch.arange(rows.shape[dim], device=x.device).index_select(0, index)
    shape = [*rows.shape]
    shape[dim] = len(keys)
    require([*added.shape] == shape, "its source has the wrong shape")
    return _added(rows, dim, keys, added, alpha).view(x.shape)


@covers("scatter_add")
def _scatter_add(x: Tensor, dim: int, index: Tensor, source: Tensor) -> Any:
    if index.numel() == 0:
        return NotImplemented
    used = torch.atleast_1d(source)[tuple(map(slice, index.shape or (1,)))]
    return _added_at(x, _places(x).gather(dim, index), used)


@covers("scatter")
def _scatter(x: Tensor, dim: int, index: Tensor, source: Any, reduce: str | None = None) -> Any:
    require(reduce is None, "it reduces: use scatter_add")
    return NotImplemented


@covers("index_put", "_index_put_impl", "_unsafe_index_put")
def _index_put(x: Tensor, indices: Sequence[Tensor], values: Tensor, accumulate: bool = False, _: bool = False) -> Any:
    if not accumulate:
        return NotImplemented
    places = aten.index.Tensor(_places(x), indices)
    values = values.to(x.device) if values.dim() == 0 else values
    return _added_at(x, places, values.expand(places.shape))


@covers("sort")
def _sort(x: Tensor, dim: int = -1, descending: bool = False, stable: bool | None = None) -> Any:
    """Equal elements keep their order."""
    return NotImplemented if stable else aten.sort.stable(x, stable=True, dim=dim, descending=descending)


@covers("topk")
def _topk(x: Tensor, count: int, dim: int = -1, largest: bool = True, _: bool = True) -> Any:
    if x.dim() == 0:
        return NotImplemented
    require(0 <= count <= x.size(dim), "there are too few elements")
    return tuple(each.narrow(dim, 0, count).contiguous() for each in _sort(x, dim, largest))
