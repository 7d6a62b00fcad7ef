"""Reduces Dask's arrays chunk by chunk, on its scheduler. It is imported only once Dask has been.

Each chunk becomes one Python object, in a Dask array that has an element for each chunk. Those that hold exact sums
have `+`, so Dask's own `sum` merges them, in whatever order it likes.
"""

from __future__ import annotations

import dataclasses
import functools
import importlib
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from . import _core, _libraries, _many, _nulls
from ._accumulator import Accumulator
from ._array_accumulator import ArrayAccumulator
from ._arrays import borrow, packages_of
from ._expression import Expression
from ._keywords import Options
from ._operands import REFUSALS, ArrayLike, check_labels, named, read_reduced, reduced_arguments
from ._options import FLOATS, names_of
from ._results import Stats

da: Any = importlib.import_module("dask.array")
np: Any = importlib.import_module("numpy")

Reduce = Callable[[str, Sequence[ArrayLike], Mapping[str, object]], Any]
"""Reduces arrays in memory, from the call's name and keywords."""

_FIELDS = tuple(field.name for field in dataclasses.fields(Stats))

_MERGED_AT_ONCE = 4
"""A task holds this many accumulators, each of which may be several times as large as a chunk's results."""


def _boxed(function: Callable[..., object], rank: int, *chunks: Any) -> Any:
    box = np.empty((1,) * rank, object)
    box.flat[0] = function(*chunks)
    return box


def _for_each_chunk(function: Callable[..., object], arrays: Sequence[Any], *, with_corner: bool = False) -> Any:
    """The function of each chunk of arrays of one rank; `with_corner`, of where it begins along each axis too."""
    axes = tuple(range(arrays[0].ndim))
    sizes, arrays = da.unify_chunks(*(item for each in arrays for item in (each, axes)), warn=False)
    pairs = [(each, axes) for each in arrays]
    if with_corner:
        pairs += [(da.from_array(np.cumsum((0, *sizes[axis][:-1])), chunks=1), (axis,)) for axis in axes]
    return da.blockwise(
        functools.partial(_boxed, function, len(axes)),
        axes,
        *(item for pair in pairs for item in pair),
        align_arrays=False,
        adjust_chunks=dict.fromkeys(axes, 1),
        meta=np.empty((0,) * len(axes), object),
        token="vexact",
    )


@dataclasses.dataclass
class _Part:
    """What some chunks give towards one result. Each of `lowest` and `highest` is a chunk's index and extreme."""

    x: Accumulator = dataclasses.field(default_factory=Accumulator)
    y: Accumulator = dataclasses.field(default_factory=Accumulator)
    lowest: tuple[tuple[int, float], ...] = ()
    highest: tuple[tuple[int, float], ...] = ()

    def __add__(self, other: _Part) -> _Part:
        return _Part(self.x + other.x, self.y + other.y, self.lowest + other.lowest, self.highest + other.highest)


def _index_among(extremes: Sequence[tuple[int, float]], name: str) -> int:
    """Chunks interleave in C order, so their extremes are put in order first. Then the first of equals wins."""
    ordered, values = sorted(extremes), Accumulator()
    values.add([value for _, value in ordered])
    return ordered[int(values._reduce(name))][0]


