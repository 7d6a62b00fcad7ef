"""An exact all-reduce for `torch.distributed`. Importing this imports PyTorch.

The ranks agree on the bits that their data spans, cut it into 64-bit digits, and have the back end add those as
ordinary integers. So the result does not depend on the ranks' order, nor on the back end's algorithm.
"""

from __future__ import annotations

from typing import Any

import torch
import torch.distributed as dist

from . import _core
from ._accumulator import Accumulator
from ._array_accumulator import ArrayAccumulator
from ._operands import write
from ._options import whole

__all__ = ["all_reduce"]

_CALL = "distributed.all_reduce"


class _Ranks:
    """A process group, as the engine takes it."""

    def __init__(self, group: Any, x: object) -> None:
        self.group, self.rank, self.count = group, dist.get_rank(group), dist.get_world_size(group)
        self.begun: list[Any] = []
        if self.rank < 0:
            raise ValueError(f"{_CALL}: this process is not in the group")
        backends = dict(each.split(":") for each in dist.get_backend_config(group).split(","))
        self.takes_host_memory = "cpu" in backends
        own = str(x.device) if isinstance(x, torch.Tensor | ArrayAccumulator) else "cpu"
        # Every rank must pick the same back end, wherever its own data is.
        self.device = "cpu"
        if backends.get("cuda") == "nccl":
            self.device = own if own.startswith("cuda") else f"cuda:{torch.cuda.current_device()}"

    def combine(self, words: Any, is_maximum: bool) -> None:
        lent = torch.from_dlpack(words)
        message = lent if lent.is_cuda or self.takes_host_memory else lent.to(self.device)
        dist.all_reduce(message, dist.ReduceOp.MAX if is_maximum else dist.ReduceOp.SUM, self.group)
        if message is not lent:
            lent.copy_(message)

    def begin(self, words: Any, is_maximum: bool) -> None:
        """The same, but a sum is left for `wait`."""
        if is_maximum:
            self.combine(words, is_maximum)
        else:
            self.begun.append(dist.all_reduce(torch.from_dlpack(words), group=self.group, async_op=True))

    def wait(self) -> None:
        self.begun.pop(0).wait()


def _stream_on(device: str | torch.device) -> int:
    return int(torch.cuda.current_stream(device).cuda_stream) if str(device).startswith("cuda") else 0


def _reduction(op: object, x: object) -> str:
    kind = getattr(op, "op", op)  # a ReduceOp object holds one of the constants
    name = op if isinstance(op, str) else {"SUM": "sum", "AVG": "mean"}.get(getattr(kind, "name", ""))
    if name not in ("sum", "mean"):
        raise ValueError(f'op must be "sum" or "mean", not {op!r}')
    if name != "sum" and not isinstance(x, torch.Tensor):
        raise ValueError("accumulators are only summed: ask for the mean afterwards")
    return name


def _adjacent(x: object, ranks: _Ranks) -> torch.Tensor:
    if not isinstance(x, torch.Tensor):
        raise TypeError(f"x must be a tensor, an Accumulator or an ArrayAccumulator, not {type(x).__name__}")
    if x.layout != torch.strided:
        raise TypeError(f"x must be a dense tensor, not {x.layout}")
    if not x.is_cuda and not ranks.takes_host_memory:
        raise ValueError(f"x is on {x.device}, and the group has no back end for that")
    if any(stride == 0 and size > 1 for size, stride in zip(x.shape, x.stride(), strict=True)) and x.numel() > 0:
        raise ValueError("x holds an element twice, so it cannot be written")
    return x.detach().contiguous()


def _of_sums(sums: ArrayAccumulator, ranks: _Ranks, threads: int) -> None:
    with sums._lock:
        stream = _stream_on(ranks.device)
        _core.all_reduce_sums(sums._state, ranks.rank, ranks.count, ranks.combine, ranks.device, stream, threads)
        sums._package = sums._package or "torch"


def _of_accumulator(total: Accumulator, ranks: _Ranks) -> None:
    """Each rank adds its bytes to a row of its own, so that all get every rank's, in order."""
    own = torch.frombuffer(bytearray(total.to_bytes()), dtype=torch.int64)
    rows = torch.zeros(ranks.count, len(own), dtype=torch.int64)
    rows[ranks.rank] = own
    sums = ArrayAccumulator(rows.shape)
    sums.add(rows)
    _of_sums(sums, ranks, 1)
    merged = Accumulator()
    for row in sums.sum(out=rows):
        merged.merge(Accumulator.from_bytes(_core.to_bytes(write(_CALL, "x", row, 0))))
    total._state = merged._state


def all_reduce(
    x: torch.Tensor | ArrayAccumulator | Accumulator, op: object = "sum", group: Any = None, *, threads: int = 0
) -> None:
    """Replaces `x`, on every rank of the group, by the sum of all ranks' `x`. It waits for that.

    Each element of a float tensor becomes the exact sum, or with `op="mean"` the exact mean, rounded once to its type.
    An accumulator becomes that of all ranks' data, with nothing rounded. `op` may also be `ReduceOp.SUM` or
    `ReduceOp.AVG`. If one rank's `x` will not do, or the shapes differ, every rank raises, and no `x` changes.
    """
    ranks = _Ranks(group, x)
    try:
        reduction = _reduction(op, x)
        whole(_CALL, "threads", threads, bits=31)
        if not isinstance(x, Accumulator | ArrayAccumulator):
            tensor = _adjacent(x, ranks)
            stream = _stream_on(tensor.device)
            array = write(_CALL, "x", tensor, stream)
    except Exception as error:  # whatever it is, the other ranks must not be left waiting
        cause = str(error).removeprefix(f"{_CALL}: ")
        _core.refuse_all_reduce(isinstance(error, TypeError), cause, ranks.rank, ranks.count, ranks.combine)
        raise
    if isinstance(x, Accumulator):
        _of_accumulator(x, ranks)
    elif isinstance(x, ArrayAccumulator):
        _of_sums(x, ranks, threads)
    else:
        _core.all_reduce_elements(reduction, array, ranks.rank, ranks.count, ranks.begin, ranks.wait, stream, threads)
        if not x.is_contiguous():
            x.detach().copy_(tensor)
