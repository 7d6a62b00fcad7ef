"""Makes the arrays that hold results, in the library of a call's first array."""

import contextlib
import functools
import importlib
import sys
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

from . import _core
from ._array import Array
from ._arrays import borrow, lend_numpy, lend_torch, packages_of, torch_works_on
from ._core import Operand
from ._keywords import Options
from ._operands import ArrayLike, Lazy
from ._options import LONG_NAMES, ML_DTYPES


class Library(NamedTuple):
    allocate: Callable[[str, Any, Operand, Options], tuple[Any, Operand | None]]
    """From the call's name, its first array, a value and its options: an array for the value, and that borrowed."""
    follows_streams: bool = False
    """Whether it can be given an array that is still being written."""
    adopt: Callable[[Any], Any] | None = None
    """Turns the finished array into one of its own."""
    label: Callable[[Any, Any, Collection[int], Options], Any] | None = None
    """The same, from the first array too, the axes that were reduced in it, and the call's options."""


@functools.cache
def _numpy_type(dtype: str) -> Any:
    if dtype not in ML_DTYPES:
        return importlib.import_module("numpy").dtype(LONG_NAMES[dtype])
    return getattr(importlib.import_module("ml_dtypes"), ML_DTYPES[dtype])


def _in_numpy(call: str, like: Any, value: Operand, options: Options) -> tuple[Any, Operand | None]:
    dtype = value.dtype
    try:
        kind = _numpy_type(dtype)
    except ImportError as error:
        raise TypeError(
            f"{call}: a result of {dtype} needs the package {error.name}: install it, or pass out"
        ) from None
    result = sys.modules["numpy"].empty(value.shape, kind)
    return result, lend_numpy(result, dtype, True)


def _in_torch(call: str, like: Any, value: Operand, options: Options) -> tuple[Any, Operand | None]:
    torch = sys.modules["torch"]
    dtype, device, handle = getattr(torch, LONG_NAMES[value.dtype]), like.device, options.handle
    if options.stream is None or not like.is_cuda or torch_works_on(like, handle):
        result = torch.empty(size=value.shape, dtype=dtype, device=device)
        return result, lend_torch(result, handle, True)
    # Once the result is dropped, its memory goes at once to the next tensor on the stream that it was allocated on.
    stream = torch.cuda.ExternalStream(handle, device) if handle > 1 else torch.cuda.default_stream(device)
    with torch.cuda.stream(stream):
        result = torch.empty(size=value.shape, dtype=dtype, device=device)
        return result, lend_torch(result, handle, True)


def _in_cupy(call: str, like: Any, value: Operand, options: Options) -> tuple[Any, Operand | None]:
    cupy = sys.modules["cupy"]
    stream: Any = options.stream
    kind: type = type(stream)
    with like.device, stream if "cupy" in packages_of(kind) else contextlib.nullcontext():
        result = cupy.empty(value.shape, _numpy_type(value.dtype))
        return result, borrow(call, "the result", result, options.handle, writable=True)


def _in_vexact(call: str, like: Any, value: Operand, options: Options) -> tuple[Any, Operand | None]:
    result = Array(_memory=_core.allocate_for(value))
    return result, result._operand


def _adopt_in_jax(result: Array) -> Any:
    jax = sys.modules["jax"]
    settings = jax if hasattr(jax, "enable_x64") else importlib.import_module("jax.experimental")
    with settings.enable_x64(True):  # or JAX would cut a 64-bit result to 32 bits
        return jax.numpy.from_dlpack(result)


def _as_column(package: str, maker: str) -> Callable[[Any], Any]:
    def adopt(result: Any) -> Any:
        fits = result.ndim == 1 and result.dtype.name not in ML_DTYPES.values()
        return getattr(sys.modules[package], maker)(result) if fits else result

    return adopt


def _label_in_pandas(result: Any, like: Any, reduced: Collection[int], options: Options) -> Any:
    kept = options.keepdims
    if not hasattr(like, "axes") or result.ndim == 0:
        return result[()]
    axes = [None if axis in reduced else each for axis, each in enumerate(like.axes) if kept or axis not in reduced]
    if options.window:  # which has the label of its last place
        axes = [each[options.window - 1 :] if axis in reduced else each for axis, each in enumerate(like.axes)]
    pandas = sys.modules["pandas"]
    return (pandas.Series if result.ndim == 1 else pandas.DataFrame)(result, *axes, copy=False)


def _label_in_xarray(result: Any, like: Any, reduced: Collection[int], options: Options) -> Any:
    axes, kept = tuple(reduced), options.keepdims
    if options.window:
        ends = like.isel({like.dims[axes[0]]: slice(options.window - 1, None)})
        return ends.reduce(lambda data, axis: result, axis=())
    if not options.grouped:
        return like.reduce(lambda data, axis: result.squeeze(axes) if kept else result, axis=axes, keepdims=kept)
    # The grouped axis has lost its labels, even if it has as many groups as it had places.
    xarray, names = sys.modules["xarray"], {like.dims[axis] for axis in reduced}
    if not hasattr(like, "coords"):
        return xarray.Variable(like.dims, result)
    others = like.drop_vars([name for name, each in like.coords.items() if names & {*each.dims}])
    return xarray.DataArray(result, others.coords, like.dims, like.name)


_VEXACT = Library(_in_vexact)
_NUMPY = Library(_in_numpy)
_BY_PACKAGE = {
    "torch": Library(_in_torch, follows_streams=True),
    "cupy": Library(_in_cupy, follows_streams=True),
    "jaxlib": Library(_in_vexact, adopt=_adopt_in_jax),  # which lends no memory to write in
    "pandas": Library(_in_numpy, label=_label_in_pandas),
    "xarray": Library(_in_numpy, label=_label_in_xarray),
    "polars": Library(_in_numpy, adopt=_as_column("polars", "Series")),
    "pyarrow": Library(_in_numpy, adopt=_as_column("pyarrow", "array")),
    "numpy": _NUMPY,
}


@functools.lru_cache(maxsize=256)
def library_of(kind: type) -> Library | None:
    """None for lists, buffers and the like."""
    for package, library in _BY_PACKAGE.items():
        if package in packages_of(kind):
            return library
    if hasattr(kind, "__dlpack__"):
        return _VEXACT
    return _NUMPY if hasattr(kind, "__array__") else None


def unlabelled(first: object) -> object:
    """What stands for the first array of an expression whose places are no longer that array's."""
    return sys.modules["numpy"].empty(0) if first_of([first])[1].label else first


def first_of(arrays: Sequence[ArrayLike]) -> tuple[Any, Library]:
    """The first array that belongs to a library, and that library."""
    for each in arrays:
        array = each._first if isinstance(each, Lazy) else each
        kind: type = type(array)
        if library := library_of(kind):
            return array, library
    return None, _VEXACT
