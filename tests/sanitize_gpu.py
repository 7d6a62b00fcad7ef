"""Runs the GPU's tests under compute-sanitizer's memcheck and racecheck, several jobs at a time, after `make test`.

Each job leaves a log in build/gpu-sanitizer/.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
LOGS = BUILD / "gpu-sanitizer"

SANITIZER = [
    "compute-sanitizer",
    "--error-exitcode=1",
    "--report-api-errors=no",  # some tests provoke them on purpose
    "--max-connections=200",  # every job needs a port
    "--launch-timeout=0",  # else a process hangs if it takes more than 10 s to reach CUDA
]
# The tool hangs if it follows the child of a death test, so it follows children only where they do the work.
ALONE = "--target-processes=application-only"
PYTEST = [sys.executable, "-B", "-m", "pytest", "-p", "no:cacheprovider"]
ENVIRONMENT = {
    "VEXACT_COMMAND": str(BUILD / "vexact"),
    "VEXACT_CACHE_DIR": str(BUILD / "kernel-cache"),
    "PYTHONPATH": str(BUILD / "python"),
    "VEXACT_MEMORY_CALLS": "1000",  # on top of the 10,000 that warm up
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
}


def gtest_jobs(program):
    """One for each test, as some have billions of elements."""
    path = BUILD / f"tests/{program}_tests"
    wanted = "--gtest_filter=*/cuda*:GpuLab.*"
    for line in subprocess.check_output([path, wanted, "--gtest_list_tests"], text=True).splitlines()[1:]:
        if not line.startswith(" "):
            suite = line
            continue
        test = suite + line.split()[0]
        yield f"{program}-{test.removesuffix('/cuda')}", [ALONE, path, f"--gtest_filter={test}"]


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
    for program in ("engine", "functions", "products", "running", "quantiles", "sums", "c", "words", "cuda", "labs"):
        yield from gtest_jobs(program)


def skipped(log):
    """GoogleTest skipped a test, or pytest skipped all of them, as it does where their framework is missing."""
    return re.search(r"^\[  SKIPPED \]|^=+ \d+ skipped", log.read_text(errors="replace"), re.MULTILINE)


def run_lab_programs(command, environment, output):
    """Some of the programs that these tests start hang if the tool follows them, so each gets a tool of its own."""
    *tool, tests, chosen = command
    with tempfile.TemporaryDirectory() as folder:
        launcher = {"VEXACT_LAB_LAUNCHER": " ".join([*tool, f"--log-file={folder}/%p"])}
        status = subprocess.call([tests, chosen], env=environment | launcher, stdout=output, stderr=output)
        reports = [report.read_text() for report in Path(folder).iterdir()]
    output.writelines(reports)
    # A status of 1 is what some tests expect, so it cannot stand for the tool's findings.
    return status or not reports or not all("SUMMARY: 0 " in report for report in reports)


def run(name, arguments, log):
    command, environment = [*SANITIZER, *arguments], os.environ | ENVIRONMENT
    if "Soak" in name:
        environment["OMP_NUM_THREADS"] = "1"  # racecheck cannot keep track of launches from 16 threads
    if name == "racecheck-words-WordStreams.RunOnManyStreamsAtOnce":
        command.insert(1, "--force-blocking-launches")  # without it, the tool can hang once it has lost a launch
    with log.open("w") as output:
        if "-labs-" in name and "Counting" not in name:
            return run_lab_programs(command, environment, output)
        return subprocess.call(command, env=environment, stdout=output, stderr=output)


def passes(name, arguments):
    log, started = LOGS / f"{name}.log", time.monotonic()
    # Now and then racecheck loses a launch when several threads make them. Such a run shows nothing either way.
    for _ in range(3):
        status = run(name, arguments, log)
        if b"Internal Sanitizer Error" not in log.read_bytes():
            break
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
