#!/usr/bin/env python3
"""Builds parsers.cpp with libFuzzer, ASan and UBSan in build-fuzz/, and fuzzes each parser in turn."""

import argparse
import io
import json
import os
import subprocess
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build-fuzz"
FLAGS = ["-std=c++20", "-O1", "-gline-tables-only", "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"]
ARRAYS = [
    np.arange(6.0).reshape(2, 3),
    np.asfortranarray(np.arange(24, dtype=">i2").reshape(2, 3, 4)),
    np.zeros(2, dtype=[("a", "<f4"), ("b", [("c", "u1", (2,))])]),
    np.array(True),
    np.zeros((0, 3), "f2"),
]


def saved(save, *arrays):
    file = io.BytesIO()
    save(file, *arrays)
    return file.getvalue()


def safetensors():
    header = {
        "__metadata__": {"format": "pt"},
        "w": {"dtype": "F32", "shape": [2, 2], "data_offsets": [0, 16]},
        "b": {"dtype": "BF16", "shape": [], "data_offsets": [16, 18]},
        "q": {"dtype": "F8_E4M3", "shape": [2], "data_offsets": [18, 20]},
    }
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + bytes(20)


SEEDS = {
    "csv": [
        b'\xef\xbb\xbfTitle\r\n\r\n# note\r\nname,x,y\r\n"a, ""b""\r\nc",1.5,NA\r\nd,-2e3,7\r\nTotal,1,2\r\n',
        b"sep=;\nday;rain\nMo;1,5\nTu;.\nWe;1.336,25\n",
        b'x "y z"\n-- --\n 1\t2 # note\n+3 \xe2\x88\x924\n',
        b"country\t2019\t2020\t\rX\t1 234\t#N/A\t\r",
        b"1,2,9007199254740993,,inf\n",
        b'{"a": [1]}\nid,e\n18446744073709551615,nan\n\n7,NA\n',
    ],
    "npy": [saved(np.save, array) for array in ARRAYS],
    "safetensors": [safetensors()],
    "eval": [
        b"norm(a - b) / -1.5e3",
        b"where(a >= 0 & !isnan(b) | c != inf, f16(iota()), fma(a, 2, iota(9)))",
        b"mean(take(a, i, axis=-1), weights=w, by=k + 1, groups=3) * covariance(a, b, offsets=p, ddof=1, where=c)",
        b"quantile(cumsum(matmul(a, b), axis=0), q=0.25) - median(variance(a, window=20, axis=1))",
    ],
    "npz": [saved(save, *ARRAYS[:2]) for save in (np.savez, np.savez_compressed)],
}


def build(compiler):
    others = ("cli/syntax.cpp", "cli/keywords.cpp", "tests/fuzz/parsers.cpp")
    sources = [*sorted((ROOT / "src/io").rglob("*.cpp")), *(ROOT / other for other in others)]
    includes = [f"-I{ROOT / folder}" for folder in ("include", "src", "cli")]
    objects = [BUILD / f"{source.stem}.o" for source in sources]
    for source, target in zip(sources, objects, strict=True):
        subprocess.run([*compiler, *FLAGS, *includes, "-c", source, "-o", target], check=True)
    subprocess.run([*compiler, *FLAGS, *objects, "-lfmt", "-lzip", "-lz", "-lcsv", "-o", BUILD / "parsers"], check=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parsers", nargs="*", default=list(SEEDS), help="any of " + ", ".join(SEEDS))
    parser.add_argument("--seconds", type=int, default=600, help="for each parser")
    parser.add_argument("--compiler", default="clang++")
    args = parser.parse_args()
    BUILD.mkdir(exist_ok=True)
    build(args.compiler.split())
    for name in args.parsers:
        corpus = BUILD / name
        corpus.mkdir(exist_ok=True)
        for i, seed in enumerate(SEEDS[name]):
            # A reader's input ends in the byte that chooses its options.
            (corpus / f"seed-{i}").write_bytes(seed + b" ")
        command = [BUILD / "parsers", corpus, f"-max_total_time={args.seconds}", "-malloc_limit_mb=64", "-timeout=25"]
        subprocess.run(command, cwd=BUILD, env=os.environ | {"VEXACT_FUZZED": name}, check=True)


if __name__ == "__main__":
    main()
