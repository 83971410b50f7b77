"""Stems and symbols: the terms that topics are made of."""

import subprocess
import sys
from collections import Counter
from functools import cache
from pathlib import Path

import dask
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import Stemmer
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from dskclust import TfidfVectorizer, cluster
from dskclust._store.migrations import format_3
from dskclust.text import Settings, Vectorizer, _vocabulary, function_words, negations
from dskclust.text._languages.word_lists import language_codes

CASES = Path(__file__).parents[1] / "cases"
TOPICS = {"stem": True, "symbols": True, "drop_boilerplate": True}
words_of = TfidfVectorizer(stop_words=None, **TOPICS).build_analyzer()


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="sync"):
        yield


def fit(texts, **changes):
    chosen = Settings.for_topics(**{"min_df": 1, "use_idf": False, "norm": None} | changes)
    vectorizer, rows = Vectorizer.fit(chosen, texts)
    return vectorizer, sp.vstack(dask.compute(*rows.parts), format="csr")


def keywords(vectorizer):
    return set(vectorizer.words()[vectorizer.keyword_mask()])


@pytest.mark.parametrize(
    ("name", "n_labels"),
    [
        ("error-codes", 6),
        ("single-letter-names", 3),
        ("korean-one-syllable", 4),
        ("korean-particles", 2),
        ("hebrew-prefix", 3),
    ],
)
def test_the_one_word_that_tells_documents_apart_decides_their_cluster(name, n_labels):
    labels = cluster(CASES / f"{name}.csv").labels
    pairs = set(zip(labels, pd.read_csv(CASES / f"{name}.csv")["label"], strict=True))
    assert len(pairs) == len(set(labels) - {-1}) == n_labels


def test_codes_lone_letters_and_korean_nouns_count_more():
    texts = ["error 503 on port 8080", "low vitamin C", "학교가 좋다", "error", "503"] * 2
    vectorizer, counts = fit([*texts, "C " + "word " * 8])
    found = dict(zip(vectorizer.words(), counts.sum(axis=0), strict=True))
    assert [found[word] for word in ("503", "8080", "c", "학교", "좋다")] == [8, 2, 7, 4, 2]


def test_texts_of_emoji_alone_have_terms_of_their_own_mood():
    table = pd.read_csv(CASES / "emoji-only.csv")
    vectorizer, counts = fit(table["text"].tolist())
    assert counts.sum(axis=1).all()
    happy = counts[np.flatnonzero(table["label"] == "happy")]
    assert set(vectorizer.words()[happy.indices]) == set("👍😀😍") <= keywords(vectorizer)


def test_russian_forms_give_one_keyword():
    vectorizer, _ = fit(pd.read_csv(CASES / "russian-word-forms.csv")["text"].tolist())
    starts = sorted(word[:4] for word in keywords(vectorizer))
    assert starts == ["акка", "бума", "карт", "паро", "почт", "прин"]


def test_arabic_function_words_go_with_and_before_them():
    texts = pd.read_csv(CASES / "arabic-joined-stop-word.csv")["text"].tolist()
    assert {"والتي", "وفي"} <= set(" ".join(texts).split())
    found = keywords(fit(texts)[0])
    assert "الطابعة" in found
    assert not found & {"والتي", "وفي", *function_words("ar")}


def test_jira_images_leave_no_terms():
    table = pd.read_csv(CASES / "jira-image-markup.csv").fillna("")
    vectorizer, _ = fit((table["Summary"] + "\n\n" + table["Description"]).tolist())
    assert keywords(vectorizer) == set(" ".join(table["Summary"]).split())


@pytest.mark.parametrize(
    ("context", "forms"),
    [
        ("", "printing Printed prints print"),
        ("Die Katze ist nicht auf dem Dach", "Rechnung Rechnungen"),
        ("Bu bir deneme ve çok da değil ama", "IŞIK ışık Işık ışıklar IŞIKLARI"),
        ("Bu bir deneme ve çok da değil ama", "İSTANBUL istanbul İstanbul"),
        ("", "الطابعة والطابعة بالطابعة للطابعة طابعة وطابعة"),
        ("", "وزير الوزير والوزير"),
        ("", "בנק הבנק בבנק לבנק מהבנק והבנק ובבנק כשהבנק"),
        ("", "הלוואה ההלוואה בהלוואה וההלוואה"),
        ("", "ועדה הוועדה לוועדה"),
        ("", "חשבון לחשבון שהחשבון החשבונות"),
        ("", "학교 학교가 학교를 학교에서는 학교도"),
        ("", "돈 돈이 돈을"),
        ("", "고양이 고양이가 고양이를"),
    ],
)
def test_forms_count_together(context, forms):
    _, counts = fit([*forms.split(), context])
    rows = counts.toarray()[:-1] > 0
    assert rows.any()
    assert (rows == rows[0]).all()


@pytest.mark.parametrize(
    "words", ["사과 사이 사람", "국가 국", "transfer transaction", "ورق رقم", "מלח שלח בנק ענק"]
)
def test_other_words_stay_apart(words):
    assert keywords(fit(words.split())[0]) == set(words.split())


def test_a_model_of_format_3_leaves_hebrew_unstemmed():
    old = Vectorizer.from_record(format_3.migrate("TfidfVectorizer", fit(["בנק"])[0].to_record()))
    assert old.columns_of(["בנק", "הבנק"]).tolist() == [0, -1]


