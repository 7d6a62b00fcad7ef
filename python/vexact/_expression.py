"""Element-wise expressions. Each step is one IEEE 754 operation in its own type, never contracted or reordered."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, NoReturn, SupportsIndex

from . import _core, _groups, _labels, _many, _nulls, _products, _quantiles, _rows, _shortcut
from ._array import Array
from ._arrays import borrow, can_change
from ._core import Operand
from ._keywords import Axes, Casting, Choosing, Cumulating, Options, Rounding, Spreading, takes
from ._libraries import first_of, unlabelled
from ._operands import REFUSALS, ArrayLike, Lazy, Sources, host_scalar, named, read, read_nullable, write
from ._options import ELEMENT_TYPES, DType, Stream, axes_of, run_options, type_name, whole
from ._quantiles import Q, Ranking

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Expression(Lazy):
    """Work that is not done until it is reduced, assigned or evaluated. Element-wise steps then share one pass.

    Start one with `lazy`, and go on with `+ - * /`, `** 2`, comparisons, `& | ~` on conditions, functions such as
    `sqrt` and `where`, and reductions such as `.mean(axis=0)`. Operands broadcast as NumPy's do. It keeps its arrays
    alive, and reads them each time that it is used.
    """

    __slots__ = ()
    __array_ufunc__ = None  # so that NumPy and CuPy leave `array - expression` to us

    @property
    def shape(self) -> tuple[int, ...] | None:
        """None if it takes the shape of whatever it meets."""
        return self._operand.shape

    @property
    def dtype(self) -> str:
        """The element type's name, such as "f32"."""
        return self._operand.dtype

    @property
    def device(self) -> str | None:
        """Either "cpu" or "cuda:N"; None if it reads no array, and so can run anywhere."""
        return self._operand.device

    def evaluate(self, *, stream: Stream = None, threads: int = 0) -> Array:
        """The elements, in a new array on the expression's device."""
        if self.shape is None:
            raise ValueError("evaluate: the expression has no shape: it needs an array, or iota with a size")
        handle = run_options("evaluate", stream, threads)
        operand = read("evaluate", "the expression", self, handle)
        return Array(_memory=_core.evaluate(operand, self.device or "cpu", handle, threads))

    @takes(Rounding)
    def sum(self, **options: Unpack[Rounding]) -> Expression:
        """`vexact.sum`, as an expression."""
        return _reduce("sum", options, x=self)

    @takes(Rounding)
    def mean(self, *, weights: ArrayLike = None, **options: Unpack[Rounding]) -> Expression:
        """`vexact.mean`, as an expression."""
        return _reduce("mean", options, x=self, **({} if weights is None else {"weights": weights}))

    @takes(Rounding)
    def norm(self, **options: Unpack[Rounding]) -> Expression:
        """`vexact.norm`, as an expression."""
        return _reduce("norm", options, x=self)

    @takes(Spreading)
    def variance(self, **options: Unpack[Spreading]) -> Expression:
        """`vexact.variance`, as an expression."""
        return _reduce("variance", options, x=self)

    @takes(Spreading)
    def stdev(self, **options: Unpack[Spreading]) -> Expression:
        """`vexact.stdev`, as an expression."""
        return _reduce("stdev", options, x=self)

    @takes(Choosing)
    def min(self, **options: Unpack[Choosing]) -> Expression:
        """`vexact.min`, as an expression."""
        return _reduce("min", options, x=self)

    @takes(Choosing)
    def max(self, **options: Unpack[Choosing]) -> Expression:
        """`vexact.max`, as an expression."""
        return _reduce("max", options, x=self)

    @takes(Choosing)
    def argmin(self, **options: Unpack[Choosing]) -> Expression:
        """`vexact.argmin`, as an expression."""
        return _reduce("argmin", options, x=self)

    @takes(Choosing)
    def argmax(self, **options: Unpack[Choosing]) -> Expression:
        """`vexact.argmax`, as an expression."""
        return _reduce("argmax", options, x=self)

    @takes(Choosing)
    def count(self, **options: Unpack[Choosing]) -> Expression:
        """`vexact.count`, as an expression."""
        return _reduce("count", options, x=self)

    @takes(Rounding)
    def dot(self, y: ArrayLike, **options: Unpack[Rounding]) -> Expression:
        """`vexact.dot`, as an expression."""
        return _reduce("dot", options, x=self, y=y)

    @takes(Spreading)
    def covariance(self, y: ArrayLike, **options: Unpack[Spreading]) -> Expression:
        """`vexact.covariance`, as an expression."""
        return _reduce("covariance", options, x=self, y=y)

    @takes(Rounding)
    def correlation(self, y: ArrayLike, **options: Unpack[Rounding]) -> Expression:
        """`vexact.correlation`, as an expression."""
        return _reduce("correlation", options, x=self, y=y)

    @takes(Choosing)
    def max_abs_diff(self, y: ArrayLike, **options: Unpack[Choosing]) -> Expression:
        """`vexact.max_abs_diff`, as an expression."""
        return _reduce("max_abs_diff", options, x=self, y=y)

    @takes(Cumulating)
    def cumsum(self, axis: SupportsIndex | None = None, **options: Unpack[Cumulating]) -> Expression:
        """`vexact.cumsum`, as an expression."""
        return _reduce("cumsum", {"axis": axis, **options}, x=self)

    @takes(Ranking)
    def median(self, **options: Unpack[Ranking]) -> Expression:
        """`vexact.median`, as an expression."""
        return _reduce("median", options, 0.5, x=self)

    @takes(Ranking)
    def quantile(self, q: Q, **options: Unpack[Ranking]) -> Expression:
        """`vexact.quantile`, as an expression."""
        return _reduce("quantile", options, _quantiles.q_of("quantile", q), x=self)

    @takes(Casting)
    def matmul(self, b: ArrayLike, **options: Unpack[Casting]) -> Expression:
        """`vexact.matmul` of dense operands, as an expression; so is `a @ b`."""
        return _multiply(self, b, Options("Expression.matmul", options).dtype)

    @takes(Casting)
    def softmax(self, axis: Axes = -1, **options: Unpack[Casting]) -> Expression:
        """`vexact.softmax`, as an expression."""
        return _over_rows("softmax", {"x": self}, {"axis": axis, **options})

    @takes(Casting)
    def log_softmax(self, axis: Axes = -1, **options: Unpack[Casting]) -> Expression:
        """`vexact.log_softmax`, as an expression."""
        return _over_rows("log_softmax", {"x": self}, {"axis": axis, **options})

    @takes(Casting)
    def logsumexp(self, axis: Axes = -1, keepdims: bool = False, **options: Unpack[Casting]) -> Expression:
        """`vexact.logsumexp`, as an expression."""
        return _over_rows("logsumexp", {"x": self}, {"axis": axis, "keepdims": keepdims, **options})

    @takes(Casting)
    def rms_norm(self, weight: ArrayLike = None, eps: float = 1e-6, **options: Unpack[Casting]) -> Expression:
        """`vexact.rms_norm`, as an expression."""
        return _over_rows("rms_norm", _rows.arguments(self, weight), options, eps)

    @takes(Casting)
    def layer_norm(
        self, weight: ArrayLike = None, bias: ArrayLike = None, eps: float = 1e-5, **options: Unpack[Casting]
    ) -> Expression:
        """`vexact.layer_norm`, as an expression."""
        return _over_rows("layer_norm", _rows.arguments(self, weight, bias), options, eps)

    def take(self, indices: ArrayLike, axis: SupportsIndex = 0) -> Expression:
        """`vexact.take`."""
        return take(self, indices, axis)

    def __repr__(self) -> str:
        shape = "any shape" if self.shape is None else f"shape {self.shape}"
        return f"<vexact.Expression of {self.dtype}, {shape}, on {self.device or 'any device'}>"

    def __bool__(self) -> NoReturn:
        raise TypeError("an expression has no truth value: combine conditions with & | ~, or reduce it")

    def __array__(self, dtype: object = None, copy: bool | None = None) -> NoReturn:
        # Otherwise NumPy would make an array that holds this one object.
        raise TypeError("an expression is not an array: use its .evaluate()")

    def __pow__(self, exponent: int) -> Expression:
        # A float exponent would have to make integers f64.
        if not hasattr(exponent, "__index__") or exponent != 2:
            raise ValueError(f"the only power offered is the integer 2, not {exponent!r}; for a root use sqrt")
        return square(self)

    def __neg__(self) -> Expression:
        return _step("negate", x=self)

    def __abs__(self) -> Expression:
        return abs(self)

    def __invert__(self) -> Expression:
        return _step("logical_not", x=self)

    def __add__(self, other: ArrayLike) -> Expression:
        return _step("add", left=self, right=other)

    def __radd__(self, other: ArrayLike) -> Expression:
        return _step("add", left=other, right=self)

    def __sub__(self, other: ArrayLike) -> Expression:
        return _step("subtract", left=self, right=other)

    def __rsub__(self, other: ArrayLike) -> Expression:
        return _step("subtract", left=other, right=self)

    def __mul__(self, other: ArrayLike) -> Expression:
        return _step("multiply", left=self, right=other)

    def __rmul__(self, other: ArrayLike) -> Expression:
        return _step("multiply", left=other, right=self)

    def __matmul__(self, other: ArrayLike) -> Expression:
        return _multiply(self, other)

    def __rmatmul__(self, other: ArrayLike) -> Expression:
        return _multiply(other, self)

    def __truediv__(self, other: ArrayLike) -> Expression:
        return _step("divide", left=self, right=other)

    def __rtruediv__(self, other: ArrayLike) -> Expression:
        return _step("divide", left=other, right=self)

    def __and__(self, other: ArrayLike) -> Expression:
        return _step("logical_and", left=self, right=other)

    def __rand__(self, other: ArrayLike) -> Expression:
        return _step("logical_and", left=other, right=self)

    def __or__(self, other: ArrayLike) -> Expression:
        return _step("logical_or", left=self, right=other)

    def __ror__(self, other: ArrayLike) -> Expression:
        return _step("logical_or", left=other, right=self)

    def __lt__(self, other: ArrayLike) -> Expression:
        return _step("less", left=self, right=other)

    def __le__(self, other: ArrayLike) -> Expression:
        return _step("less_equal", left=self, right=other)

    def __gt__(self, other: ArrayLike) -> Expression:
        return _step("greater", left=self, right=other)

    def __ge__(self, other: ArrayLike) -> Expression:
        return _step("greater_equal", left=self, right=other)

    def __eq__(self, other: ArrayLike) -> Expression:  # type: ignore[override]
        return _step("equal", left=self, right=other)

    def __ne__(self, other: ArrayLike) -> Expression:  # type: ignore[override]
        return _step("not_equal", left=self, right=other)


