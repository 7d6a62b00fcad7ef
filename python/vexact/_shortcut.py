"""Tells shortcut.cpp, which does the usual call in one step, about the libraries whose plain arrays it takes."""

import functools
import sys
from collections.abc import Mapping
from typing import Any

from . import _nvrtc
from ._arrays import plain_tensors
from ._core import Shortcut
from ._keywords import TAKEN
from ._operands import Lazy
from ._options import LONG_NAMES, ML_DTYPES


@functools.lru_cache(maxsize=256)
def _shortcut_for(kind: type) -> Shortcut | None:
    numpy: Any = sys.modules.get("numpy")
    if kind is getattr(numpy, "ndarray", None):
        dtypes = {short: numpy.dtype(long) for short, long in LONG_NAMES.items() if short not in ML_DTYPES}
        return Shortcut(TAKEN, Lazy, (kind,), dtypes, numpy.empty)
    if kind not in plain_tensors():
        return None
    torch = sys.modules["torch"]
    return Shortcut(
        TAKEN,
        Lazy,
        plain_tensors(),
        {short: getattr(torch, long, None) for short, long in LONG_NAMES.items()},
        torch.empty,
        table=torch.Tensor.__dlpack_c_exchange_api__,
        stream_kind=torch.cuda.Stream,
        before_gpu=_nvrtc.preload,
        before_writing=torch.autograd.graph.increment_version,
    )


def attempt(call: str, arrays: tuple[object, ...], given: Mapping[str, object], eps: float = 0.0) -> Any:
    """The call's result, or None if it is left to the package. `eps` is a norm's."""
    first = arrays[0]._first if isinstance(arrays[0], Lazy) else arrays[0]
    kind: type = type(first)
    shortcut = _shortcut_for(kind)
    return shortcut and shortcut.run(call, first, arrays, given, eps)


def assigns(out: object, value: Lazy, stream: object, threads: object) -> bool:
    """False if it is left to the package."""
    kind: type = type(out)
    shortcut = _shortcut_for(kind)
    return shortcut is not None and shortcut.assign(out, value, stream, threads)
