"""Reductions. Each gives the exact value of its inputs, rounded once, and runs where the data lives."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from . import _core, _many, _nulls
from ._arrays import may_hold_chunks
from ._keywords import DEFAULTS, ChoosingNow, RoundingNow, SpreadingNow, options_of, takes
from ._operands import REFUSALS, ArrayLike, named, read_reduced, reduced_arguments, write
from ._options import Stream, run_options
from ._results import Stats
from ._shortcut import attempt

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _reduce(call: str, arrays: tuple[ArrayLike, ...], given: Mapping[str, object]) -> Any:
    result = attempt(call, arrays, given)
    return _reduce_any(call, arrays, given) if result is None else result


def _reduce_any(call: str, arrays: Sequence[ArrayLike], given: Mapping[str, object]) -> Any:
    options = options_of(call, given) if given else DEFAULTS
    if "dask.array" in sys.modules:
        kinds: tuple[type, ...] = type(arrays[0]), type(arrays[-1]), type(options.where)
        if may_hold_chunks(kinds) and (dask := importlib.import_module("._dask", __package__)).takes(arrays, options):
            return dask.reduce(call, arrays, options, _reduce_any)
    if options.gives_arrays:
        return (
            _many.reduce(call, arrays, options) if options.out is None else _many.reduce_to_out(call, arrays, options)
        )
    dtype, skip_nan, handle = options.dtype, options.skip_nan, options.handle
    operands, where = read, condition = read_reduced(call, arrays, options.where, handle)
    try:
        if operands[0].has_masks or operands[-1].has_masks:
            rounded = dtype is not None and call != "stats"
            operands, where = _nulls.for_one_result(call, operands, where, skip_nan, rounded)
        if call == "stats":
            return Stats(**_core.summarize(operands[0], where, dtype, options.ddof, skip_nan, handle, options.threads))
        return _core.reduce(call, operands, where, dtype, options.ddof, skip_nan, handle, options.threads)
    except REFUSALS as error:
        raise named(call, error, reduced_arguments(call, read, condition)) from None


@takes(RoundingNow)
def sum(x: ArrayLike, **options: Unpack[RoundingNow]) -> Any:
    """The sum. Integers give an exact integer, or an `OverflowError` past 64 bits, unless `dtype` asks for a float."""
    return _reduce("sum", (x,), options)


@takes(RoundingNow)
def mean(x: ArrayLike, *, weights: ArrayLike = None, **options: Unpack[RoundingNow]) -> Any:
    """The mean; NaN when there is nothing to reduce, or the `weights` sum to 0. They broadcast as in `dot`."""
    return _reduce("mean", (x,), options) if weights is None else _reduce_any("mean", (x, weights), options)


@takes(RoundingNow)
def norm(x: ArrayLike, **options: Unpack[RoundingNow]) -> Any:
    """The Euclidean norm. Nothing overflows or underflows on the way."""
    return _reduce("norm", (x,), options)


@takes(SpreadingNow)
def variance(x: ArrayLike, **options: Unpack[SpreadingNow]) -> Any:
    """The variance about the exact mean, over n - ddof. NaN when n <= ddof or an element is infinite."""
    return _reduce("variance", (x,), options)


@takes(SpreadingNow)
def stdev(x: ArrayLike, **options: Unpack[SpreadingNow]) -> Any:
    """The root of the exact variance."""
    return _reduce("stdev", (x,), options)


@takes(ChoosingNow)
def min(x: ArrayLike, **options: Unpack[ChoosingNow]) -> Any:
    """The least element, -0 being below +0. Of nothing it is a `ValueError`, or NaN in an array of floats."""
    return _reduce("min", (x,), options)


@takes(ChoosingNow)
def max(x: ArrayLike, **options: Unpack[ChoosingNow]) -> Any:
    """The greatest element, +0 being above -0. Of nothing it is a `ValueError`, or NaN in an array of floats."""
    return _reduce("max", (x,), options)


@takes(ChoosingNow)
def argmin(x: ArrayLike, **options: Unpack[ChoosingNow]) -> Any:
    """The lowest index of the minimum, or the first NaN's, counting in C order through the reduced axes."""
    return _reduce("argmin", (x,), options)


