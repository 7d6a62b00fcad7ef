"""Runs every line of the manual that calls the command, on files such as it speaks of."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import PROGRAM
from test_checkpoints import save_shards

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path.read_text() for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
PROMPT = re.compile(r"^\$ (.*)\n((?:(?![$`]).*\n)*)", re.MULTILINE)
SHOWN = [(page, *each) for page, text in PAGES.items() for each in PROMPT.findall(text)]
UNSHOWN = [
    line
    for text in PAGES.values()
    for block in re.findall(r"```sh\n(.*?)```", text, re.DOTALL)
    for line in re.findall(r"^vexact .*", block, re.MULTILINE)
]


def save_checkpoints(host):
    weights = {f"h.{i}.weight": np.float32(np.arange(1, 7).reshape(2, 3) / (7 + i)) for i in range(3)}
    bits = {name: each.view("u4") for name, each in weights.items()}
    host.safetensors("model", {name: ("F32", each) for name, each in weights.items()})
    for file, nudge in (("model-bf16", 0x8000), ("truncated", 0)):
        host.safetensors(file, {name: ("BF16", np.uint16((each + nudge) >> 16)) for name, each in bits.items()})
    layers = {name: np.float32([1, 2, 4]) for name in ("embed", "h.0", "h.1", "h.2", "head")}
    host.npz("reference", **layers)
    host.npz("run", **layers | {"h.1": np.float32([1, 2 + 2**-22, 4]), "h.2": np.float32([1, 3, 4])})
    save_shards(host)


def save_tables_and_arrays(host):
    host.file("loss.csv", b"step,error\n1,2\n2,nan\n3,0.5\n")
    host.file("rain.csv", b"Rain in May\n\nday;rain\nMon;1,5\nTue;\nWed;2,25\nThu;0,75\n")
    host.file("sales.csv", b"shop,units\nwest,3\neast,2\nwest,4\n")
    host.file("latency.csv", b"server,ms\na,12\nb,15\na,140\n")
    host.file("table.csv", b"height\n1.5\n1.75\n")
    host.file("book.txt", b"gpu qq  a hello")
    host.npy("latency", [12, 15, 11, 140, 13], "i4")
    host.npy("x", [[0, 1], [2, 4]])
    host.npy("labels", [0, 1, 0])
    host.npy("vector", [1.0, 2])
    host.npz("csr", data=[1.0, 2, 3], indices=[0, 1, 1], indptr=[0, 2, 3])
    matrix = np.float32([[1, 2], [3, 4], [5, 6]])
    for name in ("data", "output", "reference", "embeddings", "logits", "hidden"):
        host.npy(name, matrix)
    for name in ("output", "reference", "model"):
        host.safetensors(name, {"norm.weight": ("F32", matrix[0])})
    weight = np.ones((64, 128), "f4")
    weight[3, 17], weight[40, 5] = 0.5835341, -0.7663129
    host.npz("reference", bias=matrix, gain=matrix, weight=weight)
    weight[3, 17], weight[40, 5] = 0.5841177, -0.5163129
    host.npz("output", bias=matrix, gain=matrix, weight=weight)


def run(host, line):
    """As a terminal shows it, with the notes among the results."""
    environment = os.environ | {"PATH": str(PROGRAM.parent)}
    done = subprocess.run(f"{line} 2>&1", shell=True, cwd=host.folder, env=environment, capture_output=True, text=True)
    return done.stdout, done.returncode


def test_none_is_left_out():
    assert len(SHOWN) == sum(text.count("\n$ ") for text in PAGES.values()) and UNSHOWN


@pytest.mark.parametrize(("page", "line", "printed"), SHOWN, ids=[each[1] for each in SHOWN])
def test_it_prints_what_the_page_shows(host, page, line, printed):
    (save_checkpoints if page == "recipes.md" else save_tables_and_arrays)(host)
    assert run(host, line) == (printed, int(printed.startswith("different")))


@pytest.mark.parametrize("line", UNSHOWN)
def test_it_gives_a_result(host, line):
    line = line.partition("#")[0]
    if host.json("devices")["no_gpu"]:
        line = line.replace("--device cuda", "--device cpu")
    save_tables_and_arrays(host)
    printed, status = run(host, line)
    written = line.partition(" -o ")[2].strip()
    assert status == 0 and (np.isfinite(np.load(host.folder / written)).all() if written else printed), printed
