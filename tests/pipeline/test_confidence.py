"""Confidence is low for a text that the model knows little of."""

from string import ascii_lowercase

import numpy as np
import pytest

import dskclust as dc
from tests.topics import topic_corpus

TEXTS, _ = topic_corpus(1_500, 5, length=8)


@pytest.fixture(scope="module")
def result():
    return dc.cluster(TEXTS)


def gibberish(count):
    """Random letters around one word of a topic."""
    rng = np.random.default_rng(0)
    words = [text.split()[0] for text in TEXTS[:count]]
    noise = [
        ["".join(rng.choice(list(ascii_lowercase), n)) for n in (6, 8, 7, 5, 6, 5)] for _ in words
    ]
    return [" ".join([*around, word]) for around, word in zip(noise, words, strict=True)]


def confidence(result, texts):
    return result.assign(texts).to_pandas()["confidence"].to_numpy()


def test_gibberish_around_a_known_word_gets_little_confidence(result):
    assert (confidence(result, gibberish(200)) < 0.1).all()


def test_one_unknown_word_costs_no_confidence(result):
    np.testing.assert_array_equal(
        confidence(result, [f"{text} zzyzx" for text in TEXTS[:200]]),
        confidence(result, TEXTS[:200]),
    )


def test_a_fit_and_a_saved_model_doubt_gibberish_alike(tmp_path):
    texts = TEXTS + gibberish(50)
    fitted = dc.cluster(texts, output=tmp_path / "out").table["confidence"].to_numpy()
    assert (fitted[-50:] < 0.1).all()
    np.testing.assert_array_equal(confidence(dc.load(tmp_path / "out"), texts), fitted)
