"""The reference is always the same call on the array in memory, which the other tests hold to the oracle."""

import dataclasses

import numpy as np
import pytest
import vexact as vx

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")

SINGLES = ("sum", "mean", "norm", "variance", "stdev", "min", "max", "argmin", "argmax", "count", "stats")
PAIRS = ("dot", "covariance", "correlation", "max_abs_diff", "weighted")
SHAPE = (5, 4, 6)


@pytest.fixture(autouse=True)
def in_this_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def data(kind, seed):
    random = np.random.default_rng(seed)
    if kind == "wide":  # whose sums in floating point would depend on the chunks
        return np.ldexp(random.standard_normal(SHAPE), random.integers(-70, 70, SHAPE))
    if kind == "huge":
        return random.integers(-(2**55), 2**55, SHAPE)
    few = {"ties": [-2, -0.0, 0.0, 2], "holes": [1, 2**-24, 3, np.nan], "infinite": [1, 2, 3, np.inf]}[kind]
    return random.choice(np.array(few, "f4"), SHAPE)


def cut(x, random):
    """At random places, and perhaps twice at one, which leaves an empty chunk."""
    edges = [[0, *sorted(random.integers(0, size + 1, random.integers(3))), size] for size in x.shape]
    return da.from_array(x, chunks=[tuple(np.diff(each).tolist()) for each in edges], asarray=False)


def bits(result):
    if isinstance(result, vx.Stats):
        return [bits(getattr(result, field.name)) for field in dataclasses.fields(result)]
    return (result.dtype, result.shape, result.tobytes()) if type(result) is np.ndarray else repr(result)


def outcome(name, *arrays, **keywords):
    try:
        if name == "weighted":
            return bits(vx.mean(arrays[0], weights=arrays[1], **keywords))
        return bits(getattr(vx, name)(*arrays, **keywords))
    except (TypeError, ValueError, OverflowError) as error:
        return type(error)