def _term(call: str, name: str, x: ArrayLike) -> Expression:
    """An argument as an expression. Python's numbers and NumPy's scalars are host scalars."""
    if isinstance(x, Expression):
        return x
    if (constant := host_scalar(call, name, x)) is not None:
        return Expression(constant, {})
    operand = borrow(call, name, x, None)
    return Expression(operand, {id(operand): (x, operand)} if can_change(x) else {}, _labels.of(x), first_of([x])[0])


def _joined(
    call: str, arguments: Mapping[str, ArrayLike]
) -> tuple[dict[str, Operand], Sources, _labels.Labels, object]:
    """The operands of a step, by name, and what its expression inherits from them."""
    if len(arguments) == 1:
        ((name, argument),) = arguments.items()
        only = _term(call, name, argument)
        return {name: only._operand}, only._sources, only._labels, only._first
    terms = {name: _term(call, name, argument) for name, argument in arguments.items()}
    sources: Sources = {}
    for term in terms.values():
        sources |= term._sources
    operands = {name: term._operand for name, term in terms.items()}
    labels = _labels.join(call, {name: term._labels for name, term in terms.items()})
    return operands, sources, labels, first_of([*terms.values()])[0]


def _step(op: str, **arguments: ArrayLike) -> Expression:
    operands, sources, labels, first = _joined(op, arguments)
    try:
        return Expression(_nulls.apply(op, [*operands.values()]), sources, labels, first)
    except REFUSALS as error:
        raise named(op, error, operands) from None


