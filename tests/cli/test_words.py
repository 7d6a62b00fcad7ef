"""The `words` subcommands, beside regular expressions."""

import io
import random
import re
from collections import Counter

import numpy as np
import pytest

PIECE = 1 << 20  # the command reads this many bytes at a time, or 32 times as many to count a file
MARK = b"\xef\xbb\xbf"
WORD = re.compile(rb"[^ \t\n\v\f\r]+")
CHARACTER = re.compile(rb"[\xc0-\xff][\x80-\xbf]{0,3}|.", re.DOTALL)


def reference(text, most):
    positions, heads, lengths = np.zeros(len(text), np.int64), [], Counter()
    swapped, clamped, done = bytearray(text), bytearray(), 0
    for word in WORD.finditer(text, len(MARK) if text.startswith(MARK) else 0):
        characters = CHARACTER.findall(word[0])
        start, end = word.span()
        heads.append(start)
        lengths[str(len(characters))] += 1
        positions[start:end] = np.repeat(np.arange(1, len(characters) + 1), list(map(len, characters)))
        clamped += text[done:start] + b"".join(characters[:most]) + b"-" * (len(characters) > most)
        characters[:-1:2], characters[1::2] = characters[1::2], characters[:-1:2]
        swapped[start:end] = b"".join(characters)
        done = end
    return positions, heads, lengths, bytes(swapped), bytes(clamped + text[done:])


def check(vexact, text, most, piped):
    source, stdin = ([], text) if piped else ([vexact.file("text.txt", text)], b"")
    positions, heads, lengths, swapped, clamped = reference(text, most)

    def written(*arguments):
        target = vexact.file("result", b"old")
        vexact.run("words", *arguments, *source, "-o", target, stdin=stdin)
        return (vexact.folder / target).read_bytes()

    assert vexact.json("words", "count", *source, stdin=stdin) == {"value": len(heads)}
    assert vexact.json("words", "lengths", *source, stdin=stdin) == {"lengths": lengths}
    assert np.array_equal(np.load(io.BytesIO(written("positions"))), positions)
    assert np.array_equal(np.load(io.BytesIO(written("heads"))), heads)
    assert written("swap-pairs") == swapped
    assert written("clamp", "--max", most) == clamped


@pytest.mark.parametrize(
    "text", [b"", b" \t\r\n", MARK, MARK + "là-bas 日本語です\r\n".encode(), b"a" + MARK, b"p \xff q \x80\x80a \0b"]
)
def test_short_texts(vexact, text):
    check(vexact, text, 3, piped=True)


def test_words_across_pieces(vexact):
    generator = random.Random(1)
    words = ["".join(generator.choices("aé語🎉", k=generator.randint(1, 400))) for _ in range(100)]
    check(vexact, MARK + " ".join(generator.choices(words, k=2500)).encode(), 100, piped=False)


@pytest.mark.parametrize("shift", range(5))
def test_a_word_longer_than_a_piece(vexact, shift):
    # The first piece would end at each byte of a character in turn, after an odd or an even number of them.
    text = b"ab " + b"x" * shift + "🎉🎊😀".encode() * (PIECE // 12 + 50) + b"\x80\x80 cd"
    check(vexact, text, [2, PIECE // 4 - 1, PIECE // 4, PIECE // 4 + 9, PIECE][shift], piped=shift % 2 == 0)


def test_one_word_over_many_pieces(vexact):
    text = b"a" * (33 * PIECE)
    assert vexact.json("words", "lengths", stdin=text) == {"lengths": {str(len(text)): 1}}
    assert vexact.json("words", "lengths", vexact.file("text.txt", text)) == {"lengths": {str(len(text)): 1}}
    assert vexact.json("words", "count", stdin=text + b" ") == {"value": 1}
    assert vexact.run("words", "clamp", "--max", 1, stdin=text + b" b").stdout == b"a- b"


def test_printed_results(vexact):
    text = b"gpu qq  a qq"
    assert vexact.run("words", "count", stdin=text).stdout == b"4\n"
    assert vexact.run("words", "heads", stdin=text).stdout == b"0\n4\n8\n10\n"
    assert vexact.run("words", "positions", stdin=b"ab c").stdout == b"1\n2\n0\n1\n"
    assert vexact.json("words", "heads", stdin=text) == {"value": [0, 4, 8, 10]}
    assert vexact.run("words", "swap-pairs", stdin=text).stdout == b"pgu qq  a qq"
    rows = [line.split() for line in vexact.run("words", "lengths", stdin=text).stdout.decode().splitlines()]
    assert [row[:2] for row in rows] == [["1", "1"], ["2", "2"], ["3", "1"]]
    assert len(rows[1][2]) == 2 * len(rows[0][2])


def test_a_file_can_be_its_own_output(vexact):
    path = vexact.file("text.txt", b"abcdef abc")
    vexact.run("words", "clamp", "--max", 3, path, "-o", path)
    assert (vexact.folder / path).read_bytes() == b"abc- abc"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["swap-pairs", "--json"], b"--json"),
        (["clamp"], b"--max"),
        (["clamp", "--max", "-1"], b"--max"),
        (["heads", "absent.txt"], b"absent.txt"),
    ],
)
def test_an_error_leaves_the_output_alone(vexact, arguments, cause):
    target = vexact.file("result", b"old")
    assert cause in vexact.run("words", *arguments, "-o", target, status=2).stderr
    assert (vexact.folder / target).read_bytes() == b"old"
