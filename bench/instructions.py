"""Counts with ncu the instructions of the main calls that need a GPU's f64 units. It runs itself under that tool."""

import argparse
import csv
import json
import subprocess
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
import vexact as vx
from axes import TYPES

SHAPE = (4096, 4096)
METRICS = [f"smsp__sass_thread_inst_executed_op_{kind}_pred_on.sum" for kind in ("fp64", "conversion")]


class Work(NamedTuple):
    name: str
    kind: str
    arrays: int
    """How many it reads and writes."""
    call: Callable[[Any, Any], object]


WORKS = [
    *(Work("`sum`", kind, 1, lambda x, y: vx.sum(x)) for kind in ("f32", "f64", "bf16")),
    Work("`dot`", "f32", 2, lambda x, y: vx.dot(x, y)),
    Work("`stats`", "f32", 1, lambda x, y: vx.stats(x)),
    Work("`sum` of rows", "f32", 1, lambda x, y: vx.sum(x, axis=1)),
    Work("`variance` of columns", "f32", 1, lambda x, y: vx.variance(x, axis=0)),
    Work("`cumsum`", "f32", 2, lambda x, y: vx.cumsum(x, out=y.view(-1))),
    Work("`exp`", "f32", 2, lambda x, y: vx.assign(y, vx.exp(x))),
    Work("`softmax`", "f32", 2, lambda x, y: vx.softmax(x, out=y)),
    Work("`layer_norm`", "f32", 2, lambda x, y: vx.layer_norm(x, out=y)),
]


def launch() -> None:
    """A fill comes before each work's kernels."""
    torch.manual_seed(0)
    arrays = {kind: torch.randn(2, *SHAPE, device="cuda").to(dtype) for kind, dtype in TYPES.items()}
    mark = torch.empty(1, device="cuda")
    with torch.cuda.profiler.profile():
        for work in WORKS:
            mark.fill_(1)
            work.call(*arrays[work.kind])


def print_counts(report: str) -> None:
    launches: dict[str, list[dict[str, str]]] = {}
    for row in csv.DictReader(line for line in report.splitlines() if line.startswith('"')):
        launches.setdefault(row["ID"], []).append(row)
    counts: list[int] = []
    for rows in launches.values():
        if "Fill" in rows[0]["Kernel Name"]:
            counts.append(0)
        else:
            counts[-1] += sum(int(row["Metric Value"].replace(",", "")) for row in rows)
    size = SHAPE[0] * SHAPE[1]
    for work, count in zip(WORKS, counts, strict=True):
        moved = work.arrays * size * TYPES[work.kind].itemsize
        print(json.dumps({"work": work.name, "type": work.kind, "size": size, "bytes": moved, "instructions": count}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--launch", action="store_true", help="only make the calls")
    if parser.parse_args().launch:
        launch()
        return
    ncu = ["ncu", "--csv", "--profile-from-start=off", "--clock-control=none", f"--metrics={','.join(METRICS)}"]
    print_counts(subprocess.check_output([*ncu, sys.executable, __file__, "--launch"], text=True))


if __name__ == "__main__":
    main()
