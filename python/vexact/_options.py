"""Checks a call's options, and turns the frameworks' dtypes and streams into what the engine takes."""

import operator
from typing import Any, TypeAlias

DType: TypeAlias = object
"""A name such as "f32" or "float32", or a NumPy, PyTorch, CuPy or JAX dtype."""

Stream: TypeAlias = object
"""A PyTorch, CuPy or cuda.core stream, or a stream's handle. None is CUDA's legacy default stream."""

ML_DTYPES = {"bf16": "bfloat16", "f8_e4m3": "float8_e4m3fn", "f8_e5m2": "float8_e5m2"}
"""The types that NumPy has only through ml_dtypes, and buffers not at all."""

LONG_NAMES = {"bool": "bool"} | ML_DTYPES | {f"f{bits}": f"float{bits}" for bits in (16, 32, 64)}
LONG_NAMES |= {f"{kind[0]}{bits}": f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)}
_SHORT_NAMES = {each: short for short, long in LONG_NAMES.items() for each in (short, long)}
_SHORT_NAMES |= {"float": "f64", "int": "i64"}

ELEMENT_TYPES = tuple(LONG_NAMES)
RESULT_TYPES = ("f16", "bf16", "f32", "f64")
FLOATS = ("f8_e4m3", "f8_e5m2", *RESULT_TYPES)


def names_of(call: str) -> tuple[str, str]:
    """What a reduction calls its arrays."""
    return "x", "weights" if call == "mean" else "y"


def element_type(dtype: DType) -> str | None:
    return _SHORT_NAMES.get(getattr(dtype, "__name__", None) or str(dtype).removeprefix("torch."))


def type_name(call: str, dtype: DType, allowed: tuple[str, ...]) -> str:
    name = element_type(dtype)
    if name is None or name not in allowed:
        raise TypeError(f"{call}: dtype must be one of {', '.join(sorted(allowed))}, not {dtype!r}")
    return name


def result_type(call: str, dtype: DType) -> str | None:
    return None if dtype is None else type_name(call, dtype, RESULT_TYPES)


def whole(call: str, name: str, value: Any, bits: int = 63, least: int = 0) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{call}: {name} must be an integer, not {value!r}") from None
    if number >> bits or number < least:
        raise ValueError(f"{call}: {name} is {number}; it must be from {least} to 2**{bits} - 1")
    return number


def axes_of(call: str, axis: Any) -> tuple[int, ...] | None:
    if axis is None:
        return None
    if type(axis) is int and -64 <= axis < 64:
        return (axis,)
    given = axis if isinstance(axis, tuple | list | range) else (axis,)
    try:
        axes = tuple(operator.index(each) for each in given if not isinstance(each, bool))
    except TypeError:
        axes = ()
    if len(axes) != len(given):
        raise TypeError(f"{call}: axis must be an integer, a tuple of integers or None, not {axis!r}")
    if any(abs(each) >> 63 for each in axes):
        raise ValueError(f"{call}: axis {axis} is out of range")
    return axes


def tolerance(call: str, name: str, value: Any) -> float:
    if not hasattr(value, "__float__"):
        raise TypeError(f"{call}: {name} must be a number, not {value!r}")
    return float(value)


def run_options(call: str, stream: Any, threads: int) -> int:
    """Checks both, and gives the stream's handle."""
    whole(call, "threads", threads, bits=31)
    return 0 if stream is None else stream_handle(call, stream)


def stream_handle(call: str, stream: Any) -> int:
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if type(handle) is not int or handle < 0:
        raise TypeError(f"{call}: stream must be a CUDA stream or its handle, not {stream!r}")
    return handle
