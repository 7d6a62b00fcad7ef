"""The usual call takes a shortcut, which must give what the package gives, and leave it every error."""

import itertools

import numpy as np
import pytest
import vexact as vx
from vexact import _products, _quantiles, _reductions, _rows, _running, _shortcut
from vexact._shortcut import attempt

ONE = ["sum", "mean", "norm", "variance", "stdev", "min", "max", "argmin", "argmax", "count", "median", "cumsum"]
ROWS = ["softmax", "log_softmax", "logsumexp", "rms_norm", "layer_norm"]
TWO = ["dot", "covariance", "correlation", "max_abs_diff", "matmul"]
KEYWORDS = [
    {},
    {"axis": None},
    {"axis": 0},
    {"axis": -1, "keepdims": True},
    {"keepdims": True},
    {"axis": (0, 1)},
    {"axis": ()},
    {"axis": 1, "skip_nan": True, "threads": 1},
    {"axis": 1, "ddof": 1},
    {"stream": None, "out": None},
    *({"axis": each} for each in (2, True, 1.0, (0, 0), 2**70)),
    *({"threads": each} for each in (-1, 2**31, True)),
    {"ddof": -1},
    {"stream": -1},
    {"skip_nan": 1},
]


@pytest.fixture
def plain(library):
    if library.name not in ("numpy", "torch"):
        pytest.skip("it has no shortcut")
    return library


@pytest.fixture
def agree(monkeypatch, plain):
    def outcome(call):
        try:
            result = call()
        except (TypeError, ValueError, OverflowError) as error:
            return repr(error)
        if not hasattr(result, "dtype"):
            return repr(result)
        return type(result), result.dtype, result.shape, plain.to_numpy(result).tobytes()

    def check(call, *about):
        with monkeypatch.context() as patch:
            for module in (_products, _quantiles, _reductions, _rows, _running):
                patch.setattr(module, "attempt", lambda *_: None)
            patch.setattr(_shortcut, "assigns", lambda *_: False)
            expected = outcome(call)
        assert outcome(call) == expected, about

    return check


def square(library, dtype):
    values = np.random.default_rng(0).normal(0, 5, (4, 4)).astype(dtype)
    if dtype == "float32":
        values[1, 2] = np.nan
    return library.array(values)


@pytest.mark.parametrize("name", ONE + ROWS + TWO)
def test_it_gives_what_the_package_gives(plain, agree, name):
    for dtype in ["float32"] if plain.device != "cpu" else ["float32", "float16", "int64", "bool"]:
        x = square(plain, dtype)
        arrays = (x, x.T) if name in TWO else (x, x[0]) if name.endswith("_norm") else (x,)
        for keywords in KEYWORDS:
            agree(lambda arrays=arrays, keywords=keywords: getattr(vx, name)(*arrays, **keywords), dtype, keywords)


@pytest.mark.parametrize("name", ["sum", "max", "argmax", "median", "cumsum", "softmax", "logsumexp"])
def test_an_output_of_any_type_and_shape(plain, agree, name):
    if plain.device != "cpu" and name != "sum":
        pytest.skip("one is enough to compile")
    kinds = ("float32", "int64")
    for own, to, shape in itertools.product(kinds, (*kinds, "float16", "float64", "int8"), [(4,), (4, 4), (1,), ()]):
        x, out = square(plain, own), np.zeros(shape, to)
        agree(lambda x=x, out=out: getattr(vx, name)(x, axis=1, out=plain.array(out)), own, to, shape)


@pytest.mark.parametrize("name", ONE + ROWS + TWO)
def test_expressions_take_it_too(plain, agree, name):
    if plain.device != "cpu" and name != "count":
        pytest.skip("one is enough to compile")
    for dtype in ("float32", "int64"):
        x = square(plain, dtype)
        for z in (vx.lazy(x) * 2, vx.lazy(x).sum(axis=0), vx.lazy(x) > 0, vx.scalar(x[:1, 0]), vx.iota()):
            for arrays in [(z, x), (x, z)] if name in TWO or name.endswith("_norm") else [(z,)]:
                for keywords in KEYWORDS[:4]:
                    agree(lambda arrays=arrays, keywords=keywords: getattr(vx, name)(*arrays, **keywords), z, keywords)


