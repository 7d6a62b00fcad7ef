"""The formulas over rows in `eval`. Most run on the CPU alone, since on a GPU each needs a kernel of its own."""

import math

import numpy as np
import pytest

CUBE = np.random.default_rng(1).normal(size=(3, 4, 5))
LAST = "axis=-1, keepdims=true"


def evaluated(vexact, expression, *options, x=CUBE):
    arrays = {"x": x, "w": CUBE[0, 0], "b": CUBE[0, 1]}
    return vexact.json("eval", expression, *(f"{n}={vexact.npy(n, a)}" for n, a in arrays.items()), *options)


def softmax(along):
    powers = f"exp(x - max(x, axis={along}, keepdims=true))"
    return f"{powers} / sum({powers}, axis={along}, keepdims=true)"


@pytest.mark.parametrize(
    ("call", "steps"),
    [
        ("softmax(x)", softmax(-1)),
        ("softmax(x, axis=1, dtype=f16)", f"f16({softmax(1)})"),
        ("softmax(x, axis=(0, 2))", softmax((0, 2))),
        ("rms_norm(x)", f"x * rsqrt(dot(x, x, {LAST}) / 5 + 1e-6)"),
        ("rms_norm(x, w + 1, eps=0.5)", f"x * rsqrt(dot(x, x, {LAST}) / 5 + 0.5) * (w + 1)"),
        ("layer_norm(x, w, b)", f"(x - mean(x, {LAST})) * rsqrt(variance(x, {LAST}) + 1e-5) * w + b"),
        ("rms_norm(x, weight=w + 1)", "rms_norm(x, w + 1)"),
        ("layer_norm(x, bias=b, eps=1, weight=w)", "layer_norm(x, w, b, eps=1)"),
        ("layer_norm(x, w, bias=b)", "layer_norm(x, w, b)"),
        ("layer_norm(x, bias=b)", "layer_norm(x) + b"),
    ],
)
def test_each_is_its_formula_in_chunks_of_any_size(host, call, steps):
    want = evaluated(host, steps)
    for options in ([], ["--chunk-bytes", 1], ["--chunk-bytes", 250]):
        assert evaluated(host, call, *options) == want


@pytest.mark.parametrize("call", ["softmax(x, axis=0)", "rms_norm(x, w)", "logsumexp(x)"])
def test_the_device_changes_nothing(vexact, host, call):
    for options in (["--chunk-bytes", 1], ["--chunk-bytes", 250]):
        assert evaluated(vexact, call, *options) == evaluated(host, call)


def test_logarithms(host):
    x, log2 = [[7, 7], [0, -math.inf], [-math.inf, -math.inf]], math.log(2)
    assert evaluated(host, "logsumexp(x)", x=x) == {"value": [7 + log2, 0, "-inf"], "shape": [3]}
    assert evaluated(host, "logsumexp(x, keepdims=true)", "--chunk-bytes", 1, x=x)["shape"] == [3, 1]
    assert evaluated(host, "log_softmax(x)", x=x)["value"] == [-log2, -log2, 0, "-inf", "nan", "nan"]
    assert evaluated(host, "logsumexp(x)", "--as", "f16", x=[0, 0]) == {"value": 0.6934}
    assert evaluated(host, "softmax(x)", x=np.empty((2, 0))) == {"value": [], "shape": [2, 0]}


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("rms_norm(x, x)", "column 1: rms_norm: the weight has shape (3, 4, 5)"),
        ("layer_norm(x, eps=-1)", "layer_norm: eps is -1"),
        ("layer_norm(x, eps=x)", 'eps needs a number, not "x"'),
        ("layer_norm(x, x, x, x)", "layer_norm takes 1 to 3 arguments, not 4"),
        ("layer_norm(x, x, weight=x)", "weight is given twice"),
        ("rms_norm(x, bias=x)", 'rms_norm has no keyword "bias"'),
        ("softmax(x, axis=3)", "softmax: axis 3"),
        ("softmax(x, where=x > 0)", 'softmax has no keyword "where"; it has axis, dtype'),
        ("softmax(1)", "softmax: the expression has no shape"),
    ],
)
def test_mistakes_are_named(host, expression, message):
    assert message in host.error("eval", expression, f"x={host.npy('x', CUBE)}")
