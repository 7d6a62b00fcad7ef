"""Matrix products. The arithmetic is tested in tests/products; these are about shapes, libraries and errors."""

import math

import ml_dtypes
import numpy as np
import oracle
import pytest
import vexact as vx

RANDOM = np.random.default_rng(1)
A, B = RANDOM.normal(size=(50, 31)).astype("f4"), RANDOM.normal(size=(31, 52)).astype("f4")


def same(found, want):
    np.testing.assert_array_equal(found, want, strict=True)


def dots(a, b, **options):
    return vx.dot(a[..., None], b[..., None, :, :], axis=-2, **options)


def test_each_element_is_rounded_once(library):
    found = vx.matmul(library.array(A), library.array(B))
    assert type(found) is type(library.array(A))
    row = oracle.fractions(A[7])
    want = [oracle.rounded(sum(x * y for x, y in zip(row, oracle.fractions(each), strict=True)), "f32") for each in B.T]
    assert library.to_numpy(found)[7].tolist() == want
    same(library.to_numpy(found), dots(A, B))
    same(library.to_numpy(vx.matmul(library.array(A[7]), library.array(B))), dots(A, B)[7])


def test_edge_values(library):
    square = RANDOM.normal(size=(50, 50)).astype("f4")
    ties = np.float32([[2**24 + 2 * k, 1, 2.0**-40 * (k % 3 - 1)] for k in range(50)])
    one_bad_row = np.where(np.eye(50) * (np.arange(50) == 5), math.inf, square).astype("f4")
    for a, b in [
        (np.tril(square), np.tril(square)),
        (square, np.linalg.inv(square)),
        (ties, np.ones((3, 50), "f4")),
        (one_bad_row, np.triu(square)),
    ]:
        assert library.to_numpy(vx.matmul(library.array(a), library.array(b))).tobytes() == dots(a, b).tobytes()


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((4,), (4, 5)),
        ((3, 4), (4,)),
        ((2, 3, 4), (4,)),
        ((4,), (2, 4, 5)),
        ((2, 1, 9, 4), (3, 4, 9)),
        ((9, 1, 4), (4, 9)),
        ((9, 4), (3, 4, 9)),
        ((9, 0), (0, 9)),
        ((0, 4), (4, 5)),
        ((0, 9, 4), (4, 9)),
    ],
)
def test_shapes_are_numpys(left, right):
    a, b = RANDOM.integers(-99, 99, left), RANDOM.integers(-99, 99, right)
    same(vx.matmul(a, b), a @ b)


def test_types_and_outputs():
    assert repr(vx.matmul([1, 2], [3, 4])) == "11"
    assert vx.matmul(A[0], A[0]) == vx.dot(A[0], A[0])
    assert vx.matmul([[1.0, 2.0]], [[3.0], [4.0]]).tolist() == [[11.0]]
    a, b = A.astype(ml_dtypes.bfloat16), B.astype(ml_dtypes.bfloat16)
    same(vx.matmul(a, b), dots(a, b))
    assert vx.matmul(a, b, dtype="bf16").tobytes() == dots(a, b, dtype="bf16").tobytes()
    out = np.empty((52, 50)).T
    assert vx.matmul(A, B, out=out, threads=1) is out
    same(out, dots(A, B, dtype="f64"))
    same(vx.matmul(vx.lazy(A) * 2, B), dots(A * 2, B))
    same(np.asarray((vx.lazy(A) @ B + 1).evaluate()), dots(A, B) + 1)
    square = A[:31].copy()
    same(vx.matmul(square, square, out=square), dots(A[:31], A[:31]))


def test_labels_in_different_orders():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"x": [1.0, 2.0], "y": [3.0, 4.0]})
    same(vx.matmul(frame, frame.T), np.array([[10.0, 14.0], [14.0, 20.0]]))
    with pytest.warns(UserWarning, match=r"matmul: a and b have their .* in different orders"):
        vx.matmul(frame, pandas.Series({"y": 1.0, "x": 0.0}))


def test_scipy_csr():
    sparse = pytest.importorskip("scipy.sparse")
    dense = A * (A > 1)
    for a in (sparse.csr_array(dense), sparse.csr_matrix(dense)):
        same(vx.matmul(a, B), dots(dense, B))
        same(vx.matmul(a, B[:, 0]), dots(dense, B)[:, 0])
    same(vx.matmul(a, np.stack([B, -B])), dots(dense, np.stack([B, -B])))
    same(vx.matmul(sparse.csr_array((2, 31), dtype="f4"), B), np.zeros((2, 52), "f4"))
    repeated = sparse.csr_array(([1e30, 1.0, -1e30], [1, 1, 1], [0, 3]), (1, 2))
    same(vx.matmul(repeated, np.array([math.inf, 3.0])), np.array([3.0]))
    with pytest.raises(TypeError, match=r"matmul: a is a csc_array, not CSR: pass its .tocsr\(\)"):
        vx.matmul(sparse.csc_array(dense), B)
    with pytest.raises(ValueError, match=r"matmul: the inner sizes differ.*\(50, 31\).*\(52, 31\)"):
        vx.matmul(a, B.T)
    a.indices[0] = 31
    with pytest.raises(ValueError, match=r"matmul: .*31"):
        vx.matmul(a, B)


@pytest.mark.filterwarnings("ignore:Sparse")
def test_torch_csr(library):
    if library.name != "torch":
        pytest.skip("not PyTorch")
    dense = library.array(A * (A > 1))
    same(library.to_numpy(vx.matmul(dense.to_sparse_csr(), library.array(B))), dots(A * (A > 1), B))
    with pytest.raises(TypeError, match="to_sparse_csr"):
        vx.matmul(dense.to_sparse(), library.array(B))


@pytest.mark.parametrize(
    ("a", "b", "options", "error", "message"),
    [
        (A, A, {}, ValueError, r"the inner sizes differ: a has shape \(50, 31\) and b has shape \(50, 31\)"),
        (np.ones((2, 1, 1)), np.ones((3, 1, 1)), {}, ValueError, "the batches do not broadcast"),
        (A, np.array(2.0), {}, ValueError, "a scalar is neither"),
        (A, B, {"out": np.empty((52, 50))}, ValueError, r"out has shape \(52, 50\)"),
        (A, B, {"out": np.empty((50, 52), "i4")}, TypeError, "out is i32"),
        (np.ma.masked_less(A, 0), B, {}, TypeError, "a is masked"),
        (np.full((9, 9), 2**31), np.full((9, 9), 2**31), {}, OverflowError, "the exact result does not fit i64"),
    ],
)
def test_errors(a, b, options, error, message):
    with pytest.raises(error, match=f"^matmul: {message}"):
        vx.matmul(a, b, **options)
