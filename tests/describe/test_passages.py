"""Passages count as shares of their documents, and are shown within them."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from dskclust._describe import (
    Summary,
    Words,
    census_of,
    merge_summaries,
    scaled_to,
    size_in_words,
    without_text,
)
from tests.describe.corpus import described, fitted_vectorizer, generate, summary_of

COLUMNS = ["id", "start", "end", "weight", "time", "group"]


def passages(n_documents=40, seed=0):
    """Documents of four passages, on topics drawn at random. The first has no topic at all."""
    texts, leaves = generate(n=n_documents, seed=seed)
    frame = pd.DataFrame({"text": texts, "leaf": leaves}).sample(frac=1, random_state=seed)
    frame = frame.reset_index(drop=True)
    frame["id"] = frame.index // 4
    frame.loc[frame["id"] == 0, "leaf"] = -1
    lengths = frame["text"].str.len()
    frame["end"] = lengths.groupby(frame["id"]).cumsum()
    frame["start"] = frame["end"] - lengths
    frame["weight"] = lengths / lengths.groupby(frame["id"]).transform("sum")
    frame["time"] = np.datetime64("2026-01-01", "s") + (frame["id"] % 3).to_numpy("m8[D]")
    frame["group"] = np.where(frame["id"] < 10, "ten", np.where(frame["id"] < 19, "nine", "rest"))
    return frame


def summarized(frame, columns=COLUMNS, **options):
    own = {name: frame[name].to_numpy() for name in columns}
    return summary_of(frame["text"].tolist(), frame["leaf"], 4, columns=own, **options)


def test_sizes_trends_and_groups_are_sums_of_shares():
    frame = passages()
    description = described(summarized(frame, edges=[52]))
    assert (description.n_documents, description.n_noise) == (40, 1)
    sizes = frame.groupby("leaf")["weight"].sum().drop(-1)
    assert_allclose(description.subtopics["size"], sizes, atol=1e-3)
    assert_allclose(description.subtopics["share"], sizes / 40, atol=1e-6)
    assert description.tree["size"].iloc[-1] == 39
    for table, column in (description.trends_at, "time"), (description.groups_at, "group"):
        sums = frame.groupby(["leaf", column])["weight"].sum()
        found = table("subtopic").query("size > 0")
        assert_allclose(found["size"], sums, atol=1e-3)
        assert_allclose(found["share"], sums / sums.groupby(column).transform("sum"), atol=1e-5)
        assert (found["low"] <= found["share"]).all()
        assert (found["share"] <= found["high"]).all()


def test_sizes_are_the_same_to_the_bit_in_any_order():
    frame = passages()
    whole, split = summarized(frame), summarized(frame[::-1], edges=[12, 100])
    assert_array_equal(whole.sizes, split.sizes)
    assert (whole.timeline.counts != split.timeline.counts).nnz == 0


def test_keywords_and_cohesion_are_those_of_the_passages():
    frame = passages()
    weighted, plain = described(summarized(frame)), described(summarized(frame, ["id"]))
    columns = ["keywords", "cohesion", "examples"]
    pd.testing.assert_frame_equal(weighted.subtopics[columns], plain.subtopics[columns])
    assert plain.subtopics["size"].dtype == np.int64
    assert "example_spans" not in plain.subtopics


def test_examples_lie_in_their_documents_after_saving():
    frame = passages()
    description = described(Summary.from_record(summarized(frame).to_record()))
    texts = frame.groupby("id")["text"].sum()
    kept = pd.DataFrame(description.documents)
    assert len(kept) == len(frame)
    for row in kept.itertuples():
        text = texts[int(row.id)]
        assert text[row.start : row.end] == row.text
        assert text[: row.start].endswith(row.before.lstrip("…"))
        assert text[row.end :].startswith(row.after.rstrip("…"))
        assert (bool(row.before), bool(row.after)) == (row.start > 0, row.end < len(text))
    topic = description.clusters.iloc[0]
    start, end = map(int, topic["example_spans"][0].split(" to "))
    assert texts[int(topic["example_ids"][0])][start:end] == topic["examples"][0]


def test_an_update_adds_shares_and_passages():
    frame = passages()
    vectorizer = fitted_vectorizer(frame["text"].tolist())
    parts = (summarized(part, vectorizer=vectorizer) for part in (frame[:60], frame[60:]))
    merged, whole = merge_summaries(*parts), summarized(frame)
    assert_array_equal(merged.sizes, whole.sizes)
    assert_array_equal(merged.n_passages, whole.n_passages)
    assert_allclose(described(merged).groups["size"], described(whole).groups["size"])


def test_a_sample_is_scaled_by_passages_and_gets_the_shares_of_all():
    frame, ids = passages(), np.arange(4, dtype=np.int32)
    census = census_of(frame["leaf"].to_numpy(), 4, pa.Table.from_pandas(frame))
    scaled, whole = scaled_to(summarized(frame[:80]), census, ids), summarized(frame)
    assert_array_equal(scaled.sizes, whole.sizes)
    assert_array_equal(scaled.n_passages, whole.n_passages)
    assert_allclose(scaled.leaf_totals, whole.leaf_totals, rtol=0.1)


@pytest.mark.parametrize(("n_documents", "is_shown"), [(9, False), (10, True)])
def test_without_text_a_word_needs_ten_documents_not_ten_passages(n_documents, is_shown):
    frame = passages()
    frame.loc[frame["id"].between(1, n_documents), "text"] += " zebedee"
    # The last of them repeats one passage, as a page's heading would.
    frame = pd.concat([frame, frame.iloc[[4 * n_documents] * 120].assign(weight=0.0)])
    vectorizer = fitted_vectorizer(frame["text"].tolist())
    summary = summarized(frame, vectorizer=vectorizer, keep_text=False)
    assert not any(summary.excerpts.documents["before"] + summary.excerpts.documents["after"])
    description = described(without_text(summary, Words.of(vectorizer.core_)))
    assert ("zebedee" in description.summary.vocabulary.names) == is_shown
    assert set(description.groups["group"]) == {"ten", "rest", "(other)"}
    assert max(description.documents["end"]) < 0


def test_sizes_in_words():
    sizes = [0, 7, 1_234_567, 1204.4, 99.96, 12.54, 3.0, 0.043]
    words = ["0", "7", "1,234,567", "1,204", "100", "12.5", "3", "0.04"]
    assert list(map(size_in_words, sizes)) == words
