"""Markdown tables of the measurements. A missed target is marked here, and nowhere by hand."""

import itertools
import statistics
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from machines import Machine, fastest_peer, ratio
from records import Record
from targets import FLOATS, LEAST_IN_SWEEP, SWEPT, Target

ABSENT = "not measured"
# Two timings of the same call differ by less.
NOISE = 0.05
# From the makers' figures: f64 instructions a second, which is half their FLOPS, and bytes a second.
SLOW_DOUBLES = {"RTX 4090": (645e9, 1008e9), "L4": (237e9, 300e9), "B300": (625e9, 8000e9)}


class Result(NamedTuple):
    record: Record
    peer: str | None
    value: float


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]], words: Sequence[int] = (0,)) -> str:
    """The columns that hold `words` are aligned left."""
    rule = ["---" if column in words else "--:" for column in range(len(header))]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *rows))


def duration(seconds: float) -> str:
    if seconds < 1e-6:
        return f"{seconds * 1e9:.0f} ns"
    if seconds < 5e-3:
        return f"{seconds * 1e6:,.{1 if seconds < 1e-4 else 0}f} µs"
    return f"{seconds * 1e3:,.{1 if seconds < 0.1 else 0}f} ms"


def power(size: int) -> str:
    return f"2^{size.bit_length() - 1}"


def result_of(machine: Machine, target: Target, kind: str) -> Result | None:
    results = []
    for record in machine.having("seconds", target.work, kind):
        if target.size in (None, record["size"]) and target.peer in (None, *record["seconds"]):
            peer = target.peer or fastest_peer(record)
            value = record["seconds"]["vexact"] if target.figure == "time" else ratio(record, peer)
            results.append(Result(record, peer, 1 / value if target.figure == "slowdown" else value))
    return (min if target.figure == "ratio" else max)(results, key=lambda result: result.value, default=None)


def is_missed(target: Target, result: Result) -> bool:
    if target.goal is None:
        return False
    return result.value < target.goal if target.figure == "ratio" else result.value > target.goal


def number(target: Target, value: float, more_digits: int = 0) -> str:
    return duration(value) if target.figure == "time" else f"{value:.{(2 if value < 10 else 1) + more_digits}f}"


def goal(target: Target) -> str:
    return "" if target.goal is None else f"{'≥' if target.figure == 'ratio' else '≤'} {number(target, target.goal)}"


def figure(target: Target, result: Result | None) -> str:
    if result is None:
        return ABSENT
    if not is_missed(target, result):
        return number(target, result.value)
    looks_met = goal(target).endswith(f" {number(target, result.value)}")
    return f"{number(target, result.value, int(looks_met))}, **missed**"


def measured(machines: list[Machine], targets: list[Target]) -> list[Machine]:
    return [m for m in machines if any(result_of(m, target, kind) for target in targets for kind in target.types)]


def side_by_side(machines: list[Machine], targets: list[Target]) -> str:
    """One column for each machine and type."""
    kinds = targets[0].types
    columns = list(itertools.product(measured(machines, targets), kinds))
    header = [
        "",
        "Target",
        *(f"{machine.name} {kind}" if len(kinds) > 1 else machine.name for machine, kind in columns),
    ]
    rows = ([t.label, goal(t), *(figure(t, result_of(machine, t, kind)) for machine, kind in columns)] for t in targets)
    return markdown(header, rows)


def detailed_row(target: Target, kind: str, result: Result | None) -> list[str]:
    def cost(record: Record, name: str) -> str:
        return duration(record["seconds"][name]) + (
            f", {record['megabytes'][name]:,} MB" if "megabytes" in record else ""
        )

    cells = ["", "", target.peer or "", ""]
    if result and result.peer:
        record = result.record
        rate = record["bytes"] / record["seconds"]["vexact"] / 1e9
        cells = [
            cost(record, "vexact"),
            f"{rate:,.{1 if rate < 10 else 0}f}" if rate >= 0.05 else "",
            result.peer,
            cost(record, result.peer),
        ]
    return [f"{target.label}, {kind}", *cells, figure(target, result), goal(target)]


