"""`stats --quantiles`, and `median` and `quantile` in `eval`. NumPy is exact on eighths of small whole numbers."""

import gzip
import math

import numpy as np
import pytest

CUBE = np.random.default_rng(2).integers(-999, 999, size=(3, 4, 5)).astype("f4")
TABLE = b"shop,price,units\nwest,1.5,9007199254740993\neast,NA,NA\nwest,4,9007199254740994\nNA,8,1\nnorth,2.5,3\n"
Q = [0.875, 0, 0.5]
OPTION = ("--quantiles", "0.875,0", "--quantiles", "0.5")


def values(row):
    assert [each["q"] for each in row["quantiles"]] == Q
    return [each["value"] for each in row["quantiles"]]


def flat(array):
    return {"value": array.ravel().tolist(), "shape": list(array.shape)}


@pytest.mark.parametrize("options", [[], ["--chunk-bytes", 1]])
def test_of_each_array_whether_or_not_it_fits(vexact, options):
    file = vexact.npz("x", a=np.asfortranarray(CUBE), text=["no"], b=np.array([1, 2], "u1"), c=np.ones(0))
    rows = vexact.json("stats", file, *OPTION, *options)["arrays"]
    assert [values(row) for row in rows] == [np.quantile(CUBE, Q).tolist(), [1.875, 1, 1.5], ["nan"] * 3]


@pytest.mark.parametrize("axis", [0, -1, (0, 2)])
def test_along_axes_in_chunks(vexact, axis):
    (row,) = vexact.json("stats", vexact.npy("x", CUBE), "--axis", axis, *OPTION, "--chunk-bytes", 150)["arrays"]
    assert row["quantiles"] == [{"q": q, **flat(np.quantile(CUBE, q, axis))} for q in Q]


def test_a_table_from_a_pipe_skips_missing_cells_and_keeps_integers_whole(host):
    found = host.json("stats", *OPTION, stdin=gzip.compress(TABLE))
    price, units = found["arrays"]
    assert values(price) == [6.5, 1.5, 3.25]
    assert values(units) == [2**53 + 2, 1, 2**52 + 2]
    assert found["notes"] == host.json("stats", stdin=TABLE)["notes"]


def test_by_group(vexact):
    rows = vexact.json("stats", vexact.file("t.csv", TABLE) + ":price", "--by", "shop", *OPTION)["arrays"]
    assert {row["group"]: values(row) for row in rows} == {
        "east": ["nan"] * 3,
        "north": [2.5] * 3,
        "west": [3.6875, 1.5, 2.75],
    }


def test_of_all_arrays_as_one(host):
    file = host.npz("x", a=CUBE, b=np.array([0.5, 1000], "f2"), steps=[10**6])
    assert (
        values(host.json("stats", file, "--all", *OPTION)["arrays"][0])
        == np.quantile([*CUBE.flat, 0.5, 1000], Q).tolist()
    )
    (row,) = host.json("stats", "--all", *OPTION, stdin=b"a,b\n1.5,NA\nNA,3.5\n0.5,9.5\n")["arrays"]
    assert values(row) == [7.25, 0.5, 2.5]


def test_nans_the_result_type_and_the_columns(host):
    file = host.npy("x", [[0, math.nan, 1], [5, 6, 7]])
    assert values(host.json("stats", file, *OPTION)["arrays"][0]) == ["nan"] * 3
    assert "quantiles" not in host.json("stats", file)["arrays"][0]
    lines = host.text("stats", file, "--quantiles", "0.3,1", "--axis", 1, "--skip-nan", "--as", "f16").splitlines()
    assert [line.split()[-2:] for line in lines[:3]] == [["q0.3", "q1"], ["0.3", "1"], ["5.6", "7"]]


@pytest.mark.parametrize("text", ["50", "0.5,nan", "-0.1", "half", "0.5,,1", ""])
def test_a_bad_q_is_named_before_the_file_is_read(host, text):
    assert "--quantiles needs numbers from 0 to 1, not" in host.error("stats", "absent.npy", "--quantiles", text)


@pytest.mark.parametrize(
    ("expression", "want"),
    [
        ("median(abs(x - median(x)))", np.median(abs(CUBE - np.median(CUBE)))),
        ("x - median(x, axis=1, keepdims=true)", CUBE - np.median(CUBE, 1, keepdims=True)),
        ("quantile(x, 1 / 4, axis=(0, 1))", np.quantile(CUBE, 0.25, (0, 1))),
        ("quantile(x, q=0.25, where=x > 0)", np.quantile(CUBE[CUBE > 0], 0.25)),
        ("quantile(x, q=(0.25,))", np.quantile(CUBE, [0.25])),
        ("quantile(x, iota(5) / 4, axis=1, where=iota(5) >= 0)", np.quantile(CUBE, np.arange(5) / 4, 1)),
    ],
)
def test_in_eval_in_chunks_of_any_size(host, expression, want):
    for options in ([], ["--chunk-bytes", 1], ["--chunk-bytes", 250]):
        found = host.json("eval", expression, f"x={host.npy('x', CUBE)}", *options)
        assert found == (flat(want) if want.ndim else {"value": want})


def test_eval_skips_missing_cells(vexact):
    assert vexact.json("eval", "median(2 * x)", f"x={vexact.file('t.csv', TABLE)}:price")["value"] == 6.5


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("quantile(x)", "column 1: quantile needs q"),
        ("quantile(x, 0.5, q=0.5)", "q is given twice"),
        ("quantile(x, 50)", "quantile: q is 50, and must be from 0 to 1"),
        ("quantile(x, q=(0, 2))", 'q needs numbers from 0 to 1, not "2"'),
        ("quantile(x, x)", "q must be a number or have one axis, not the shape (3, 4, 5)"),
        ("quantile(x, iota())", "this has no length"),
        ("median(x, window=2)", 'median has no keyword "window"'),
        ("median(x, axis=3)", "median: axis 3"),
        ("median(1)", "median: the expression has no shape"),
    ],
)
def test_mistakes_are_named(host, expression, message):
    assert message in host.error("eval", expression, f"x={host.npy('x', CUBE)}")
