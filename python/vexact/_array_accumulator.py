"""An exact, mergeable sum for each element of a shape."""

from __future__ import annotations

import contextlib
import importlib
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, SupportsIndex

from . import _core, _libraries, _nulls
from ._arrays import packages_of
from ._keywords import Axes, CastingNow, Options, _Running, options_of, takes
from ._operands import REFUSALS, ArrayLike, named, read_reduced, reduced_arguments, write
from ._options import Stream, axes_of, run_options, whole

if TYPE_CHECKING:
    from typing_extensions import Unpack

_PACKAGES = ("torch", "cupy", "jaxlib")
"""Those whose arrays give results of their own kind. Any other library's give NumPy's. Pickles hold these names."""


def _package_of(x: ArrayLike) -> str | None:
    first, library = _libraries.first_of([x])
    if library is _libraries.first_of([])[1]:
        return None
    kind: type = type(first)
    return next((each for each in _PACKAGES if each in packages_of(kind)), "numpy")


@contextlib.contextmanager
def _naming(call: str) -> Iterator[None]:
    try:
        yield
    except REFUSALS as error:
        raise named(call, error, {}) from None


class ArrayAccumulator:
    """An exact sum for each element of a shape, of any element types and from any devices.

    It rounds only when asked, so no split or order of the data changes a result. Its memory follows the range that the
    data spans. That memory is on the device of the latest array that was added, and so are the results, which belong to
    that array's library. It can be pickled and shared between threads, and a call that raises leaves it as it was.
    """

    __slots__ = ("_lock", "_package", "_state")

    def __init__(self, shape: SupportsIndex | Sequence[SupportsIndex]) -> None:
        sizes = shape if isinstance(shape, Sequence) else [shape]
        self._state = _core.ArrayAccumulator([whole("ArrayAccumulator", "a size in shape", each) for each in sizes])
        self._package: str | None = None
        self._lock = threading.RLock()

    @property
    def shape(self) -> tuple[int, ...]:
        with self._lock:
            return tuple(self._state.shape)

    @property
    def device(self) -> str:
        """Either "cpu" or "cuda:N"."""
        with self._lock:
            return self._state.device

    @property
    def memory_bytes(self) -> int:
        """The memory that it holds on its device."""
        with self._lock:
            return self._state.memory_bytes

    def add(
        self,
        x: ArrayLike,
        *,
        axis: Axes = (),
        keepdims: bool = False,
        where: ArrayLike = None,
        skip_nan: bool = False,
        stream: Stream = None,
        threads: int = 0,
    ) -> None:
        """Adds each element of an array or an expression to its own sum; or with `axis`, the exact sums along it.

        What is added must have the accumulator's shape. `axis=None` means every axis.
        """
        call = "ArrayAccumulator.add"
        handle, axes = run_options(call, stream, threads), axes_of(call, axis)
        operands, chosen = read, condition = read_reduced(call, (x,), where, handle)
        axes = tuple(range(len(operands[0].shape or ()))) if axes is None else axes
        package = _package_of(x)
        try:
            if operands[0].has_masks:
                operands, chosen, _ = _nulls.for_many_results("sum", operands, chosen, skip_nan, False, axes)
            with self._lock:
                self._state.add(operands[0], chosen, axes, bool(keepdims), bool(skip_nan), handle, threads)
                self._package = package or self._package
        except REFUSALS as error:
            raise named(call, error, reduced_arguments(call, read, condition)) from None

    def merge(self, other: ArrayAccumulator, *, stream: Stream = None, threads: int = 0) -> None:
        """Adds the sums of another of this shape. A new accumulator takes the other's device and library."""
        call = "ArrayAccumulator.merge"
        if not isinstance(other, ArrayAccumulator):
            raise TypeError(f"{call}: other must be an ArrayAccumulator, not {type(other).__name__}")
        handle = run_options(call, stream, threads)
        first, second = sorted((self._lock, other._lock), key=id)
        with first, second, _naming(call):
            self._state.merge(other._state, handle, threads)
            self._package = self._package or other._package

    def __add__(self, other: ArrayAccumulator) -> ArrayAccumulator:
        """A new accumulator with the data of both, which suits `functools.reduce` and mpi4py's `allreduce`."""
        if not isinstance(other, ArrayAccumulator):
            return NotImplemented
        total = self.__copy__()
        total.merge(other)
        return total

    def __copy__(self, memo: object = None) -> ArrayAccumulator:
        copy = ArrayAccumulator(self.shape)
        copy.merge(self)
        return copy

    __deepcopy__ = __copy__

    def clear(self) -> None:
        """Forgets all that was added, and keeps the memory."""
        with self._lock:
            self._state.clear()

    def _like(self) -> Any:
        """An array of the results' library, on their device."""
        device, package = self._state.device, self._package
        if package == "torch":
            return importlib.import_module("torch").empty(0, device=device)
        if package == "jaxlib":
            return importlib.import_module("jax.numpy").empty(0)
        if package == "cupy" and device != "cpu":
            cupy = importlib.import_module("cupy")
            with cupy.cuda.Device(int(device.partition(":")[2])):
                return cupy.empty(0)
        return importlib.import_module("numpy").empty(0) if package and device == "cpu" else None

    def _reduce(self, name: str, given: Mapping[str, object]) -> Any:
        call = f"ArrayAccumulator.{name}"
        options = options_of(call, given)
        with self._lock:
            result, output = self._room_for(call, name, options)
            with _naming(call):
                self._state.reduce_into(name, output, options.handle, options.threads)
        return result()

    def _room_for(self, call: str, name: str, options: Options) -> tuple[Callable[[], Any], _core.Operand]:
        if options.out is None:
            like, library = _libraries.first_of([self._like()])
            with _naming(call):
                array, lent = library.allocate(call, like, self._state.outline(name, options.dtype), options)
            return lambda: library.adopt(array) if library.adopt else array, lent or write(call, "the result", array, 0)
        output = write(call, "out", options.out, options.handle)
        if options.dtype not in (None, output.dtype):
            raise TypeError(f"{call}: out is {output.dtype} and dtype is {options.dtype}")
        return lambda: options.out, output

    @takes(CastingNow)
    def sum(self, **options: Unpack[CastingNow]) -> Any:
        """`vexact.sum` of each element's data. With `out`, on any device, it is rounded to that array's type."""
        return self._reduce("sum", options)

    @takes(CastingNow)
    def mean(self, **options: Unpack[CastingNow]) -> Any:
        """`vexact.mean` of each element's data."""
        return self._reduce("mean", options)

    @takes(_Running)
    def count(self, **options: Unpack[_Running]) -> Any:
        """How many elements each sum has, after masks and `skip_nan`."""
        return self._reduce("count", options)

    def to_bytes(self) -> bytes:
        """A versioned form that is the same on every machine and in C++, and that every later release reads."""
        with self._lock:
            return self._state.to_bytes()

    @classmethod
    def from_bytes(cls, data: bytes | bytearray | memoryview) -> ArrayAccumulator:
        """On the CPU. A `ValueError` if the bytes are truncated, damaged or from a newer format."""
        accumulator = cls(())
        with _naming("ArrayAccumulator.from_bytes"):
            accumulator._state = _core.ArrayAccumulator.from_bytes(bytes(memoryview(data)))
        return accumulator

    def __reduce__(self) -> tuple[Callable[[bytes], ArrayAccumulator], tuple[bytes], str | None]:
        with self._lock:
            return type(self).from_bytes, (self.to_bytes(),), self._package

    def __setstate__(self, package: str) -> None:
        self._package = package

    def __repr__(self) -> str:
        return f"<vexact.ArrayAccumulator of shape {self.shape}, on {self.device}, in {self.memory_bytes} bytes>"