@pytest.mark.parametrize("name", ["sum", "max", "argmax", "count", "dot", "median", "cumsum", "softmax"])
def test_keys_and_offsets(plain, agree, name):
    if plain.device != "cpu" and name != "count":
        pytest.skip("one is enough to compile")
    lists = [[0, 1, 1, 3], [0, -1, 2, 2], [0, 4], [0], [0.0, 1.0, 1.0, 3.0], [False, True, True, True], [[0, 1, 1, 3]]]
    integers = [plain.array(np.array(each)) for each in (*lists, np.zeros(0, int), 1)]
    others = [{}, {"axis": 1}, {"axis": None}, {"axis": (0, 1)}, {"keepdims": False}, {"offsets": integers[0]}]
    others += [{"groups": each} for each in (None, 6, 2, 0, -1, True, 2**70)]
    for dtype, form, places, more in itertools.product(["float32", "int64"], ["by", "offsets"], integers, others):
        arrays, keywords = [square(plain, dtype)] * (2 if name in TWO else 1), {form: places} | more
        agree(lambda arrays=arrays, keywords=keywords: getattr(vx, name)(*arrays, **keywords), keywords)


def test_assign(plain, agree):
    def assigned(dtype, shape, formula, keywords):
        out = plain.array(np.ones(shape, dtype))
        vx.assign(out, formula(vx.lazy(square(plain, "float32")), vx.lazy(out)), **keywords)
        return out

    formulas = [lambda x, out: x * x + out, lambda x, _: x.sum(axis=0), lambda *_: vx.iota()]
    options = [{}, {"threads": 1}, {"threads": -1}, {"threads": None}, {"stream": "0"}]
    for case in itertools.product(["float32", "int8"], [(4, 4), (2, 4, 4), (3,)], formulas, options):
        agree(lambda case=case: assigned(*case), case)


def test_a_refusal_is_not_repeated_on_what_was_written():
    x = np.array([[2**62, 2**62], [1, 1]])
    with pytest.raises(OverflowError):
        vx.sum(vx.lazy(x).cumsum(axis=0), axis=1, out=x[0])


def test_it_is_taken(plain):
    x = square(plain, "float64")
    if plain.name == "torch" and not hasattr(x, "__dlpack_c_exchange_api__"):
        pytest.skip("this PyTorch has no exchange table")
    assert attempt("sum", (x,), {}) == vx.sum(x, where=True)
    assert attempt("sum", (x,), {"axis": 0, "stream": 0}).shape == (4,)
    assert attempt("softmax", (x,), {"axis": 0, "out": x}) is x
    assert attempt("dot", (vx.lazy(x) + 1, x), {"offsets": plain.array(np.array([0, 1, 4]))}).shape == (2, 4)
    assert _shortcut.assigns(x, vx.exp(x), None, 0)
    assert attempt("sum", (x,), {"where": x > 0}) is None


def test_a_bias_without_a_weight_is_no_weight(plain, agree):
    x = square(plain, "float64")
    agree(lambda: vx.layer_norm(x, None, x[0]))


def test_odd_numpy_arrays_are_left_to_the_package():
    values = np.arange(6.0)
    unaligned = np.frombuffer(b"\0" + values.tobytes(), offset=1)
    field = np.array([(0, each) for each in values], "u1, f8")["f1"]
    for x in (unaligned, field, values.astype(">f8"), values[::-1], np.broadcast_to(2.5, 6)):
        assert vx.sum(x) == 15
    with pytest.raises(ValueError, match="read-only"):
        vx.cumsum(values, out=np.broadcast_to(values, 6))


def test_writing_a_tensor_tells_autograd(torch):
    for reduce in (vx.sum, vx.argmax):
        out = torch.zeros(3, dtype=torch.float64)
        reduce(torch.ones(3, 2), axis=1, out=out)
        assert out._version == 1