def _reduce(
    call: str, given: Mapping[str, object], q: float | list[float] | None = None, /, **arrays: ArrayLike
) -> Expression:
    options = Options(f"Expression.{call}", given)
    unchosen = options.where is None or options.where is True
    operands, sources, labels, first = _joined(call, arrays if unchosen else arrays | {"where": options.where})
    reduced = [operands[name] for name in arrays]
    rank, integers = _many.rank_of(reduced), None
    if name := options.grouped:
        term = _groups.read(call, name, getattr(options, name), _term)
        is_counted_now = name == "by" and options.groups is None
        operand = read_nullable(call, name, term, 0) if is_counted_now else term._operand
        integers = operands[name] = _groups.integers(call, name, operand)
        _groups.check_labels(call, {"x": labels}, term._labels, rank, options)
        sources, first = sources | term._sources, unlabelled(first_of([first, term])[0])
    try:
        where = None if unchosen else _nulls.as_condition(operands["where"])
        if q is None:
            value = _many.lazily(call, reduced, where, integers, options, options.dtype)
        else:
            value = _quantiles.lazily(call, reduced[0], q, where, options, options.dtype)
    except REFUSALS as error:
        raise named(call, error, operands) from None
    if call == "cumsum" and len(value.shape or ()) == rank:
        return Expression(value, sources, labels, first)
    if call == "cumsum" or options.window or isinstance(q, list):
        first = unlabelled(first)
    return Expression(value, sources, _labels.reduced(labels, rank, options.axis, options.keepdims), first)


