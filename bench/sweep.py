"""Looks for slow corners: each operation beside NumPy and PyTorch, with one of type, layout and option changed."""

import argparse
import fnmatch
import itertools
import math
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
import vexact as vx
from records import Call, median_seconds, print_times, require

TYPES = {
    "f32": torch.float32,
    "f64": torch.float64,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "bool": torch.bool,
    "i8": torch.int8,
    "i32": torch.int32,
    "i64": torch.int64,
}
WIDTH = 1000
LAYOUTS: dict[str, Callable[[Any], Any]] = {
    "transposed": lambda x: x.T.contiguous().T,
    "every other": lambda x: x.repeat_interleave(2, 1)[:, ::2],
    "half rows": lambda x: x.repeat(1, 2)[:, :WIDTH],
}
AXES = {None: "all", 1: "rows", 0: "columns"}
# A short race can fall within one hiccup of a shared machine, so under this ratio a long one takes its place.
CLOSE_TO_FLOOR = 0.5
OF_PAIRS = ("dot", "max_abs_diff")


def real(x: Any) -> Any:
    """PyTorch takes no integers for a mean, a norm or a variance."""
    return x if x.is_floating_point() else x.double()


def ordered(x: Any) -> Any:
    """Nor bools for an argmax."""
    return x.view(torch.uint8) if x.dtype == torch.bool else x


def numpy_dot(x: Any, y: Any, axis: int | None) -> Any:
    kept = {None: "", 0: "j", 1: "i"}[axis]
    return np.einsum(f"ij,ij->{kept}", x, y, dtype=x.dtype if x.dtype.kind == "f" else np.int64)


class Peers(NamedTuple):
    """Each takes the operands, then the mask if there is one, and `axis`."""

    numpy: Callable[..., Any] | None = None
    torch: Callable[..., Any] | None = None


PLAIN = {
    "sum": Peers(np.sum, torch.sum),
    "mean": Peers(np.mean, lambda x, axis: real(x).mean(axis)),
    "norm": Peers(np.linalg.norm, lambda x, axis: torch.linalg.vector_norm(real(x), dim=axis)),
    "variance": Peers(np.var, lambda x, axis: real(x).var(axis, correction=0)),
    "max": Peers(np.max, lambda x, axis: x.amax(axis)),
    "argmax": Peers(np.argmax, lambda x, axis: ordered(x).argmax(axis)),
    "dot": Peers(numpy_dot, lambda x, y, axis: (x * y if x.is_floating_point() else x.long() * y).sum(axis)),
    "max_abs_diff": Peers(
        lambda x, y, axis: (x ^ y if x.dtype == bool else abs(x - y)).max(axis),
        lambda x, y, axis: (x ^ y if x.dtype == torch.bool else (x - y).abs()).amax(axis),
    ),
    "cumsum": Peers(np.cumsum, lambda x, axis: x.flatten().cumsum(0) if axis is None else x.cumsum(axis)),
    "median": Peers(np.median, lambda x, axis: real(x).median() if axis is None else real(x).median(axis).values),
}
OPTIONS = {
    "skip_nan": {
        "sum": Peers(np.nansum, torch.nansum),
        "mean": Peers(np.nanmean, torch.nanmean),
        "variance": Peers(np.nanvar),
        "max": Peers(np.nanmax),
        "argmax": Peers(np.nanargmax),
        "cumsum": Peers(np.nancumsum),
        "median": Peers(np.nanmedian),
    },
    "where": {
        "sum": Peers(torch=lambda x, mask, axis: x.where(mask, 0).sum(axis)),
        "mean": Peers(torch=lambda x, mask, axis: x.where(mask, 0).sum(axis) / mask.sum(axis)),
        "max": Peers(torch=lambda x, mask, axis: x.where(mask, -math.inf).amax(axis)),
    },
}
# Each takes two arrays or expressions.
FORMULAS: dict[str, Callable[[Any, Any], Any]] = {
    "x": lambda x, _: x,
    "x * y + x": lambda x, y: x * y + x,
    "x < y": lambda x, y: x < y,
}


def kept_by_accumulator(x: Any) -> Any:
    return x.sum(), (x * x).sum(), x.argmin(), x.argmax()


def ratio(seconds: dict[str, float]) -> float:
    ours, theirs = seconds.values()
    return theirs / ours


