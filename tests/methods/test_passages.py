"""Cutting texts into passages, and the path of topics through a document's passages."""

from itertools import product

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dskclust._methods.stretches import join_runs
from dskclust._methods.topics.passages import SWITCH, best_paths
from dskclust.text.passages import LENGTH, cut_passages

PIECES = ["word ", "x" * 90, ". ", "\n\n", "\n", "你好世界", "。", "да ", "😀", '." ', " " * 200]


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=200).map("".join), max_size=4))
def test_passages_tile_their_texts(texts):
    cuts = cut_passages(pa.array(["left out", *texts], pa.string())[1:])
    rebuilt = [""] * len(texts)
    for row, start, end, text in zip(*cuts[:3], cuts.texts.to_pylist(), strict=True):
        assert (start, end) == (len(rebuilt[row]), len(rebuilt[row]) + len(text))
        assert len(text.replace(" ", "").replace("\n", "")) <= 2 * LENGTH + 5
        rebuilt[row] += text
    assert rebuilt == texts
    assert set(cuts.rows) == set(range(len(texts)))


@pytest.mark.parametrize(
    "sentence", ['He said "stop it now." ', "Это простое предложение. ", "这是一个简单的句子。"]
)
def test_cuts_fall_between_sentences(sentence):
    cuts = cut_passages(pa.array([sentence * 100]))
    assert len(cuts.rows) > 3
    assert not (cuts.ends % len(sentence)).any()


def test_a_paragraph_is_a_better_place_than_a_sentence():
    paragraph = "A short sentence. " * 11 + "\n\n"
    assert not (cut_passages(pa.array([paragraph * 9])).ends % len(paragraph)).any()


@pytest.mark.parametrize("seed", range(5))
def test_paths_are_the_best_of_all(seed):
    odds, documents = np.random.default_rng(seed).random((7, 3)), np.array([0] * 4 + [1] * 3)

    def merit(path):
        changes = (np.diff(path) != 0) & (np.diff(documents) == 0)
        return odds[range(7), path].sum() - SWITCH * changes.sum()

    found = best_paths(np.tile(np.arange(3), (7, 1)), odds, documents)
    assert merit(found) == pytest.approx(max(map(merit, product(range(3), repeat=7))))


def test_runs_are_even_and_stay_in_their_documents():
    rows = np.arange(12, dtype=np.float32)[:, None]
    sums, firsts = join_runs(rows, np.repeat([0, 1, 2], [9, 1, 2]), None, 4)
    assert firsts.tolist() == [0, 3, 6, 9, 10]
    assert sums[:, 0].tolist() == [3, 12, 21, 9, 21]
