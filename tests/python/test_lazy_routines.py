"""Products, running sums, windows and quantiles as steps of a larger expression."""

import numpy as np
import pytest
import vexact as vx

X = np.random.default_rng(5).standard_normal((6, 6)).astype(np.float32)

STEPS = {
    "matmul": (lambda z: z @ X, lambda x: vx.matmul(x, X)),
    "matmul from the right": (lambda z: X @ z, lambda x: vx.matmul(X, x)),
    "matmul to f64": (lambda z: z.matmul(X, dtype="f64"), lambda x: vx.matmul(x, X, dtype="f64")),
    "cumsum": (lambda z: z.cumsum(1), lambda x: vx.cumsum(x, 1)),
    "flat cumsum": (lambda z: z.cumsum(where=X > 0), lambda x: vx.cumsum(x, where=X > 0)),
    "window": (lambda z: z.variance(window=3), lambda x: vx.variance(x, window=3)),
    "median": (lambda z: z.median(axis=1, keepdims=True), lambda x: vx.median(x, axis=1, keepdims=True)),
    "quantile": (lambda z: z.quantile([0.1, 0.7], axis=0), lambda x: vx.quantile(x, [0.1, 0.7], axis=0)),
}


@pytest.mark.parametrize("name", STEPS)
def test_has_the_bits_of_its_steps_in_turn(name):
    lazily, now = STEPS[name]
    centred = vx.lazy(X) - vx.lazy(X).mean(axis=0)
    expected = vx.softmax(now(X - vx.mean(X, axis=0)) * 3)
    assert np.asarray((lazily(centred) * 3).softmax().evaluate()).tobytes() == expected.tobytes()


@pytest.mark.parametrize("name", ["matmul", "matmul from the right", "cumsum"])
def test_may_be_assigned_to_its_own_operand(name):
    lazily, now = STEPS[name]
    x = X.copy()
    vx.assign(x.T, lazily(vx.lazy(x)))
    assert x.T.tobytes() == now(X).tobytes()


def test_only_a_running_sum_along_an_axis_keeps_the_labels():
    pd = pytest.importorskip("pandas")
    z = vx.lazy(pd.DataFrame(X, columns=list("abcdef")))
    assert list(vx.max(z.cumsum(0), axis=0).index) == list("abcdef")
    for changed in (z.cumsum(), z.sum(window=2), z.quantile([0.5], axis=0), z @ X):
        assert isinstance(vx.max(changed, axis=0, keepdims=True), np.ndarray)
