"""Matrix products, in which each element has the bits of `dot` of its row and its column."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import _core, _labels, _libraries, _nulls, _rows
from ._arrays import packages_of
from ._core import Operand
from ._keywords import CastingNow, options_of, takes
from ._operands import REFUSALS, ArrayLike, labels_of, named, read_nullable
from ._shortcut import attempt

if TYPE_CHECKING:
    from typing_extensions import Unpack


def lazily(a: Operand, b: Operand, dtype: str | None) -> Operand:
    """The product of two dense operands."""
    try:
        return _core.matmul(_known("a", a), _known("b", b), dtype)
    except REFUSALS as error:
        raise named("matmul", error, {"a": a, "b": b}) from None


def _known(name: str, x: Operand) -> Operand:
    """A null among floats is NaN. A masked element is refused, since leaving it out need not mean that it is zero."""
    if x.present is not None:
        raise TypeError(f"matmul: {name} is masked: pass the array's .filled(value)")
    return _nulls.refuse("matmul", name, x) if x.has_masks else x


def _check_labels(a: ArrayLike, b: ArrayLike, rank: int) -> None:
    """Only the axis that is summed is paired. `rank` is b's."""
    if labels := labels_of(a):
        inner = -min(rank, 2)
        left = _labels.moved(labels, lambda axis: axis if axis == -1 else None)
        _labels.join(
            "matmul", {"a": left, "b": _labels.moved(labels_of(b), lambda axis: -1 if axis == inner else None)}
        )


def _sparse_parts(a: Any) -> dict[str, ArrayLike] | None:
    """The values, columns and offsets of a CSR matrix; None if `a` is not sparse."""
    kind: type = type(a)
    if "torch" in packages_of(kind):
        layout = str(getattr(a, "layout", ""))
        if not layout.startswith("torch.sparse"):
            return None
        if layout != "torch.sparse_csr":
            raise TypeError(f"matmul: a is {layout}, not CSR: pass its .to_sparse_csr()")
        parts = a.values(), a.col_indices(), a.crow_indices()
    elif not hasattr(kind, "tocsr"):
        return None
    elif a.format != "csr":
        raise TypeError(f"matmul: a is a {kind.__name__}, not CSR: pass its .tocsr()")
    else:
        parts = a.data, a.indices, a.indptr
    if len(a.shape) != 2:
        raise ValueError(f"matmul: a is sparse, and so must have two axes, not the shape {tuple(a.shape)}")
    return dict(zip(("a", "a's columns", "a's offsets"), parts, strict=True))


@takes(CastingNow)
def matmul(a: ArrayLike, b: ArrayLike, **options: Unpack[CastingNow]) -> Any:
    """The matrix product, with NumPy's shapes. Each element is the exact value, rounded once.

    `a` may be a CSR matrix of SciPy, CuPy or PyTorch. Two vectors give a number, unless there is an `out`.
    """
    sparse = _sparse_parts(a)
    if sparse is None and (done := attempt("matmul", (a, b), options)) is not None:
        return done
    chosen = options_of("matmul", options)
    arrays = (sparse or {"a": a}) | {"b": b}
    operands = {name: read_nullable("matmul", name, each, chosen.handle) for name, each in arrays.items()}
    _check_labels(a, b, len(operands["b"].shape or ()))

    def value(dtype: str | None) -> Operand:
        if sparse is None:
            return lazily(operands["a"], operands["b"], dtype)
        values, columns, offsets, right = operands.values()
        matrix: Any = a
        return _core.sparse_matmul(values, columns, offsets, matrix.shape[1], _known("b", right), dtype)

    if chosen.out is not None:
        return _rows.to_out("matmul", operands, chosen, value)
    product = value(chosen.dtype)
    if not product.shape:
        return _rows.to_number("matmul", operands, chosen, product)
    first, library = _libraries.first_of([*arrays.values()])
    result = _rows.to_new("matmul", operands, chosen, product, first, library)
    return library.adopt(result) if library.adopt else result
