"""Runs every Python example in the manual. A page of fragments gets the names that it takes for granted."""

import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import vexact as vx

ROOT = Path(__file__).parents[2]
WHOLE = ["README.md", "docs/tour.md", "docs/python.md", "docs/accumulator.md"]
FRAGMENTS = ["docs/dask.md", "docs/quantiles.md", "docs/ranks.md", "docs/torch.md"]


def examples(page, fence="python"):
    return re.findall(rf"```{fence}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def values_of(example, **names):
    """What each line gives that is an expression."""
    names, values = names | {"vx": vx}, []
    for line in example.splitlines():
        try:
            values.append(eval(line, names))
        except SyntaxError:
            exec(line, names)
    return values


def test_no_page_is_left_out():
    pages = ["README.md", *(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]
    assert {page for page in pages if examples(page)} == {*WHOLE, *FRAGMENTS}


@pytest.mark.parametrize("page", WHOLE)
def test_whole_programs_print_what_they_say(python, page):
    code = "".join(examples(page))
    promised = re.findall(r"^print\(.*\)  # (.*)", code, re.MULTILINE)
    for line, comment in zip(python("-c", code).splitlines(), promised, strict=True):
        assert comment == line or comment.startswith(f"{line}, ")


def test_dask(tmp_path, monkeypatch):
    da = pytest.importorskip("dask.array")
    monkeypatch.chdir(tmp_path)
    y = da.from_array(np.float32([[1, 2], [3, 4], [8, 6]]), chunks=2)
    da.to_npy_stack("temperature", 2 * y)
    (example,) = examples("docs/dask.md")
    found, means, correlation = values_of(example, da=da, y=y, is_sea=np.array([[True], [False], [True]]))
    assert (found.mean, means.tolist(), means.dtype, correlation) == (8, [9, 8], "f8", 1)


def test_quantiles():
    x = np.array([[1.0, 2, 9], [21, 22, 4]])
    (example,) = examples("docs/quantiles.md")
    middle, of_rows, bands, deviation = values_of(example, x=x, mask=x < 22)
    assert (middle, of_rows.tolist(), bands[0].tolist(), deviation) == (6.5, [2, 12.5], [2, 3, 4.25], 5)


def test_ranks(torch, tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    gradient, sums = torch.tensor([1.0, 2]), vx.ArrayAccumulator(2)
    sums.add(gradient)
    (example,) = examples("docs/ranks.md")
    torch.distributed.init_process_group("gloo", (tmp_path / "meeting").as_uri(), world_size=1, rank=0)
    try:
        exec(example, {"gradient": gradient, "sums": sums})
    finally:
        torch.distributed.destroy_process_group()
    assert gradient.tolist() == sums.sum().tolist() == [1, 2]


def test_torch(torch, capsys):
    class Model(torch.nn.Linear):
        def forward(self, tokens):
            logits = super().forward(tokens)
            return SimpleNamespace(logits=logits, loss=logits.sum())

    model, tokens = Model(3, 1, bias=False), torch.tensor([[1e18, 7, -1e18]])
    torch.nn.init.ones_(model.weight)
    (in_readme,) = examples("README.md", "py")
    exec(in_readme, names := {"torch": torch, "model": model, "tokens": tokens})
    assert names["logits"].item() == 7

    training, lenient, operators = examples("docs/torch.md")
    names |= {"batch": {"tokens": torch.tensor([[0.0, -64, 0]])}, "optimizer": torch.optim.SGD(model.parameters(), 1)}
    exec(training, names)
    assert model.weight.tolist() == [[1, 2, 1]]

    exec(lenient, names | {"model": torch.nn.Conv2d(1, 1, 2), "images": torch.ones(1, 1, 3, 3)})
    assert lenient.endswith(f"  # {capsys.readouterr().out}")

    gain = torch.ones(2, requires_grad=True)
    names |= {"x": torch.ones(3, 4), "weight": torch.ones(4, 2), "gain": gain, "graph_of_node": torch.tensor([0, 5, 5])}
    exec(operators, names)
    assert names["pooled"].shape == (64, 2) and gain.grad[0] == gain.grad[1] > 0