@dataclasses.dataclass(frozen=True)
class _Job:
    """A call without its arrays, which travels to the workers. Its methods take chunks: operands, and then any mask."""

    call: str
    operands: int
    masked: bool
    shape: tuple[int, ...]
    keywords: Mapping[str, Any]
    reduce: Reduce

    def _where(self, chunks: Sequence[Any]) -> Any:
        return chunks[self.operands] if self.masked else None

    def in_memory(self, *chunks: Any) -> Any:
        return self.reduce(self.call, chunks[: self.operands], {**self.keywords, "where": self._where(chunks)})

    def sums(self, *chunks: Any) -> ArrayAccumulator:
        keywords = {name: self.keywords[name] for name in ("axis", "keepdims", "skip_nan", "threads")}
        sums = ArrayAccumulator([1 if axis in keywords["axis"] else size for axis, size in enumerate(chunks[0].shape)])
        sums.add(chunks[0], where=self._where(chunks), **keywords)
        return sums

    def rounded(self, box: Any) -> Any:
        return getattr(box.flat[0], self.call)(dtype=self.keywords.get("dtype"), threads=self.keywords["threads"])

    def part(self, *chunks: Any) -> _Part:
        part, where = _Part(), self._where(chunks)
        keywords = {name: self.keywords[name] for name in ("skip_nan", "threads")}
        if self.call == "max_abs_diff":
            part.x.add([self.in_memory(*chunks)])
        elif self.call == "dot":
            part.x.add_products(chunks[0], chunks[1], where=where, **keywords)
        elif self.operands == 2:
            self._add_pairs(part, chunks, **keywords)
        else:
            part.x.add(chunks[0], where=where, **keywords)
        if (corner := chunks[self.operands + self.masked :]) and part.x.count:

            def in_whole(index: int) -> int:
                place = np.unravel_index(index, chunks[0].shape) + np.concatenate(corner)
                return int(np.ravel_multi_index(tuple(place), self.shape))

            part.lowest = ((in_whole(part.x.argmin()), part.x.min()),)
            part.highest = ((in_whole(part.x.argmax()), part.x.max()),)
        return part

    def _add_pairs(self, part: _Part, chunks: Sequence[Any], skip_nan: bool, threads: int) -> None:
        """The sums of each side must be of the very pairs, in the very types, that the products are of."""
        pair, where = read_reduced(self.call, chunks[:2], self._where(chunks), 0)
        pair, where = _nulls.for_one_result(self.call, pair, where, skip_nan, rounded=True)
        if any(each.dtype in FLOATS for each in pair):
            pair = [each if each.dtype in FLOATS else each.cast("f64") for each in pair]
        for each in pair if skip_nan else ():
            is_number = _core.apply("equal", [each, each])
            where = is_number if where is None else _core.apply("logical_and", [where, is_number])
        for accumulator, operands in ((part.x, pair), (part.x, pair[:1]), (part.y, pair[1:])):
            accumulator._state.add(operands, where, False, 0, threads)

    def answer(self, part: _Part) -> Any:
        call, dtype, ddof = self.call, self.keywords.get("dtype"), self.keywords.get("ddof", 0)
        if call == "count":
            return part.x.count
        if call == "max_abs_diff":
            return part.x.max()
        if self.operands == 2 and call != "dot":
            return part.x._state.reduce_with(part.y._state, call, dtype, ddof)
        extremes = {"argmin": part.lowest, "argmax": part.highest}
        indices = {name: _index_among(each, name) for name, each in extremes.items() if each}
        if call == "stats":
            return Stats(**(part.x._state.summarize(dtype, ddof) | indices))
        return indices[call] if call in indices else part.x._reduce(call, dtype, ddof)


def _one_result(job: _Job, arrays: Sequence[Any]) -> Any:
    parts = _for_each_chunk(job.part, arrays, with_corner=job.call in ("argmin", "argmax", "stats"))
    return job.answer(parts.sum(keepdims=True).compute().flat[0])


def _with_whole_axes(x: Any, axes: Sequence[int]) -> Any:
    if all(x.numblocks[axis] == 1 for axis in axes):
        return x
    return x.rechunk([-1 if axis in axes else "auto" for axis in range(x.ndim)])


def _many_results(job: _Job, arrays: Sequence[Any]) -> list[Any]:
    """One array, or the fields of `stats`, with the reduced axes kept."""
    axes = job.keywords["axis"]
    if job.call in ("sum", "mean") and job.operands == 1 and any(arrays[0].numblocks[axis] > 1 for axis in axes):
        sums = _for_each_chunk(job.sums, arrays).sum(axis=axes, keepdims=True, split_every=_MERGED_AT_ONCE)
        boxes = _for_each_chunk(job.rounded, [sums]).compute()
    else:
        boxes = _for_each_chunk(job.in_memory, [_with_whole_axes(each, axes) for each in arrays]).compute()
    if job.call != "stats":
        return [np.block(boxes.tolist())]
    field_of = np.frompyfunc(getattr, 2, 1)
    return [np.block(field_of(boxes, name).tolist()) for name in _FIELDS]


