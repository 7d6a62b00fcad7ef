"""What counts as an array: layouts, lists, buffers and the frameworks' special cases."""

import array
import collections
import ctypes
import multiprocessing
import types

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
        ([np.ma.array(3.0), np.ma.array([1, 2], mask=[0, 1])[0]], 4.0),
        ((ctypes.c_double * 3)(1, 2, 3), 6.0),
        ((ctypes.c_int16 * 2 * 2)((1, 2), (3, -4)), 2),
        ((ctypes.c_float * 0)(), 0.0),
        (ctypes.c_uint64(5), 5),
    ],
)
def test_lists_numbers_and_buffers(x, expected):
    assert repr(vx.sum(x)) == repr(expected)


def test_any_byte_but_zero_is_true(torch):
    odd, plain = np.uint8([[0, 255, 7], [128, 0, 1]]).view(bool), np.array([[0, 1, 1], [1, 0, 1]], bool)
    for x, y in [(odd, plain), (odd.T, plain.T), (odd[0], plain[0]), (torch.from_numpy(odd), plain)]:
        total, out, result = vx.Accumulator(), np.empty(y.shape, bool), vx.lazy(x).evaluate()
        total.add(x)
        vx.assign(out, x)
        assert vx.stats(x) == total.stats() == vx.stats(y)
        assert vx.sum(x) == vx.dot(x, x) == vx.count(y, where=x) == vx.sum(vx.lazy(x) == y, where=y) == y.sum()
        assert result.tolist() == out.tolist() == y.tolist()
        assert repr(result) == repr(vx.lazy(y).evaluate())
        assert np.asarray(vx.max(x, axis=0)).tobytes() == y.max(0).tobytes()
        assert vx.sum(x, axis=-1).tolist() == y.sum(-1).tolist()
        assert (vx.max_abs_diff(x, y), vx.compare(x, y).equal) == (0, True)
        vx.testing.assert_close(x, y)
    with pytest.raises(AssertionError, match=r"first mismatch at \[0, 1\], actual 1, expected 0"):
        vx.testing.assert_close(odd, np.zeros_like(plain))
    assert vx.sum(np.ma.array(np.ones((2, 3)), mask=odd)) == 2


def test_tensors_that_require_a_gradient(torch):
    weights = torch.nn.Parameter(torch.tensor([3.0, 4.0]))
    assert (vx.norm(weights), vx.norm(weights * 2, dtype=torch.float64)) == (5, 10)


def test_a_tensor_with_a_pending_negation(torch):
    negated = torch.tensor([1 + 2j, 3 + 4j]).conj().imag
    assert vx.sum(negated) == -6
    with pytest.raises(ValueError, match="out: it is a negated view"):
        vx.assign(negated, 0)


def test_a_tensor_that_is_not_aligned(torch):
    shifted = torch.frombuffer(bytearray(25), dtype=torch.float32, offset=1).view(2, 3)
    shifted.copy_(torch.arange(6.0).view(2, 3))
    total = vx.Accumulator()
    total.add_all([shifted, torch.nn.Parameter(shifted)])
    assert (vx.sum(shifted), vx.sum(shifted.T, axis=1).tolist(), total.sum()) == (15, [3, 5, 7], 30)
    with pytest.raises(ValueError, match="out: it is unaligned"):
        vx.assign(shifted, 0)


def test_shared_arrays():
    raw, guarded = multiprocessing.RawArray("d", [1, 2, 3]), multiprocessing.Array("i", 3)
    vx.assign(guarded.get_obj(), vx.lazy(raw) * 2)
    assert (vx.sum(raw), guarded[:]) == (6, [2, 4, 6])
    with pytest.raises(TypeError, match=r"pass its \.get_obj\(\)"):
        vx.sum(guarded)


def test_a_dlpack_capsule():
    assert vx.sum(np.arange(4).__dlpack__()) == 6


def test_scipys_sparse_arrays():
    sparse = pytest.importorskip("scipy.sparse")
    for kind in (sparse.csr_array, sparse.coo_matrix, sparse.dok_array):
        with pytest.raises(TypeError, match=rf"x is a sparse {kind.__name__}: pass its \.toarray\(\)"):
            vx.sum(kind(np.eye(2)))


def fake_tensor(torch):
    with torch._subclasses.FakeTensorMode():
        return torch.ones(4, 4)[:, 1]


