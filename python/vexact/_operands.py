"""Turns a call's arguments into the engine's operands, and the engine's errors into ones that name the arguments."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from . import _core, _labels, _nulls
from ._arrays import borrow, is_numpy_scalar
from ._core import Operand
from ._labels import Labels
from ._lists import as_number
from ._options import names_of

ArrayLike: TypeAlias = object
"""A NumPy, PyTorch, CuPy or JAX array, anything else with DLPack or a buffer, a list of numbers, or an expression."""

Sources: TypeAlias = dict[int, tuple[object, Operand]]
"""The arrays of an expression that `can_change`, each as it was when borrowed, by the `id` of that operand."""

REFUSALS = (TypeError, ValueError, OverflowError)
"""What the engine raises for its operands."""


class Lazy:
    """What an `Expression` holds. `_first` is the first of its arrays that belongs to a library, or None."""

    __slots__ = ("_first", "_labels", "_operand", "_sources")

    def __init__(self, operand: Operand, sources: Sources, labels: Labels | None = None, first: object = None) -> None:
        self._operand = operand
        self._sources = sources
        self._labels = labels or {}
        self._first = first


def read_nullable(call: str, name: str, x: ArrayLike, stream: int) -> Operand:
    """An array or an expression, ready for work on `stream`. The caller must honour its masks, if it has any."""
    if not isinstance(x, Lazy):
        return borrow(call, name, x, stream)
    for source, before in x._sources.values():
        if not borrow(call, name, source, stream).is_same_array(before):
            raise ValueError(f"{call}: an array in {name} has moved or changed shape since the expression was built")
    return x._operand


def read(call: str, name: str, x: ArrayLike, stream: int) -> Operand:
    """The same, refusing integers with nulls."""
    operand = read_nullable(call, name, x, stream)
    return _nulls.refuse(call, name, operand) if operand.has_masks else operand


def write(call: str, name: str, x: object, stream: int) -> Operand:
    """An output, ready for work on `stream`."""
    if isinstance(x, Lazy):
        raise TypeError(f"{call}: {name} is an expression, not an array")
    return borrow(call, name, x, stream, writable=True)


def host_scalar(call: str, name: str, x: ArrayLike) -> Operand | None:
    """`x`, if it is one of Python's numbers or NumPy's scalars."""
    kind: type = type(x)
    if (hasattr(x, "__dlpack__") and not is_numpy_scalar(kind)) or (number := as_number(x)) is None:
        return None
    if isinstance(number, int) and not -(2**63) <= number < 2**64:
        raise OverflowError(f"{call}: {name} is an integer of more than 64 bits; write it as a float")
    return _core.constant(number)


def labels_of(x: ArrayLike) -> Labels:
    return x._labels if isinstance(x, Lazy) else _labels.of(x)


def check_labels(call: str, names: tuple[str, str], x: ArrayLike, y: ArrayLike) -> None:
    if first := x._labels if isinstance(x, Lazy) else _labels.of(x):
        _labels.join(call, {names[0]: first, names[1]: labels_of(y)})


def read_reduced(
    call: str, arrays: Sequence[ArrayLike], where: ArrayLike, stream: int, names: tuple[str, str] = ("x", "y")
) -> tuple[list[Operand], Operand | None]:
    """A reduction's one or two operands, as `read_nullable` gives them, and its condition."""
    x = arrays[0]
    operands = [(read_nullable if isinstance(x, Lazy) else borrow)(call, names[0], x, stream)]  # a frame fewer
    if len(arrays) == 2:
        names = names_of(call) if call == "mean" else names
        operands.append(read_nullable(call, names[1], arrays[1], stream))
        check_labels(call, names, x, arrays[1])
    if where is None or where is True:
        return operands, None
    condition = host_scalar(call, "where", where) or read_nullable(call, "where", where, stream)
    check_labels(call, (names[0], "where"), x, where)
    return operands, _nulls.as_condition(condition) if condition.has_masks else condition


def named(call: str, error: Exception, arguments: Mapping[str, Operand | None]) -> Exception:
    """One of the `REFUSALS` as an error of this call, which says what each argument is."""
    given = {name: each for name, each in arguments.items() if each is not None}
    if isinstance(error, OverflowError):
        facts = []
    elif isinstance(error, TypeError):
        facts = [f"{name} is {each.dtype}" for name, each in given.items()]
    elif len({each.device for each in given.values()} - {None}) > 1:
        facts = [f"{name} is on {each.device}" for name, each in given.items() if each.device]
    else:
        facts = [f"{name} has shape {each.shape}" for name, each in given.items() if each.shape is not None]
    # The engine's message begins with its own name for the call, and may end with operands that it has no names for.
    step, _, message = str(error).partition(": ")
    cause, nameless, _ = (message or step).partition(": one operand ")
    if not facts:
        return type(error)(f"{call}: {message or step}")
    return type(error)(f"{call}: {cause}{':' if nameless else ';'} {' and '.join(facts)}")


def reduced_arguments(call: str, operands: Sequence[Operand], where: Operand | None) -> dict[str, Operand | None]:
    return dict(zip(names_of(call), operands, strict=False)) | {"where": where}
