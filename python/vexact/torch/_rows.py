"""The softmaxes and the norms, and their gradients."""

from collections.abc import Sequence

import torch

from .._expression import maximum
from .._functions import exp, rsqrt
from ._table import covers
from ._tensors import FLOATS, Axes, DType, Tensor, axes_of, computed, lazy, require, wide, wide_type, write


@covers("_softmax")
def _softmax(x: Tensor, dim: int, widen: bool) -> Tensor:
    return computed(lazy(x).softmax(axes_of(x, dim)), x, torch.float32 if widen else x.dtype)


@covers("_log_softmax")
def _log_softmax(x: Tensor, dim: int, widen: bool) -> Tensor:
    return computed(lazy(x).log_softmax(axes_of(x, dim)), x, torch.float32 if widen else x.dtype)


@covers("logsumexp")
def _logsumexp(x: Tensor, dim: Axes, keepdim: bool = False) -> Tensor:
    dtype = x.dtype if x.dtype in FLOATS else torch.get_default_dtype()
    return computed(lazy(x, dtype).logsumexp(axes_of(x, dim), keepdim), x, dtype)


@covers("_safe_softmax")
def _softmax_or_zeros(x: Tensor, dim: int, dtype: DType = None) -> Tensor:
    """Zeros for a row of -inf. Any other has a finite maximum and a sum of 1 or more, or is NaN, so is not changed."""
    x, axes = x.to(dtype or x.dtype), axes_of(x, dim)
    elements = wide(x)
    powers = exp(elements - maximum(elements.max(axis=axes, keepdims=True), torch.finfo(wide_type(x.dtype)).min))
    return computed(powers / maximum(powers.sum(axis=axes, keepdims=True), 1), x)


def softmax_gradient(grad: Tensor, result: Tensor, axes: Axes, dtype: DType) -> Tensor:
    g, y = wide(grad), wide(result)
    return computed(y * (g - g.dot(y, axis=axes, keepdims=True)), grad, dtype)


def log_softmax_gradient(grad: Tensor, result: Tensor, axes: Axes, dtype: DType) -> Tensor:
    g = wide(grad)
    return computed(g - exp(wide(result)) * g.sum(axis=axes, keepdims=True), grad, dtype)


@covers("_softmax_backward_data")
def _softmax_backward(grad: Tensor, result: Tensor, dim: int, dtype: DType) -> Tensor:
    return softmax_gradient(grad, result, axes_of(grad, dim), dtype)


@covers("_log_softmax_backward_data")
def _log_softmax_backward(grad: Tensor, result: Tensor, dim: int, dtype: DType) -> Tensor:
    return log_softmax_gradient(grad, result, axes_of(grad, dim), dtype)


def mean_and_scale(x: Tensor, rank: int, eps: float) -> tuple[Tensor, Tensor]:
    """Those of `layer_norm`, over the last `rank` axes."""
    elements, axes = wide(x), range(-rank, 0)
    mean = elements.mean(axis=axes, keepdims=True)
    results = x.new_empty(mean.shape, dtype=wide_type(x.dtype)), x.new_empty(mean.shape, dtype=wide_type(x.dtype))
    write(results, (mean, rsqrt(elements.variance(axis=axes, keepdims=True) + eps)))
    return results


def rms_scale(x: Tensor, eps: float) -> Tensor:
    """That of `rms_norm`."""
    elements = wide(x)
    return computed(rsqrt(elements.dot(elements, axis=-1, keepdims=True) / x.shape[-1] + eps), x, wide_type(x.dtype))


@covers("native_layer_norm")
def _layer_norm(x: Tensor, shape: Sequence[int], weight: Tensor, bias: Tensor, eps: float) -> tuple[Tensor, ...]:
    """The bits of `vexact.layer_norm`, with the two factors that its gradient needs."""
    row = x.shape[x.dim() - len(shape) :]
    require(shape and [*row] == [*shape], "its shapes do not fit")
    for each in (weight, bias):
        require(each is None or (each.shape == row and each.dtype in (x.dtype, wide_type(x.dtype))), "a bad parameter")
    mean, scale = mean_and_scale(x, len(shape), eps)
    value = (lazy(x) - lazy(mean)) * lazy(scale)
    value = value if weight is None else value * lazy(weight)
    return computed(value if bias is None else value + lazy(bias), x), mean, scale


@covers("native_layer_norm_backward")
def norm_gradients(
    grad: Tensor,
    x: Tensor,
    shape: Sequence[int],
    mean: Tensor,
    scale: Tensor,
    weight: Tensor,
    bias: Tensor,
    wanted: Sequence[bool],
) -> tuple[Tensor, Tensor, Tensor]:
    """Those of x, the weight and the bias, or None if they are not wanted. With no mean it is `rms_norm`."""
    within, across, length = range(-len(shape), 0), range(x.dim() - len(shape)), torch.Size(shape).numel()
    g, factor = wide(grad), lazy(scale)
    normal = (lazy(x) if mean is None else lazy(x) - lazy(mean)) * factor
    of_x = of_weight = of_bias = None
    if wanted[0]:
        weighed = g if weight is None else g * lazy(weight)
        rest = weighed - normal * (weighed.dot(normal, axis=within, keepdims=True) / length)
        of_x = computed((rest if mean is None else rest - weighed.mean(axis=within, keepdims=True)) * factor, x)
    if wanted[1] and weight is not None:
        of_weight = computed(g.dot(normal, axis=across, dtype=FLOATS[weight.dtype]), weight)
    if wanted[2] and bias is not None:
        of_bias = computed(g.sum(axis=across, dtype=FLOATS[bias.dtype]), bias)
    return of_x, of_weight, of_bias