def detailed(machines: list[Machine], targets: list[Target]) -> str:
    """One table for each machine, with the times behind the ratios."""
    return "\n\n".join(
        markdown(
            [machine.name, "vexact", "GB/s", "Peer", "Its time", "Ratio", "Target"],
            (detailed_row(t, kind, result_of(machine, t, kind)) for t in targets for kind in t.types),
            words=(0, 3),
        )
        for machine in measured(machines, targets)
    )


def facts(machines: list[Machine]) -> str:
    def about(machine: Machine) -> str:
        records = sorted(machine.having("fact"), key=lambda record: not record["part"].endswith("reductions"))
        return "; ".join(dict.fromkeys(record["fact"] for record in records))

    return markdown(["Machine", ""], ([machine.name, about(machine)] for machine in machines), words=(0, 1))


def losses(machines: list[Machine]) -> str:
    """The runs of sizes at which a peer is faster by more than the noise, and the lowest ratio among them."""

    def cell(sweep: list[Record]) -> str:
        groups = itertools.groupby(sweep, key=lambda record: ratio(record) < 1 - NOISE)
        runs = [[power(record["size"]) for record in run] for is_lost, run in groups if is_lost]
        sizes = ", ".join(run[0] if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs)
        return f"{sizes} ({min(map(ratio, sweep)):.2f})" if runs else "none" if sweep else ABSENT

    rows = ([f"`{w}`, {kind}", *(cell(m.sweep(w, kind)) for m in machines)] for w in SWEPT for kind in FLOATS)
    return markdown(["", *(machine.name for machine in machines)], rows, words=range(1 + len(machines)))


def corners(machines: list[Machine]) -> str:
    """For each operation of the sweep, how many of its cases are too slow, and the worst."""
    swept = [machine for machine in machines if machine.having("seconds", "sweep: *")]
    rows: dict[str, list[str]] = {}
    for column, machine in enumerate(swept):
        cases: dict[str, list[Record]] = {}
        for record in machine.having("seconds", "sweep: *"):
            cases.setdefault(record["work"].split()[1].rstrip(","), []).append(record)
        for name, records in cases.items():
            worst, slow = min(records, key=ratio), sum(ratio(record) < LEAST_IN_SWEEP for record in records)
            case = f"{ratio(worst):.2f}: {worst['work'].removeprefix('sweep: ')}, {worst['type']}"
            rows.setdefault(name, [""] * 2 * len(swept))[2 * column : 2 * column + 2] = (
                f"{slow} of {len(records)}",
                case,
            )
    header = ["", *(each for machine in swept for each in (f"{machine.name}: under {LEAST_IN_SWEEP}", "The worst"))]
    return markdown(header, ([f"`{name}`", *cells] for name, cells in rows.items()), words=range(0, len(header), 2))


def errors(machines: list[Machine]) -> str:
    """The share of correctly rounded results, and the worst error."""
    columns = list(itertools.product(("sum", "dot"), FLOATS))
    rows: dict[str, list[str]] = {}
    for machine in machines:
        for record in machine.having("ulps"):
            cells = rows.setdefault(f"{machine.name}: {record['by']}", [""] * len(columns))
            right = statistics.mean(ulps == 0 for ulps in record["ulps"])
            cells[columns.index((record["work"], record["type"]))] = f"{right:.1%}, {max(record['ulps']):,}"
    return markdown(
        ["", *(f"`{work}`, {kind}" for work, kind in columns)], ([by, *cells] for by, cells in rows.items())
    )


def predictions(machines: list[Machine]) -> str:
    """The share of memory speed that slow f64 units would allow."""

    def row(record: Record) -> list[str]:
        for_a_byte = record["instructions"] / record["bytes"]
        shares = (min(1, units / (for_a_byte * memory)) for units, memory in SLOW_DOUBLES.values())
        count = f"{record['instructions'] / record['size']:.1f}"
        return [f"{record['work']}, {record['type']}", count, *(f"{share:.0%}" for share in shares)]

    records = [record for machine in machines for record in machine.having("instructions")]
    return markdown(["", "f64 instructions an element", *SLOW_DOUBLES], map(row, records))
