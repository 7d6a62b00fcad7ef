"""Running sums."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, SupportsIndex

from . import _many
from ._keywords import CumulatingNow, options_of, takes
from ._operands import ArrayLike
from ._shortcut import attempt

if TYPE_CHECKING:
    from typing_extensions import Unpack


@takes(CumulatingNow)
def cumsum(x: ArrayLike, axis: SupportsIndex | None = None, **options: Unpack[CumulatingNow]) -> Any:
    """The `sum` up to and including each element: along one axis, or else through all of `x` in C order.

    An element that `where` or `skip_nan` leaves out adds nothing. `out` may be `x` itself.
    """
    given = {"axis": axis, **options}
    if (result := attempt("cumsum", (x,), given)) is not None:
        return result
    checked = options_of("cumsum", given)
    return (_many.reduce if checked.out is None else _many.reduce_to_out)("cumsum", (x,), checked)
