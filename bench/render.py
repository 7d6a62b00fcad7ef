#!/usr/bin/env python3
"""Writes the tables and charts of docs/benchmarks.md from every file in docs/measurements/.

What stands between `<!-- NAME -->` and `<!-- end -->` there is replaced, and the rest is left alone.
"""

import argparse
import re
from collections.abc import Callable
from pathlib import Path

import charts
import tables
import targets
from machines import Machine, fastest_peer, ratio, read_all
from records import DOCS


def blocks_of(machines: list[Machine]) -> dict[str, str]:
    gpus, cpus = ([machine for machine in machines if machine.device == device] for device in ("gpu", "cpu"))

    def figures(draw: Callable[[Machine, Path], None], some: list[Machine], caption: str) -> str:
        paths = {machine.name: f"charts/{draw.__name__}-{machine.name}.svg" for machine in some}
        for machine in some:
            draw(machine, DOCS / paths[machine.name])
        return "\n\n".join(f"![{caption}, {name}](<{path}>)" for name, path in paths.items())

    swept = [machine for machine in machines if machine.having("ulps")]
    swept_gpus, swept_cpus = ([machine for machine in swept if machine in some] for some in (gpus, cpus))
    if swept:
        charts.headline(swept[0], DOCS / "charts/headline.svg")
    return {
        "headline": tables.detailed(gpus[:1], targets.HEADLINE),
        "slow doubles": tables.predictions(machines),
        "machines": tables.facts(machines),
        "errors": tables.errors(machines),
        "error charts": figures(charts.errors, swept[:1], "Error in ulps"),
        "gpu charts": figures(charts.speeds, swept_gpus, "GB/s against size"),
        "gpu": tables.detailed(gpus, targets.GPU),
        "gpu axes": tables.detailed(gpus, targets.GPU_AXES),
        "cpu axes": tables.side_by_side(cpus, targets.CPU_AXES),
        "worst axes": tables.side_by_side(machines, targets.WORST_AXES),
        "gpu keys": tables.detailed(gpus, targets.GPU_KEYS),
        "gpu groups": tables.detailed(gpus, targets.GPU_GROUPS),
        "cpu groups": tables.side_by_side(cpus, targets.CPU_GROUPS),
        "worst groups": tables.side_by_side(machines, targets.WORST_GROUPS),
        "gpu types": tables.detailed(gpus, targets.GPU_TYPES),
        "first call": tables.side_by_side(gpus, targets.FIRST_CALL),
        "cpu charts": figures(charts.speeds, swept_cpus, "GB/s against size"),
        "cpu": tables.side_by_side(cpus, targets.CPU),
        "corners": tables.corners(machines),
        "losses": tables.losses(swept),
        "worst data": tables.side_by_side(machines, targets.WORST_DATA),
        "mpi": tables.side_by_side(cpus, targets.MPI),
        "gpu python": tables.detailed(gpus, targets.GPU_PYTHON),
        "cpu python": tables.detailed(cpus, targets.CPU_PYTHON),
        "gpu functions": tables.detailed(gpus, targets.GPU_FUNCTIONS),
        "cpu functions": tables.detailed(cpus, targets.CPU_FUNCTIONS),
        "gpu rows": tables.detailed(gpus, targets.GPU_ROWS),
        "first softmax": tables.side_by_side(gpus, targets.FIRST_SOFTMAX),
        "cpu rows": tables.detailed(cpus, targets.CPU_ROWS),
        "gpu products": tables.detailed(gpus, targets.GPU_PRODUCTS),
        "cpu products": tables.detailed(cpus, targets.CPU_PRODUCTS),
        "worst products": tables.side_by_side(machines, targets.WORST_PRODUCTS),
        "gpu models": tables.detailed(gpus, targets.GPU_MODELS),
        "first steps": tables.side_by_side(gpus, targets.FIRST_STEPS),
        "cpu models": tables.detailed(cpus, targets.CPU_MODELS),
        "gpu norms": tables.detailed(gpus, targets.GPU_NORMS),
        "cpu norms": tables.detailed(cpus, targets.CPU_NORMS),
        "gpu running": tables.detailed(gpus, targets.GPU_RUNNING),
        "gpu quantiles": tables.detailed(gpus, targets.GPU_QUANTILES),
        "cpu running": tables.side_by_side(cpus, targets.CPU_RUNNING),
        "worst running": tables.side_by_side(machines, targets.WORST_RUNNING),
        "gpu sums": tables.detailed(gpus, targets.GPU_SUMS),
        "many mpi": tables.side_by_side(cpus, targets.MANY_MPI),
        "gloo": tables.side_by_side(cpus, targets.GLOO),
        "command": tables.detailed(cpus, targets.COMMAND),
        "gpu words": tables.detailed(gpus, targets.GPU_WORDS),
        "cpu words": tables.side_by_side(cpus, targets.CPU_WORDS),
    }


def write_page(machines: list[Machine]) -> None:
    (DOCS / "charts").mkdir(exist_ok=True)
    for chart in DOCS.glob("charts/*.svg"):
        chart.unlink()
    blocks = blocks_of(machines)
    page = DOCS / "benchmarks.md"
    marked = re.compile(r"<!-- ([a-z ]+) -->.*?<!-- end -->", re.DOTALL)
    page.write_text(marked.sub(lambda m: f"<!-- {m[1]} -->\n\n{blocks[m[1]]}\n\n<!-- end -->", page.read_text()))


def print_losses(machines: list[Machine]) -> None:
    for machine in machines:
        for record in machine.having("seconds"):
            if (peer := fastest_peer(record)) and ratio(record) < 1:
                ours, theirs = (tables.duration(record["seconds"][name]) for name in ("vexact", peer))
                print(
                    f"{ratio(record):.2f}  {machine.name}: {record['work']}, {record['size']} {record['type']}: "
                    f"{ours} against {theirs} of {peer}"
                )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--losses", action="store_true", help="only list every record in which vexact is not the fastest"
    )
    (print_losses if parser.parse_args().losses else write_page)(read_all())


if __name__ == "__main__":
    main()
