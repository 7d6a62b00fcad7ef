"""`ArrayAccumulator`: its results, its libraries, and its bytes as the manual describes them."""

import copy
import math
import pickle
import struct
import threading
from fractions import Fraction
from pathlib import Path

import numpy as np
import oracle
import pytest
import vexact as vx

SAVED = Path(__file__).parent.parent / "sums/data"


def data(kind, dtype, shape=(12, 5, 7)):
    random = np.random.default_rng(1)
    x = random.standard_normal(shape)
    if kind == "cancelling":
        x *= 2.0 ** random.integers(-50, 50, shape)
        x[0] = 2.0**100 * np.sign(x[0])
        x[-1] = -x[0]
    return np.where(random.random(shape) < (kind == "holes") / 9, np.nan, x).astype(dtype)


def expected(x, divisor, dtype):
    def one(column):
        return math.nan if np.isnan(column).any() else oracle.rounded(sum(oracle.fractions(column)) / divisor, dtype)

    return np.apply_along_axis(one, 0, x).astype(x.dtype)


@pytest.mark.parametrize("kind", ["normal", "cancelling", "holes"])
@pytest.mark.parametrize("dtype", ["f32", "f64"])
def test_rows_chunks_and_pickles_give_the_exact_sums(library, kind, dtype):
    x = data(kind, f"float{dtype[1:]}")
    first, second = vx.ArrayAccumulator(x.shape[1:]), vx.ArrayAccumulator(x.shape[1:])
    first.add(library.array(x[7:]), axis=0)
    for row in x[:7]:
        second.add(library.array(row))
    first.merge(pickle.loads(pickle.dumps(second)))
    assert first.device == library.device and type(first.sum()) is type(library.array(x))
    assert library.to_numpy(first.sum()).tobytes() == expected(x, 1, dtype).tobytes()
    assert library.to_numpy(first.mean()).tobytes() == expected(x, len(x), dtype).tobytes()


def test_types_follow_all_the_data_unless_asked_for():
    sums = vx.ArrayAccumulator(2)
    assert isinstance(sums.sum(), vx.Array) and sums.sum().tolist() == [0, 0] and math.isnan(sums.mean().tolist()[0])
    sums.add(np.uint8([255, 1]))
    assert (sums.sum().dtype, sums.mean().dtype, sums.count().dtype) == ("uint64", "float64", "int64")
    sums.add(np.int64([-(2**62), 2**62]))
    assert sums.sum().tolist() == [255 - 2**62, 1 + 2**62]
    with pytest.raises(OverflowError, match=r"ArrayAccumulator\.sum: the exact result does not fit i64"):
        (sums + sums).sum()
    assert (sums + sums).sum(dtype="f64")[1] == 2.0**63
    sums.clear()
    sums.add(np.float16([[1, 2048], [2**-11, 1], [2**-24, 2**-24]]), axis=0)
    assert sums.sum().dtype == "float32" and sums.sum(dtype="f16").tolist() == [1 + 2**-10, 2050]
    out = np.zeros(4, "float16")
    assert sums.sum(out=out[::-2]).base is out and out.tolist() == [0, 2050, 0, 1 + 2**-10]


def test_masks_axes_and_expressions():
    x = data("holes", "float32")
    sums = vx.ArrayAccumulator((1, 5, 1))
    sums.add(vx.lazy(x) * 2, axis=(0, -1), keepdims=True, where=x > -1, skip_nan=True)
    sums.add(np.ma.masked_invalid(x), axis=(0, 2), keepdims=True)
    both = np.concatenate([np.where(x > -1, x * 2, np.nan), x])
    for name in ("sum", "mean", "count"):
        assert np.array_equal(getattr(sums, name)(), getattr(vx, name)(both, axis=(0, 2), keepdims=True, skip_nan=True))
    total = vx.ArrayAccumulator(())
    total.add([[1, 2], [3, 4]], axis=None)
    assert total.sum().tolist() == 10 and total.shape == ()


def test_bad_input_is_named_and_changes_nothing():
    sums = vx.ArrayAccumulator([3])
    sums.add(np.ones(3))
    before = sums.to_bytes()
    for error, text, call in [
        (ValueError, r"ArrayAccumulator: a size in shape is -1", lambda: vx.ArrayAccumulator(-1)),
        (TypeError, r"ArrayAccumulator: a size in shape must be an integer", lambda: vx.ArrayAccumulator(np.ones(2))),
        (ValueError, r"\.add: the accumulator has shape \(3,\), and the array", lambda: sums.add(np.ones((1, 3)))),
        (ValueError, r"\.add: axis 1 is out of range", lambda: sums.add(np.ones(3), axis=1)),
        (TypeError, r"\.add: a condition must be bool", lambda: sums.add(np.ones(3), where=np.ones(3))),
        (TypeError, r"\.merge: other must be an ArrayAccumulator", lambda: sums.merge(vx.Accumulator())),
        (ValueError, r"\.merge: this accumulator has shape", lambda: sums.merge(vx.ArrayAccumulator(2))),
        (ValueError, r"\.mean: the accumulator has shape", lambda: sums.mean(out=np.ones(2))),
        (TypeError, r"\.sum: floats were added", lambda: sums.sum(out=np.ones(3, "int64"))),
        (TypeError, r"\.sum: out is f64 and dtype is f32", lambda: sums.sum(out=np.ones(3), dtype="f32")),
        (TypeError, r"\.count: a count is i64", lambda: sums.count(out=np.ones(3))),
        (ValueError, r"\.from_bytes: the bytes are truncated", lambda: vx.ArrayAccumulator.from_bytes(before[:-1])),
    ]:
        with pytest.raises(error, match=text):
            call()
    assert sums.to_bytes() == before


