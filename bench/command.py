#!/usr/bin/env python3
"""Times `vexact stats` beside datamash on text and beside a NumPy script on .npy, each as a whole process."""

import argparse
import json
import math
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

NUMPY_SCRIPT = """
import sys, numpy as np
x = np.load(sys.argv[1])
total, variance, low, high = x.sum(), x.var(), x.argmin(), x.argmax()
print(total, total / x.size, variance, np.sqrt(variance), np.sqrt(x @ x), x[low], x[high], low, high)
"""
DATAMASH = ["datamash", "count", "1", "sum", "1", "mean", "1", "pvar", "1", "pstdev", "1", "min", "1", "max", "1"]
LINES = 10**7


def run(command: list[str], stdin: Path) -> tuple[float, float, str]:
    """Seconds, peak megabytes and output. GNU time measures the memory: a child of Python's would inherit its peak."""
    with stdin.open() as source:
        start = time.perf_counter()
        done = subprocess.run(["time", "-f", "%M", *command], stdin=source, capture_output=True, text=True, check=True)
        return time.perf_counter() - start, int(done.stderr.split()[-1]) * 1024 / 1e6, done.stdout


def race(commands: list[list[str]], stdin: Path, rounds: int) -> list[tuple[float, float]]:
    """Each command's median seconds and peak megabytes. They take turns."""
    turns = [[run(command, stdin) for command in commands] for _ in range(rounds)]
    return [(statistics.median(r[0] for r in runs), max(r[1] for r in runs)) for runs in zip(*turns, strict=True)]


def require(holds: bool, what: str) -> None:
    if not holds:
        sys.exit(f"wrong answer: {what}")


def print_row(work: str, peer: str, results: list[tuple[float, float]], target: float) -> None:
    (ours, memory), (theirs, their_memory) = results
    ratio = theirs / ours
    print(
        f"| {work} | {ours:.3f} | {memory:.0f} | {peer} | {theirs:.3f} | {their_memory:.0f} | {ratio:.1f} | "
        f"{target}{' missed' if ratio < target else ''} |",
        flush=True,
    )


def text(stats: list[str], folder: Path, rounds: int) -> None:
    values = np.random.default_rng(1).uniform(-4, 4, LINES // 10).tolist()
    block = "".join(f"{value!r}\n" for value in values).encode()
    path = folder / "lines.txt"
    path.write_bytes(block * 10)
    require(json.loads(run(stats, path)[2])["arrays"][0]["sum"] == math.fsum(values * 10), "the sum of the text")
    print_row("10^7 lines of text", "datamash", race([stats, DATAMASH], path, rounds), 5)
    with path.open("ab") as file:
        file.writelines([block] * 90)
    seconds, memory = race([stats], path, rounds)[0]
    print(f"| 10^8 lines of text | {seconds:.3f} | {memory:.0f} | | | | | |", flush=True)
    path.unlink()


def arrays(stats: list[str], folder: Path, rounds: int) -> None:
    path = folder / "array.npy"
    for name, dtype in (("f32", np.dtype("f4")), ("f64", np.dtype("f8"))):
        values = np.random.default_rng(1).random(2**30 // dtype.itemsize, dtype) * 8 - 4
        np.save(path, values)
        row = json.loads(run(stats, path)[2])["arrays"][0]
        require((row["count"], row["argmax"]) == (values.size, values.argmax()), f"the largest {name}")
        del values
        commands = [[*stats, str(path)], [sys.executable, "-c", NUMPY_SCRIPT, str(path)]]
        print_row(f"1 GiB of {name} in .npy", "NumPy", race(commands, path, rounds), 4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", nargs="?", default="build/vexact")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    print("| Work | vexact, s | Peak MB | Peer | Peer, s | Peak MB | Ratio | Target |")
    print("|---|--:|--:|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for part in (text, arrays):
            part([args.program, "stats", "--json"], Path(folder), args.rounds)


if __name__ == "__main__":
    main()
