"""The kernels under the tokenizer, against plain Python."""

import random
import re
import unicodedata
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dskclust._numeric.finder import finder
from dskclust._numeric.jit import kernel
from dskclust.text import Settings, Vectorizer
from dskclust.text._languages.forms import stems_and_starts
from dskclust.text._tokens import markup
from dskclust.text._tokens.scan import DIGIT, LETTER, MARK, SEPARATOR
from dskclust.text._tokens.strings import (
    change_where,
    has_digit,
    narrow_buffers,
    sorting_order,
    strings,
)
from dskclust.text._tokens.tokens import Scan
from dskclust.text._tokens.unicode import character_classes

quick = settings(derandomize=True, deadline=None, max_examples=150)
PATTERNS = ("a[b-c]", r"[\[\x80-\xff].\.", "c")
find = finder(*PATTERNS)


def texts_from(pieces, max_size=25):
    return st.lists(st.lists(st.sampled_from(pieces), max_size=max_size).map("".join), max_size=8)


@kernel
def found_at(data, start, stop):
    return find(data, start, stop)


@quick
@given(st.lists(st.sampled_from(b"abcd[.\n\xe9"), min_size=80, max_size=80), st.integers(0, 80))
def test_a_finder_equals_a_regular_expression_and_stops_at_the_end(data, stop):
    start = stop // 9
    text = bytes(data[start:stop]).decode("latin-1").ljust(70, "\0")
    pattern = re.compile("|".join(PATTERNS), re.DOTALL)
    expected = sum(1 << i for i in range(64) if pattern.match(text, i))
    assert found_at(np.array(data, np.uint8), start, stop) == expected


def test_characters_are_classed_by_their_categories():
    kinds = dict.fromkeys(["Lu", "Ll", "Lt", "Lm", "Lo", "Nl"], LETTER)
    kinds |= {"Mn": MARK, "Mc": MARK, "Nd": DIGIT}
    points = [*range(0x900, 0xE00), *range(0x2100, 0x2F00), *range(0x10000, 0x20000)]
    expected = [kinds.get(unicodedata.category(chr(point)), SEPARATOR) for point in points]
    assert character_classes(ascii_only=False)[points].tolist() == expected


@quick
@given(texts_from(["a" * 7, "a", "b", "\0", "é"], 4))
def test_strings_sort_by_their_bytes(texts):
    assert [texts[i] for i in sorting_order(strings(texts))] == sorted(texts, key=str.encode)


@quick
@given(texts_from(["a" * 30, "/", "0", "9", ":"], 5))
def test_some_strings_are_changed_and_the_others_kept(texts):
    def changed(few):
        return [text.replace("0", "").replace("9", "nine") for text in few.to_pylist()]

    array = strings(["skipped", *texts])[1:]
    assert change_where(array, has_digit(array), changed).to_pylist() == changed(array)


@quick
@given(texts_from(["word", " ", "\n", " " * 40]))
def test_the_first_word_of_each_line_is_known(texts):
    lines = [re.findall(r"\w+", line) for text in texts for line in text.split("\n")]
    expected = [i == 0 for words in lines for i in range(len(words))]
    assert Scan.of(strings(texts), True, 0).line_starts().tolist() == [*expected, True]


@pytest.mark.parametrize("sign", ["![a](b)", "h2. ", r"\cite{a}", "!a.png!", "a@b.fr", "www.a"])
def test_a_sign_is_seen_at_any_place(sign):
    texts = strings([f"{' ' * n}\n{sign}" for n in range(140)])
    assert np.logical_or(*markup.find_signs(*narrow_buffers(texts))).all()


@pytest.mark.parametrize("length", [1, 63, 64, 65, 512, 513, 3000])
def test_rows_of_any_length_are_counted_in_order_of_column(length):
    rng = random.Random(length)
    words = [f"w{n}" for n in rng.sample(range(9999), length)]
    words += rng.choices(words, k=length)
    counting = Settings(use_idf=False, norm=None)
    vectorizer = Vectorizer.fit(counting, [" ".join(words)])[0]
    row = vectorizer.transform_block([" ".join(words)])
    assert row.indices.tolist() == list(range(length))
    assert dict(zip(vectorizer.words(), row.data, strict=True)) == Counter(words)


def test_remembered_stems_equal_fresh_ones():
    rng = random.Random(0)
    endings = ["", "s", "ing", "ed", "ами"]
    pool = ["".join(rng.choices("abcdeloдом", k=5)) + rng.choice(endings) for _ in range(9000)]
    for _ in range(3):
        words = strings(rng.choices(pool, k=6000))
        halves = [stems_and_starts(half, ["fi"], []) for half in (words[:3000], words[3000:])]
        for found, *fresh in zip(stems_and_starts(words, ["fi"], []), *halves, strict=True):
            assert found.to_pylist() == fresh[0].to_pylist() + fresh[1].to_pylist()
