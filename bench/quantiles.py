"""Times medians and quantiles from Python: beside PyTorch, and on the `cpu` beside NumPy too."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
import vexact as vx
from axes import Races, run
from records import Call, require


def check(x: Any, q: Sequence[float], found: Any, work: str) -> None:
    """`x` has a result in each row. Counting shows that each quantile lies between the elements of its two ranks."""
    for each, results in zip(q, found.view(len(q), -1, 1), strict=True):
        place = (x.shape[1] - 1) * each
        below, up_to = (x < results).sum(1), (x <= results).sum(1)
        require((below <= math.ceil(place)).all() and (up_to > math.floor(place)).all(), work)


class QuantileRaces(Races):
    """PyTorch's `median` gives the lower of the middle two, which is less work. Its `quantile` sorts, and refuses more
    than 2^24 elements, so the peer of several q is the sort."""

    def race(self, work: str, ours: Call, peers: dict[str, Call], rounds: int = 0, nbytes: int = 0) -> None:
        super().race(work, ours, peers, 3 if self.size > 2**22 else 9)

    def median_of(self, x: Any) -> Call:
        check(x[None], [0.5], vx.quantile(x, [0.5]), "median")
        return lambda: vx.median(x)

    def whole(self) -> None:
        x = self.data
        peers: dict[str, Call] = {"PyTorch": lambda: x.median().item(), "NumPy": lambda: np.median(x.numpy())}
        self.race("median", self.median_of(x), peers)

    def several(self, count: int) -> None:
        x, q = self.data, [(i + 1) / (count + 1) for i in range(count)]
        some = slice(None, None, max(count // 3, 1))
        check(x[None], q[some], vx.quantile(x, q)[some], f"{count} quantiles")
        peers: dict[str, Call] = {"PyTorch": x.sort} if self.on_gpu else {"NumPy": lambda: np.sort(x.numpy())}
        self.race(f"{count} quantiles", lambda: vx.quantile(x, q), peers)

    def medians(self, width: int, axis: int) -> None:
        x, work = self.matrix(width), f"median of {'rows' if axis else 'columns'} of width {width}"
        check(x if axis else x.T, [0.5], vx.median(x, axis=axis), work)
        peers: dict[str, Call] = {"PyTorch": lambda: x.median(axis), "NumPy": lambda: np.median(x.numpy(), axis)}
        self.race(work, lambda: vx.median(x, axis=axis, stream=self.stream), peers)

    def other_data(self) -> None:
        x = self.data
        kinds: dict[str, Callable[[], Any]] = {
            "uniform": lambda: torch.rand_like(x),
            "constant": lambda: torch.full_like(x, 300.7),
            "two values": lambda: x.sign(),
            "nearly constant": lambda: 300 + x / 1000,
            "rising": lambda: torch.arange(self.size, dtype=x.dtype, device=x.device),
        }
        for name, make in kinds.items():
            self.race(f"median: {name}", self.median_of(make()), {"usual": lambda: vx.median(x)})


def on_gpu() -> None:
    for kind, size in (("f32", 2**28), ("bf16", 2**28), ("f64", 2**27)):
        races = QuantileRaces("cuda", size, kind)
        races.whole()
        races.medians(2**12, 1)
        if kind != "bf16":
            races.other_data()
        if kind == "f32":
            for width, axis in ((32, 1), (256, 1), (2**10, 1), (2**11, 1), (2**16, 1), (2**12, 0), (2**22, 0)):
                races.medians(width, axis)
            races.several(3)
            races.several(99)


def on_cpu() -> None:
    for kind in ("f32", "f64"):
        for size in (10**6, 2**26):
            races = QuantileRaces("cpu", size, kind)
            races.whole()
            if size == 10**6:
                races.other_data()
                races.several(3)
                races.several(99)
                for width in (4, 100, 4096):
                    races.medians(width, 1)
                    races.medians(width, 0)


if __name__ == "__main__":
    run(__doc__, on_gpu, on_cpu)
