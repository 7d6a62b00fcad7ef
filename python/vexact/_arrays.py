"""Borrows the memory of other libraries' arrays, without importing those libraries."""

import contextlib
import functools
import sys
from collections.abc import Callable
from typing import Any

from . import _columns, _core, _lists, _nulls, _nvrtc
from ._core import Operand
from ._options import ML_DTYPES, element_type

_DLPACK_GPUS = (2, 13)  # kDLCUDA and kDLCUDAManaged
_DLPACK_LEGACY_STREAM = 1
_ELEMENTS = "bool, integers, f8_e4m3, f8_e5m2, f16, bf16, f32 or f64"

_Reader = Callable[[Any, int | None, bool], Operand | None]


def _refuse_output(writable: bool, cause: str) -> None:
    if writable:
        raise ValueError(cause)


def _read_buffer(x: Any, stream: int | None, writable: bool) -> Operand | None:
    # A memoryview fills in the strides that ctypes leaves out. What is no buffer may yet be a DLPack capsule.
    with contextlib.suppress(TypeError):
        x = memoryview(x)
    operand = _core.borrow(x, writable, None)
    if operand is None and isinstance(x, memoryview):
        raise TypeError(f"its buffer has the format {x.format!r}, not that of a number in this machine's byte order")
    return operand


def _read_numpy(x: Any, stream: int | None, writable: bool) -> Operand | None:
    dtype = x.dtype
    if dtype.isbuiltin == 1 and x.flags.aligned:
        return _core.borrow(x, writable, None)
    if not (dtype.isnative and x.flags.aligned):
        _refuse_output(writable, "it is unaligned or in a foreign byte order, so it cannot be written in place")
        x = x.astype(dtype.newbyteorder("="))
    return lend_numpy(x, element_type(dtype.type), writable)


def lend_numpy(x: Any, dtype: str | None, writable: bool) -> Operand | None:
    if dtype in ML_DTYPES:  # which NumPy can export only as their bits
        return _core.borrow(x.view(f"u{x.itemsize}"), writable, dtype)
    return _core.borrow(x, writable, None)


def _read_masked(x: Any, stream: int | None, writable: bool) -> Operand | None:
    if writable:
        raise TypeError("its mask would be ignored: pass its .data")
    operand = _read_numpy(x.data, stream, False)
    if operand is None or x.mask is sys.modules["numpy"].ma.nomask:
        return operand
    return operand.with_masks(None, _core.apply("logical_not", [_nulls.own(x.mask[...])]))


def _read_dlpack(x: Any, stream: int | None, writable: bool) -> Operand | None:
    if x.__dlpack_device__()[0] not in _DLPACK_GPUS:
        return _core.borrow(x, writable, None)
    _nvrtc.preload()
    try:
        capsule = x.__dlpack__(stream=stream or _DLPACK_LEGACY_STREAM, max_version=(1, 0))
    except TypeError:  # the standard's way to meet a producer from before DLPack 1.0
        capsule = x.__dlpack__(stream=stream or _DLPACK_LEGACY_STREAM)
    return _core.borrow(capsule, writable, None)


def _read_jax(x: Any, stream: int | None, writable: bool) -> Operand | None:
    _refuse_output(writable, "it is read-only, as all JAX arrays are")  # which JAX does not tell DLPack
    return _read_dlpack(x, stream, writable)


def _why_no_memory(tensor: Any) -> str:
    if hasattr(tensor, "to_local"):
        return "a DTensor has no memory of its own: pass its .to_local() for this rank's part, or its .full_tensor()"
    if tensor.is_nested:
        return "it is a nested tensor: pass its .values()"
    if tensor.layout != sys.modules["torch"].strided:
        return f"its layout is {tensor.layout}: pass its .to_dense()"
    return f"this {type(tensor).__name__} has no memory: it is a meta, fake or wrapper tensor, or its storage was freed"


