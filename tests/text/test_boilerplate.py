import random
import subprocess
import sys

import dask
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import dskclust as dc
from dskclust.io import as_documents
from dskclust.text import Settings, Vectorizer, _sample
from dskclust.text._boilerplate.removal import Windows
from dskclust.text._tokens import markup
from dskclust.text._tokens.strings import narrow_buffers, strings
from dskclust.text._tokens.tokens import Scan
from tests.text.additions import (
    ADDITIONS,
    BANNER,
    DISCLAIMER,
    FIRST,
    LAST,
    LETTERS,
    TEMPLATES,
    bannered,
    signed,
)

quick = settings(derandomize=True, deadline=None, max_examples=150)
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprst" for vowel in "aiou"]
N_TOPICS = 8
COMPLAINT = "The app keeps crashing every time I open it."
REMARK = "My statement shows the wrong postal address."


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="sync"):
        yield


def prose(topic, rng):
    return " ".join(f"z{SYLLABLES[topic]}{rng.choice(SYLLABLES)}x" for _ in range(12))


def corpus(n=1000):
    rng = random.Random(0)
    return [prose(i % N_TOPICS, rng) for i in range(n)]


def counter(drop=True):
    return dc.TfidfVectorizer(use_idf=False, norm=None, lazy=False, drop_boilerplate=drop)


def added(add):
    rng, texts = random.Random(1), corpus()
    return [add(text, rng, texts) for text in texts]


@pytest.mark.parametrize("title", ADDITIONS)
def test_what_was_added_goes_and_the_text_stays(title):
    vectorizer = counter()
    counts = vectorizer.fit_transform(added(ADDITIONS[title]))
    is_own = np.array([word[0] == "z" for word in vectorizer.get_feature_names_out()])
    assert counts[:, ~is_own].sum() == 0
    # Markup may wrap a word of the text, and a quote must not bring its own.
    assert set(counts[:, is_own].sum(axis=1)) <= {12, 13, 14, 16}
    shown = " ".join(vectorizer.core_.cleaned(added(ADDITIONS[title])).to_pylist())
    assert all(word[0] == "z" for word in counter(drop=False).build_analyzer()(shown))


@pytest.mark.parametrize("title", TEMPLATES)
def test_a_template_that_is_the_message_stays(title):
    rng, others = random.Random(0), corpus()
    texts = [TEMPLATES[title](i % len(LETTERS), rng, others) for i in range(400)]
    off, on = (counter(drop).fit(texts).build_analyzer() for drop in (False, True))
    names = {name.lower() for name in FIRST + LAST}
    assert all(set(off(text)) - set(on(text)) <= names for text in texts)


def test_a_topics_stock_phrase_and_quotes_on_its_subject_stay():
    rng = random.Random(0)
    texts = [f"{text}\n> {prose(i % N_TOPICS, rng)}" for i, text in enumerate(corpus())]
    texts[::N_TOPICS] = [
        f"the cosmic microwave background radiation {t}" for t in texts[::N_TOPICS]
    ]
    assert_array_equal(*(counter(drop).fit_transform(texts).toarray() for drop in (True, False)))


def test_a_stock_sentence_stays_if_the_rest_is_random_words():
    rng = random.Random(0)
    words = " ".join(corpus()).split()
    texts = [f"{' '.join(rng.sample(words, 8))}\n{LETTERS[0]}" for _ in range(500)]
    texts += corpus(500)
    assert_array_equal(*(counter(drop).fit_transform(texts).toarray() for drop in (True, False)))


def test_the_code_in_a_stock_message_stays():
    rng = random.Random(0)
    texts = [f"{text}\nThe update failed with error {rng.choice([404, 503])}" for text in corpus()]
    vectorizer = counter().set_params(symbols=True).fit(texts)
    assert [word for word in vectorizer.vocabulary_ if word[0] != "z"] == ["404", "503"]


def test_a_long_banner_goes_even_from_most_texts():
    texts = [f"{DISCLAIMER}\n{text}" if i % 3 else text for i, text in enumerate(corpus())]
    assert all(word[0] == "z" for word in counter().fit(texts).vocabulary_)


