"""Finds the way for each overload of an operation: to PyTorch, to a kernel of ours, or to smaller operations."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch._decomp import decomposition_table

from . import _composites, _elementwise, _optimizers, _products, _reductions, _rows  # noqa: F401 (they fill the table)
from ._table import COMPOSITES, DECOMPOSED_BY_DEVICE, KERNELS, PASSING, PASSING_COLLECTIVES, WITH_TIES, Kernel
from ._tensors import Tensor, require

_COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd
_TYPED_BY_OUT = ("arange", "sum", "mean", "cumsum")


class Route(NamedTuple):
    """With nothing set, the operation is not covered."""

    passes: bool = False
    expansion: Kernel | None = None
    """PyTorch has no kernel for it either, only these steps."""
    kernel: Kernel | None = None
    decomposition: Kernel | None = None
    """It runs inside the mode."""
    takes_integers: bool = False


def _stored(result: Tensor, out: Tensor) -> Tensor:
    require(torch.can_cast(result.dtype, out.dtype) and result.device == out.device, "the result does not fit")
    return (out if out.shape == result.shape else out.resize_(result.shape)).copy_(result)


def _in_place(kernel: Kernel, x: Tensor, *args: Any, **kwargs: Any) -> Any:
    result = kernel(x, *args, **kwargs)
    require(result is NotImplemented or result.shape == x.shape, "the result does not fit")
    return result if result is NotImplemented else _stored(result, x)


def _to_outputs(kernel: Kernel, names: Sequence[str], is_typed: bool, *args: Any, **kwargs: Any) -> Any:
    outputs = [kwargs.pop(name) for name in names]
    if is_typed and kwargs.get("dtype") is None:
        kwargs["dtype"] = outputs[0].dtype
    if not any(isinstance(each, torch.Tensor) for each in args):
        kwargs["device"] = outputs[0].device
    results = kernel(*args, **kwargs)
    if results is NotImplemented:
        return results
    return _stored(results, outputs[0]) if len(outputs) == 1 else tuple(map(_stored, results, outputs))


def _with_wide_targets(steps: Kernel, *args: Any, **kwargs: Any) -> Any:
    """A loss's kernels take classes as uint8, but its decomposition indexes by them."""
    return steps(*(each.long() if getattr(each, "dtype", None) is torch.uint8 else each for each in args), **kwargs)


def _kernel_of(op: Any, name: str) -> Kernel | None:
    plain, outputs = name.removesuffix("_"), [each.name for each in op._schema.arguments if each.is_out]
    if name.startswith("_foreach_"):
        return None if outputs else _optimizers.for_each(name.removeprefix("_foreach_"))
    if name not in KERNELS:
        return functools.partial(_in_place, KERNELS[plain]) if plain in KERNELS else None
    return functools.partial(_to_outputs, KERNELS[name], outputs, name in _TYPED_BY_OUT) if outputs else KERNELS[name]


def _has_kernel(op: Any, key: Any) -> bool:
    return bool(
        torch._C._dispatch_has_kernel(op.name()) and torch._C._dispatch_has_kernel_for_dispatch_key(op.name(), key)
    )


@functools.cache
def changes_a_list(op: Any) -> bool:
    return bool(op._schema.name.startswith("aten::_foreach_") and op._schema.name.endswith("_"))


@functools.cache
def route_of(op: Any) -> Route:
    space, _, name = op._schema.name.partition("::")
    plain = name.removesuffix("_").removeprefix("_foreach_")
    if space == "aten" and name in COMPOSITES:
        return Route(decomposition=COMPOSITES[name])
    if op.is_view or torch.Tag.inplace_view in op.tags or torch.Tag.view_copy in op.tags or space in ("vexact", "prim"):
        return Route(passes=True)
    if "c10d" in space and name.startswith(PASSING_COLLECTIVES):
        return Route(passes=True)
    if space == "prims":
        return Route(decomposition=getattr(op, "impl_aten", None))
    # Autograd expands these, but in inference mode and inside a decomposition it does not run. This is its own C++
    # expansion, where `decompose` might take another that is written in Python.
    if _has_kernel(op, _COMPOSITE) and not _has_kernel(op, "CPU") and not _has_kernel(op, "CUDA"):
        return Route(expansion=functools.partial(op._op_dk, _COMPOSITE))
    if space != "aten" or any(part in name for part in DECOMPOSED_BY_DEVICE):
        return Route()
    if plain in PASSING:
        return Route(passes=True)
    if kernel := _kernel_of(op, name):
        return Route(kernel=kernel, takes_integers=name in WITH_TIES)
    if name.startswith("nll_loss") and op in decomposition_table:
        return Route(decomposition=functools.partial(_with_wide_targets, decomposition_table[op]))
    return Route(decomposition=decomposition_table.get(op))
