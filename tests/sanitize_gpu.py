"""Runs the GPU's tests under compute-sanitizer's memcheck and racecheck, several jobs at a time, after `make test`.

Each job leaves a log in build/gpu-sanitizer/.
"""

import argparse
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
LOGS = BUILD / "gpu-sanitizer"

# Some tests provoke CUDA errors on purpose. Every job needs a port, and the default range has ten.
SANITIZER = ["compute-sanitizer", "--error-exitcode=1", "--report-api-errors=no", "--max-connections=200"]
# The tool hangs if it follows the child of a death test, so it follows children only where they do the work.
ALONE = "--target-processes=application-only"
PYTEST = [sys.executable, "-B", "-m", "pytest", "-p", "no:cacheprovider"]
ENVIRONMENT = {
    "VEXACT_COMMAND": str(BUILD / "vexact"),
    "VEXACT_CACHE_DIR": str(BUILD / "kernel-cache"),
    "PYTHONPATH": str(BUILD / "python"),
    "VEXACT_MEMORY_CALLS": "1000",  # on top of the 10,000 that warm up
    "OMP_WAIT_POLICY": "passive",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
}


def gtest_jobs(program, follow=ALONE):
    """One for each test, as some have billions of elements."""
    path = BUILD / f"tests/{program}_tests"
    wanted = "--gtest_filter=*/cuda:GpuLab.*"
    for line in subprocess.check_output([path, wanted, "--gtest_list_tests"], text=True).splitlines()[1:]:
        if not line.startswith(" "):
            suite = line
            continue
        test = suite + line.split()[0]
        yield f"{program}-{test.removesuffix('/cuda')}", [follow, path, f"--gtest_filter={test}"]


def python_jobs():
    # The frameworks' own kernels are not ours to check, and the tool itself starts CUDA.
    start = [ALONE, "--kernel-name=kns=vexact", *PYTEST, "-v", ROOT / "tests/python", "-k"]
    libraries = ["torch-cuda", "cupy", "jax-cuda"]
    for library in libraries:
        yield f"python-{library}-reductions", [*start, f"{library} and test_reductions.py"]
        yield f"python-{library}-others", [*start, f"{library} and not test_reductions.py"]
    yield "python-others", [*start, f"not ({' or '.join(libraries)} or does_not_start_cuda)"]


def command_jobs():
    tests = subprocess.check_output([*PYTEST, "--collect-only", "-q", "tests/cli", "-k", "cuda"], cwd=ROOT, text=True)
    for file in sorted(set(re.findall(r"^(\S+)::", tests, re.MULTILINE))):
        yield f"command-{Path(file).stem}", [*PYTEST, "-v", ROOT / file, "-k", "cuda or devices"]


def jobs():
    """A name for each, and what follows the tool's common options."""
    yield from python_jobs()
    yield from command_jobs()
    yield "mpi", ["mpiexec", "--oversubscribe", "-n", "3", BUILD / "tests/mpi_tests"]
    for program in ("engine", "words", "cuda"):
        yield from gtest_jobs(program)
    yield from gtest_jobs("labs", "--target-processes=all")


def skipped(log):
    """GoogleTest skipped a test, or pytest skipped all of them, as it does where their framework is missing."""
    return re.search(r"^\[  SKIPPED \]|^=+ \d+ skipped", log.read_text(errors="replace"), re.MULTILINE)


def passes(name, arguments):
    environment = os.environ | ENVIRONMENT
    if "Soak" in name:
        environment["OMP_NUM_THREADS"] = "1"  # racecheck loses track of launches from 16 threads
    log, started = LOGS / f"{name}.log", time.monotonic()
    with log.open("w") as output:
        status = subprocess.call([*SANITIZER, *arguments], env=environment, stdout=output, stderr=output)
    verdict = "FAILED" if status else "SKIPPED" if skipped(log) else "passed"
    print(f"{verdict:8}{time.monotonic() - started:6.0f} s  {name}\n", end="", flush=True)
    return verdict == "passed"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "pattern", nargs="?", default="", help="only the jobs whose names match this regular expression"
    )
    parser.add_argument("--jobs", type=int, default=8, help="how many at a time")
    options = parser.parse_args()
    every = {f"{tool}-{name}": [f"--tool={tool}", *rest] for name, rest in jobs() for tool in ("racecheck", "memcheck")}
    chosen = {name: arguments for name, arguments in every.items() if re.search(options.pattern, name)}
    if not chosen:
        parser.error(f"no job matches; they are {', '.join(every)}")
    LOGS.mkdir(exist_ok=True)
    with ThreadPoolExecutor(options.jobs) as pool:
        passed = sum(pool.map(passes, chosen, chosen.values()))
    print(f"{passed} of {len(chosen)} jobs passed")
    return 0 if passed == len(chosen) else 1


if __name__ == "__main__":
    sys.exit(main())
