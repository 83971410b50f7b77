"""`documents` and `search` give passages, with their places, if the model cuts documents."""

import numpy as np
import pandas as pd
import pytest

import dskclust as dc
from tests.describe.corpus import FOOD, SKY, SPORT
from tests.embedding.test_stage import Toy

NOTE = "The référée sent Ødegaard off for a penalty."


def paragraph(words, rng):
    return " ".join(" ".join(rng.choice(words, 12)).capitalize() + "." for _ in range(8))


@pytest.fixture(scope="module")
def frame():
    rng, topics = np.random.default_rng(0), [SKY, FOOD, SPORT]
    texts = [
        "\n\n".join(paragraph(topics[(i + step) % 3], rng) for step in (0, 0, 0, 1, 1))
        for i in range(45)
    ]
    texts[1] += f" {NOTE}"
    return pd.DataFrame({"id": [f"d{i}" for i in range(47)], "text": [*texts, "", None]})


@pytest.fixture(scope="module")
def result(frame):
    return dc.cluster(frame, passages=True, n_clusters=3)


def assert_in_place(found, frame):
    texts = frame.set_index("id")["text"].fillna("")
    assert len(found)
    assert found["text"].tolist() == [texts[r.id][r.start : r.end] for r in found.itertuples()]


def test_search_gives_the_passage_and_its_own_topic(result, frame):
    found = result.search("Ødegaard")
    assert_in_place(found, frame)
    (hit,) = found.itertuples()
    assert hit.id == "d1"
    assert NOTE in hit.text
    assert hit.start > 0
    assert hit.cluster == result.passages.query("id == 'd1'")["cluster"].iloc[-1]
    assert hit.cluster != result.table["cluster"][1]


def test_search_finds_nothing_or_new_documents(result, frame):
    assert result.search("zeppelin").columns.tolist() == result.search("oven").columns.tolist()
    new = pd.DataFrame({"id": ["new"], "text": [frame["text"][0] + " A zeppelin."]})
    assert_in_place(result.search("zeppelin", source=new), new)


@pytest.mark.parametrize("cluster", [0, 1, 2])
def test_documents_are_the_stretches_on_a_topic(result, frame, cluster):
    found, columns = result.documents(cluster), ["id", "start", "end"]
    assert_in_place(found, frame)
    stretches = result.passages.query(f"cluster == {cluster}")
    assert sorted(found[columns].to_numpy().tolist()) == sorted(
        stretches[columns].to_numpy().tolist()
    )
    assert found["score"].is_monotonic_decreasing
    pd.testing.assert_frame_equal(result.documents(cluster, 3), found[:3])


def test_a_subtopics_stretches_add_up_to_its_size(result, frame):
    lengths = frame.set_index("id")["text"].str.len()
    for subtopic, size in result.subtopics["size"].items():
        found = result.documents(subtopic, level="subtopic")
        shares = (found["end"] - found["start"]) / found["id"].map(lengths)
        assert shares.sum() == pytest.approx(size, abs=1e-3)


def test_blank_documents_are_in_no_topic(result):
    assert result.documents(-1)["id"].tolist() == ["d45", "d46"]


def test_an_embedding_model_scores_the_passage(frame):
    result = dc.cluster(frame, passages=True, embed=Toy())
    found = result.search("Ødegaard penalty", 3)
    assert_in_place(found, frame)
    assert NOTE in found["text"][0]
    assert_in_place(result.documents(0, 3), frame)
