import collections
import re

import numpy as np
import pytest
import vexact as vx
from hypothesis import given
from hypothesis import strategies as st

WORD = re.compile(r"[^ \t\n\v\f\r]+")


def swapped(word):
    return "".join(word[0][i : i + 2][::-1] for i in range(0, len(word[0]), 2))


@given(text=st.text("ab é漢😀\n\t"), most=st.integers(0, 4))
def test_against_a_regular_expression(library, text, most):
    array = library.array(np.frombuffer(text.encode(), np.uint8))
    words = list(WORD.finditer(text))
    places = {word.start() + i: i + 1 for word in words for i in range(len(word[0]))}
    assert vx.words.count(array) == len(words)
    assert vx.words.lengths(array) == collections.Counter(len(word[0]) for word in words)
    assert vx.words.heads(array).tolist() == [len(text[: word.start()].encode()) for word in words]
    assert vx.words.positions(array).tolist() == [places.get(i, 0) for i, c in enumerate(text) for _ in c.encode()]
    assert bytes(vx.words.swap_pairs(array)).decode() == WORD.sub(swapped, text)
    assert bytes(vx.words.clamp(array, most)).decode() == WORD.sub(
        lambda w: w[0][:most] + "-" * (len(w[0]) > most), text
    )


def test_results_stay_on_the_device(library):
    heads = vx.words.heads(library.array(np.frombuffer(b"to be or", np.uint8)), dtype="i32")
    assert (heads.device, heads.dtype, vx.sum(heads)) == (library.device, "i32", 9)
    assert library.to_numpy(library.from_dlpack(heads)).tolist() == [0, 3, 6]


@pytest.mark.parametrize(
    "text",
    [
        b"ab c d",
        bytearray(b"ab c d"),
        memoryview(b"d c ba")[::-1],
        np.frombuffer(b"acb  d", np.int8).reshape(3, 2).T,
        vx.lazy(b"bc!d!e") - 1,
    ],
)
def test_kinds_of_text(text):
    assert bytes(vx.words.swap_pairs(text)) == b"ba c d"


def test_bad_arguments():
    with pytest.raises(TypeError, match=r"text\.encode"):
        vx.words.count("a b")
    with pytest.raises(TypeError, match=r"words\.heads: text must be .* not of f64"):
        vx.words.heads(np.zeros(3))
    with pytest.raises(TypeError, match="dtype must be one of i32, i64"):
        vx.words.positions(b"a", dtype="u8")
    with pytest.raises(ValueError, match="-1"):
        vx.words.clamp(b"a", -1)
