import copy
import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import vexact as vx
from hypothesis import given
from hypothesis import strategies as st
from oracle import bits, fractions, moments


def accumulated(x, **options):
    accumulator = vx.Accumulator()
    accumulator.add(x, **options)
    return accumulator


@given(chunks=st.lists(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1), min_size=1, max_size=4))
def test_pickled_parts_merge_to_the_whole(library, chunks):
    whole = np.concatenate(chunks)
    parts = [pickle.loads(pickle.dumps(accumulated(library.array(np.array(chunk))))) for chunk in chunks]
    total = sum(parts, vx.Accumulator())
    for name, expected in moments(fractions(whole), "f64").items():
        assert bits(getattr(total, name)()) == bits(expected), name
    for name in ("min", "max", "argmin", "argmax", "stats"):
        assert getattr(total, name)() == getattr(vx, name)(whole), name


def test_result_types_follow_the_data():
    tenth = np.full(3, 0.1, np.float32)
    assert accumulated(tenth).sum() == vx.sum(tenth) != accumulated(tenth).sum(dtype="f64")
    assert bits(accumulated([2**62, 1]).sum()) == 2**62 + 1


def test_products_and_skipped_elements():
    total = accumulated([1, math.nan, 3], skip_nan=True)
    total.add_products([2, 3], [4, 5])
    assert (total.dot(), total.variance(ddof=1), total.argmax()) == (23, 2, 2)
    assert repr(total) == "<vexact.Accumulator: count=2, skipped=1, sum=4.0>"


def test_copies_are_independent():
    original = accumulated([1])
    copy.copy(original).merge(original)
    assert original.count == 1


def test_threads_can_share_one():
    total, ones = vx.Accumulator(), np.ones(10_000)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(total.add, [ones] * 200))
    assert total.sum() == total.count == 2_000_000


def test_errors_leave_it_as_it_was():
    total = accumulated([1.5])
    before = total.to_bytes()
    with pytest.raises(ValueError, match="shape"):
        total.add_products([1], [1, 2])
    with pytest.raises(TypeError, match="later must be an Accumulator"):
        total.merge([1])
    with pytest.raises(ValueError, match="from_bytes"):
        vx.Accumulator.from_bytes(before[:-1])
    assert total.to_bytes() == before
