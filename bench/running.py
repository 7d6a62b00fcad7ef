"""Times running sums and windows from Python. The peers are PyTorch, and on the `cpu` NumPy and pandas too."""

import functools
import importlib
from typing import Any

import torch
import vexact as vx
from axes import Races, run
from records import Call, require

WIDTHS = (20, 1000, 100_000)


class RunningRaces(Races):
    def cumsum(self, x: Any, axis: int) -> Call:
        """The middle and last results of one series must be those of the one-result call."""
        out = torch.empty_like(x)
        vx.cumsum(x, axis, out=out)
        series, sums = (each if x.ndim == 1 else each.select(1 - axis, -1) for each in (x, out))
        for end in (len(series) // 2, len(series)):
            require(repr(sums[end - 1].item()) == repr(vx.sum(series[:end])), f"cumsum of {tuple(x.shape)}")
        return lambda: vx.cumsum(x, axis, out=out, stream=self.stream)

    def window(self, name: str, x: Any, width: int) -> Call:
        """So must its first, middle and last."""
        reduce = getattr(vx, name)
        out = reduce(x, window=width)
        for place in (0, len(out) // 2, len(out) - 1):
            alone = reduce(x[place : place + width].cpu())
            require(repr(out[place].item()) == repr(alone), f"{name} of windows of {width}")
        return lambda: reduce(x, window=width, out=out, stream=self.stream)

    def prefixes(self, width: int = 0, axis: int = 0) -> None:
        x = self.matrix(width) if width else self.data
        out = torch.empty_like(x)
        peers: dict[str, Call] = {
            "PyTorch": lambda: torch.cumsum(x, axis, out=out),
            "NumPy": lambda: x.numpy().cumsum(axis, out=out.numpy()),
        }
        work = f"cumsum of {'rows' if axis else 'columns'} of width {width}" if width else "Python cumsum"
        self.race(work, self.cumsum(x, axis), peers, 5, 2 * x.nbytes)

    def windows(self, name: str, widths: tuple[int, ...]) -> None:
        """PyTorch has only views of the windows, whose cost grows with the width."""
        x, method = self.data, {"variance": "var", "mean": "mean", "max": "max"}[name]
        for width in widths:
            peers: dict[str, Call] = {}
            if not self.on_gpu:
                peers["pandas"] = getattr(importlib.import_module("pandas").Series(x.numpy()).rolling(width), method)
            elif width == widths[0]:
                peers["PyTorch"] = functools.partial(getattr(x.unfold(0, width, 1), method.replace("max", "amax")), 1)
            else:
                peers[f"windows of {widths[0]}"] = self.window(name, x, widths[0])
            self.race(f"{name} of windows of {width}", self.window(name, x, width), peers, 3, 2 * x.nbytes)

    def hard_data(self) -> None:
        x, half = self.data, self.size // 2
        scaled = x[:half] * torch.exp2((x[half:] * 25).clamp(-100, 100).round())
        kinds: dict[str, Call] = {
            "constant": lambda: torch.full_like(x, 300.7),
            "ties": lambda: (x > 0).to(x.dtype) * 3 / torch.finfo(x.dtype).eps + (x * 9).round(),
            "NaNs": lambda: x.where(x < 0.5, torch.nan),
            "cancelling": lambda: torch.cat([x[:half], -x[:half]]),
            "nearly constant": lambda: 1 + x * 8 * torch.finfo(x.dtype).eps,
            "cancelling widely": lambda: torch.stack([scaled, -scaled], 1).view(-1).roll(1),
        }
        for name, make in kinds.items():
            hard = make()
            self.race(f"cumsum: {name}", self.cumsum(hard, 0), {"usual": self.cumsum(x, 0)}, 3)
            ours, usual = (self.window("variance", each, WIDTHS[0]) for each in (hard, x))
            self.race(f"variance of windows of {WIDTHS[0]}: {name}", ours, {"usual": usual}, 3)


def on_gpu() -> None:
    for kind, size in (("f32", 2**28), ("f64", 2**27)):
        races = RunningRaces("cuda", size, kind)
        races.prefixes()
        for width in (4, 128, 4096) if kind == "f32" else (4096,):
            races.prefixes(width, 1)
        races.prefixes(4096, 0)
        races = RunningRaces("cuda", 2**26, kind)
        for name in ("variance", "mean", "max") if kind == "f32" else ("variance",):
            races.windows(name, WIDTHS if name == "variance" else WIDTHS[:1])
        races.hard_data()


def on_cpu() -> None:
    for kind in ("f32", "f64"):
        for size in (10**6, 2**26):
            races = RunningRaces("cpu", size, kind)
            races.prefixes()
            races.windows("variance", WIDTHS if size == 10**6 else WIDTHS[:1])
            if size == 10**6:
                races.prefixes(1000, 1)
                races.prefixes(1000, 0)
                races.windows("mean", WIDTHS[:1])
                races.windows("max", WIDTHS[:1])
                races.hard_data()


if __name__ == "__main__":
    run(__doc__, on_gpu, on_cpu)
