"""`cumsum`, windows and `matmul` in `eval`. NumPy is exact on small whole numbers."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

X = np.random.default_rng(3).integers(-99, 99, size=(3, 6, 4)).astype("f4")
ARRAYS = {"x": X, "m": X[0].T, "v": X[1, 0], "s": X.transpose(0, 2, 1)}
CASES = {
    "cumsum(x)": X.cumsum(),
    "cumsum(x, axis=1, where=x > 0)": X.clip(0).cumsum(1),
    "max(x, window=4, axis=1)": sliding_window_view(X, 4, 1).max(-1),
    "matmul(x, m)": X @ X[0].T,
    "cumsum(x + iota(), axis=-1)": (X + np.arange(X.size).reshape(X.shape)).cumsum(-1),
    "dot(x, v, window=2)": sliding_window_view(X * X[1, 0], 2, 0).sum(-1),
    "sum(v, window=5)": np.ones(0),
    "matmul(x, v)": X @ X[1, 0],
    "matmul(v, m)": X[1, 0] @ X[0].T,
    "matmul(x - 1, s)": (X - 1) @ X.transpose(0, 2, 1),
    "matmul(m, x)": X[0].T @ X,
    "matmul(v, v)": X[1, 0] @ X[1, 0],
}


def evaluated(vexact, expression, *options, **arrays):
    return vexact.json("eval", expression, *(f"{n}={vexact.npy(n, a)}" for n, a in (ARRAYS | arrays).items()), *options)


def expected(expression):
    want = CASES[expression]
    return {"value": want.ravel().tolist(), "shape": list(want.shape)} if want.ndim else {"value": want}


@pytest.mark.parametrize("expression", CASES)
def test_chunks_change_nothing(host, expression):
    for options in ([], ["--chunk-bytes", 1], ["--chunk-bytes", 300]):
        assert evaluated(host, expression, *options) == expected(expression)


@pytest.mark.parametrize("expression", [*CASES][:4])
def test_the_device_changes_nothing(vexact, expression):
    for options in ([], ["--chunk-bytes", 300]):
        assert evaluated(vexact, expression, *options) == expected(expression)


def test_each_result_is_rounded_once(host):
    x = np.float32([2**24, 1, 1, 1, -(2**24)])
    assert evaluated(host, "cumsum(x)", "--chunk-bytes", 8, x=x)["value"][-1] == 3
    assert evaluated(host, "cumsum(x, dtype=f64)", x=x)["value"] == x.astype("f8").cumsum().tolist()
    assert evaluated(host, "matmul(x, v)", "--chunk-bytes", 8, x=x, v=np.ones(5, "f4")) == {"value": 3}
    assert evaluated(host, "matmul(x, x)", "--as", "f64", x=x) == {"value": 2**49 + 3}
    assert evaluated(host, "variance(x, window=3, ddof=1)", x=[3e12, 0.4, 0.4, 0.4])["value"][-1] == 0


def test_missing_cells_are_skipped_or_said_not_to_be(host):
    x = "x=" + host.file("t.csv", b"a\n1\nNA\n2\n4\n")
    assert host.json("eval", "cumsum(x)", x)["value"] == [1, 1, 3, 7]
    assert host.json("eval", "mean(x, window=2)", x)["value"] == [1, 2, 3]
    skipped = host.json("eval", "logsumexp(x)", x)
    assert (skipped["value"], len(skipped["notes"])) == (evaluated(host, "logsumexp(x)", x=[1, 2, 4])["value"], 1)
    for call in ("matmul(x, x)", "softmax(x)", "rms_norm(x)"):
        found = host.json("eval", call, x)
        assert "nan" in found["value"]
        assert "at column 1 skips no missing cell" in found["notes"][1]


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("sum(x, window=0)", 'window needs a whole number of 1 or more, not "0"'),
        ("sum(x, window=2, by=i8(v))", "window does not go with by or offsets"),
        ("sum(x, window=2, axis=(0, 1))", "one axis"),
        ("cumsum(x, axis=(0, 1))", "axis needs one whole number"),
        ("cumsum(x, axis=3)", "cumsum: axis 3"),
        ("cumsum(v, where=x > 0)", "cumsum: "),
        ("cumsum(i64(v * 1e30 * v))", "does not fit"),
        ("matmul(x, x)", "column 1: matmul: "),
        ("matmul(2, x)", "column 1: matmul: "),
    ],
)
def test_mistakes_are_named(host, expression, message):
    assert message in host.error("eval", expression, f"x={host.npy('x', X)}", f"v={host.npy('v', X[1, 0])}")
