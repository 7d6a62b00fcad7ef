"""The integers that say where elements go or come from: the keys of `by`, `offsets`, and the `indices` of `take`."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from . import _core, _labels, _nulls
from ._core import Grouping, Operand
from ._keywords import Options
from ._labels import Labels
from ._options import FLOATS

_Read = TypeVar("_Read")

_CODES = {
    "CategoricalDtype": ".cat.codes, or the .codes of a Categorical",
    "Categorical": ".to_physical()",
    "Enum": ".to_physical()",
    "DictionaryType": ".indices",
}
"""How to get integers from the categorical types of pandas, Polars and Arrow."""

_NUMBERING = "number the keys first, as numpy.unique(keys, return_inverse=True) and pandas.factorize(keys) do"


def read(call: str, name: str, x: object, reader: Callable[[str, str, object], _Read]) -> _Read:
    """What the `reader` makes of `x`. If those are keys that it cannot read, the error says what to pass."""
    if name != "by":
        return reader(call, name, x)
    # Categories that are integers could be read, but a caller may as well mean their codes.
    if codes := _CODES.get(type(x.dtype if hasattr(x, "dtype") else getattr(x, "type", None)).__name__):
        raise TypeError(f"{call}: by is categorical: pass its integer codes, which are its {codes}")
    try:
        return reader(call, name, x)
    except TypeError as error:
        raise TypeError(f"{error}; to group by text or the like, {_NUMBERING}") from None


def integers(call: str, name: str, x: Operand) -> Operand:
    """`x`, checked, and with no masks: a key that is null or masked becomes negative."""
    shape, dtype = x.shape, x.dtype
    if shape is None or (name != "indices" and len(shape) != 1):
        what = "an array" if name == "indices" else "an array with one axis"
        raise ValueError(f"{call}: {name} must be {what}, not {f'of shape {shape}' if shape else 'a scalar'}")
    if shape == (0,):  # as a list, it would be of floats
        return x.cast("i64")
    if dtype in FLOATS or (dtype == "bool" and name != "by"):
        cure = f": cast them, or {_NUMBERING}" if name == "by" else ""
        raise TypeError(f"{call}: {name} must be integers, not {dtype}{cure}")
    if not x.has_masks:
        return x
    return _nulls.as_keys(x) if name == "by" else _nulls.refuse_gaps(call, name, x)


def grouping(x: Operand | None, options: Options) -> Grouping | None:
    """From what `integers` gave, if anything. Without `groups`, it waits for the largest key on the call's stream."""
    if x is None:
        return None if options.window is None else _core.by_window(options.window)
    if options.grouped == "offsets":
        return _core.by_offsets(x)
    return _core.by_keys(x, options.groups, options.handle, options.threads)


def check_labels(call: str, arrays: Mapping[str, Labels], keys: Labels, rank: int, options: Options) -> None:
    """Keys are paired with the places along one axis, so their labels are checked against that axis's."""
    if options.grouped == "by" and options.axis and -rank <= options.axis[0] < rank:
        axis = options.axis[0] % rank - rank
        for name in [name for name, labels in arrays.items() if labels][:1]:
            _labels.join(call, {name: arrays[name], "by": _labels.moved(keys, lambda _: axis)})