def with_storage_of(torch, size):
    view = torch.ones(4, 4)[:, 1]
    view.untyped_storage().resize_(size)
    return view


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda torch: torch.eye(3).to_sparse(), TypeError, r"layout is torch.sparse_coo: pass its \.to_dense"),
        (lambda torch: torch.eye(3).to_sparse_csr(), TypeError, r"layout is torch.sparse_csr"),
        (lambda torch: torch.nested.nested_tensor([torch.ones(2), torch.ones(3)]), TypeError, "nested"),
        (lambda torch: torch.empty(3, device="meta")[1:], TypeError, "has no memory"),
        (lambda torch: torch._efficientzerotensor(4, 4)[:, 1], TypeError, "has no memory"),
        (fake_tensor, TypeError, "has no memory"),
        (lambda torch: with_storage_of(torch, 0), TypeError, "has no memory"),
        (lambda torch: with_storage_of(torch, 55), ValueError, "storage has shrunk"),
        (lambda torch: torch.zeros(3, dtype=torch.complex64), TypeError, "elements of type torch.complex64"),
    ],
)
def test_tensors_without_plain_memory(torch, make, error, message):
    for use in (vx.sum, vx.lazy, lambda out: vx.assign(out, 0)):
        with pytest.raises(error, match=message):
            use(make(torch))


def test_a_storage_that_is_just_enough_or_is_freed_later(torch):
    x = with_storage_of(torch, 56)
    expression = vx.lazy(x)
    assert (vx.sum(expression), vx.sum(torch.ones(0))) == (4, 0)
    x.untyped_storage().resize_(0)
    with pytest.raises(TypeError, match="has no memory"):
        vx.sum(expression)


def test_a_distributed_tensor(torch):
    from torch import distributed
    from torch.distributed import tensor

    distributed.init_process_group("gloo", store=distributed.HashStore(), rank=0, world_size=1)
    try:
        x = tensor.distribute_tensor(torch.ones(4, 4), tensor.init_device_mesh("cpu", (1,)), [tensor.Shard(0)])
        for part in (x, x[:, 1]):
            with pytest.raises(TypeError, match=r"pass its \.to_local\(\)"):
                vx.norm(part)
        assert vx.norm(x[:, 1].to_local()) == 2
    finally:
        distributed.destroy_process_group()


@pytest.mark.parametrize(
    "write",
    [
        lambda out: vx.assign(out, 2),
        lambda out: vx.assign((np.empty(1), out[:]), (1, 2)),
        lambda out: vx.sum_into(out.detach(), [2.0]),
        lambda out: vx.mean([[2.0]], axis=0, out=out),
        lambda out: vx.norm_into(out, [2.0]),
        lambda out: vx.dot_into(out, [2.0], [1.0]),
    ],
)
def test_autograd_sees_a_write(torch, write):
    weight, saved = torch.ones(1, requires_grad=True), torch.ones(1)
    loss = (weight * saved).sum()
    vx.sum(saved)
    loss.backward(retain_graph=True)
    write(saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    with torch.inference_mode():  # whose tensors have no version
        write(out := torch.ones(1))
    assert out.item() == saved.item() == 2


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
        (np.zeros(2, ml_dtypes.float8_e4m3), TypeError, "y has elements of type float8_e4m3"),
        ("12", TypeError, "y must be an array or a list of numbers, not str"),
        (None, TypeError, "y must be an array or a list of numbers, not NoneType"),
        (collections.Counter("ab"), TypeError, "y must be an array"),
        ([1, "2"], TypeError, "y: it holds a str"),
        ([1, 2j], TypeError, "y: it holds a complex"),
        ([1, None], TypeError, "y: it holds a null at index 1"),
        ([1, np.ma.masked], TypeError, "y: it holds a masked value at index 1"),
        ([np.ma.array(900.0, mask=True), 1], TypeError, "y: it holds a masked value at index 0"),
        ([1, np.timedelta64(1, "ns")], TypeError, r"y: it holds a timedelta64\[ns\]"),
        ([1, np.array(1, "datetime64[ns]")], TypeError, r"y: it holds a datetime64\[ns\]"),
        ((ctypes.c_double.__ctype_be__ * 2)(), TypeError, "y: its buffer has the format '>d'"),
        (types.SimpleNamespace(dtype="float64"), TypeError, "y is a SimpleNamespace that did not lend its elements"),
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


def test_a_scalar_that_is_no_plain_number_is_not_a_constant():
    with pytest.raises(TypeError, match="timedelta64"):
        vx.lazy([1]) + np.timedelta64(1, "ns")
    assert vx.count(vx.lazy([1]) + np.ma.masked) == 0


def test_numpys_scalars_are_no_arrays_even_if_they_offer_dlpack():
    class Lending(np.float64):
        """As NumPy 2.6's are."""

        def __dlpack__(self, **options):
            return np.array(self).__dlpack__(**options)

        def __dlpack_device__(self):
            return 1, 0

    doubled = vx.lazy(np.float32([1, 2])) * Lending(2)
    assert (doubled.dtype, vx.sum(doubled), vx.sum(Lending(3))) == ("f32", 6, 3)


def test_options_are_keyword_only():
    with pytest.raises(TypeError, match="positional"):
        vx.variance([1.0, 2.0], 1)
