"""Running sums and windows."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
import vexact as vx
from numpy.lib.stride_tricks import sliding_window_view

nan = math.nan
X, Y = np.random.default_rng(1).normal(size=(2, 3, 90))


def same(found, want):
    np.testing.assert_array_equal(found, want, strict=True)


def prefixes(x):
    return np.array([float(each) for each in itertools.accumulate(map(Fraction, x.ravel().tolist()))])


def test_every_library_gets_its_own_array(library):
    x = library.array(X)
    for found, want in (
        (vx.cumsum(x, 1), np.stack([prefixes(row) for row in X])),
        (vx.variance(x, window=20, axis=1), vx.variance(sliding_window_view(X, 20, 1), axis=-1)),
    ):
        assert type(found) is type(x)
        same(library.to_numpy(found), want)


def test_with_no_axis_cumsum_goes_through_all_in_c_order():
    same(vx.cumsum(X.T), prefixes(X.T))
    same(vx.cumsum(vx.lazy(X) * Y, where=Y[0] > 0), prefixes(np.where(Y[0] > 0, X * Y, 0)))
    same(vx.cumsum(np.array(2.5)), np.array([2.5]))
    same(vx.cumsum(np.empty((3, 0))), np.empty(0))


def test_cumsum_has_the_types_of_sum():
    ties = np.float32([2**24, 1, 1, 1, -(2**24)])
    same(vx.cumsum(ties), np.float32([2**24, 2**24, 2**24 + 2, 2**24 + 4, 3]))
    same(vx.cumsum(ties, dtype="f64"), prefixes(ties))
    same(vx.cumsum(ties, out=np.empty(5)), prefixes(ties))
    same(vx.cumsum(np.uint8([200, 200])), np.uint64([200, 400]))
    assert vx.cumsum([2**62, 2**62 - 1]).tolist() == [2**62, 2**63 - 1]
    with pytest.raises(OverflowError, match=r"^cumsum: .* does not fit i64"):
        vx.cumsum([2**62, 2**62, -1])


def test_cumsum_in_place():
    x = X.copy()
    assert vx.cumsum(x, 0, out=x) is x
    same(x, vx.cumsum(X, 0))


@pytest.mark.parametrize("window", [1, 17, 70, 90])
def test_each_window_is_the_call_on_its_own_elements(window):
    x = np.where(Y > 1, nan, X)
    xs, ys, firsts = sliding_window_view(x, window, 1), sliding_window_view(Y, window, 1), np.arange(91 - window)
    for skip_nan in (False, True):
        here, there = {"window": window, "axis": 1, "skip_nan": skip_nan}, {"axis": 2, "skip_nan": skip_nan}
        found, want = vx.stats(x, **here), vx.stats(xs, **there)
        for name in ("count", "skipped", "sum", "mean", "variance", "stdev", "norm", "min", "max"):
            same(getattr(found, name), getattr(want, name))
        same(found.argmax, np.where(want.argmax < 0, -1, want.argmax + firsts))
        same(vx.count(x, where=Y < 0, **here), vx.count(xs, where=ys < 0, **there))
        same(vx.mean(x, weights=Y, **here), vx.mean(xs, weights=ys, **there))
        for pair in (vx.dot, vx.covariance, vx.correlation, vx.max_abs_diff):
            same(pair(x, Y, **here), pair(xs, ys, **there))


def test_a_window_wider_than_the_axis_gives_no_results():
    same(vx.mean(X, window=4), np.empty((0, 90)))


def test_windows_are_lazy_in_expressions():
    z = vx.lazy(X[0])
    same(np.asarray((z.max(window=5) - z.min(window=5)).evaluate()), np.ptp(sliding_window_view(X[0], 5), axis=1))


def test_a_window_has_the_label_of_its_last_place():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"a": [1.0, 2, 4], "b": [8.0, 16, 32]}, index=["x", "y", "z"])
    assert vx.sum(frame, window=2).equals(frame.rolling(2).sum().dropna())
    assert vx.cumsum(frame, 0).equals(frame.cumsum())
    assert vx.cumsum(frame["a"]).equals(frame["a"].cumsum())
    same(vx.cumsum(frame), np.cumsum(frame.to_numpy()))
    xarray = pytest.importorskip("xarray")
    array = xarray.DataArray(frame, dims=("row", "column"))
    assert vx.sum(array, window=2).equals(array.rolling(row=2).sum().dropna("row"))
    assert vx.cumsum(array, 1).equals(array.copy(data=frame.cumsum(axis=1)))


def test_nulls_and_masked_elements():
    same(vx.cumsum(np.ma.array([1.0, 50, 2], mask=[0, 1, 0])), np.array([1.0, 1, 3]))
    pandas = pytest.importorskip("pandas")
    column = pandas.Series([2**53, None, 1, 2], dtype="Int64")
    assert vx.cumsum(column, skip_nan=True).tolist() == [2**53, 2**53, 2**53 + 1, 2**53 + 3]
    same(vx.cumsum(column, dtype="f64").to_numpy(), np.array([2.0**53, nan, nan, nan]))
    same(vx.mean(column, window=2).to_numpy(), np.array([nan, nan, 1.5]))
    with pytest.raises(ValueError, match="null"):
        vx.cumsum(column)


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda: vx.sum(X, window=0), ValueError, "sum: window is 0"),
        (lambda: vx.stats(X, window=-3), ValueError, "stats: window is -3"),
        (lambda: vx.sum(X, window=2.0), TypeError, "sum: window must be an integer"),
        (lambda: vx.sum(X, window=2, axis=(0, 1)), ValueError, "sum: with window, axis must be one axis"),
        (lambda: vx.sum(X, window=2, by=[0, 1, 0]), TypeError, "sum: by and window cannot both be given"),
        (lambda: vx.cumsum(X, 2), ValueError, "cumsum: axis 2"),
        (lambda: vx.cumsum(X, (0, 1)), ValueError, "cumsum: it runs along one axis, not 2"),
        (lambda: vx.cumsum(X, 0, out=np.empty(3)), ValueError, "cumsum: out has shape"),
    ],
)
def test_what_is_refused(call, error, text):
    with pytest.raises(error, match=f"^{text}"):
        call()