def test_copies_are_deep_and_threads_can_share_one():
    sums, x = vx.ArrayAccumulator(1000), np.arange(1000.0)
    sums.add(x)
    copies = [copy.copy(sums), copy.deepcopy(sums)]

    def work(scale):
        for _ in range(20):
            sums.add(x * scale)
            sums.merge(copies[0])

    threads = [threading.Thread(target=work, args=[scale]) for scale in (2.0**80, 2.0**-300, -(2.0**80), -(2.0**-300))]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert np.array_equal(sums.sum(), 81 * x) and all(np.array_equal(each.sum(), x) for each in copies)


def test_streams_are_followed_and_a_capture_is_refused(cuda_torch):
    torch, sums = cuda_torch, vx.ArrayAccumulator(4096)
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    with torch.cuda.stream(stream):
        torch.cuda._sleep(10**7)
        x = torch.ones(4096, device="cuda")
        sums.add(x, stream=stream)
    with torch.cuda.graph(graph, stream=stream):
        x += 1
        for call in (lambda: sums.add(x, stream=stream), lambda: sums.merge(sums, stream=stream)):
            with pytest.raises((ValueError, vx.DeviceError), match="captur"):
                call()
    graph.replay()
    assert sums.sum(stream=stream).eq(1).all() and sums.count(out=np.zeros(4096, "int64")).max() == 1


def test_nulls_of_integers_must_be_skipped():
    x, sums = pytest.importorskip("pyarrow").array([1, None, 3]), vx.ArrayAccumulator(3)
    with pytest.raises(ValueError, match="null"):
        sums.add(x)
    sums.add(x, skip_nan=True)
    assert sums.sum().tolist() == [1, 0, 3] and sums.count().tolist() == [1, 0, 1]


def test_ctrl_c_leaves_the_sums_as_they_were(python):
    program = """
import signal, numpy as np, vexact as vx
signal.signal(signal.SIGALRM, signal.default_int_handler)
sums = vx.ArrayAccumulator(4)
sums.add(np.ones(4))
signal.setitimer(signal.ITIMER_REAL, 0.05)
try:
    sums.add(np.broadcast_to(np.arange(4.0), (10**15, 4)), axis=0)
except KeyboardInterrupt:
    print(sums.mean().tolist())
"""
    assert python("-c", program) == "[1.0, 1.0, 1.0, 1.0]\n"


def as_the_manual_says(shape, sums, length, flags, rest=b""):
    exponent = next(e for e in range(1096, -1088, -8) if all(each % Fraction(2) ** e == 0 for each in sums))
    units = [int(each / Fraction(2) ** exponent) for each in sums]
    width = max((each if each >= 0 else ~each).bit_length() // 8 + 1 for each in units)
    body = b"vexactAA" + struct.pack(f"<{6 + len(shape)}q", 1, flags, length, exponent, width, len(shape), *shape)
    body += b"".join(each.to_bytes(width, "little", signed=True) for each in units) + rest
    hashed = 0xCBF29CE484222325
    for byte in body:
        hashed = (hashed ^ byte) * 0x100000001B3 % 2**64
    return body + struct.pack("<Q", hashed)


@pytest.mark.parametrize("values", [[128], [-128], [-256, 127], [-1], [2.0**-1074, -(2.0**1023)], [0, 0.1, -3e30]])
def test_the_bytes_are_as_the_manual_says(values):
    sums = vx.ArrayAccumulator(len(values))
    sums.add(np.float64(values))
    assert sums.to_bytes() == as_the_manual_says([len(values)], list(map(Fraction, values)), 1, 0x800)
    assert vx.ArrayAccumulator.from_bytes(sums.to_bytes()).sum().tolist() == values


def saved_sample():
    """That of tests/sums/array_accumulator.cpp."""
    sums = [1, -4 - Fraction(2) ** -30, 1, 3, -1, 10**10 - 1 - Fraction(2e-3)]
    return as_the_manual_says([2, 3], sums, 4, 0xA03, bytes([0, 0, 1, 3, 0, 0]) + struct.pack("<6q", 0, 1, 0, 0, 1, 0))


def test_saved_bytes_and_pickles_still_open():
    assert (SAVED / "array-accumulator-v1.bin").read_bytes() == saved_sample()
    sums = pickle.loads((SAVED / "array-accumulator-v1.pickle").read_bytes())
    assert sums.to_bytes() == saved_sample() and isinstance(sums.sum(), np.ndarray)
    assert b"_array_accumulator" not in pickle.dumps(sums)


def test_a_result_with_too_many_axes_is_refused():
    def opened(axes):
        return vx.ArrayAccumulator.from_bytes(as_the_manual_says([1] * axes, [Fraction(3)], 1, 0x800))

    assert vx.sum(opened(128).sum()) == 3
    with pytest.raises(ValueError, match=r"^ArrayAccumulator.sum: a vexact.Array has at most 128 axes"):
        opened(129).sum()
