"""The keywords that calls share: which takes which, their defaults, and how each is checked."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, SupportsIndex, TypeAlias, TypedDict, TypeVar

from ._options import DType, Stream, axes_of, result_type, stream_handle, whole

_Function = TypeVar("_Function", bound=Callable[..., Any])

Axes: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | None


class Choosing(TypedDict, total=False):
    axis: Axes
    keepdims: bool
    by: object
    groups: SupportsIndex | None
    offsets: object
    window: SupportsIndex | None
    where: object
    skip_nan: bool


class Casting(TypedDict, total=False):
    dtype: DType


class Rounding(Choosing, Casting):
    pass


class Spreading(Rounding, total=False):
    ddof: int


class Cumulating(Casting, total=False):
    where: object
    skip_nan: bool


class _Running(TypedDict, total=False):
    out: object
    stream: Stream
    threads: int


class CastingNow(Casting, _Running):
    pass


class CumulatingNow(Cumulating, _Running):
    pass


class ChoosingNow(Choosing, _Running):
    pass


class RoundingNow(Rounding, _Running):
    pass


class SpreadingNow(Spreading, _Running):
    pass


_GROUPING = ("by", "groups", "offsets", "window")
_KEYWORDS = ("axis", "keepdims", *_GROUPING, "where", "ddof", "dtype", "skip_nan", "out", "stream", "threads")

TAKEN: dict[str, frozenset[str]] = {"": frozenset()}
"""The keywords of each call."""


class Options:
    """A call's keywords, checked. `handle` is the stream's, and `gives_arrays` is false if the result is a number.

    `grouped` is "by", "offsets" or None. With that or a `window`, `axis` holds one axis, and `keepdims` is true.
    """

    __slots__ = (*_KEYWORDS, "handle", "gives_arrays", "grouped")

    def __init__(self, call: str, given: Mapping[str, Any]) -> None:
        """`call` is the qualified name of a function that `takes` them."""
        if not TAKEN[call].issuperset(given):
            raise TypeError(f"{call}() got an unexpected keyword argument {min(given.keys() - TAKEN[call])!r}")
        self.axis = axes_of(call, given["axis"]) if "axis" in given else None
        self.keepdims = "keepdims" in given and bool(given["keepdims"])
        self.where = given.get("where")
        self.ddof = whole(call, "ddof", given["ddof"]) if "ddof" in given else 0
        self.dtype = result_type(call, given["dtype"]) if "dtype" in given else None
        self.skip_nan = "skip_nan" in given and bool(given["skip_nan"])
        self.out = given.get("out")
        self.stream = given.get("stream")
        self.threads = whole(call, "threads", given["threads"], 31) if "threads" in given else 0
        self.handle = 0 if self.stream is None else stream_handle(call, self.stream)
        self.by = self.offsets = None
        self.groups: int | None = None
        self.window: int | None = None
        self.grouped: str | None = None
        if not given.keys().isdisjoint(_GROUPING):
            self._group(call, *map(given.get, _GROUPING))
        self.gives_arrays = self.axis is not None or self.keepdims or self.out is not None

    def _group(self, call: str, by: Any, groups: Any, offsets: Any, window: Any) -> None:
        forms = [name for name, each in (("by", by), ("offsets", offsets), ("window", window)) if each is not None]
        if len(forms) > 1:
            raise TypeError(f"{call}: {forms[0]} and {forms[1]} cannot both be given")
        if groups is not None and by is None:
            raise TypeError(f"{call}: groups says how many keys there can be, and so needs by")
        if not forms:
            return
        if window is None:
            self.by, self.offsets, self.grouped = by, offsets, forms[0]
            self.groups = None if groups is None else whole(call, "groups", groups)
        else:
            self.window = whole(call, "window", window, least=1)
        self.axis, self.keepdims = (0,) if self.axis is None else self.axis, True
        if len(self.axis) != 1:
            raise ValueError(f"{call}: with {forms[0]}, axis must be one axis, not {self.axis}")


DEFAULTS = Options("", {})

_UNCHANGING = frozenset((bool, int, str, type, type(None)))


@functools.lru_cache(maxsize=256, typed=True)
def _remembered(call: str, /, **given: object) -> Options:
    return Options(call, given)


def options_of(call: str, given: Mapping[str, object]) -> Options:
    """Checking takes a third as long as a short sum, and a loop gives the same keywords each time."""
    return _remembered(call, **given) if _UNCHANGING.issuperset(map(type, given.values())) else Options(call, given)


def takes(keywords: Any) -> Callable[[_Function], _Function]:
    """Declares a function's `**options`, one of the dicts above, to `Options` and to `help`."""

    def declare(function: Any) -> Any:
        taken = keywords.__optional_keys__
        *named, _ = inspect.signature(function).parameters.values()
        TAKEN[function.__qualname__] = taken | {each.name for each in named}
        kind = inspect.Parameter.KEYWORD_ONLY
        options = [
            inspect.Parameter(each, kind, default=getattr(DEFAULTS, each)) for each in _KEYWORDS if each in taken
        ]
        function.__signature__ = inspect.Signature(named + options)
        return function

    return declare
