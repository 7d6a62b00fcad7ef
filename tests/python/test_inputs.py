"""What counts as an array: layouts, lists, buffers and the frameworks' special cases."""

import array
import collections

import ml_dtypes
import numpy as np
import pytest
import vexact as vx
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import fractions, rounded


def assert_reads_as(view, expected, library):
    """Checks sums, which may be reordered, and pairings and indices, which may not."""
    values = fractions(expected)
    weights = np.arange(expected.size, dtype=np.float64).reshape(expected.shape)
    dot = rounded(sum(index * value for index, value in enumerate(values)), "f64")
    assert vx.sum(view) == rounded(sum(values), "f64")
    assert vx.dot(view, library.array(weights)) == vx.dot(library.array(weights), view) == dot
    assert vx.compare(view, library.array(expected)).equal
    assert vx.argmax(view) == vx.stats(view).argmax == expected.argmax()


@pytest.mark.parametrize(
    "layout",
    [
        pytest.param(lambda x: x, id="plain"),
        pytest.param(lambda x: x.swapaxes(0, 2), id="transposed"),
        pytest.param(lambda x: x[1:, ::2, 1:4], id="sliced"),
        pytest.param(lambda x: x[:, 1, 2], id="strided"),
        pytest.param(lambda x: x[1, 2, 3, ...], id="no axes"),
    ],
)
def test_layouts(library, layout):
    x = np.random.default_rng(2).normal(size=(30, 40, 5))
    assert_reads_as(layout(library.array(x)), layout(x), library)


def test_broadcast_and_reversed(library):
    x = np.random.default_rng(3).normal(size=(4, 1, 5))
    xp = pytest.importorskip("jax.numpy" if library.name == "jax" else library.name)
    assert_reads_as(xp.broadcast_to(library.array(x), (4, 3, 5)), np.broadcast_to(x, (4, 3, 5)), library)
    if library.name != "torch":  # which has no negative strides
        assert_reads_as(library.array(x)[::-1, :, ::-2], x[::-1, :, ::-2], library)


@settings(max_examples=200)
@given(steps=st.tuples(*[st.sampled_from([-2, -1, 1, 2, 7])] * 3), order=st.permutations(range(3)))
def test_any_numpy_view(steps, order):
    x = np.random.default_rng(4).integers(-99, 99, (4, 5, 6))
    view = x[tuple(slice(None, None, step) for step in steps)].transpose(order)
    other = np.arange(view.size).reshape(view.shape[::-1]).T[::-1]
    assert vx.sum(view) == view.sum()
    assert vx.dot(view, other) == (view * other).sum()
    assert vx.max_abs_diff(other, view) == abs(view - other).max()
    assert vx.argmin(view) == view.argmin()


def test_arrays_are_not_copied(writable_library):
    x = writable_library.array(np.zeros((2, 3)))
    expression = vx.lazy(x.T)
    x += 1
    assert vx.sum(expression) == 6


def test_numpy_arrays_that_dlpack_cannot_describe():
    records = np.array([(1, 1.5), (2, 2.5)], dtype=[("tag", "u1"), ("value", "f8")])
    assert vx.sum(records["value"]) == 4
    assert vx.sum(records["value"][:1]) == 1.5
    assert vx.sum(np.array([1, 2, 300], ">i4")) == 303
    assert vx.sum(np.arange(6, dtype=ml_dtypes.bfloat16).reshape(2, 3).T[::2]) == 10


def test_read_only_and_empty_inputs(tmp_path):
    np.save(tmp_path / "x.npy", np.arange(5.0))
    assert vx.sum(np.load(tmp_path / "x.npy", mmap_mode="r")) == 10
    assert vx.sum(np.zeros((3, 0, 2))[::-1]) == 0


class Column:
    """As pandas and xarray offer their data."""

    def __array__(self, dtype=None, copy=None):
        return np.arange(4)


