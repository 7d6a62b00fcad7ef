"""Medians and quantiles, against a sort and exact fractions."""

import math
from fractions import Fraction

import numpy as np
import pytest
import vexact as vx
from oracle import bits, fractions, rounded


def exact(x, q, dtype):
    values = sorted(fractions(x[x == x]))
    if not values:
        return math.nan
    place = Fraction((len(values) - 1) * q)
    low, high = values[math.floor(place)], values[math.ceil(place)]
    return rounded(low + place % 1 * (high - low), dtype)


def data(*shape, dtype="float32"):
    return (np.random.default_rng(0).standard_normal(shape) * 100).astype(dtype)


@pytest.mark.parametrize(("dtype", "result"), [("float32", "f32"), ("float64", "f64"), ("int16", "f64")])
def test_whole_arrays_give_numbers_and_are_left_as_they_were(library, dtype, result):
    x = data(10, 31, dtype=dtype)
    array = library.array(x)
    assert bits(vx.median(array)) == bits(exact(x, 0.5, result))
    assert bits(vx.quantile(array, 1 / 3, dtype="f64")) == bits(exact(x, 1 / 3, "f64"))
    assert bits(vx.quantile(array, 0.9, where=library.array(x < 5))) == bits(exact(x[x < 5], 0.9, result))
    assert np.array_equal(library.to_numpy(array), x)


def test_several_q_lead_the_axes(library):
    x, q = data(40, 50, dtype="float64"), [1, 0.1, 0, 1 / 3, 0.1]
    x[x > 90] = x[:, 7] = math.nan
    array = library.array(x)
    found = vx.quantile(array, q, axis=0, skip_nan=True)
    assert type(found) is type(array)
    np.testing.assert_array_equal(library.to_numpy(found), [[exact(c, each, "f64") for c in x.T] for each in q])
    assert tuple(vx.quantile(array, q, axis=-1, keepdims=True).shape) == (5, 40, 1)
    assert library.to_numpy(vx.quantile(array, q, skip_nan=True)).tolist() == [exact(x, each, "f64") for each in q]
    assert np.isnan(library.to_numpy(vx.median(array, axis=1))).all()


def test_any_number_or_sequence_is_a_q():
    x = np.arange(5.0)
    assert vx.quantile(x, np.float32(0.25)) == vx.quantile(x, np.array(0.25)) == vx.quantile(x, Fraction(1, 4)) == 1
    for q in ((0, 1), range(2), np.array([0.0, 1.0]), [np.float32(0), True]):
        assert vx.quantile(x, q).tolist() == [0, 4]
    assert vx.quantile([1, 2, 4], [0.75]).tolist() == [3]
    assert vx.quantile(np.ones((2, 3)), [], axis=0).shape == (0, 3)


def test_edges():
    wide = np.array([[-1.5e308, 1.7e308]])
    assert vx.quantile(wide, 0.25, axis=1).tolist() == [exact(wide, 0.25, "f64")]
    assert math.isnan(vx.median(np.ones(0)))
    assert np.isnan(vx.median(np.ones((0, 3)), axis=0)).tolist() == [True] * 3
    assert vx.median(np.ones((0, 3)), axis=1).shape == (0,)
    assert vx.median(np.array([True, False])) == 0.5


def test_out_is_rounded_to_once(writable_library):
    x = data(6, 10, dtype="float64")
    out = writable_library.array(np.zeros((2, 6), "float32"))
    assert vx.quantile(writable_library.array(x), [0.2, 0.7], axis=1, out=out) is out
    assert writable_library.to_numpy(out).tolist() == [[exact(row, q, "f32") for row in x] for q in (0.2, 0.7)]


def test_masked_elements_are_absent():
    x = np.ma.array([[1, 2, 100], [4, 5, 6]], mask=[[0, 0, 1], [1, 1, 1]])
    assert vx.median(x) == 1.5
    np.testing.assert_array_equal(vx.median(x, axis=1), [1.5, math.nan])


def test_a_null_is_as_a_nan():
    pandas = pytest.importorskip("pandas")
    column = pandas.Series([2**60, None, 2**60 + 256, 7], dtype="Int64")
    assert math.isnan(vx.median(column))
    assert vx.quantile(column, [0, 1]).isna().all()
    assert vx.quantile(column, 0.75, skip_nan=True) == float(2**60 + 128)


def test_pandas_and_xarray_keep_their_labels():
    pandas, xarray = pytest.importorskip("pandas"), pytest.importorskip("xarray")
    frame, q = pandas.DataFrame({"a": [1.0, 2, 4], "b": [8.0, 2, 3]}), [0.25, 1.0]
    pandas.testing.assert_series_equal(vx.median(frame, axis=0), frame.median())
    pandas.testing.assert_frame_equal(vx.quantile(frame, q, axis=0), frame.quantile(q))
    pandas.testing.assert_series_equal(vx.quantile(frame.a, q), frame.a.quantile(q), check_names=False)
    field = xarray.DataArray(frame.to_numpy(), {"x": [5, 6]}, ("t", "x"))
    xarray.testing.assert_equal(vx.quantile(field, q, axis=0), field.quantile(q, "t"))
    xarray.testing.assert_equal(vx.quantile(field, q), field.quantile(q))
    xarray.testing.assert_equal(field.reduce(vx.median, "t"), field.median("t"))


@pytest.mark.parametrize(
    ("error", "message", "q", "options"),
    [
        (ValueError, "quantile: q is 1.5, and must be from 0 to 1$", 1.5, {}),
        (ValueError, "quantile: q is -0.1, and", -0.1, {"axis": 0}),
        (ValueError, r"quantile: q\[1\] is NaN", [0, math.nan], {}),
        (ValueError, "quantile: q is 1000", 10**400, {}),
        (TypeError, "quantile: q must be a number or a sequence of numbers, not '0.5'", "0.5", {}),
        (TypeError, "q must be a number or a sequence", [[0.5]], {}),
        (TypeError, "unexpected keyword argument 'by'", 0.5, {"by": [0, 1]}),
        (ValueError, r"quantile: axis 2 .*\(2, 3\)", 0.5, {"axis": 2}),
        (ValueError, r"quantile: .*where has shape \(2,\)", 0.5, {"where": [True, False]}),
        (ValueError, r"out has shape \(3,\) and the result has shape \(1, 3\)", [0], {"axis": 0, "out": np.ones(3)}),
    ],
    ids=range(10),
)
def test_bad_input_is_named(error, message, q, options):
    with pytest.raises(error, match=message):
        vx.quantile(np.ones((2, 3)), q, **options)


def test_a_cuda_graph_can_replay_it(cuda_torch):
    torch = cuda_torch
    x, out = torch.zeros(300_001, device="cuda"), torch.empty(2, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        vx.quantile(x, [0.5, 1], out=out, stream=torch.cuda.current_stream())
    for _ in range(2):
        x.normal_()
        graph.replay()
        assert out.tolist() == [x.median().item(), x.max().item()]
