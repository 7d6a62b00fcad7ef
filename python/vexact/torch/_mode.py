"""The dispatch mode behind `exact`."""

import contextlib
import dataclasses
import functools
import threading
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode, _get_current_dispatch_mode_stack
from torch.utils._pytree import tree_map_only

from .._operands import REFUSALS
from ._composites import CHOOSING
from ._routes import Route, changes_a_list, route_of
from ._table import COMPOSITES, Kernel
from ._tensors import FLOATS, Tensor, is_integer


class UncoveredError(NotImplementedError):
    """An operation inside `exact()` could give different bits elsewhere, and vexact has no form of it."""


@dataclasses.dataclass(frozen=True)
class Report:
    """What has happened so far inside an `exact()`."""

    uncovered: list[str] = dataclasses.field(default_factory=list)
    """The operations that `strict=False` has left to PyTorch, each once, in the order that they were met."""


def _tensors_in(values: Iterable[Any]) -> list[Tensor]:
    tensors = []
    for value in values:
        if isinstance(value, torch.Tensor):
            tensors.append(value)
        elif isinstance(value, list | tuple):
            tensors += [each for each in value if isinstance(each, torch.Tensor)]
    return tensors


def _are_integers(tensors: Sequence[Tensor]) -> bool:
    return all(is_integer(each.dtype) for each in tensors)


def _check(tensors: Sequence[Tensor]) -> None:
    for each in tensors:
        if each.dtype not in FLOATS and not is_integer(each.dtype):
            raise TypeError(f"it has elements of {each.dtype}")
        if each.layout is not torch.strided or each.is_nested or not (each.is_cuda or each.is_cpu):
            raise TypeError("it has a tensor that is sparse, nested, or neither on the CPU nor on a CUDA GPU")


class _Mode(TorchDispatchMode):
    def __init__(self, strict: bool, report: Report, within: tuple[Any, ...] = ()) -> None:
        """`within` are the operations that are being decomposed."""
        super().__init__()
        self.strict, self.report, self.within = strict, report, within

    def __torch_dispatch__(self, op: Any, types: Sequence[Any], args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if types and any(each.__torch_dispatch__ is not torch.Tensor.__torch_dispatch__ for each in types):
            return NotImplemented  # a subclass unwraps itself, and the mode then sees what it does
        route = route_of(op)
        if changes_a_list(op):  # PyTorch leaves their versions alone under a mode, so autograd would miss the write
            torch.autograd.graph.increment_version(args[0])
        if route.passes:
            return op(*args, **kwargs)
        if route.expansion:
            return self._inside(self, route.expansion, args, kwargs)
        tensors, own = _tensors_in((*args, *kwargs.values())), None
        if not route.takes_integers and _are_integers(tensors):
            own = op(*args, **kwargs)
            tensors += (results := _tensors_in((own,)))
            if _are_integers(results):
                return own
        if not any(each.is_meta for each in tensors):
            try:
                _check(tensors)
                result = self._compute(op, route, args, kwargs)
            except (*REFUSALS, BufferError, IndexError) as cause:
                self._refuse(op, args, kwargs, cause)
            else:
                if result is not NotImplemented:
                    return result
        return op(*args, **kwargs) if own is None else own

    def _compute(self, op: Any, route: Route, args: Any, kwargs: Any) -> Any:
        if route.kernel:
            return route.kernel(*args, **kwargs)
        # PyTorch defines its primitives by the operations that it decomposes into them, so there are cycles.
        if route.decomposition and (op not in self.within or op.namespace == "prims"):
            inner = _Mode(self.strict, self.report, (*self.within, op))
            if (result := self._inside(inner, route.decomposition, args, kwargs)) is not NotImplemented:
                return result
        self.let_through(op)
        return NotImplemented

    @staticmethod
    def _inside(mode: "_Mode", steps: Kernel, args: Any, kwargs: Any) -> Any:
        # Not `with mode`, which sets flags that all threads share. Autograd has threads of its own.
        torch._C._push_on_torch_dispatch_stack(mode)
        try:
            return steps(*args, **kwargs)
        finally:
            torch._C._pop_torch_dispatch_stack(None)

    def _refuse(self, op: Any, args: Any, kwargs: Any, cause: Exception) -> None:
        """If PyTorch would not take the arguments either, its own error is the one to raise."""
        if self.strict:
            if op._schema.is_mutable:
                args, kwargs = tree_map_only(torch.Tensor, torch.clone, (args, kwargs))
            op(*args, **kwargs)
        self.let_through(op, cause)

    def let_through(self, op: Any, cause: Exception | None = None) -> None:
        if self.strict:
            outer = f", a step of {self.within[0]}," if self.within and self.within[0] is not op else ""
            why = f" here: {cause}" if cause else ""
            raise UncoveredError(
                f"vexact.torch.exact: {op}{outer} is not covered{why}; exact(strict=False) leaves it to PyTorch"
            ) from None
        if str(op) not in self.report.uncovered:
            self.report.uncovered.append(str(op))


def _choose(name: str, original: Any, keys: Any, *args: Any, **kwargs: Any) -> Any:
    if any(isinstance(each, _Mode) for each in _get_current_dispatch_mode_stack()):
        # PyTorch then raises its own error, or comes to an operation that the mode judges.
        with contextlib.suppress(ValueError):
            return COMPOSITES[name](*args, **kwargs)
    return original.call_boxed(keys, *args, **kwargs)


_LOCK = threading.Lock()


@functools.cache
def _intercept_choices() -> Any:
    """For good, since a kernel cannot be taken away safely while another thread may be calling it."""
    library = torch.library.Library("aten", "IMPL")
    for name in CHOOSING:
        for key in ("AutogradCPU", "AutogradCUDA"):
            original = torch.library.get_kernel(f"aten::{name}", key)
            library.impl(name, functools.partial(_choose, name, original), key, with_keyset=True)
    return library


@contextlib.contextmanager
def exact(*, strict: bool = True) -> Iterator[Report]:
    """Inside, this thread's floating-point operations give the same bits on any device, in any batch, on any threads.

    That includes a `backward` that is called inside. An operation that is not covered raises `UncoveredError`, or
    without `strict` is left to PyTorch and listed in the `Report`. Random numbers are PyTorch's own.
    """
    with _LOCK:
        _intercept_choices()
    report = Report()
    with _Mode(bool(strict), report):
        yield report