@pytest.mark.parametrize("name", SINGLES + PAIRS)
def test_any_chunks_give_the_bits_of_the_whole(name):
    kinds = ("wide", "ties", "holes", "huge", "infinite")
    axes = (None, None, None, 0, None, (0, -1), None, 1, (0, 1, 2), None, None)
    for case in range(22 if name in ("sum", "mean") else 11):
        random = np.random.default_rng([case, len(name)])
        arrays = [data(kinds[case % 5], case), data(kinds[case // 2 % 5], case + 99)][: 1 + (name in PAIRS)]
        keywords = {"axis": axes[case % 11], "skip_nan": case % 3 == 2, "keepdims": case in (5, 10)}
        keywords |= {"ddof": 1} if name in ("variance", "covariance", "stats") else {}
        keywords |= {"dtype": "f32"} if name in ("sum", "norm", "weighted", "stats") and case % 4 == 3 else {}
        where = random.random((4, 1) if case % 4 == 1 else SHAPE) < 0.7 if case % 2 else None
        chunked = [cut(each, random) for each in arrays]
        found = outcome(name, *chunked, where=cut(where, random) if case % 4 == 3 else where, **keywords)
        assert found == outcome(name, *arrays, where=where, **keywords), case
        assert not isinstance(found, type) or "huge" in (kinds[case % 5], kinds[case // 2 % 5]), case


def test_a_tie_is_broken_by_a_term_in_another_chunk():
    x = da.from_array(np.array([[1, 1], [2**-24, 2**-24], [2**-100, 0]], "f4"), chunks=(1, 2))
    assert vx.sum(x[:, 0]) == 1 + 2**-23
    assert vx.sum(x, axis=0).tolist() == [1 + 2**-23, 1]


def test_the_whole_array_is_never_put_together(monkeypatch):
    monkeypatch.setattr(da.Array, "__array__", None)
    x = da.ones((6, 4), chunks=2)
    assert (vx.sum(x), vx.dot(x, np.ones((6, 4))), vx.count(np.ones((6, 4)), where=x > 1)) == (24, 24, 0)
    assert vx.variance(x, axis=0).tolist() == [0] * 4
    assert vx.dot(x, [1, 2, 3, 4], axis=1).tolist() == [10] * 6
    monkeypatch.setattr(da.Array, "rechunk", None)
    assert vx.mean(x, axis=0).tolist() == [1] * 4


def test_odd_arrays():
    whole = data("wide", 0)
    x = da.from_array(whole, chunks=3)
    positive = x[x > 0]
    assert vx.stats(positive) == vx.stats(whole[whole > 0])
    assert np.isnan(positive.size)
    weights = da.from_array(np.arange(6), chunks=(5, 1))
    assert bits(vx.mean(whole[:, 0], weights=weights, axis=0)) == bits(vx.mean(whole[:, 0], weights=range(6), axis=0))
    lone = da.from_array(whole[:1, 0], chunks=((0, 1, 0), (6,)))
    assert bits(vx.dot(x[:, 0], lone, axis=1)) == bits(vx.dot(whole[:, 0], whole[0, 0], axis=1))
    assert (vx.sum(x[:0]), vx.sum(x[1, 2, 3]), vx.sum(x, where=False)) == (0, whole[1, 2, 3], 0)
    assert vx.dot(da.ones(2, dtype="u8", chunks=1), [2**63 + 1, 1]) == 2**63 + 2
    assert vx.sum(x.astype(">f8")) == vx.sum(whole)
    masked, hidden = da.ma.masked_less(x, 0), np.ma.masked_less(whole, 0)
    for name, keywords in (("stats", {}), ("mean", {"axis": 1}), ("max", {"axis": 1}), ("sum", {"window": 2})):
        assert outcome(name, masked, **keywords) == outcome(name, hidden, **keywords)
    assert vx.covariance(x, masked) == vx.covariance(whole, hidden)


def test_what_cannot_be_cut_up_is_loaded():
    whole = data("wide", 0)
    x, out = da.from_array(whole, chunks=3), np.empty((4, 6))
    assert bits(vx.sum(x, by=[0, 1, 0, 1, 1])) == bits(vx.sum(whole, by=[0, 1, 0, 1, 1]))
    assert bits(vx.sum(x, window=2)) == bits(vx.sum(whole, window=2))
    assert bits(vx.sum(x, axis=0, out=out)) == bits(vx.sum(whole, axis=0))
    assert type(vx.sum([[1, 2]], axis=0, where=da.ones(2, dtype=bool))) is vx.Array
    assert vx.dot(x, vx.lazy(whole) * 2) == 2 * vx.dot(whole, whole)


def test_labels_are_kept(monkeypatch):
    xarray = pytest.importorskip("xarray")
    whole = xarray.DataArray(data("wide", 0), dims=("time", "lat", "lon"), coords={"lat": [10, 20, 30, 40]})
    chunked = whole.chunk({"time": 2, "lon": 4})
    monkeypatch.setattr(da.Array, "__array__", None)
    assert vx.sum(chunked) == vx.sum(whole)
    assert vx.mean(chunked, axis=(0, 2)).identical(vx.mean(whole, axis=(0, 2)))
    assert chunked.reduce(vx.mean, "lon").identical(whole.reduce(vx.mean, "lon"))


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda x: vx.sum(x, axis=2), ValueError, "sum: .*axis 2"),
        (lambda x: vx.dot(x, x.T), ValueError, r"dot: .*x has shape \(6, 4\) and y has shape \(4, 6\)"),
        (lambda x: vx.mean(x, where=x), TypeError, "mean: .*where is f64"),
        (lambda x: vx.dot(x[0], [2**63, -1, 0, 0]), OverflowError, "dot: cannot use y: its integers fit neither"),
        (lambda x: vx.norm(x.astype(complex)), TypeError, "norm: x has elements of type complex128"),
    ],
)
def test_bad_arguments_are_refused_before_any_task_runs(call, kind, message):
    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("it computed")), pytest.raises(kind, match=message):
        call(da.ones((6, 4), chunks=2))


def test_on_a_cluster_of_processes():
    distributed = pytest.importorskip("distributed")
    whole = data("wide", 0)
    x = da.from_array(whole, chunks=(2, 3, 4))
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**settings) as cluster, distributed.Client(cluster) as client:
        for name, keywords in (("stats", {}), ("mean", {"axis": (0, 2)}), ("stdev", {"axis": 1})):
            assert outcome(name, x, **keywords) == outcome(name, whole, **keywords)
        assert vx.correlation(x, x * x) == vx.correlation(whole, whole * whole)
        with pytest.raises(OverflowError):
            vx.sum(da.full((4, 2), 2**62, chunks=1), axis=0)
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 0