def _read_torch(x: Any, stream: int | None, writable: bool) -> Operand | None:
    # PyTorch lends a tensor without looking at its storage, which may be missing, or have shrunk as under FSDP.
    try:
        storage = x.untyped_storage()
        start = storage.data_ptr()
    except RuntimeError:
        raise TypeError(_why_no_memory(x)) from None
    if x.is_nested or (not start and x.numel()):
        raise TypeError(_why_no_memory(x))
    if start % x.itemsize:  # as weights that are mapped from a safetensors file may
        _refuse_output(writable, "it is unaligned, so it cannot be written in place")
        return lend_torch(x.detach().clone(), stream, False)
    negated = x.is_neg()  # which DLPack would drop
    if negated:
        _refuse_output(writable, "it is a negated view, so it cannot be written in place")
    operand = lend_torch(x, stream, writable)
    if operand is None:
        return None
    if not operand.lies_within(start, storage.nbytes()):
        raise ValueError("its storage has shrunk, and no longer holds all its elements")
    if writable:
        sys.modules["torch"].autograd.graph.increment_version(x)
    return lend_torch(x.resolve_neg(), stream, False) if negated else operand


def _read_plain_torch(x: Any, stream: int | None, writable: bool) -> Operand | None:
    """For the classes whose methods are PyTorch's own."""
    operand = _core.borrow_tensor(x.__dlpack_c_exchange_api__, x, stream)
    if operand is None:
        return _read_torch(x, stream, writable)
    if x.is_cuda:
        _nvrtc.preload()
    if writable:
        sys.modules["torch"].autograd.graph.increment_version(x)
    return operand


def plain_tensors() -> tuple[type, ...]:
    """Those classes, if PyTorch is loaded and has an exchange table."""
    torch: Any = sys.modules.get("torch")
    has_table = hasattr(getattr(torch, "Tensor", None), "__dlpack_c_exchange_api__")
    return (torch.Tensor, torch.nn.Parameter) if has_table else ()


def lend_torch(x: Any, stream: int | None, writable: bool) -> Operand | None:
    if x.is_cuda:
        _nvrtc.preload()
    # `__dlpack__` takes about as long as a small reduction, so it is left for when there may be a stream to wait for.
    table = getattr(type(x), "__dlpack_c_exchange_api__", None)
    if table is not None and (operand := _core.borrow_quickly(table, x, stream)) is not None:
        return operand
    torch = sys.modules["torch"]
    if x.is_cuda and stream is not None:
        with torch.cuda.device(x.device):
            return _read_dlpack(x.detach(), stream, writable)
    try:
        capsule = torch.to_dlpack(x)
    except RuntimeError as error:
        raise BufferError(error) from None
    return _core.borrow(capsule, writable, None)


def borrow_tensors(arrays: list[object], stream: int) -> list[Operand | None]:
    """Those of many arrays that can be borrowed in a batch, and None for the rest."""
    if not (kinds := plain_tensors()):
        return [None] * len(arrays)
    torch = sys.modules["torch"]
    if torch.cuda.is_initialized():
        _nvrtc.preload()
    return _core.borrow_tensors(arrays, kinds, torch.Tensor.__dlpack_c_exchange_api__, stream)


def torch_works_on(x: Any, stream: int) -> bool:
    """Whether `stream` is known to be PyTorch's current one on the GPU of `x`."""
    table = getattr(type(x), "__dlpack_c_exchange_api__", None)
    return table is not None and _core.works_on(table, x.get_device(), stream)


def _refuse_copy(x: object, writable: bool) -> None:
    if writable:
        raise TypeError(f"a {type(x).__name__} cannot be written in place; pass an array")


def _read_copy(x: Any, stream: int | None, writable: bool) -> Operand | None:
    _refuse_copy(x, writable)
    if not hasattr(x, "__array__"):
        return _core.borrow(_lists.pack(x), False, None)
    array = x.__array__()
    kind: type = type(array)
    operand = _reader(kind)(array, stream, False)
    if operand is None and not hasattr(x, "dtype"):
        raise TypeError(f"it has elements of type {getattr(x, 'type', array.dtype)}, not {_ELEMENTS}")
    return operand


def _read_dask(x: Any, stream: int | None, writable: bool) -> Operand | None:
    _refuse_copy(x, writable)
    array = x.compute()  # `__array__` would drop the masks of its chunks
    kind: type = type(array)
    return _reader(kind)(array, stream, False)


def _read_arrow(x: Any, stream: int | None, writable: bool) -> Operand | None:
    _refuse_output(writable and hasattr(x, "__dlpack__"), "it is read-only, as all Arrow arrays are")
    _refuse_copy(x, writable)
    return _columns.read_arrow(x) or _read_copy(x, stream, False)


