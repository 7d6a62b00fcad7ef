"""Times reductions along axes, and awkward layouts, from Python: beside PyTorch, and on the `cpu` beside NumPy too."""

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
import vexact as vx
from records import Call, median_seconds, print_fact, print_times, require

TYPES = {"f32": torch.float32, "f64": torch.float64, "bf16": torch.bfloat16}


class Races:
    """Each call is timed until its result is ready on the device."""

    def __init__(self, device: str, size: int, kind: str) -> None:
        self.on_gpu, self.kind, self.size = device == "cuda", kind, size
        self.data = torch.randn(size, device=device).to(TYPES[kind])
        self.stream = torch.cuda.current_stream() if self.on_gpu else None

    def matrix(self, width: int) -> Any:
        return self.data[: self.size // width * width].view(-1, width)

    def race(self, work: str, ours: Call, peers: dict[str, Call], rounds: int = 0, nbytes: int = 0) -> None:
        def waiting(call: Call) -> Call:
            return lambda: (call(), torch.cuda.synchronize())

        calls = {"vexact": ours, **peers}
        if self.on_gpu:
            calls = {name: waiting(call) for name, call in calls.items() if name != "NumPy"}
        seconds = median_seconds(calls, rounds or (9 if self.on_gpu or self.size < 2**22 else 3))
        print_times(work, self.kind, self.size, nbytes or self.data.nbytes, seconds)

    def along(self, name: str, x: Any, axis: int) -> Call:
        """Its first and last results must be those of the one-result call on the CPU."""
        reduce = getattr(vx, name)
        results = reduce(x, axis=axis)
        for place in (0, -1):
            alone = reduce(x.select(1 - axis, place).cpu())
            require(repr(results[place].item()) == repr(alone), f"{name} along axis {axis} of {tuple(x.shape)}")
        return lambda: reduce(x, axis=axis, stream=self.stream)

    def reduction(self, name: str, width: int, axis: int) -> None:
        x = self.matrix(width)
        peers: dict[str, Call] = {"PyTorch": lambda: x.sum(axis), "NumPy": lambda: x.numpy().sum(axis)}
        if name == "variance":
            peers = {"PyTorch": lambda: torch.var_mean(x, axis, correction=0), "NumPy": lambda: x.numpy().var(axis)}
        self.race(f"{name} of {'rows' if axis else 'columns'} of width {width}", self.along(name, x, axis), peers)

    def layouts(self, width: int) -> None:
        x = self.matrix(width)
        half, turned, out = x[:, : width // 2], x.T, torch.empty(x.T.shape, dtype=x.dtype, device=x.device)
        require(vx.stats(turned) == vx.stats(turned.contiguous()), "stats of a transposed matrix")
        require(vx.sum(half) == vx.sum(half.contiguous()), "sum of half of each row")
        vx.assign(out, turned)
        require(torch.equal(out, turned), "assign of a transposed matrix")
        stats: dict[str, Call] = {"PyTorch": lambda: torch.std_mean(turned, correction=0)[0].item()}
        self.race("stats of a transposed matrix", lambda: vx.stats(turned), stats)
        sums: dict[str, Call] = {"PyTorch": lambda: half.sum().item(), "NumPy": lambda: half.numpy().sum()}
        self.race("sum of half of each row", lambda: vx.sum(half), sums)
        copies: dict[str, Call] = {
            "PyTorch": lambda: out.copy_(turned),
            "NumPy": lambda: np.copyto(out.numpy(), turned.numpy()),
        }
        self.race("assign of a transposed matrix", lambda: vx.assign(out, turned, stream=self.stream), copies)

    def worst_data(self, width: int) -> None:
        x = self.matrix(width)
        kinds: dict[str, Callable[[], Any]] = {
            "constant": lambda: torch.full_like(x, 300.7),
            "NaNs": lambda: x.where(x < 0.5, torch.nan),
            "nearly constant": lambda: 300 + x / 1000,
        }
        for name, make in kinds.items():
            hard = make()
            for axis in (0, 1):
                work = f"variance of {'rows' if axis else 'columns'} of width {width}: {name}"
                self.race(work, self.along("variance", hard, axis), {"usual": self.along("variance", x, axis)})


def on_gpu() -> None:
    for kind, size in (("f32", 2**28), ("bf16", 2**28), ("f64", 2**27)):
        races = Races("cuda", size, kind)
        for width in (4, 32, 128, 2**10, 2**12, 2**14, 2**16, 2**18, 2**22) if kind == "f32" else (2**12,):
            races.reduction("sum", width, 1)
            races.reduction("sum", width, 0)
        if kind == "f32":
            races.reduction("variance", 2**12, 1)
            races.reduction("variance", 2**12, 0)
            races.layouts(2**14)
            races.worst_data(2**12)


def on_cpu() -> None:
    for kind in ("f32", "f64"):
        for size in (10**6, 2**26):
            races = Races("cpu", size, kind)
            for name in ("sum", "variance"):
                for width in (4, 100, 4096):
                    races.reduction(name, width, 1)
                    races.reduction(name, width, 0)
            races.layouts(1000)
            if size == 10**6:
                races.worst_data(1000)


def run(description: str, on_gpu: Call, on_cpu: Call) -> None:
    """The body of a benchmark's `main`."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("device", choices=["cpu", "cuda"])
    torch.manual_seed(0)
    if parser.parse_args().device == "cuda":
        on_gpu()
    else:
        print_fact(f"PyTorch {torch.__version__}")
        on_cpu()


if __name__ == "__main__":
    run(__doc__, on_gpu, on_cpu)
