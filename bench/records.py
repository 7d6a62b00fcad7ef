"""What the benchmarks print, and what docs/measurements/ stores for each machine: one JSON object a line.

- A fact about the machine: `fact`.
- Times: `work`, `type`, `size`, `bytes`, and `seconds` for each contender, vexact first. Processes add `megabytes`.
- Counts: `work`, `type`, `size`, `bytes`, and the `instructions` that need a GPU's f64 units.
- Errors: `work`, `type`, the contender that they are `by`, and its `ulps` on each vector.

A stored record also names the `part` of measure.py that printed it.
"""

import json
import statistics
import timeit
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

Record = dict[str, Any]
Call = Callable[[], object]

DOCS = Path(__file__).resolve().parent.parent / "docs"
MEASUREMENTS = DOCS / "measurements"


def parse(lines: str) -> list[Record]:
    return [json.loads(line) for line in lines.splitlines()]


def require(holds: object, what: str) -> None:
    if not holds:
        raise SystemExit(f"wrong answer: {what}")


def median_seconds(calls: Mapping[str, Call], rounds: int = 21) -> dict[str, float]:
    """As in measure.hpp: the calls take turns, and a turn begins with an untimed call unless that is a long one."""
    samples: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            first = timeit.timeit(call, number=1)
            number = 1 + int(1e-3 / first)
            samples[name].append(first if first > 2e-2 else timeit.timeit(call, number=number) / number)
    return {name: statistics.median(times) for name, times in samples.items()}


def print_fact(fact: str) -> None:
    print(json.dumps({"fact": fact}))


def print_times(work: str, kind: str, size: int, nbytes: int, seconds: Mapping[str, float], **more: object) -> None:
    rounded = {name: float(f"{time:.5g}") for name, time in seconds.items()}
    print(json.dumps({"work": work, "type": kind, "size": size, "bytes": nbytes, "seconds": rounded, **more}))