def _multiply(a: ArrayLike, b: ArrayLike, dtype: str | None = None) -> Expression:
    left, right = _term("matmul", "a", a), _term("matmul", "b", b)
    value = _products.lazily(left._operand, right._operand, dtype)
    return Expression(value, left._sources | right._sources, None, unlabelled(first_of([left, right])[0]))


def _over_rows(
    call: str, arrays: Mapping[str, ArrayLike], given: Mapping[str, object], eps: object = None
) -> Expression:
    options = Options(f"Expression.{call}", given)
    operands, sources, labels, first = _joined(call, arrays)
    value = _rows.lazily(call, operands, options, eps, options.dtype)
    if call == "logsumexp":
        labels = _labels.reduced(labels, _many.rank_of([operands["x"]]), options.axis, options.keepdims)
    return Expression(value, sources, labels, first)


def lazy(x: ArrayLike) -> Expression:
    """The array `x` as an expression, so that arithmetic on it is fused and makes no temporary."""
    return _term("lazy", "x", x)


def scalar(x: ArrayLike) -> Expression:
    """A one-element array as a scalar that is read when the work runs. It promotes as an array of its type does."""
    term = _term("scalar", "x", x)
    return Expression(_nulls.refuse("scalar", "x", term._operand).as_scalar(), term._sources, None, term._first)


def take(x: ArrayLike, indices: ArrayLike, axis: SupportsIndex = 0) -> Expression:
    """The places along an axis that `indices` name, whose shape takes that axis's place. None may be negative."""
    if not hasattr(axis, "__index__"):
        raise TypeError(f"take: axis must be an integer, not {axis!r}")
    (along,) = axes_of("take", axis) or (0,)
    source, places = _term("take", "x", x), _term("take", "indices", indices)
    integers = _groups.integers("take", "indices", places._operand)
    try:
        operand = _nulls.take(source._operand, integers, along)
    except REFUSALS as error:
        raise named("take", error, {"x": source._operand, "indices": integers}) from None
    rank = len(source.shape or ())
    labels = _labels.taken(source._labels, along % rank - rank, places._labels, len(places.shape or ()))
    first = unlabelled(first_of([source, places])[0])
    return Expression(operand, source._sources | places._sources, labels, first)