def test_counts_equal_those_of_stemmed_words():
    texts = ["prints printed jams", "printed printing jam jammed", "printed tray", "trays"]
    vectorizer, counts = fit(texts)
    assert vectorizer.words().tolist() == ["jam", "printed", "tray"]
    for text, row in zip(texts, counts.toarray(), strict=True):
        stems = Counter(Stemmer.Stemmer("en").stemWords(text.split()))
        assert row.tolist() == [stems[stem] for stem in ("jam", "print", "tray")]
    assert vectorizer.document_frequency.tolist() == [2, 3, 2]
    assert vectorizer.columns_of(["print", "jamming", "fox"]).tolist() == [1, 0, -1]


def test_the_start_of_a_word_links_what_no_stemmer_does_and_is_no_keyword():
    vectorizer, counts = fit(["ቤተክርስቲያን", "ቤተክርስቲያኑ"])
    assert counts.sum(axis=0).tolist() == [2, 1, 1]
    assert vectorizer.keyword_mask().tolist() == [False, True, True]
    assert len(set(vectorizer.families()[1:])) == 1


def test_spellings_ignore_order_split_and_sharding(monkeypatch):
    rng = np.random.default_rng(0)
    stems = ["print", "jump", "walk", "학교", "회사"]
    words = [stem + ending for stem in stems for ending in ("", "s", "ed", "가", "도")]
    texts = [" ".join(rng.choice(words, 5)) for _ in range(80)]
    first, counts = fit(texts, min_df=2)
    monkeypatch.setattr(_vocabulary, "TERMS_PER_TASK", 60)
    with dask.config.set({"dskclust.block-size": "500B"}):
        second, again = fit(texts[::-1], min_df=2)
    assert_array_equal(first.words(), second.words())
    assert_array_equal(again.toarray()[::-1], counts.toarray())
    assert_array_equal(first.transform_block(texts).toarray(), counts.toarray())
    assert_array_equal(first.document_frequency, (counts > 0).sum(axis=0))


def test_an_update_keeps_columns_and_their_spellings():
    old, _ = fit(["printed jam", "printed"])
    new, rows = old.extended(["prints prints prints arrows"])
    assert new.words().tolist() == ["jam", "printed", "arrows"]
    assert rows.parts[0].compute().toarray().tolist() == [[0, 3, 1]]


def test_the_estimator_shows_whole_words():
    vectorizer = TfidfVectorizer(stem=True).fit(["battery batteries", "battery"])
    assert vectorizer.vocabulary_ == {"battery": 0}
    assert vectorizer.terms_.take([0]) == vectorizer.get_feature_names_out().tolist()


def test_an_extra_stop_word_takes_its_forms_along():
    vectorizer, _ = fit(
        ["Tickets ticket printer", "公司 公园"], extra_stop_words=["Ticket", "公司"]
    )
    assert keywords(vectorizer) == {"printer", "公园"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("error 404, code=0x80070005 (ORA-00942)", "error 404 code 0x80070005 ora 00942"),
        ("in 2024 $300 150% 3.14159 1,000 10.200.100.1 12 1234567890123", "in"),
        ("R is slow; take vitamin C, D or k.", "r is slow take vitamin c d or k"),
        ("A lack of vitamin A is a risk I run", "lack of vitamin a is risk run"),
        ("e-mail the U.S. if x = y, n/a, it's, John’s", "mail the if it john"),
        ("维生素C", "维生素 维 生 素 维生 生素 c"),
        ("great app 👍🏽❤️", "great app 👍 ❤"),
        ("my card has still not come 😡", "my card has still not come"),
        (r"\alpha\beta x\in 2\pi \emph{word} C:\Users\ana", "word users ana"),
    ],
)
def test_symbols(text, expected):
    assert words_of(text) == expected.split()


@cache
def over_symbols():
    return fit(["x"], stop_words=None, vocabulary=["a", "x", "c", "돈", "😀", "404", "in"])[0]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(
        st.lists(st.sampled_from([*" AxC.$\\-돈😀世", "404", "in"]), max_size=8).map("".join),
        max_size=5,
    )
)
def test_a_documents_symbols_ignore_its_neighbours(texts):
    vectorizer = over_symbols()
    together = vectorizer.transform_block(texts).toarray()
    for text, row in zip(texts, together, strict=True):
        assert row.tolist() == vectorizer.transform_block([text]).toarray()[0].tolist()


def test_numbers_that_recur_by_chance_are_not_codes():
    ids = np.random.default_rng(0).integers(100, 1000, 2000)
    texts = [f"order {id_} late" for id_ in ids] + [f"error 503 no{i}" for i in range(30)]
    assert {word for word in fit(texts, min_df=2)[0].words() if word.isdigit()} == {"503"}


def test_the_options_need_the_built_in_tokenizer():
    with pytest.raises(ValueError, match="stem needs the built-in tokenizer"):
        TfidfVectorizer(stem=True, tokenizer=str.split).fit(["red fox"])


def test_every_language_has_negations():
    assert all(map(negations, language_codes()))


def test_a_fit_imports_nothing_slow():
    script = """
import sys
from dskclust.text import Settings, Vectorizer
text = "<b>red</b> 학교가 世界杯 404 😀 {code} fox%d\\n> quote\\nSent from my phone"
texts = [text % i for i in range(30)]
vectorizer, _ = Vectorizer.fit(Settings.for_topics(extra_stop_words=["red"]), texts)
vectorizer.keyword_mask(), vectorizer.families(), vectorizer.cleaned(texts), vectorizer.words()
Vectorizer.from_record(vectorizer.to_record()).transform_block(texts)
print(*{"sklearn", "dask.array", "distributed"} & set(sys.modules))
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert output.stdout.split() == []