def _read_pandas(x: Any, stream: int | None, writable: bool) -> Operand | None:
    _refuse_copy(x, writable)
    return _columns.read_pandas(x, lambda array: _read_numpy(array, stream, False)) or _read_copy(x, stream, False)


def _read_xarray(x: Any, stream: int | None, writable: bool) -> Operand | None:
    _refuse_copy(x, writable)
    holds_column = type(x.dtype).__module__.startswith("pandas")
    return _read_pandas(x.data, stream, False) if holds_column else _read_copy(x, stream, False)


@functools.lru_cache(maxsize=256)
def packages_of(kind: type) -> frozenset[str]:
    """Those that define the class and its ancestors."""
    return frozenset(each.__module__.partition(".")[0] for each in kind.__mro__)


@functools.lru_cache(maxsize=256)
def may_hold_chunks(kinds: tuple[type, ...]) -> bool:
    """Whether any is one of Dask's classes, or of xarray's, which can wrap those."""
    return any(not packages_of(kind).isdisjoint(("dask", "xarray")) for kind in kinds)


@functools.lru_cache(maxsize=256)
def is_numpy_scalar(kind: type) -> bool:
    """Those of recent releases have `__dlpack__` too, but no memory that stays where it is."""
    return "numpy" in packages_of(kind) and issubclass(kind, sys.modules["numpy"].generic)


@functools.lru_cache(maxsize=256)
def _reader(kind: type) -> _Reader:
    ancestors = {(each.__module__.partition(".")[0], each.__name__) for each in kind.__mro__}
    packages = packages_of(kind)
    if ("numpy", "MaskedArray") in ancestors:
        return _read_masked
    if ("numpy", "ndarray") in ancestors:
        return _read_numpy
    if ("torch", "Tensor") in ancestors:
        return _read_plain_torch if kind in plain_tensors() else _read_torch
    if ("dask", "Array") in ancestors:
        return _read_dask
    if "pandas" in packages and hasattr(kind, "__array__"):
        return _read_pandas
    if "xarray" in packages and hasattr(kind, "dtype"):  # whose Arrow form is a table of coordinates and values
        return _read_xarray
    offers_arrow = hasattr(kind, "__arrow_c_array__") or hasattr(kind, "__arrow_c_stream__")
    if offers_arrow and ("pyarrow" in packages or not hasattr(kind, "__dlpack__")):
        return _read_arrow
    if hasattr(kind, "__dlpack__") and not is_numpy_scalar(kind):
        return _read_jax if kind.__module__.startswith("jax") else _read_dlpack
    if hasattr(kind, "__array__") or issubclass(kind, (int, float, *_lists.SEQUENCES)):
        return _read_copy
    return _read_buffer


def _why_unreadable(x: object) -> str:
    kind = type(x).__name__
    for method in ("toarray", "todense"):
        if hasattr(x, method):
            return f"is a sparse {kind}: pass its .{method}()"
    if hasattr(x, "get_obj"):
        return f"is a {kind}, which guards an array: hold its lock, and pass its .get_obj()"
    if hasattr(x, "dtype"):
        return f"is a {kind} that did not lend its elements through DLPack, a buffer or __array__"
    return f"must be an array or a list of numbers, not {kind}"


def borrow(call: str, name: str, x: Any, stream: int | None, writable: bool = False) -> Operand:
    """The array `x`, ready for work on `stream`: that will follow whatever its library has queued for it.

    `stream` is None if no work follows yet. Errors name the call and the argument.
    """
    kind: type = type(x)
    try:
        operand = _reader(kind)(x, stream, writable)
    except (BufferError, TypeError) as error:
        raise TypeError(f"{call}: cannot use {name}: {error}") from None
    except (ValueError, OverflowError, _core.DeviceError) as error:
        category = next(each for each in (ValueError, OverflowError, _core.DeviceError) if isinstance(error, each))
        raise category(f"{call}: cannot use {name}: {error}") from None
    if operand is not None:
        return operand
    if hasattr(x, "dtype") and not element_type(x.dtype):
        raise TypeError(f"{call}: {name} has elements of type {x.dtype}, not {_ELEMENTS}")
    raise TypeError(f"{call}: {name} {_why_unreadable(x)}")


def can_change(x: object) -> bool:
    """Whether `x` must be borrowed again before each use, as it may have moved or have new work queued."""
    kind: type = type(x)
    return _reader(kind) in (_read_plain_torch, _read_torch, _read_dlpack, _read_jax)