@takes(ChoosingNow)
def argmax(x: ArrayLike, **options: Unpack[ChoosingNow]) -> Any:
    """The lowest index of the maximum, or the first NaN's, counting in C order through the reduced axes."""
    return _reduce("argmax", (x,), options)


@takes(ChoosingNow)
def count(x: ArrayLike, **options: Unpack[ChoosingNow]) -> Any:
    """How many elements are left by `where`, `skip_nan` and a masked array's mask."""
    return _reduce("count", (x,), options)


@takes(RoundingNow)
def dot(x: ArrayLike, y: ArrayLike, **options: Unpack[RoundingNow]) -> Any:
    """The sum of the exact products; for integers, as in `sum`. The arrays broadcast only with `axis` or groups."""
    return _reduce("dot", (x, y), options)


@takes(SpreadingNow)
def covariance(x: ArrayLike, y: ArrayLike, **options: Unpack[SpreadingNow]) -> Any:
    """The covariance about the exact means, over n - ddof. The arrays broadcast as in `dot`."""
    return _reduce("covariance", (x, y), options)


@takes(RoundingNow)
def correlation(x: ArrayLike, y: ArrayLike, **options: Unpack[RoundingNow]) -> Any:
    """Pearson's correlation; NaN if either array is constant. The arrays broadcast as in `dot`."""
    return _reduce("correlation", (x, y), options)


@takes(ChoosingNow)
def max_abs_diff(x: ArrayLike, y: ArrayLike, **options: Unpack[ChoosingNow]) -> Any:
    """The largest abs(x - y) over two arrays of one shape; exact for integers. inf - inf gives NaN."""
    return _reduce("max_abs_diff", (x, y), options)


@takes(SpreadingNow)
def stats(x: ArrayLike, **options: Unpack[SpreadingNow]) -> Stats:
    """All the one-array reductions, for about the price of one. `out` is a `Stats` of arrays."""
    summary: Stats = _reduce_any("stats", (x,), options)
    return summary


def _reduce_into(
    name: str, out: object, arrays: Sequence[ArrayLike], where: ArrayLike, skip_nan: bool, stream: Stream, threads: int
) -> None:
    call = f"{name}_into"
    handle = run_options(call, stream, threads)
    output = write(call, "out", out, handle)
    operands, chosen = read, condition = read_reduced(call, arrays, where, handle)
    try:
        if operands[0].has_masks or operands[-1].has_masks:
            operands, chosen = _nulls.for_one_result(call, operands, chosen, skip_nan, rounded=True)
        _core.reduce_into(name, output, operands, chosen, bool(skip_nan), handle, threads, stream is None)
    except REFUSALS as error:
        raise named(call, error, {"out": output} | reduced_arguments(call, read, condition)) from None


def sum_into(
    out: object,
    x: ArrayLike,
    *,
    where: ArrayLike = None,
    skip_nan: bool = False,
    stream: Stream = None,
    threads: int = 0,
) -> None:
    """Leaves the sum in `out`, one f32 or f64 on `x`'s device. Given a `stream`, it does not wait for the GPU."""
    _reduce_into("sum", out, [x], where, skip_nan, stream, threads)


def norm_into(
    out: object,
    x: ArrayLike,
    *,
    where: ArrayLike = None,
    skip_nan: bool = False,
    stream: Stream = None,
    threads: int = 0,
) -> None:
    """As `sum_into`, for `norm`."""
    _reduce_into("norm", out, [x], where, skip_nan, stream, threads)


def dot_into(
    out: object,
    x: ArrayLike,
    y: ArrayLike,
    *,
    where: ArrayLike = None,
    skip_nan: bool = False,
    stream: Stream = None,
    threads: int = 0,
) -> None:
    """As `sum_into`, for `dot`."""
    _reduce_into("dot", out, [x, y], where, skip_nan, stream, threads)