def _is_labelled(x: object) -> bool:
    kind: type = type(x)
    return "xarray" in packages_of(kind) and hasattr(kind, "dtype")


def _chunks_of(x: Any) -> Any:
    """The Dask array that it is, or that xarray has labelled; or None."""
    if _is_labelled(x) and x.chunks is not None:
        x = x.data
    return x if isinstance(x, da.Array) else None


def takes(arrays: Sequence[ArrayLike], options: Options) -> bool:
    """Whether there is a Dask array with elements to share out, and nothing that cannot be cut up with it."""
    arguments: list[Any] = [*arrays, options.where]
    if options.grouped or options.window or options.out is not None:
        return False
    if all(each is None or each.ndim == 0 or each.size == 0 for each in map(_chunks_of, arguments)):
        return False
    # A list in first place asks for a result that is no library's, and a column of pandas may have nulls.
    kinds = (da.Array, np.ndarray, np.generic, bool, list, type(None))
    return not isinstance(arrays[0], list) and all(
        isinstance(each.dtype, np.dtype) if _is_labelled(each) else isinstance(each, kinds) for each in arguments
    )


def _in_chunks(x: Any) -> Any:
    chunks = _chunks_of(x)
    if chunks is None:
        return da.from_array(x if isinstance(x, np.ndarray) else np.asarray(x), chunks=-1, name=False)
    if math.isnan(chunks.size):
        chunks = chunks.copy().compute_chunk_sizes()
    # Dask cannot broadcast an axis of size 1 that also has empty chunks, as a filter leaves.
    lone = {axis: 1 for axis, size in enumerate(chunks.shape) if size == 1}
    return chunks.rechunk(lone) if lone else chunks


def _outline(call: str, chunked: Sequence[Any], count: int, options: Options) -> list[_core.Operand]:
    """Operands of the right shapes and types, with no elements of their own. It raises as the call would for those."""
    blanks = [np.broadcast_to(np.zeros((), each.dtype.newbyteorder("=")), each.shape) for each in chunked]
    operands, where = read_reduced(call, blanks[:count], blanks[count] if blanks[count:] else None, 0)
    try:
        _many.lazily("mean" if call == "stats" else call, operands, where, None, options, options.dtype)
    except REFUSALS as error:
        raise named(call, error, reduced_arguments(call, operands, where)) from None
    return operands


def reduce(call: str, arrays: Sequence[ArrayLike], options: Options, in_memory: Reduce) -> Any:
    """Gives what `in_memory` would give for the whole arrays."""
    others = dict(zip(names_of(call)[1:], arrays[1:], strict=False))
    others |= {} if options.where is None else {"where": options.where}
    for name, other in others.items():
        check_labels(call, ("x", name), arrays[0], other)
        if isinstance(other, list):  # whose integers NumPy might round to floats
            others[name] = np.asarray(Expression(borrow(call, name, other, None), {}).evaluate())
    chunked = [_in_chunks(each) for each in (arrays[0], *others.values())]
    operands = _outline(call, chunked, len(arrays), options)
    shape = np.broadcast_shapes(*(each.shape for each in chunked))
    # With every axis, a chunk of weights is never taken for weights that were meant to lie along the reduced one.
    chunked = [each[(None,) * (len(shape) - each.ndim)] for each in chunked]

    # Dask already has a task on each core.
    keywords: dict[str, Any] = {"skip_nan": options.skip_nan, "threads": options.threads or 1}
    keywords |= {name: value for name in ("dtype", "ddof") if (value := getattr(options, name))}
    axes = tuple(range(len(shape)) if options.axis is None else (axis % len(shape) for axis in options.axis))
    keywords |= {"axis": axes, "keepdims": True} if options.gives_arrays else {}
    job = _Job(call, len(arrays), "where" in others, shape, keywords, in_memory)
    if not options.gives_arrays:
        return _one_result(job, chunked)

    results = [each if options.keepdims else each.squeeze(axes) for each in _many_results(job, chunked)]
    first, library = _libraries.first_of(arrays)
    if library.label and (reduced := _many.reduced_in(first, operands, options)) is not None:
        results = [library.label(each, first, reduced, options) for each in results]
    return Stats(**dict(zip(_FIELDS, results, strict=True))) if call == "stats" else results[0]
