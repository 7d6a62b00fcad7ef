"""The operators `torch.ops.vexact.*`. Their gradients are operators too, so that no compiler rearranges either."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch

from .._operands import REFUSALS
from . import _rows
from ._gradients import Reduction
from ._products import product
from ._table import Kernel
from ._tensors import FLOATS, Axes, DType, Tensor, computed, lazy, wide


def _operator(schema: str, fake: Kernel) -> Callable[[Kernel], Any]:
    """`fake` makes an empty result. The first argument of each is the name that its errors begin with."""
    name, _, signature = schema.partition("(")

    def define(kernel: Kernel) -> Any:
        @functools.wraps(kernel)
        def run(call: str, *args: Any) -> Any:
            try:
                return kernel(call, *args)
            except REFUSALS as error:
                cause = str(error).removeprefix("Expression.").removeprefix(f"{call}: ")
                raise RuntimeError(f"vexact.torch.{call}: {cause}") from None

        operator = torch.library.custom_op(f"vexact::{name}", run, mutates_args=(), schema=f"({signature}")
        operator.register_fake(fake)
        return operator

    return define


def _differentiate(operator: Any, backward: Kernel, keeps_result: Callable[[str], bool] = lambda call: False) -> None:
    """`backward` takes which gradients are wanted, the result's gradient, and the arguments, of which the first tensor
    is replaced by the result if `keeps_result`. It gives the gradients of the tensors that follow the name."""

    def save(ctx: Any, inputs: Sequence[Any], output: Tensor) -> None:
        ctx.first_type = inputs[1].dtype
        inputs = (inputs[0], output, *inputs[2:]) if keeps_result(inputs[0]) else inputs
        ctx.save_for_backward(*(each if isinstance(each, torch.Tensor) else None for each in inputs))
        ctx.others = [None if isinstance(each, torch.Tensor) else each for each in inputs]

    def run(ctx: Any, grad: Tensor) -> tuple[Tensor, ...]:
        args = [
            other if tensor is None else tensor for tensor, other in zip(ctx.saved_tensors, ctx.others, strict=True)
        ]
        gradients = backward(ctx.needs_input_grad[1:], ctx.first_type, grad, *args)
        return (None, *gradients, *[None] * (len(args) - 1 - len(gradients)))

    operator.register_autograd(run, setup_context=save)


def _like(x: Tensor, dtype: DType = None) -> Tensor:
    return x.new_empty(x.shape, dtype=dtype)


_REDUCTION = (
    "str call, Tensor x, Tensor? y, Tensor? mask, Tensor? keys, SymInt groups, int[]? axes, bool keepdims, int ddof"
)


def _reduced(*args: Any) -> Tensor:
    reduction = Reduction(*args[:-1])
    return reduction.x.new_empty(reduction.shape(reduction.keepdims), dtype=args[-1])


@_operator(f"reduce({_REDUCTION}, ScalarType dtype) -> Tensor", _reduced)
def reduce(*args: Any) -> Tensor:
    return Reduction(*args[:-1]).value(args[-1])


@_operator(f"reduce_backward({_REDUCTION}, Tensor grad, bool of_y) -> Tensor", lambda *args: _like(args[1 + args[-1]]))
def _reduce_backward(*args: Any) -> Tensor:
    return Reduction(*args[:-2]).gradient(*args[-2:])


def _reduce_gradients(wanted: Sequence[bool], _: DType, grad: Tensor, *args: Any) -> list[Tensor]:
    return [_reduce_backward(*args[:-1], grad, of_y) if wanted[of_y] else None for of_y in (False, True)]


def _over_rows(call: str, x: Tensor, axes: Axes, keepdims: bool, dtype: DType) -> Tensor:
    return _reduced(call, x, None, None, None, 0, axes, keepdims, 0, dtype) if call == "logsumexp" else _like(x, dtype)


@_operator("rows(str call, Tensor x, int[]? axes, bool keepdims, ScalarType dtype) -> Tensor", _over_rows)
def rows(call: str, x: Tensor, axes: Axes, keepdims: bool, dtype: DType) -> Tensor:
    return computed(
        lazy(x).logsumexp(axes, keepdims) if call == "logsumexp" else getattr(lazy(x), call)(axes), x, dtype
    )


@_operator(
    "rows_backward(str call, Tensor grad, Tensor kept, int[]? axes, ScalarType dtype) -> Tensor",
    lambda call, grad, kept, axes, dtype: _like(kept, dtype),
)
def _rows_backward(call: str, grad: Tensor, kept: Tensor, axes: Axes, dtype: DType) -> Tensor:
    """`kept` is the operand of `logsumexp`, and the result of the others."""
    if call == "logsumexp":
        shape = Reduction(call, kept, None, None, None, 0, axes, True, 0).shape(True)
        return computed(wide(grad.reshape(shape)) * lazy(kept).softmax(axes), kept, dtype)
    return (_rows.softmax_gradient if call == "softmax" else _rows.log_softmax_gradient)(grad, kept, axes, dtype)


def _rows_gradients(
    _: Sequence[bool], dtype: DType, grad: Tensor, call: str, kept: Tensor, axes: Axes, *rest: Any
) -> list[Tensor]:
    return [_rows_backward(call, grad, kept, axes, dtype)]


_NORM = "str call, Tensor x, Tensor? weight, Tensor? bias, float eps"


@_operator(f"normalize({_NORM}, ScalarType dtype) -> Tensor", lambda call, x, *rest: _like(x, rest[-1]))
def normalize(call: str, x: Tensor, weight: Tensor, bias: Tensor, eps: float, dtype: DType) -> Tensor:
    others = [None if each is None else lazy(each) for each in ((weight,) if call == "rms_norm" else (weight, bias))]
    return computed(getattr(lazy(x), call)(*others, eps), x, dtype)


@_operator(
    f"normalize_backward({_NORM}, Tensor grad, bool[] wanted) -> Tensor[]",
    lambda call, *args: [_like(each) for each, is_wanted in zip(args, args[-1], strict=False) if is_wanted],
)
def _normalize_backward(
    call: str, x: Tensor, weight: Tensor, bias: Tensor, eps: float, grad: Tensor, wanted: Sequence[bool]
) -> list[Tensor]:
    mean, scale = _rows.mean_and_scale(x, 1, eps) if call == "layer_norm" else (None, _rows.rms_scale(x, eps))
    gradients = _rows.norm_gradients(grad, x, x.shape[-1:], mean, scale, weight, bias, wanted)
    return [each for each in gradients if each is not None]


def _normalize_gradients(wanted: Sequence[bool], _: DType, grad: Tensor, *args: Any) -> list[Tensor]:
    gradients = iter(_normalize_backward(*args[:-1], grad, wanted[:3]))
    return [next(gradients) if each else None for each in wanted[:3]]


def _multiplied(call: str, a: Tensor, b: Tensor, dtype: DType) -> Tensor:
    return a.new_empty((*torch.broadcast_shapes(a.shape[:-2], b.shape[:-2]), a.shape[-2], b.shape[-1]), dtype=dtype)


@_operator("matmul(str call, Tensor a, Tensor b, ScalarType dtype) -> Tensor", _multiplied)
def matmul(call: str, a: Tensor, b: Tensor, dtype: DType) -> Tensor:
    """Of matrices, or stacks of them."""
    return product(a, b, dtype)


def _summed_product(a: Tensor, b: Tensor, like: Tensor) -> Tensor:
    """The gradient of `like`. The axes that it was broadcast along join the summed one, so that it is rounded once."""
    batch = torch.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    own = (1,) * (len(batch) + 2 - like.dim()) + like.shape
    summed = [axis for axis, size in enumerate(batch) if own[axis] == 1 and size != 1]
    if summed:
        last = [*range(-1 - len(summed), -1)]
        a, b = (each.expand(*batch, -1, -1).movedim(summed, last).flatten(last[0]) for each in (a, b.mT))
        b = b.mT
    return matmul("matmul", a, b, like.dtype).view(like.shape)


def _matmul_gradients(
    wanted: Sequence[bool], _: DType, grad: Tensor, call: str, a: Tensor, b: Tensor, dtype: DType
) -> list[Tensor]:
    return [
        _summed_product(grad, b.mT, a) if wanted[0] else None,
        _summed_product(a.mT, grad, b) if wanted[1] else None,
    ]


@_operator("cumsum(str call, Tensor x, int axis, ScalarType dtype) -> Tensor", lambda call, x, axis, to: _like(x, to))
def cumsum(call: str, x: Tensor, axis: int, dtype: DType) -> Tensor:
    return computed(lazy(x).cumsum(axis=axis, dtype=FLOATS[dtype]), x, dtype)


def _cumsum_gradients(
    _: Sequence[bool], dtype: DType, grad: Tensor, call: str, x: Tensor, axis: int, *rest: Any
) -> list[Tensor]:
    return [cumsum(call, grad.flip(axis), axis, dtype).flip(axis)]


_differentiate(reduce, _reduce_gradients)
_differentiate(rows, _rows_gradients, keeps_result=lambda call: call != "logsumexp")
_differentiate(normalize, _normalize_gradients)
_differentiate(matmul, _matmul_gradients)
_differentiate(cumsum, _cumsum_gradients)
