"""Runs w5 and w5_fused at each size, and writes w5.txt and w5.ods beside them."""

import argparse
import getpass
import re
import subprocess
import sys
from pathlib import Path

from spreadsheet import write_spreadsheet

VERSIONS = {"w5": "two-part", "w5_fused": "fused"}


def listing(program: str) -> str:
    """w5.cu, with only this program's side of the #ifdef."""
    source = Path(__file__).with_name("w5.cu").read_text(encoding="utf-8")
    side = r"\1" if program == "w5_fused" else r"\2"
    return re.sub(r"#ifdef FUSED\n(.*?)#else\n(.*?)#endif\n", side, source, flags=re.DOTALL)


def run(program: Path, size: int) -> str:
    result = subprocess.run([program.resolve(), str(size)], stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode != 0:
        sys.exit(result.returncode)  # the program has said why
    return result.stdout


def millisecs(output: str, step: str) -> int:
    return int(re.findall(rf"{step} - took - (\d+) millisecs", output)[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the programs are")
    parser.add_argument("sizes", type=int, nargs="+")
    arguments = parser.parse_args()
    folder, sizes = arguments.folder, arguments.sizes
    outputs = {program: [run(folder / program, size) for size in sizes] for program in VERSIONS}

    parts = [f"User id: {getpass.getuser()}\n"]
    for program, version in VERSIONS.items():
        parts += [f"==== {program}, the {version} version: listing ====\n", listing(program)]
        parts += [f"==== {program}, the {version} version: output ====\n"]
        parts += [f"$ {program} {size}\n{output}" for size, output in zip(sizes, outputs[program], strict=True)]
    (folder / "w5.txt").write_text("\n".join(parts), encoding="utf-8")

    def timings(step: str, label: str) -> dict[str, list[int]]:
        return {
            f"{version}{label} (ms)": [millisecs(output, step) for output in outputs[program]]
            for program, version in VERSIONS.items()
        }

    write_spreadsheet(
        folder / "w5.ods",
        sizes,
        charted=timings("magnitude calculation", ""),
        others=timings("initialization", " init."),
    )


if __name__ == "__main__":
    main()
