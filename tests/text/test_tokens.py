"""The scanner and the hash table, against plain Python."""

import re
import unicodedata
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from icu4py.breakers import WordBreaker

from dskclust import TfidfVectorizer
from dskclust.text import Settings
from dskclust.text._tokenizer import Tokenizer
from dskclust.text._tokens.markup import find_signs, strip_markup
from dskclust.text._tokens.strings import Index, narrow_buffers, number_strings, strings
from dskclust.text._tokens.unicode import HAN

quick = settings(derandomize=True, deadline=None, max_examples=150)
terms_of = TfidfVectorizer(stop_words=None).build_analyzer()


def texts_from(pieces):
    return st.lists(st.lists(st.sampled_from(pieces), max_size=25).map("".join), max_size=6)


def rows_of(texts, **parameters):
    tokens = Tokenizer(Settings(**parameters)).tokenize(strings(texts))
    flat = tokens.terms.take(tokens.numbers).to_pylist()
    return [flat[start:stop] for start, stop in zip(tokens.indptr, tokens.indptr[1:], strict=False)]


def words_by_regex(text):
    words = []
    for match in re.finditer(r"[^\W_]+", text.lower()):
        word, rest = match[0], text.lower()[match.end() :]
        digits = sum(map(str.isdigit, word))
        if digits == len(word) or digits > 4 or len(word) - digits > 50:
            continue
        if word.endswith("n") and re.match(r"['’]t(?![^\W_])", rest):
            continue
        word += "++" if rest.startswith("++") else "#" * (rest.startswith("#") and len(word) == 1)
        if len(word) > 1:
            words.append(word)
    return words


@quick
@given(texts_from([*"antZzé`{Ж7 ,+#'’_—", "abcdefgh", "n't", "123", "word " * 11, "x" * 24]))
def test_words_equal_those_of_a_regular_expression(texts):
    assert rows_of(texts, stop_words=None) == [words_by_regex(text) for text in texts]


@quick
@given(st.lists(st.text(max_size=30), max_size=6), st.booleans())
def test_the_scanner_equals_scikit_learns_pattern_on_any_text(texts, lowercase):
    pattern = r"(?u)\b\w\w+\b"
    expected = [re.findall(pattern, text.lower() if lowercase else text) for text in texts]
    assert rows_of(texts, token_pattern=pattern, lowercase=lowercase) == expected


@quick
@given(st.lists(st.text(max_size=20), max_size=6) | texts_from([*"n't+#c 世界́é\u00adก้", "<b>"]))
def test_a_documents_terms_ignore_its_neighbours(texts):
    assert rows_of(texts, stop_words=None) == [terms_of(text) for text in texts]


@quick
@given(texts_from([*"中国世界杯的ーアあ𠮷", "ฟุตบอล", "กา"]))
def test_unspaced_terms_are_words_then_characters_then_other_pairs(texts):
    for text, terms in zip(texts, rows_of(texts, stop_words=None), strict=True):
        words = list(WordBreaker(f"世界\n{text}", "und"))[2:]
        starts = {len("".join(words[:i])) for i, word in enumerate(words) if len(word) == 2}
        pairs = [m[1] for m in re.finditer(f"(?=([{HAN}]{{2}}))", text) if m.start() not in starts]
        assert terms == [w for w in words if len(w) > 1] + re.findall(f"[{HAN}]", text) + pairs


def test_a_pile_of_marks_is_cut_short():
    assert [len(term) < 70 for term in terms_of("zal" + "\u0301\u0323" * 10**5)] == [True]


@quick
@given(texts_from([*"aÉéñ ệ한글がパйё", "Å", "क़", "मा"]))
def test_composed_and_decomposed_text_agree(texts):
    decomposed = [unicodedata.normalize("NFD", text) for text in texts]
    assert rows_of(texts) == rows_of(decomposed)


@quick
@given(texts_from([*"<>/@&;:.! ab", "amp", "#39", "WWW.", "http://", ".COM", ".gov", "--", "x=1"]))
def test_no_markup_escapes_the_quick_check(texts):
    array = strings(texts)
    changed = np.array(strip_markup(array).to_pylist(), object) != np.array(texts, object)
    assert find_signs(*narrow_buffers(array))[1][changed].all()


@quick
@given(st.lists(st.lists(st.sampled_from(["a" * 8, "a", "b", "\0"]), max_size=7).map("".join)))
def test_strings_are_numbered_as_by_a_dict(words):
    seen = {}
    expected = [seen.setdefault(word, len(seen)) for word in words]
    numbers, first = number_strings(strings(words))
    assert numbers.tolist() == expected
    assert [words[i] for i in first] == list(seen)


def test_the_table_grows_for_many_distinct_words():
    words = ["".join(chr(97 + n // 26**i % 26) for i in range(4)) for n in range(140_000)]
    assert Counter(terms_of(" ".join(words * 2))) == dict.fromkeys(words, 2)


@pytest.mark.parametrize("wanted", [["w7", "x"], [*(f"w{n}" for n in range(0, 300, 3)), "x"]])
def test_lookup_of_few_or_many_terms(wanted):
    found = Index(strings([f"w{n}" for n in range(300)])).find(strings(wanted))
    assert found.tolist() == [*(int(word[1:]) for word in wanted[:-1]), -1]


def test_slices_and_nulls_of_arrow_arrays():
    texts = pa.array(["skip this", "red fox", None, "wolf", "and this"])[1:4]
    assert rows_of(texts) == [["red", "fox"], [], ["wolf"]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Straße STRASSE ﬁn Ｗｉｄｅ İzmir ΛΌΓΟΣ", "strasse strasse fin wide izmir λόγος"),
        ("hy\u00adphen l'été d’Anne", "hyphen été anne"),
        ("क्रिकेट टीम माँ", "क्रिकेट टीम माँ"),
        ("క్రికెట్ జట్టు", "క్రికెట్ జట్టు"),
        ("كِتَابٌ كتـــاب", "كتاب كتاب"),
        ("ผมเล่นฟุตบอลทำงาน", "ผม เล่น ฟุตบอล ทำงาน"),
        ("iPhone手机2024年", "iphone 手机 手 机 年"),
        ("ｻｯｶｰの試合", "サッカー 試合 試 合"),
        ("C++ and C# play MP3 3D", "c++ and c# play mp3 3d"),
        ("1999 3.14159 ٢٠٢٤ ref8841207 " + "x" * 60, ""),
        ("it won't, it won", "it it won"),
        ("\x1b[1;31mdisk\x1b[0m full", "disk full"),
        ("see https://a.io/x?y=zz, www.foo.net or bo.b@mail.example.fr now", "see or now"),
        ("amazon.com uses ASP.NET, github.com/some/path", "amazon uses asp net"),
        ('<p class="big">caf&eacute;<br/>&lt;b&gt;bold&lt;/b&gt;</p>&nbsp;', "café bold"),
        ("<style>p {color: red}</style><script>if (a<b) go()</script><!-- note -->text", "text"),
        ("if aa < bb and cc > dd, or aa <bb and cc> dd", "if aa bb and cc dd or aa bb and cc dd"),
        ("x<y if k=2, so the gap grows for t>0", "if so the gap grows for"),
        ("<input disabled name='aa bb' size=3 checked>text", "text"),
        ("R&notes; AT&T", "notes at"),
    ],
)
def test_default_terms(text, expected):
    assert terms_of(text) == expected.split()
