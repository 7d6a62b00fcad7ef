"""PyTorch picks between three forms of an optimizer by device. Here they all take the steps of the plain one."""

import functools
from collections.abc import Sequence
from typing import Any

import torch
from torch.optim.adam import adam
from torch.optim.sgd import sgd

from ._elementwise import ONE_STEP, is_one_step
from ._table import COMPOSITES, KERNELS, Kernel, covers
from ._tensors import FLOATS, Tensor, require


def for_each(name: str) -> Kernel | None:
    """The kernel of `_foreach_NAME`."""
    kernel = KERNELS.get("linalg_vector_norm" if name == "norm" else name)
    return kernel and functools.partial(_for_each, name, kernel)


def _for_each(name: str, kernel: Kernel, *args: Any, **kwargs: Any) -> Any:
    step = name.removesuffix("_")
    if step in ("addcmul", "addcdiv") and isinstance(args[-1], torch.Tensor):
        args = (*args[:-1], args[-1].tolist())
    if name == "norm" and args[2:]:
        args, kwargs = args[:2], {"dtype": args[-1]}
    lists = [each for each in args if isinstance(each, list | tuple)]
    require(all(each.dtype in FLOATS for each in lists[0]), "its list holds integers")
    calls = [*zip(*(each if isinstance(each, list | tuple) else [each] * len(lists[0]) for each in args), strict=True)]
    if step in ONE_STEP and all(is_one_step(step, *call, **kwargs) for call in calls):
        return NotImplemented
    results = []
    for call in calls:
        result = kernel(*call, **kwargs)
        results.append(getattr(torch.ops.aten, name)(*call, **kwargs) if result is NotImplemented else result)
    return results if name == step else None


def _unscaled(grad_scale: Tensor = None, found_inf: Tensor = None, **options: Any) -> dict[str, Any]:
    require(grad_scale is None and found_inf is None, "it has a gradient scaler")
    return options | {"lr": float(options["lr"])}


def _fused_adam(is_decoupled: bool, *lists: Sequence[Tensor], **options: Any) -> None:
    *tensors, steps = lists
    options = _unscaled(**options)
    # Unlike the others, the fused form is called with this step counted.
    adam(*tensors, [*torch.stack(steps).cpu() - 1], foreach=True, decoupled_weight_decay=is_decoupled, **options)


COMPOSITES["_fused_adam_"] = functools.partial(_fused_adam, False)
COMPOSITES["_fused_adamw_"] = functools.partial(_fused_adam, True)


@covers("_fused_sgd_", table=COMPOSITES)
def _fused_sgd(
    weights: Sequence[Tensor], grads: Sequence[Tensor], momenta: Sequence[Tensor], is_first_step: bool, **options: Any
) -> None:
    made = [*momenta] if momenta and not is_first_step else [None] * len(weights)
    sgd(weights, grads, made, foreach=False, **_unscaled(**options))
    if momenta and is_first_step:
        torch._foreach_copy_(momenta, made)