@pytest.mark.parametrize(
    ("x", "expected"),
    [
        ([0.1] * 10, 1.0),
        ([[1, 2], [3, 4]], 10),
        ((1, 2.5), 3.5),
        (range(5), 10),
        ([True, True, False], 2),
        ([2**62, 1], 2**62 + 1),
        ([2**63, 1], 2**63 + 1),
        ([np.float32(0.5), np.int8(2)], 2.5),
        ([[], []], 0.0),
        (2.5, 2.5),
        (np.float32(2.5), 2.5),
        (b"\x01\xff", 256),
        (array.array("h", [1, -3]), -2),
        (memoryview(array.array("d", [1, 2, 4]))[::-2], 5.0),
        (Column(), 6),
    ],
)
def test_lists_numbers_and_buffers(x, expected):
    assert repr(vx.sum(x)) == repr(expected)


def test_tensors_that_require_a_gradient(torch):
    weights = torch.nn.Parameter(torch.tensor([3.0, 4.0]))
    assert (vx.norm(weights), vx.norm(weights * 2, dtype=torch.float64)) == (5, 10)


def test_a_tensor_with_a_pending_negation(torch):
    negated = torch.tensor([1 + 2j, 3 + 4j]).conj().imag
    assert vx.sum(negated) == -6
    with pytest.raises(ValueError, match="out: it is a negated view"):
        vx.assign(negated, 0)


def test_tensors_without_plain_memory(torch):
    for tensor in (torch.eye(3).to_sparse(), torch.empty(3, device="meta"), torch.zeros(3, dtype=torch.float8_e5m2)):
        with pytest.raises(TypeError, match=r"^sum: .*\bx\b"):
            vx.sum(tensor)


def test_a_tensor_that_moves_under_an_expression(torch):
    x = torch.ones(3)
    expression = vx.lazy(x) + 1
    x.resize_(100_000)
    with pytest.raises(ValueError, match="has moved"):
        vx.sum(expression)


@pytest.mark.parametrize(
    ("y", "error", "message"),
    [
        (np.zeros(2, complex), TypeError, "y has elements of type complex128"),
        (np.zeros(2, object), TypeError, "y has elements of type object"),
        (np.array(["a", "b"]), TypeError, "y has elements of type <U1"),
        (np.array([b"a", b"b"]), TypeError, r"y has elements of type \|S1"),
        (np.zeros(2, "datetime64[s]"), TypeError, "y has elements of type datetime64"),
        (np.zeros(2, np.longdouble), TypeError, "y has elements of type float128"),
        (np.zeros(2, ml_dtypes.float8_e5m2), TypeError, "y has elements of type float8_e5m2"),
        (np.ma.array([1, 2], mask=[0, 1]), TypeError, "y: its mask would be ignored"),
        ("12", TypeError, "y must be an array or a list of numbers, not str"),
        (None, TypeError, "y must be an array or a list of numbers, not NoneType"),
        (collections.Counter("ab"), TypeError, "y must be an array"),
        ([1, "2"], TypeError, "y: it holds a str"),
        ([1, 2j], TypeError, "y: it holds a complex"),
        ([[1], [2, 3]], ValueError, "y: its rows differ in length"),
        ([-1, 2**63], OverflowError, "y: its integers fit neither"),
        (np.zeros(3), ValueError, r"x has shape \(2,\) and y has shape \(3,\)"),
        (np.zeros((2, 1)), ValueError, r"x has shape \(2,\) and y has shape \(2, 1\)"),
        (memoryview(bytearray(17))[1:].cast("d"), ValueError, "y: .*not aligned"),
    ],
)
def test_bad_arrays_are_named(y, error, message):
    with pytest.raises(error, match=f"^dot: .*{message}"):
        vx.dot([1.0, 2.0], y)


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"dtype": "i64"}, TypeError),
        ({"stream": "a"}, TypeError),
        ({"ddof": -1}, ValueError),
        ({"ddof": 0.5}, TypeError),
        ({"threads": None}, TypeError),
        ({"threads": 2**40}, ValueError),
        ({"threads": -1}, ValueError),
    ],
)
def test_bad_options_are_named(options, error):
    with pytest.raises(error, match=f"^variance: {next(iter(options))}"):
        vx.variance([1.0], **options)


def test_options_are_keyword_only():
    with pytest.raises(TypeError, match="positional"):
        vx.variance([1.0, 2.0], 1)
