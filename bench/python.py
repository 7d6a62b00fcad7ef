"""Times the Python module beside NumPy, PyTorch and vexact's own C++ calls, and prints a Markdown table."""

import argparse
import math
import statistics
import subprocess
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np
import vexact as vx

Call = Callable[[], object]


def median_seconds(*calls: Call, rounds: int = 41) -> list[float]:
    """As in measure.hpp: the calls take turns, and each turn begins with an untimed call."""
    samples: list[list[float]] = [[] for _ in calls]
    for _ in range(rounds):
        for call, times in zip(calls, samples, strict=True):
            number = 1 + int(1e-3 / timeit.timeit(call, number=1))
            times.append(timeit.timeit(call, number=number) / number)
    return [statistics.median(times) for times in samples]


def print_row(work: str, size: int, peer: str, target: float, seconds: list[float]) -> None:
    ours, theirs = seconds
    cells = [work, f"{ours * 1e6:.5g}", f"{size / ours / 1e9:.1f}", peer, f"{theirs * 1e6:.5g}", f"{theirs / ours:.3f}"]
    print("|", " | ".join(cells), f"| {target:.2f}{' missed' if theirs / ours < target else ''} |", flush=True)


def require(holds: object, what: str) -> None:
    if not holds:
        raise SystemExit(f"wrong answer: {what}")


def against_numpy(dtype: Any) -> None:
    x, y = np.random.default_rng(0).random((2, 2**26), dtype) * 8 - 4
    require(math.isclose(vx.stdev(x), x.std(dtype=np.float64), rel_tol=1e-7), "stdev")
    require(vx.max_abs_diff(x, y) == abs(x - y).max(), "max_abs_diff")
    case = f"2^26 f{8 * x.itemsize}, CPU"
    seconds = median_seconds(lambda: vx.stdev(x), lambda: np.std(x), rounds=5)
    print_row(f"`stdev`, {case}", x.nbytes, "`numpy.std`", 5, seconds)
    seconds = median_seconds(lambda: vx.max_abs_diff(x, y), lambda: abs(x - y).max(), rounds=5)
    print_row(f"`max_abs_diff`, {case}", 2 * x.nbytes, "`abs(a - b).max()`", 8, seconds)


def against_cpp(x: Any, program: str) -> None:
    calls: dict[str, Call] = {"sum": lambda: vx.sum(x), "norm": lambda: vx.norm(x), "stats": lambda: vx.stats(x).stdev}
    report = subprocess.check_output([program, str(len(x))], input=x.cpu().numpy().tobytes())
    for name, answer, seconds in map(str.split, report.decode().splitlines()):
        require(calls[name]() == float(answer), name)
        print_row(
            f"`{name}`, 2^28 f32", x.nbytes, "the C++ call", 1 / 1.03, [*median_seconds(calls[name]), float(seconds)]
        )


def against_pytorch(reference: str | None) -> None:
    import torch

    torch.manual_seed(0)
    x, y = (torch.rand(2**28, device="cuda") * 8 - 4 for _ in range(2))

    def time_sum(case: str, tensor: Any, target: float) -> None:
        require(vx.sum(tensor) == vx.sum(tensor.cpu()), f"sum, {case}")
        seconds = median_seconds(lambda: vx.sum(tensor), lambda: tensor.sum().item())
        print_row(f"`sum`, {case}", tensor.nbytes, "`tensor.sum().item()`", target, seconds)

    time_sum("2^16 f32", x[: 2**16], 1.5)
    time_sum("2^28 bf16", x.bfloat16(), 1.05)

    # Not the same tensor, and not equal, but close enough to pass: a failing check would also build its message.
    near = x * (1 + 2e-7 * y)
    require(vx.compare(near, x, rtol=1.3e-6, atol=1e-5).equal, "compare")
    seconds = median_seconds(
        lambda: vx.compare(near, x, rtol=1.3e-6, atol=1e-5), lambda: torch.testing.assert_close(near, x)
    )
    print_row("`compare`, 2^28 f32", 2 * x.nbytes, "`torch.testing.assert_close`", 10, seconds)

    if reference:
        against_cpp(x, reference)

    compiled = torch.compile(lambda a, b: (a - b).abs().max())
    require(vx.max_abs_diff(x, y) == compiled(x, y).item(), "max_abs_diff")
    seconds = median_seconds(lambda: vx.max_abs_diff(x, y), lambda: compiled(x, y).item())
    print_row("`max_abs_diff`, 2^28 f32", 2 * x.nbytes, "`torch.compile`", 1.1, seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["cpu", "cuda"])
    parser.add_argument("--reference", help="the path of bench_python_reference, for the rows against C++")
    arguments = parser.parse_args()
    print("| Work | vexact, µs | GB/s | Peer | Peer, µs | Ratio | Target |\n|---|--:|--:|---|--:|--:|--:|")
    if arguments.device == "cuda":
        against_pytorch(arguments.reference)
    else:
        against_numpy(np.float32)
        against_numpy(np.float64)


if __name__ == "__main__":
    main()
