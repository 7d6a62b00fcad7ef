"""The exact, mergeable state of every reduction."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence

from . import _core, _nulls
from ._arrays import borrow_tensors
from ._operands import REFUSALS, ArrayLike, named, read_nullable, read_reduced, reduced_arguments
from ._options import DType, Stream, result_type, run_options, whole
from ._results import Stats


class Accumulator:
    """Every reduction over the data seen so far, of any element types and from any devices.

    It has a fixed size and rounds only when asked, so no split or order of the data changes a sum: each result is that
    of one call on all the data. Indices count through the data in the order that it was added or merged. It can be
    pickled and shared between threads, and a call that raises leaves it as it was.
    """

    __slots__ = ("_state",)

    def __init__(self) -> None:
        self._state = _core.Accumulator()

    def _add(
        self, call: str, arrays: Sequence[ArrayLike], where: ArrayLike, skip_nan: bool, stream: Stream, threads: int
    ) -> None:
        handle = run_options(call, stream, threads)
        operands, chosen = read, condition = read_reduced(call, arrays, where, handle)
        try:
            if operands[0].has_masks or operands[-1].has_masks:
                operands, chosen = _nulls.for_one_result(call, operands, chosen, skip_nan, rounded=False)
            self._state.add(operands, chosen, bool(skip_nan), handle, threads)
        except REFUSALS as error:
            raise named(call, error, reduced_arguments(call, read, condition)) from None

    def add(
        self, x: ArrayLike, *, where: ArrayLike = None, skip_nan: bool = False, stream: Stream = None, threads: int = 0
    ) -> None:
        """Takes in the elements of an array or an expression."""
        self._add("Accumulator.add", (x,), where, skip_nan, stream, threads)

    def add_all(
        self, arrays: Iterable[ArrayLike], *, skip_nan: bool = False, stream: Stream = None, threads: int = 0
    ) -> None:
        """As `add` of each in turn, but all or nothing. On a GPU, contiguous arrays of one type take one launch."""
        call = "Accumulator.add_all"
        handle = run_options(call, stream, threads)
        if hasattr(arrays, "shape") or isinstance(arrays, Mapping) or not isinstance(arrays, Iterable):
            cure = "pass its .values()" if isinstance(arrays, Mapping) else "add takes one array"
            raise TypeError(f"{call}: arrays must be an iterable of arrays, not {type(arrays).__name__}; {cure}")
        listed = list(arrays)
        operands = [
            tensor or read_nullable(call, f"arrays[{i}]", listed[i], handle)
            for i, tensor in enumerate(borrow_tensors(listed, handle))
        ]
        if any(each.has_masks for each in operands):
            part = Accumulator()
            for x in listed:
                part._add(call, (x,), None, skip_nan, stream, threads)
            self.merge(part)
            return
        try:
            self._state.add_all(operands, bool(skip_nan), handle, threads)
        except REFUSALS as error:
            raise named(call, error, {}) from None

    def add_products(
        self,
        x: ArrayLike,
        y: ArrayLike,
        *,
        where: ArrayLike = None,
        skip_nan: bool = False,
        stream: Stream = None,
        threads: int = 0,
    ) -> None:
        """Adds the exact products to `dot`, and to nothing else."""
        self._add("Accumulator.add_products", (x, y), where, skip_nan, stream, threads)

    def merge(self, later: Accumulator) -> None:
        """As if `later`'s data were added after this one's."""
        if not isinstance(later, Accumulator):
            raise TypeError(f"Accumulator.merge: later must be an Accumulator, not {type(later).__name__}")
        self._state.merge(later._state)

    def __add__(self, later: Accumulator) -> Accumulator:
        """A new accumulator with the data of both, which suits `functools.reduce` and mpi4py's `allreduce`."""
        if not isinstance(later, Accumulator):
            return NotImplemented
        total = Accumulator()
        total.merge(self)
        total.merge(later)
        return total

    @property
    def count(self) -> int:
        """How many elements were added, not counting skipped ones."""
        return self._state.count

    @property
    def skipped(self) -> int:
        """How many elements `where`, `skip_nan` and masks left out."""
        return self._state.skipped

    def _reduce(self, name: str, dtype: DType = None, ddof: int = 0) -> float:
        return self._state.reduce(name, result_type(name, dtype), whole(name, "ddof", ddof))

    def sum(self, *, dtype: DType = None) -> float:
        """`vexact.sum` of all the data."""
        return self._reduce("sum", dtype)

    def dot(self, *, dtype: DType = None) -> float:
        """`vexact.dot` of everything given to `add_products`."""
        return self._reduce("dot", dtype)

    def mean(self, *, dtype: DType = None) -> float:
        """`vexact.mean` of all the data."""
        return self._reduce("mean", dtype)

    def norm(self, *, dtype: DType = None) -> float:
        """`vexact.norm` of all the data."""
        return self._reduce("norm", dtype)

    def variance(self, *, ddof: int = 0, dtype: DType = None) -> float:
        """`vexact.variance` of all the data."""
        return self._reduce("variance", dtype, ddof)

    def stdev(self, *, ddof: int = 0, dtype: DType = None) -> float:
        """`vexact.stdev` of all the data."""
        return self._reduce("stdev", dtype, ddof)

    def min(self) -> float:
        """`vexact.min` of all the data."""
        return self._reduce("min")

    def max(self) -> float:
        """`vexact.max` of all the data."""
        return self._reduce("max")

    def argmin(self) -> int:
        """`vexact.argmin` of all the data."""
        return int(self._reduce("argmin"))

    def argmax(self) -> int:
        """`vexact.argmax` of all the data."""
        return int(self._reduce("argmax"))

    def stats(self, *, ddof: int = 0, dtype: DType = None) -> Stats:
        """`vexact.stats` of all the data."""
        return Stats(**self._state.summarize(result_type("stats", dtype), whole("stats", "ddof", ddof)))

    def to_bytes(self) -> bytes:
        """A versioned form that is the same on every machine and in C++, and that every later release reads."""
        return self._state.to_bytes()

    @classmethod
    def from_bytes(cls, data: bytes | bytearray | memoryview) -> Accumulator:
        """A `ValueError` if the bytes are truncated, damaged or from a newer format."""
        accumulator = cls()
        accumulator._state = _core.Accumulator.from_bytes(bytes(memoryview(data)))
        return accumulator

    def __reduce__(self) -> tuple[Callable[[bytes], Accumulator], tuple[bytes]]:
        return type(self).from_bytes, (self.to_bytes(),)

    def __repr__(self) -> str:
        return f"<vexact.Accumulator: count={self.count}, skipped={self.skipped}, sum={self.sum(dtype='f64')!r}>"