def iota(size: int | None = None, *, dtype: DType = "i64") -> Expression:
    """0, 1, 2, ... in C order. With no `size` it takes the shape of whatever it is combined with or assigned to."""
    size = None if size is None else whole("iota", "size", size)
    return Expression(_core.iota(size).cast(type_name("iota", dtype, ELEMENT_TYPES)), {})


def cast(x: ArrayLike, dtype: DType) -> Expression:
    """Rounds once. To an integer it truncates and saturates, NaN giving 0."""
    term = _term("cast", "x", x)
    operand = _nulls.cast(term._operand, type_name("cast", dtype, ELEMENT_TYPES))
    return Expression(operand, term._sources, term._labels, term._first)


def abs(x: ArrayLike) -> Expression:
    """Each element's magnitude."""
    return _step("abs", x=x)


def square(x: ArrayLike) -> Expression:
    """`x * x`."""
    return _step("square", x=x)


def sqrt(x: ArrayLike) -> Expression:
    """Each element's correctly rounded root. Integers give f64."""
    return _step("sqrt", x=x)


def isnan(x: ArrayLike) -> Expression:
    """The condition that an element is NaN."""
    return _step("isnan", x=x)


def isfinite(x: ArrayLike) -> Expression:
    """The condition that an element is neither NaN nor infinite."""
    return _step("isfinite", x=x)


def minimum(x: ArrayLike, y: ArrayLike) -> Expression:
    """The lesser of each pair. NaN if either is NaN; -0 is below +0."""
    return _step("minimum", x=x, y=y)


def maximum(x: ArrayLike, y: ArrayLike) -> Expression:
    """The greater of each pair. NaN if either is NaN; -0 is below +0."""
    return _step("maximum", x=x, y=y)


def fma(x: ArrayLike, y: ArrayLike, z: ArrayLike) -> Expression:
    """`x * y + z`, rounded once."""
    return _step("fma", x=x, y=y, z=z)


def where(condition: ArrayLike, x: ArrayLike, y: ArrayLike) -> Expression:
    """`x` where the condition, which is bool or u8, holds, and `y` elsewhere."""
    return _step("where", condition=condition, x=x, y=y)


def assign(out: object, value: ArrayLike, *, stream: Stream = None, threads: int = 0) -> None:
    """Writes an expression, an array or a scalar to `out`, broadcast to its shape and cast to its type.

    `assign((plus, minus), (x + y, x - y))` fills several outputs in one pass. An output may be exactly one of the
    inputs; any other overlap is an error. On a GPU it waits for the work, unless a `stream` is given.
    """
    if isinstance(value, Lazy) and _shortcut.assigns(out, value, stream, threads):
        return
    if not isinstance(out, tuple):
        pairs = {"": (out, value)}
    elif out and isinstance(value, tuple) and len(value) == len(out):
        pairs = {f"[{index}]": pair for index, pair in enumerate(zip(out, value, strict=True))}
    else:
        raise ValueError("assign: a tuple of one or more outputs needs a tuple of as many values")
    handle = run_options("assign", stream, threads)
    outputs, values = {}, {}
    for index, (target, source) in pairs.items():
        output = outputs[f"out{index}"] = write("assign", f"out{index}", target, handle)
        name = f"value{index}"
        operand = read_nullable("assign", name, _term("assign", name, source), handle)
        if operand.has_masks:
            operand = _nulls.refuse("assign", name, _nulls.cast(operand, output.dtype), "write to floats")
        values[name] = operand
    try:
        _core.assign([*outputs.values()], [*values.values()], handle, threads, stream is None)
    except REFUSALS as error:
        raise named("assign", error, outputs | values) from None