class Sweep:
    """Each method races one case, unless the pattern leaves it out."""

    def __init__(self, device: str, size: int, pattern: str) -> None:
        self.on_gpu, self.pattern = device == "cuda", pattern
        self.normal = torch.randn(2, size // WIDTH, WIDTH, device=device)
        self.stream = torch.cuda.current_stream() if self.on_gpu else None

    def wants(self, work: str, kind: str) -> bool:
        return fnmatch.fnmatch(f"{work}, {kind}", self.pattern)

    def operands(self, kind: str, variant: str) -> list[Any]:
        dtype, values = TYPES[kind], self.normal
        if not dtype.is_floating_point:
            values = (values * 3).round().clamp(0 if kind == "bool" else -11, 11)
        x, y = values.to(dtype)
        if variant in ("NaNs", "skip_nan"):
            x = x.where(y > 0, math.nan)
        return [LAYOUTS[variant](each) for each in (x, y)] if variant in LAYOUTS else [x, y]

    def calls(self, peers: Peers, arrays: list[Any], **options: Any) -> dict[str, Call]:
        calls: dict[str, Call] = {}
        if (in_torch := peers.torch) is not None:
            calls["PyTorch"] = lambda: in_torch(*arrays, **options)
        if (in_numpy := peers.numpy) is not None and not self.on_gpu and all(a.dtype != torch.bfloat16 for a in arrays):
            converted = [each.numpy() for each in arrays]
            calls["NumPy"] = lambda: in_numpy(*converted, **options)
        return calls

    def race(
        self, work: str, kind: str, arrays: list[Any], ours: Call, peers: dict[str, Call], on_numpy: Call | None = None
    ) -> None:
        """Against each peer in turn, and the worse race counts. `on_numpy` is `ours` on NumPy's arrays.

        With all three at once, whichever followed NumPy's long call on one thread would find the others slow to start.
        """

        def waiting(call: Call) -> Call:
            return (lambda: (call(), torch.cuda.synchronize())) if self.on_gpu else call

        def against(peer: str) -> dict[str, float]:
            own = on_numpy if on_numpy and peer == "NumPy" else ours
            calls = {"vexact": waiting(own), peer: waiting(peers[peer])}
            short = median_seconds(calls, 9)
            return short if ratio(short) > CLOSE_TO_FLOOR else median_seconds(calls, 99)

        seconds = min(map(against, peers), key=ratio)
        print_times(f"sweep: {work}", kind, arrays[0].numel(), sum(each.nbytes for each in arrays), seconds)

    def reduction(self, name: str, axis: int | None, kind: str, variant: str) -> None:
        work, peers = f"{name} of {AXES[axis]}, {variant}", OPTIONS.get(variant, PLAIN).get(name)
        if peers is None or not self.wants(work, kind) or (self.on_gpu and peers.torch is None):
            return
        x, y = self.operands(kind, variant)
        operands, masks = [x, y] if name in OF_PAIRS else [x], [y > 0] if variant == "where" else []
        options = {variant: masks[0] if masks else True} if variant in OPTIONS else {}

        def on(arrays: list[Any]) -> Call:
            return lambda: getattr(vx, name)(*arrays, axis=axis, stream=self.stream, **options)

        ours = on(operands)
        theirs = self.calls(peers, operands + masks, axis=axis)
        found, near = (
            torch.as_tensor(call()).to(x.device, torch.float64) for call in (ours, next(iter(theirs.values())))
        )
        # The peers' half floats overflow, and PyTorch's median is the lower of two.
        close = torch.allclose(found, near, 1e-2, 1 if name in ("median", "cumsum") else 1e-2, equal_nan=True)
        require(close or kind in ("f16", "bf16"), f"{work}, {kind}")
        on_numpy = on([each.numpy() for each in operands]) if "NumPy" in theirs else None
        self.race(work, kind, operands + masks, ours, theirs, on_numpy)

    def assign(self, formula: str, kind: str, variant: str, to: str | None = None) -> None:
        """To another type it is a cast. The peers make a new array, unless they only copy."""
        work = f"cast to {to}, {variant}" if to else f"assign of {formula}, {variant}"
        if not self.wants(work, kind):
            return
        x, y = self.operands(kind, variant)
        value = FORMULAS[formula]
        near = value(x, y).to(TYPES[to]) if to else value(x, y)
        out = near.new_empty(near.shape) if formula == "x" else torch.empty_like(near)
        lazy = value(vx.lazy(x), vx.lazy(y))
        lazy = vx.cast(lazy, to) if to else lazy
        vx.assign(out, lazy)
        require(torch.allclose(out.double(), near.double(), 2e-2, 5e-2), f"{work}, {kind}")
        copies = Peers(lambda x, out: np.copyto(out, x, "unsafe"), lambda x, out: out.copy_(x))
        theirs = self.calls(copies, [x, out]) if formula == "x" else self.calls(Peers(value, value), [x, y])
        arrays = [x, out] if formula == "x" else [x, y, out]
        self.race(work, kind, arrays, lambda: vx.assign(out, lazy, stream=self.stream), theirs)

    def accumulate(self, kind: str, variant: str) -> None:
        work = f"Accumulator.add, {variant}"
        if not self.wants(work, kind):
            return
        x, tally = ordered(self.operands(kind, variant)[0]), vx.Accumulator()
        tally.add(x)
        require(tally.argmax() == vx.argmax(x) and repr(tally.norm()) == repr(vx.norm(x)), f"{work}, {kind}")
        self.race(work, kind, [x], lambda: tally.add(x), self.calls(Peers(*[kept_by_accumulator] * 2), [x]))


def changes(*variants: str) -> Iterator[tuple[str, str]]:
    """Every type, and then f32 in every other way."""
    yield from ((kind, "plain") for kind in TYPES)
    yield from (("f32", variant) for variant in (*LAYOUTS, *variants))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["cpu", "cuda"])
    parser.add_argument("--only", default="*", help="a pattern such as 'max of *, plain, i*'")
    parser.add_argument("--size", type=int, help="by default 10^6 on the CPU and 2^26 on a GPU")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", RuntimeWarning)
    torch.manual_seed(0)
    sweep = Sweep(arguments.device, arguments.size or (2**26 if arguments.device == "cuda" else 10**6), arguments.only)
    for name, axis, (kind, variant) in itertools.product(PLAIN, AXES, changes("NaNs", *OPTIONS)):
        sweep.reduction(name, axis, kind, variant)
    for formula, (kind, variant) in itertools.product(FORMULAS, changes()):
        if kind != "bool" or "+" not in formula:
            sweep.assign(formula, kind, variant)
    for kind, to in itertools.permutations(TYPES, 2):
        if "f32" in (kind, to):
            sweep.assign("x", kind, "plain", to)
    for kind, variant in changes("NaNs"):
        sweep.accumulate(kind, variant)


if __name__ == "__main__":
    main()
