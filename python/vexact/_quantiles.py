"""Medians and quantiles. The elements are found by selection, and what lies between two of them is rounded once."""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any, SupportsFloat, TypeAlias

from . import _core, _libraries, _many, _nulls, _rows
from ._core import Operand
from ._keywords import Axes, Casting, CastingNow, Options, options_of, takes
from ._operands import REFUSALS, ArrayLike, named, read_reduced
from ._shortcut import attempt

if TYPE_CHECKING:
    from typing_extensions import Unpack

Q: TypeAlias = SupportsFloat | Iterable[SupportsFloat]


class Ranking(Casting, total=False):
    axis: Axes
    keepdims: bool
    where: object
    skip_nan: bool


class RankingNow(Ranking, CastingNow):
    pass


def q_of(call: str, q: Any) -> float | list[float]:
    given = q.tolist() if hasattr(q, "tolist") else q
    try:
        if isinstance(given, Iterable) and not isinstance(given, str | bytes):
            return [each.__float__() for each in given]
        return float(given.__float__())
    except (AttributeError, TypeError):
        raise TypeError(f"{call}: q must be a number or a sequence of numbers, not {q!r}") from None
    except OverflowError:
        raise ValueError(f"{call}: q is {q!r}, and must be from 0 to 1") from None


def lazily(
    call: str, x: Operand, q: float | list[float], where: Operand | None, options: Options, dtype: str | None
) -> Operand:
    axes, keep, skip_nan = options.axis, options.keepdims, options.skip_nan
    (x,), where, spoils = _nulls.for_many_results(call, [x], where, skip_nan, True, axes)
    every = q if isinstance(q, list) else [q]
    value = _core.quantiles(call, x, every, every is q, where, axes, keep, dtype, skip_nan)
    if spoils is None:
        return value
    nulls = _core.reduce_lazily("sum", [spoils], where, axes, keep, None, None, 0, False)
    return _nulls.with_masks(value, _core.apply("equal", [nulls, _core.constant(0)]))


def _labelled(result: Any, q: list[float], like: Any, reduced: Collection[int], options: Options) -> Any:
    """The q label the first axis, as they do in the library's own `quantile`, if it has an array with room for that."""
    label = _libraries.first_of([like])[1].label
    assert label is not None
    parts = [label(result[i, ...], like, reduced, options) for i in range(len(q))]
    if not parts:
        return result
    if hasattr(like, "dims"):
        whole = sys.modules["xarray"].concat(parts, "quantile")
        return whole.assign_coords(quantile=q) if hasattr(whole, "coords") else whole
    pandas = sys.modules["pandas"]
    if result.ndim > 2 or not hasattr(like, "axes"):
        return result
    return pandas.Series(result, q) if result.ndim == 1 else pandas.DataFrame(result, q, parts[0].index)


def _now(call: str, x: ArrayLike, q: float | list[float], given: Mapping[str, object]) -> Any:
    options = options_of(call, given)
    (operand,), where = read_reduced(call, [x], options.where, options.handle)
    arguments = {"x": operand} | ({} if where is None else {"where": where})

    def value_in(dtype: str | None) -> Operand:
        try:
            return lazily(call, operand, q, where, options, dtype)
        except REFUSALS as error:
            raise named(call, error, {} if where is None else arguments) from None

    if options.out is not None:
        return _rows.to_out(call, arguments, options, value_in)
    if not options.gives_arrays and not isinstance(q, list):
        try:
            (values,), chosen = _nulls.for_one_result(call, [operand], where, options.skip_nan, True)
            return _core.quantile_of_all(
                call, values, q, chosen, options.dtype, options.skip_nan, options.handle, options.threads
            )
        except REFUSALS as error:
            raise named(call, error, {} if where is None else arguments) from None
    first, library = _libraries.first_of([x])
    result = _rows.to_new(call, arguments, options, value_in(options.dtype), first, library)
    if library.label and (reduced := _many.reduced_in(first, [operand], options)) is not None:
        if isinstance(q, list):
            return _labelled(result, q, first, reduced, options)
        return library.label(result, first, reduced, options)
    return library.adopt(result) if library.adopt else result


@takes(RankingNow)
def median(x: ArrayLike, **options: Unpack[RankingNow]) -> Any:
    """The middle element, or the mean of the middle two; NaN when there is none. `x` is left as it was."""
    result = attempt("median", (x,), options)
    return _now("median", x, 0.5, options) if result is None else result


@takes(RankingNow)
def quantile(x: ArrayLike, q: Q, **options: Unpack[RankingNow]) -> Any:
    """NumPy's "linear" quantile, rounded once, for q from 0 to 1. A sequence of q makes the result's first axis."""
    return _now("quantile", x, q_of("quantile", q), options)
