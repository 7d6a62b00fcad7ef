"""Times `ArrayAccumulator` beside a copy of as many bytes, and on the `cpu` the exact all-reduce beside gloo's own."""

import argparse
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
import vexact as vx
import vexact.distributed
from axes import Races
from records import Call, print_times, require


class SumRaces(Races):
    def beside_copy(self, work: str, ours: Call, moved: int) -> None:
        """A copy reads half of the bytes that are `moved`, and writes half."""
        source = torch.zeros(moved // 2, dtype=torch.uint8, device=self.data.device)
        target = torch.empty_like(source)
        self.race(work, ours, {"a copy": lambda: target.copy_(source)}, nbytes=moved)

    def add(self, work: str, x: Any, axis: tuple[int, ...]) -> None:
        wanted = vx.sum(x, axis=axis)
        sums = vx.ArrayAccumulator(wanted.shape)
        for _ in range(2):
            sums.add(x, axis=axis)
        require(vx.compare(sums.sum(), 2 * wanted).mismatches == 0, work)
        self.beside_copy(work, lambda: sums.add(x, axis=axis, stream=self.stream), x.nbytes + 2 * sums.memory_bytes)
        if not axis:
            moved = sums.memory_bytes + wanted.nbytes
            self.beside_copy("ArrayAccumulator.mean", lambda: sums.mean(out=wanted, stream=self.stream), moved)

    def all(self) -> None:
        self.add("ArrayAccumulator.add of an array", self.data[: self.size // 4], ())
        for rows in (8, 256, self.size // 1024):
            self.add(f"ArrayAccumulator.add of {rows} rows", self.matrix(self.size // rows), (0,))
        for width in (32, 4096, self.size // 64):
            self.add(f"ArrayAccumulator.add along rows of {width}", self.matrix(width), (1,))
        x = self.matrix(4096)
        self.add("ArrayAccumulator.add along rows of 4096, with NaNs", x.where(x < 3.5, torch.nan), (1,))
        for binades in (100, 1000) if self.kind == "f64" else (100,):
            spread = x * torch.exp2(torch.randint_like(x[0], -binades // 2, binades // 2))
            self.add(f"ArrayAccumulator.add along rows of 4096, over {binades} binades", spread, (1,))


def all_reduce_on(rank: int, ranks: int, meeting: str) -> None:
    """With one thread a rank, as under `torchrun`. The slowest rank's time counts."""
    size = 2**24
    torch.set_num_threads(1)
    dist.init_process_group("gloo", init_method=meeting, rank=rank, world_size=ranks)
    own = torch.randn(size, generator=torch.Generator().manual_seed(rank))
    x, ends = own.clone(), [torch.empty(1000) for _ in range(ranks)]
    vexact.distributed.all_reduce(x, threads=1)
    dist.all_gather(ends, own[-1000:])
    require(torch.equal(x[-1000:], vx.sum(torch.stack(ends), axis=0)), "the all-reduce")
    calls: dict[str, Call] = {
        "vexact": lambda: vexact.distributed.all_reduce(x, threads=1),
        "gloo": lambda: dist.all_reduce(x),
    }
    times = torch.zeros(len(calls), 5, dtype=torch.float64)
    for turn in range(times.shape[1]):
        for which, call in enumerate(calls.values()):
            x.copy_(own)
            dist.barrier()
            start = time.perf_counter()
            call()
            times[which, turn] = time.perf_counter() - start
    dist.all_reduce(times, dist.ReduceOp.MAX)
    if rank == 0:
        seconds = {name: statistics.median(each) for name, each in zip(calls, times.tolist(), strict=True)}
        print_times(f"all_reduce on {ranks} ranks", "f32", size, x.nbytes, seconds)
        sys.stdout.flush()
    dist.destroy_process_group()


def all_reduces() -> None:
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    for ranks in (2, 4) if len(os.sched_getaffinity(0)) >= 4 else (2,):
        with tempfile.TemporaryDirectory() as folder:
            meeting = (Path(folder) / "meeting").as_uri()
            torch.multiprocessing.start_processes(all_reduce_on, (ranks, meeting), ranks, start_method="fork")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["cpu", "cuda"])
    device = parser.parse_args().device
    # First, since a process that has started threads should not fork.
    if device == "cpu":
        all_reduces()
    torch.manual_seed(0)
    for kind in ("f32", "f64"):
        SumRaces(device, 2**28 if device == "cuda" else 2**24, kind).all()


if __name__ == "__main__":
    main()
