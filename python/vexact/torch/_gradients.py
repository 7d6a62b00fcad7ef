"""The operators' kernels for reductions: each one's value, and the gradient of each of its operands."""

import dataclasses
from collections.abc import Callable
from typing import Any

import torch

from .._expression import Expression, cast, maximum, take, where
from ._tensors import FLOATS, Axes, DType, Tensor, common_type, computed, lazy, require, summed_to, wide_type

WITH_DDOF = ("variance", "stdev", "covariance")
_Reduce = Callable[..., Expression]


@dataclasses.dataclass
class Reduction:
    name: str
    x: Tensor
    y: Tensor
    """The second operand or the weights, if there is one."""
    mask: Tensor
    keys: Tensor
    groups: int
    axes: Axes
    keepdims: bool
    ddof: int

    def shape(self, keepdims: bool) -> list[int]:
        """Of the result."""
        whole = self.x.shape if self.y is None else torch.broadcast_shapes(self.x.shape, self.y.shape)
        axes = range(len(whole)) if self.axes is None else [axis % (len(whole) or 1) for axis in self.axes]
        if self.keys is not None:
            return [self.groups if axis in axes else size for axis, size in enumerate(whole)]
        return [1 if axis in axes else size for axis, size in enumerate(whole) if keepdims or axis not in axes]

    def of(self, name: str, x: Expression, y: Expression | None = None, **options: Any) -> Expression:
        """Any reduction of the same elements."""
        if self.keys is not None:
            options |= {"by": lazy(self.keys), "groups": self.groups}
        options |= {"axis": self.axes, "where": None if self.mask is None else lazy(self.mask)}
        method: _Reduce = getattr(x, name)
        if y is None:
            return method(**options)
        return method(weights=y, **options) if name == "mean" else method(y, **options)

    def value(self, dtype: DType) -> Tensor:
        options: dict[str, Any] = {"keepdims": self.keepdims}
        options |= {} if self.name in ("min", "max") else {"dtype": FLOATS[dtype]}
        options |= {"ddof": self.ddof} if self.name in WITH_DDOF else {}
        operands = [lazy(each) for each in (self.x, self.y) if each is not None]
        return computed(self.of(self.name, *operands, **options), self.x, dtype)

    def gradient(self, grad: Tensor, of_second: bool) -> Tensor:
        operand = self.y if of_second else self.x
        if grad.numel() == 0:
            return operand.new_zeros(operand.shape)
        tensors = torch.broadcast_tensors(self.x, self.x if self.y is None else self.y)
        steps = wide_type(common_type((*tensors, grad)))
        x, y = (lazy(each, steps) for each in (tensors[::-1] if of_second else tensors))
        spread, present = self._spreader(tensors[0].dim())

        def at_elements(name: str, *operands: Expression, **options: Any) -> Expression:
            return spread(cast(self.of(name, *operands, keepdims=self.keys is None, **options), FLOATS[steps]))

        name = self.name if self.name != "mean" or self.y is None else "weights" if of_second else "weighted"
        value = _SLOPES[name](at_elements, x, y, self.ddof) * spread(lazy(grad.reshape(self.shape(True)), steps))
        for condition in present:
            value = where(condition, value, 0)
        return summed_to(value, operand)

    def _spreader(self, rank: int) -> tuple[Callable[[Expression], Expression], list[Expression]]:
        """What takes each result to its elements, and the conditions for an element to have one."""
        present = [] if self.mask is None else [lazy(self.mask)]
        if self.keys is None:
            return lambda results: results, present
        require(self.axes, "groups lie along one axis")
        (axis,) = self.axes or ()
        keys = cast(lazy(self.keys.view(-1, *[1] * (rank - 1 - axis % rank))), "i64")
        places = maximum(lazy(self.keys), 0)
        return lambda results: take(results, places, axis), [*present, (keys >= 0) & (keys < self.groups)]


def _over(x: Expression, y: Expression) -> Expression:
    """0 where a root is 0, and so has no slope."""
    return where(y == 0, 0, x / y)


def _extreme(name: str, of: _Reduce, x: Expression) -> Expression:
    """Ties share alike."""
    chosen = cast(x == of(name, x), x.dtype)
    return chosen / of("sum", chosen)


def _correlation(of: _Reduce, x: Expression, y: Expression, ddof: int) -> Expression:
    spread = of("stdev", x)
    score, other = (x - of("mean", x)) / spread, (y - of("mean", y)) / of("stdev", y)
    return (other - of("correlation", x, y) * score) / (spread * of("count", x))


# The slope of a result at each element of x. The other operand, if there is one, is y.
_SLOPES: dict[str, Callable[[_Reduce, Expression, Expression, int], Expression]] = {
    "sum": lambda of, x, y, ddof: cast(1, x.dtype),
    "mean": lambda of, x, y, ddof: 1 / of("count", x),
    "weighted": lambda of, x, y, ddof: y / of("sum", y),
    "weights": lambda of, x, y, ddof: (y - of("mean", y, x)) / of("sum", x),
    "norm": lambda of, x, y, ddof: _over(x, of("norm", x)),
    "variance": lambda of, x, y, ddof: (x - of("mean", x)) * 2 / (of("count", x) - ddof),
    "stdev": lambda of, x, y, ddof: _over(x - of("mean", x), of("stdev", x, ddof=ddof)) / (of("count", x) - ddof),
    "min": lambda of, x, y, ddof: _extreme("min", of, x),
    "max": lambda of, x, y, ddof: _extreme("max", of, x),
    "dot": lambda of, x, y, ddof: y,
    "covariance": lambda of, x, y, ddof: (y - of("mean", y)) / (of("count", x) - ddof),
    "correlation": _correlation,
}