def with_every(n, change):
    """Each topic gets the same share of the changed texts, so they are unrelated."""
    return [text if i // N_TOPICS % n else change(text) for i, text in enumerate(corpus())]


def documents_with(word, vectorizer):
    column = vectorizer.vocabulary_.get(word)
    return 0 if column is None else vectorizer.document_frequency_[column]


@pytest.mark.parametrize("add", [lambda text, *_: text, signed, bannered])
@pytest.mark.parametrize(
    ("template", "word"),
    [
        (f"{COMPLAINT} {{}}", "app"),
        ("Money sent from my account was returned to sender. {}", "money"),
        ("Hello, my parcel has still not arrived!\n{}", "parcel"),
        ("Mein Paket ist immer noch nicht angekommen. {}", "paket"),
        ("Billing and payment questions\n\n{}", "billing"),
        ("{}\nError: access denied. The installer could not write to the folder.", "installer"),
    ],
)
def test_a_complaint_a_subject_or_an_error_line_stays(template, word, add):
    rng = random.Random(0)
    texts = [add(text, rng, []) for text in with_every(5, template.format)]
    vectorizer = counter().fit(texts)
    assert documents_with(word, vectorizer) == 200
    assert not set(vectorizer.vocabulary_) & {"contoso", "caution", "iphone"}


@pytest.mark.parametrize(
    "template",
    [
        "Dear customer support team,\nI hope this finds you well.\n{}",
        "[EXTERNAL] This message originated outside of the organisation.\n{}",
        "Achtung: externe E-Mail. Bitte keine Links oder Anhänge öffnen.\n{}",
        "Give a short summary of the problem\n{0}\nList the steps that lead to it\n{0}",
    ],
)
def test_an_opening_formality_goes(template):
    assert all(word[0] == "z" for word in counter().fit(with_every(5, template.format)).vocabulary_)


def test_a_closing_text_stays_if_it_also_stands_alone():
    texts = with_every(5, f"{{}} {REMARK}".format)
    assert documents_with("postal", counter().fit(texts)) == 0
    assert documents_with("postal", counter().fit(texts + [REMARK] * 30)) == 230


def test_a_signature_goes_although_some_messages_are_otherwise_empty():
    rng = random.Random(0)
    texts = [signed(text, rng, []) for text in with_every(10, lambda _: "")]
    analyzer = counter().fit(texts).build_analyzer()
    assert all(word[0] == "z" for text in texts if text[0] == "z" for word in analyzer(text))


def test_a_repeat_that_arrives_with_an_update_stays_unless_it_is_a_formality():
    rng = random.Random(0)
    batch = [signed(text, rng, []) for text in corpus(600)]
    batch += [f"{text} {REMARK}" for text in corpus(200)]
    updated = counter().fit(corpus()).extended(batch)[0]
    assert documents_with("postal", updated) == 200
    assert not set(updated.vocabulary_) & {"contoso", "northwind", "iphone"}


@pytest.mark.parametrize("gap", ["\n", ". ", " "])
def test_a_common_last_word_does_not_go_with_the_signature(gap):
    texts = [f"{text}{gap}{DISCLAIMER}" for text in with_every(5, "{} declined".format)]
    assert documents_with("declined", counter().fit(texts)) == 200


def test_a_repeated_complaint_is_a_topic_in_a_fit_and_in_an_update():
    texts = with_every(5, f"{COMPLAINT} {{}}".format) + [COMPLAINT] * 60
    for result in dc.cluster(texts), dc.cluster(corpus()).update(texts):
        assert "crashing" in result.clusters.loc[result.labels.iloc[-1], "name"]


def fitted(texts, **options):
    return Vectorizer.fit(Settings.for_topics(), texts, **options)[0]


def test_what_is_left_out_is_listed_with_its_count_and_added_to_by_an_update():
    texts = with_every(5, "{}\nSent from my iPhone 12".format)
    texts = [text if i % 3 else f"{BANNER}\n{text}" for i, text in enumerate(texts)]
    vectorizer = Vectorizer.from_record(fitted(texts, keep_text=True).to_record())
    assert vectorizer.left_out.table() == {
        "text": [BANNER.removesuffix("."), "Sent from my iPhone"],
        "documents": [334, 200],
        "is_estimate": [False, False],
    }
    assert vectorizer.extended(texts[:3])[0].left_out.table()["documents"] == [335, 203]


def test_quoted_replies_are_listed():
    quoting = added(ADDITIONS["Quoted mail on another subject"])
    assert fitted(quoting).left_out.documents == {"(quoted replies)": 1000}


def test_the_counts_of_a_large_collection_are_estimates(monkeypatch):
    monkeypatch.setattr(_sample, "MOST_TEXTS", 500)
    table = fitted(with_every(2, f"{{}} {DISCLAIMER}".format)).left_out.table()
    assert (table["documents"], table["is_estimate"]) == ([pytest.approx(504, rel=0.1)], [True])


@pytest.mark.parametrize("keep_text", [True, False])
def test_a_repeat_is_saved_only_if_text_is_kept(tmp_path, keep_text):
    texts = added(signed)
    dc.cluster(texts[:500], keep_text=keep_text).update(texts[500:], output=tmp_path / "out")
    listed = dc.load(tmp_path / "out").vectorizer.core_.left_out.documents
    # A desk number that looks like a year is no token, and parts its signature in two.
    assert 1000 <= sum(listed.values()) <= 1010
    assert any("Northwind" in text for text in listed) == keep_text
    files = [file for file in (tmp_path / "out").rglob("*") if file.is_file()]
    assert any(b"orthwind" in file.read_bytes() for file in files) == keep_text


def test_keep_boilerplate_keeps_repeats_in_an_update_too_but_not_markup():
    texts = [f"{text} {{panel}}" for text in added(signed)]
    vectorizer = dc.cluster(texts[:500], keep_boilerplate=True).update(texts[500:]).vectorizer
    assert documents_with("contoso", vectorizer) == sum("Contoso" in text for text in texts)
    assert documents_with("panel", vectorizer) == 0
    with pytest.raises(ValueError, match="keep_boilerplate is for documents"):
        dc.cluster(np.eye(5), keep_boilerplate=True)


def test_a_text_that_is_all_boilerplate_or_all_quote_stays_whole():
    analyzer = counter().fit(added(ADDITIONS["A disclaimer on 30%"])).build_analyzer()
    assert analyzer(f"printer jam {DISCLAIMER}") == ["printer", "jam"]
    assert "confidential" in analyzer(DISCLAIMER)
    analyzer = counter().fit(added(ADDITIONS["Quoted mail on another subject"])).build_analyzer()
    assert (analyzer("toner\n> printer"), analyzer("> printer")) == (["toner"], ["printer"])


def test_a_signature_in_a_script_without_spaces_goes():
    rng = random.Random(0)
    topics = [[chr(0x5000 + 50 * topic + i) for i in range(20)] for topic in range(N_TOPICS)]
    texts = ["".join(rng.choices(topic, k=20)) for topic in topics * 25]
    signed_texts = [f"{text}。本邮件含有保密信息，仅限收件人阅读，请勿转发。" for text in texts]
    assert not set(counter().fit(signed_texts).vocabulary_) & {"邮件", "保密", "转发"}


def test_it_is_saved_without_its_text_and_kept_by_an_update(tmp_path):
    texts, vectorizer = added(signed), counter()
    counts = vectorizer.fit_transform(texts).toarray()
    vectorizer.save(tmp_path / "saved")
    assert not any(b"orthwind" in file.read_bytes() for file in (tmp_path / "saved").iterdir())
    loaded = dc.load(tmp_path / "saved")
    assert_array_equal(loaded.transform_block(texts).toarray(), counts)
    assert_array_equal(loaded.extended(texts[:3])[1].toarray(), counts[:3])


@pytest.mark.parametrize(("n_texts", "many_rows"), [(600, 10**6), (600, 10), (60, 10)])
def test_the_sample_ignores_order_split_and_copies(monkeypatch, n_texts, many_rows):
    monkeypatch.setattr(_sample, "MOST_TEXTS", 20)
    monkeypatch.setattr(_sample, "MANY_ROWS", many_rows)
    texts = corpus(n_texts)
    expected = _sample.sample_texts(as_documents(texts).blocks()).texts.to_pylist()
    assert len(set(expected)) == 20
    with dask.config.set({"dskclust.block-size": "2kB"}):
        sample = _sample.sample_texts(as_documents(texts[::-1] * 3).blocks())
    assert (sample.texts.to_pylist(), set(sample.copies)) == (expected, {3})


def windows_by_lists(texts):
    """Each window as its words, where the edges of a line count as words."""
    for text in texts:
        lines = [line.split() for line in text.split("\n")]
        words = [(w, i == 0, i == len(line) - 1) for line in lines for i, w in enumerate(line)]
        for end in range(len(words)):
            for start in range(end, -1, -1):
                size = sum(1 + opens + closes for _, opens, closes in words[start : end + 1])
                if size >= (3 if end == len(words) - 1 else 5):
                    yield tuple(word for word, _, _ in words[start : end + 1])
                if size >= 5:
                    break


@quick
@given(
    st.lists(st.lists(st.sampled_from(["aa ", "bb ", "\n"]), max_size=25).map("".join), max_size=4)
)
def test_windows_have_equal_hashes_just_if_they_are_equal(texts):
    found, expected = Windows.of(Scan.of(strings(texts), True, 0)), list(windows_by_lists(texts))
    assert found.lengths.tolist() == list(map(len, expected))
    pairs = set(zip(found.hashes.tolist(), expected, strict=True))
    assert len(pairs) == len(set(expected)) == len(set(found.hashes))


def test_the_hashes_that_saved_models_hold_never_change():
    found = Windows.of(Scan.of(strings(["Sent from my iPhone 12"]), True, 0))
    assert found.hashes.tolist() == [
        7664201503229469170,
        1214107204540014486,
        9346001940092905050,
        14207875800185986885,
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("!a b.JPG|thumbnail! jam !shot.png!", "jam"),
        ("h3. Steps {code:sql}drop{code} [~ana] [^a.log] [cid:i.x]", "Steps drop"),
        ("![alt](a.svg) [guide](../a.md) ```sh\nls\n```", "[guide ls"),
        ("[b]bold[/b] [url=a]link[/url]", "bold link"),
        (r"\begin{align}mass\end{align} \citep{ab}", "mass"),
        ("yes\nOn Mon, Jan 4, 2021 at 9:15 Ana\nAlves wrote:\nno", "yes no"),
        ("From: Ana\nSent: today\nTo: Bo\nSubject: jam", "jam"),
        (
            "On Monday she wrote: help! It is f(x) [sic]",
            "On Monday she wrote: help! It is f(x) [sic]",
        ),
    ],
)
def test_formatting(text, expected):
    texts = strings([text])
    assert markup.strip_formatting(texts)[0].as_py().split() == expected.split()
    assert markup.find_signs(*narrow_buffers(texts))[0].all()


def test_a_fit_on_a_sample_estimates_the_counts_of_the_whole(monkeypatch):
    monkeypatch.setattr("dskclust._methods.topics.method.learned_rows", lambda _: 500)
    texts = [text if i % 3 else f"{text} {DISCLAIMER}" for i, text in enumerate(corpus(3000))]
    result = dc.cluster(texts)
    assert result.vectorizer.n_documents_ < 2000
    assert result.boilerplate["documents"].tolist() == [pytest.approx(1000, rel=0.15)]
    assert result.boilerplate["is_estimate"].all()


@pytest.mark.parametrize("options", [[], ["--keep-boilerplate"]])
def test_the_command_shows_what_it_leaves_out(tmp_path, options):
    source, output = tmp_path / "mail.csv", tmp_path / "out"
    source.write_text("\n".join(["text", *with_every(5, f"{{}} {REMARK}".format)]))
    command = [sys.executable, "-m", "dskclust", "fit", source, "-o", output, *options]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert ("in 200 documents: My statement shows" in printed) == (not options)
    assert (output / "boilerplate.csv").exists() == (not options)
    assert ("Left out as boilerplate" in (output / "report.html").read_text()) == (not options)
