#!/usr/bin/env python3
"""Runs the benchmarks that this machine can run, and stores their records: one file for its CPU, one for its GPU."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from records import MEASUREMENTS, Record, parse

HERE = Path(__file__).parent
CACHES = ("VEXACT_CACHE_DIR", "CUDA_CACHE_PATH", "CUPY_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR")


class Part(NamedTuple):
    """Its name begins with its device. It needs programs or files, and Python modules."""

    name: str
    commands: list[list[str | Path]]
    needs: list[str | Path]
    modules: tuple[str, ...] = ()


def parts_of(build: Path) -> list[Part]:
    def compiled(name: str, program: str, *runs: str) -> Part:
        path = build / "bench" / f"bench_{program}"
        needs: list[str | Path] = [path, "nvidia-smi"] if name.startswith("gpu") else [path]
        return Part(name, [[path, *run.split()] for run in runs or [""]], needs)

    def scripted(name: str, *modules: str) -> Part:
        on_gpu, path = name.startswith("gpu"), HERE / f"{name[4:]}.py"
        needs: list[str | Path] = [build / "python/vexact", *(["nvidia-smi"] if on_gpu else [])]
        return Part(name, [[sys.executable, path, "cuda" if on_gpu else "cpu"]], needs, modules)

    def by_blas(device: str) -> Part:
        usual = scripted(f"{device}-products", "torch", "numpy")
        return usual._replace(name=f"{device}-blas", commands=[["env", "VEXACT_BLAS=always", *usual.commands[0]]])

    mpi, command = build / "bench/bench_mpi_sum", build / "vexact"
    mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n"]
    ranks = min(4, len(os.sched_getaffinity(0)))
    return [
        # First, so that nothing has loaded NVRTC from the disk yet.
        compiled("gpu-first-call", "reductions_gpu", "compile", "cached"),
        compiled("gpu-reductions", "reductions_gpu", "reductions"),
        compiled("gpu-worst-cases", "reductions_gpu", "worst-cases"),
        compiled("gpu-expressions", "reductions_gpu", "expressions types copies"),
        compiled("gpu-segments", "axes_gpu"),
        compiled("gpu-keys", "groups_gpu"),
        compiled("gpu-scans", "running_gpu"),
        compiled("gpu-words", "words_gpu"),
        scripted("gpu-python", "torch", "cupy"),
        Part("gpu-instructions", [[sys.executable, HERE / "instructions.py"]], [build / "python", "ncu"], ("torch",)),
        scripted("gpu-groups", "torch"),
        scripted("gpu-running", "torch"),
        compiled("cpu-reductions", "reductions_cpu", "sizes errors"),
        compiled("cpu-worst-cases", "reductions_cpu", "worst-cases"),
        compiled("cpu-words", "words_cpu"),
        Part("cpu-mpi", [[*mpirun, str(ranks), mpi, "sums"]], ["mpirun", mpi]),
        Part("cpu-mpi-many", [[*mpirun, str(n), mpi, "many"] for n in range(2, ranks + 1)], ["mpirun", mpi]),
        scripted("cpu-python", "numpy"),
        scripted("cpu-groups", "torch", "pandas", "scipy"),
        scripted("cpu-running", "torch", "pandas"),
        Part(
            "cpu-command", [[sys.executable, HERE / "command.py", command]], [command, "datamash", "time"], ("numpy",)
        ),
        *(
            scripted(f"{device}-{name}", "torch", "numpy")
            for device in ("gpu", "cpu")
            for name in ("axes", "functions", "rows", "products", "quantiles", "sums", "add_all", "sweep")
        ),
        *map(by_blas, ("gpu", "cpu")),
        *(scripted(f"{device}-models", "torch", "transformers") for device in ("gpu", "cpu")),
    ]


def lacking(part: Part) -> list[str]:
    files = [str(need) for need in part.needs if not (need.exists() if isinstance(need, Path) else shutil.which(need))]
    return files + [module for module in part.modules if find_spec(module) is None]


def run(part: Part, build: Path) -> list[Record]:
    """Every compiler's cache starts empty."""
    with tempfile.TemporaryDirectory() as caches:
        environment = os.environ | {name: f"{caches}/{name}" for name in CACHES} | {"PYTHONPATH": str(build / "python")}
        outputs = [subprocess.check_output(command, env=environment, text=True) for command in part.commands]
    return [{"part": part.name, **record} for record in parse("".join(outputs))]


def store(path: Path, part: Part, records: list[Record]) -> None:
    others = [record for record in parse(path.read_text()) if record["part"] != part.name] if path.exists() else []
    ordered = sorted(others + records, key=lambda record: record["part"])
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record, separators=(",", ":")) + "\n" for record in ordered))


def main() -> None:
    names = [part.name for part in parts_of(Path())]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"cpu, gpu, or some of {', '.join(names)}; the others' records stay")
    parser.add_argument("--build", type=Path, default="build", help="the folder with vexact, bench/ and python/")
    parser.add_argument("--cpu", default="CPU", help="what to call this CPU in the tables")
    parser.add_argument("--gpu", default="GPU", help="what to call this GPU in the tables")
    arguments = parser.parse_args()
    wanted = set(arguments.parts or names)
    if unknown := wanted - {"cpu", "gpu", *names}:
        parser.error(f"there is no part called {', '.join(sorted(unknown))}")

    build = arguments.build.resolve()
    failed = []
    for part in parts_of(build):
        device = part.name[:3]
        if not wanted & {part.name, device}:
            continue
        if missing := lacking(part):
            print(f"{part.name}: left out, for want of {', '.join(missing)}", flush=True)
            continue
        start = time.perf_counter()
        try:
            store(MEASUREMENTS / f"{getattr(arguments, device)}.jsonl", part, run(part, build))
        except subprocess.CalledProcessError:
            failed.append(part.name)
        print(f"{part.name}: {time.perf_counter() - start:.0f} s", flush=True)
    if failed:
        sys.exit(f"These failed, and keep the records that they had: {', '.join(failed)}")


if __name__ == "__main__":
    main()
