"""The public names and their parameters, which are kept for good. These lists may only grow."""

import contextlib
import dataclasses
import inspect
import sys
import types

import numpy as np
import pytest
import vexact as vx

RUN = "stream=None, threads=0"
ADD = f"where=None, skip_nan=False, {RUN}"
CHOICE = "axis=None, keepdims=False, by=None, groups=None, offsets=None, window=None, where=None"


def reductions(x, last):
    return {
        "sum norm": f"{x}, *, {CHOICE}, dtype=None, {last}",
        "mean": f"{x}, *, weights=None, {CHOICE}, dtype=None, {last}",
        "variance stdev": f"{x}, *, {CHOICE}, ddof=0, dtype=None, {last}",
        "min max argmin argmax count": f"{x}, *, {CHOICE}, {last}",
        "take": f"{x}, indices, axis=0",
        "covariance": f"{x}, y, *, {CHOICE}, ddof=0, dtype=None, {last}",
        "dot correlation": f"{x}, y, *, {CHOICE}, dtype=None, {last}",
        "max_abs_diff": f"{x}, y, *, {CHOICE}, {last}",
        "cumsum": f"{x}, axis=None, *, where=None, dtype=None, {last}",
        "median": f"{x}, *, axis=None, keepdims=False, where=None, dtype=None, {last}",
        "quantile": f"{x}, q, *, axis=None, keepdims=False, where=None, dtype=None, {last}",
    }


def formulas(x, last):
    return {
        "softmax log_softmax": f"{x}, axis=-1, *, {last}",
        "logsumexp": f"{x}, axis=-1, keepdims=False, *, {last}",
        "rms_norm": f"{x}, weight=None, eps=1e-06, *, {last}",
        "layer_norm": f"{x}, weight=None, bias=None, eps=1e-05, *, {last}",
    }


FUNCTIONS = {
    vx: {
        **reductions("x", f"skip_nan=False, out=None, {RUN}"),
        **formulas("x", f"dtype=None, out=None, {RUN}"),
        "matmul": f"a, b, *, dtype=None, out=None, {RUN}",
        "stats": f"x, *, {CHOICE}, ddof=0, dtype=None, skip_nan=False, out=None, {RUN}",
        "compare": "actual, expected, *, rtol=0, atol=0, max_ulps=None, nan_differs=False, bitwise=False, "
        f"relative_l2=None, where=None, {RUN}",
        "sum_into norm_into": f"out, x, *, {ADD}",
        "dot_into": f"out, x, y, *, {ADD}",
        "assign": f"out, value, *, {RUN}",
        "lazy scalar abs square sqrt isnan isfinite": "x",
        "exp expm1 log log1p sin cos tanh erf sigmoid rsqrt": "x",
        "minimum maximum": "x, y",
        "fma": "x, y, z",
        "where": "condition, x, y",
        "cast": "x, dtype",
        "iota": "size=None, *, dtype='i64'",
    },
    vx.words: {
        "count lengths swap_pairs": f"text, *, {RUN}",
        "positions heads": f"text, *, dtype='i64', {RUN}",
        "clamp": f"text, most, /, *, {RUN}",
    },
    vx.testing: {"assert_close": "actual, expected, *, rtol=None, atol=None, equal_nan=False, check_dtype=False"},
    vx.Accumulator: {
        "add": f"self, x, *, {ADD}",
        "add_all": f"self, arrays, *, skip_nan=False, {RUN}",
        "add_products": f"self, x, y, *, {ADD}",
        "merge": "self, later",
        "sum dot mean norm": "self, *, dtype=None",
        "variance stdev stats": "self, *, ddof=0, dtype=None",
        "min max argmin argmax to_bytes": "self",
        "from_bytes": "data",
    },
    vx.ArrayAccumulator: {
        "add": f"self, x, *, axis=(), keepdims=False, {ADD}",
        "merge": f"self, other, *, {RUN}",
        "sum mean": f"self, *, dtype=None, out=None, {RUN}",
        "count": f"self, *, out=None, {RUN}",
        "clear to_bytes": "self",
        "from_bytes": "data",
    },
    vx.Array: {"tolist": "self"},
    vx.Expression: {
        "evaluate": f"self, *, {RUN}",
        **reductions("self", "skip_nan=False"),
        **formulas("self", "dtype=None"),
        "matmul": "self, b, *, dtype=None",
    },
}

ATTRIBUTES = {
    vx: "Accumulator Array ArrayAccumulator Comparison Comparisons DeviceError Expression Stats testing words",
    vx.Accumulator: "count skipped",
    vx.ArrayAccumulator: "device memory_bytes shape",
    vx.Array: "device dtype shape size",
    vx.Expression: "device dtype shape",
    vx.Stats: "count skipped sum mean variance stdev norm min max argmin argmax",
    vx.Comparisons: "equal count mismatches relative_l2 entries differing only_in_actual only_in_expected",
    vx.Comparison: "equal count mismatches relative_l2 first_mismatch "
    "max_abs max_abs_index max_rel max_rel_index max_ulps max_ulps_index",
}


def parameters_of(function):
    bare = [each.replace(annotation=each.empty) for each in inspect.signature(function).parameters.values()]
    return str(inspect.Signature(bare))[1:-1]


@pytest.mark.parametrize("owner", FUNCTIONS | ATTRIBUTES, ids=lambda owner: owner.__name__)
def test_the_public_names(owner):
    functions = {name: parameters for names, parameters in FUNCTIONS.get(owner, {}).items() for name in names.split()}
    public = owner.__all__ if inspect.ismodule(owner) else [name for name in dir(owner) if not name.startswith("_")]
    assert set(public) == {*functions, *ATTRIBUTES.get(owner, "").split()}
    assert {name: parameters_of(getattr(owner, name)) for name in functions} == functions


@pytest.mark.parametrize("result", [vx.stats([1]), vx.compare([1], [1])], ids=["Stats", "Comparison"])
def test_no_program_can_depend_on_the_order_of_a_results_fields(result):
    assert type(result).__match_args__ == ()
    with pytest.raises(TypeError):
        type(result)(*dataclasses.astuple(result))
    with pytest.raises(TypeError):
        iter(result)


def test_only_vexact_makes_an_array():
    with pytest.raises(TypeError):
        vx.Array(np.ones(2))


def test_an_older_pytorch_has_no_exchange_table(monkeypatch):
    """A stand-in for a GPU tensor, whose memory is on the host."""
    streams = []

    class Tensor:
        __module__ = "torch"
        is_cuda, is_nested, device, itemsize = True, False, "cuda:0", 8
        values = np.array([3.0, 4.0])

        def untyped_storage(self):
            return types.SimpleNamespace(data_ptr=lambda: self.values.ctypes.data, nbytes=lambda: 16)

        def is_neg(self):
            return False

        def detach(self):
            return self

        def __dlpack_device__(self):
            return 2, 0

        def __dlpack__(self, stream, **options):
            streams.append(stream)
            return self.values.__dlpack__(**options)

    cuda = types.SimpleNamespace(device=contextlib.nullcontext)
    monkeypatch.setitem(sys.modules, "torch", types.SimpleNamespace(cuda=cuda))
    assert (vx.norm(Tensor()), vx.norm(Tensor(), stream=7), streams) == (5, 5, [1, 7])
