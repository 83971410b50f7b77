"""The embedding stage and the pipeline around it, with a toy model that knows some synonyms."""

import re
import subprocess
import sys
import zlib

import dask
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import adjusted_rand_score

import dskclust as dc
from dskclust._embedding import Embedder, embed_blocks
from dskclust._methods.topics import partitions
from dskclust.io import as_documents

SUBJECTS = {
    "cat": "feline",
    "car": "automobile",
    "boat": "vessel",
    "piano": "keyboard",
    "bread": "loaf",
}
N_PROBES = 5
"""The sentences with which a fit tries out its model."""
ENGLISH, FRENCH = "this is what they would ", "nous avons avec cette "
LETTERS = ["ka", "lo", "mu", "pi", "ro", "tu", "vo", "za"]


class Toy:
    """A word's vector is that of its subject, in either spelling, plus some of its own."""

    def __init__(self, seed=0, fails_after=None):
        self.seed, self.fails_after, self.seen = seed, fails_after, []

    def encode(self, texts):
        if self.fails_after is not None and len(self.seen) > self.fails_after:
            raise KeyboardInterrupt
        self.seen += texts
        return [sum(map(self.word, text.split())) + 3 for text in texts]

    def word(self, word):
        subject = next((a for a, b in SUBJECTS.items() if word.startswith((a, b))), word)
        ending = word.removeprefix(SUBJECTS.get(subject, "")).removeprefix(subject)
        return self.noise(subject) + self.noise(f"{subject} {ending}") + self.noise(f" {word}") / 5

    def noise(self, name):
        return np.random.default_rng([self.seed, zlib.crc32(name.encode())]).standard_normal(32)


def texts_on(subjects, n, seed=0):
    """Texts that use either spelling of their subject, and never both."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(subjects, n)
    stems = [subject if rng.random() < 0.5 else SUBJECTS[subject] for subject in truth]
    endings = [a + b for a in LETTERS for b in LETTERS[:4]]
    return [" ".join(stem + end for end in rng.choice(endings, 4)) for stem in stems], truth


TEXTS, TRUTH = texts_on(list(SUBJECTS)[:4], 700)


@pytest.fixture(scope="module")
def result():
    return dc.cluster([*TEXTS, "", " "], embed=Toy())


def test_each_row_gets_its_own_vector_and_copies_are_embedded_once():
    toy, texts = Toy(), [*TEXTS, "", *TEXTS[::-2]]
    embedder = Embedder.open(toy)
    with dask.config.set({"dskclust.block-size": 4_000}):
        blocks = as_documents(texts).blocks()
        vectors = np.concatenate(dask.compute(*embed_blocks(blocks, embedder, None)))
    assert len(blocks.slots) > 5
    assert sorted(toy.seen[1:]) == sorted(set(TEXTS))
    assert not vectors[700].any()
    found, true = (
        np.delete(vectors, 700, 0).astype(float),
        np.array(toy.encode(TEXTS + TEXTS[::-2])),
    )
    norms = np.linalg.norm(found, axis=1) * np.linalg.norm(true, axis=1)
    assert ((found * true).sum(axis=1) / norms).min() > 0.9999


def test_blocks_leave_room_for_the_vectors():
    documents = as_documents(["a"] * 1000)
    with dask.config.set({"dskclust.block-size": 12_800}):
        Embedder.open(Toy()).prepare(documents)
        assert max(documents.blocks().lengths) == 100


def test_synonyms_share_a_cluster_that_words_name(result):
    labels = result.labels.to_numpy()
    assert adjusted_rand_score(TRUTH, labels[:-2]) > 0.95
    assert labels[-2:].tolist() == [-1, -1]
    assert adjusted_rand_score(TRUTH, dc.cluster(TEXTS, n_clusters=4).labels) < 0.8
    assert result.clusters["name"][labels[TRUTH.tolist().index("cat")]].startswith(("cat", "fel"))


class Blind(Toy):
    """Tells no word from another, and gives each text a vector of its own."""

    def encode(self, texts):
        return [self.noise(text) / 5 + 3 for text in texts]


OUTWEIGHED = pytest.mark.xfail(strict=True, reason="Toy's vectors part the texts by their endings")


@pytest.mark.parametrize("model", [pytest.param(Toy, marks=OUTWEIGHED), Blind])
def test_words_part_what_the_model_cannot(model):
    texts, _ = texts_on(["cat"], 300)
    spelling = [text[0] for text in texts]
    labels = dc.cluster(texts, embed=model(), n_clusters=2).labels
    assert adjusted_rand_score(spelling, labels) > 0.95


class Bilingual(Toy):
    """Takes no notice of function words, and knows the dog of the probe in any language."""

    def encode(self, texts):
        texts = ["dog" if re.search("dog|chien|Собака", text) else text for text in texts]
        return super().encode([re.sub(f"{ENGLISH}|{FRENCH}", "", text) for text in texts])


def test_a_multilingual_model_is_not_overruled_by_the_words():
    is_english = [text.startswith(tuple(SUBJECTS)) for text in TEXTS]
    texts = [(ENGLISH if en else FRENCH) + text for text, en in zip(TEXTS, is_english, strict=True)]
    mixed, english = (
        dc.cluster(each, embed=Bilingual()) for each in (texts, [ENGLISH + text for text in TEXTS])
    )
    assert adjusted_rand_score(TRUTH, mixed.labels) > 0.95
    assert (mixed.estimator.n_features_in_, english.estimator.n_features_in_ > 32) == (32, True)


class Batchy(Toy):
    """As with a real model, a vector depends on the others in its batch."""

    def encode(self, texts):
        return np.array(super().encode(texts)) + 0.05 * self.noise(" ".join(texts))


def test_labels_depend_on_no_order_or_block_size_though_vectors_depend_on_their_batch():
    first = dc.cluster(TEXTS, embed=Batchy()).table
    with dask.config.set({"dskclust.block-size": 9_000}, scheduler="sync"):
        other = dc.cluster(TEXTS[::-1], embed=Batchy())
    for column in ("subtopic", "confidence"):
        assert_array_equal(other.table[column][::-1], first[column])
    assert_array_equal(other.assign(TEXTS).to_pandas()["confidence"], first["confidence"])


def test_worker_processes_give_the_same_labels(result):
    from distributed import Client

    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None, host="127.0.0.1"):
        again = dc.cluster([*TEXTS, "", " "], embed=Toy())
    pd.testing.assert_frame_equal(again.table, result.table)


def test_predict_needs_no_known_word(result):
    cat = result.labels[TRUTH.tolist().index("cat")]
    assert result.predict(["catnip catfood cats", "", TEXTS[0]]).tolist() == [
        cat,
        -1,
        result.labels[0],
    ]
    assert_array_equal(result.predict(TEXTS), result.labels[:-2])


def test_an_update_finds_only_the_new_subject(result):
    texts, truth = texts_on(["cat", "boat", "bread"], 240, seed=1)
    updated = result.update(texts)
    assert updated.n_clusters == result.n_clusters + 1
    assert ((updated.labels == result.n_clusters) == (truth == "bread")).mean() > 0.98
    assert (updated.predict(TEXTS) == result.labels[:-2]).mean() > 0.99


def test_search_finds_what_shares_no_word_with_the_query(result):
    assert set(TRUTH[result.search("boathouse boats", 20)["id"]]) == {"boat"}
    assert len(result.search("boathouse boats", 20)) == 20
    topics = result.merge([2, 3]).search_topics("catnip cats").query("level == 'cluster'")
    assert topics["id"].iloc[0] == min(result.predict(["catnip cats"])[0], 2)


@pytest.mark.parametrize(
    "options", [{"method": "kmeans"}, {"method": "rachet"}, {"n_partitions": 3}]
)
def test_other_methods_take_the_vectors(options):
    found = dc.cluster(TEXTS, embed=Toy(), n_clusters=4, **options)
    assert adjusted_rand_score(TRUTH, found.labels) > 0.9
    assert_array_equal(found.predict(TEXTS[:20]), found.labels[:20])


def with_labels(texts, truth):
    labels = np.where(np.arange(len(texts)) % 20 == 0, truth, None)
    return {"source": pd.DataFrame({"text": texts, "label": labels}), "label_column": "label"}


@pytest.mark.parametrize(
    "arguments",
    [
        lambda texts, truth: {"source": texts},
        lambda texts, truth: {"source": texts, "passages": True},
        with_labels,
    ],
    ids=["plain", "passages", "labels"],
)
def test_a_large_fit_learns_from_a_sample_and_embeds_each_text_once(monkeypatch, arguments):
    monkeypatch.setattr(partitions, "_LEARNED_ROWS", 200)
    model, options = Batchy(), arguments(TEXTS * 2, np.tile(TRUTH, 2))
    names = set(TRUTH) if "label_column" in options else set()
    with dask.config.set({"dskclust.block-size": 20_000}):
        fitted = dc.cluster(**options, embed=model)
    assert fitted.vectorizer.n_documents_ < len(TEXTS)
    assert sorted(model.seen[N_PROBES:]) == sorted({*TEXTS, *names})
    assert adjusted_rand_score(np.tile(TRUTH, 2), fitted.labels) > 0.9
    assert fitted.assign(TEXTS * 2).to_pandas().equals(fitted.table)


def test_a_sampled_fit_depends_on_no_order_and_can_follow_an_earlier_one(monkeypatch, result):
    monkeypatch.setattr(partitions, "_LEARNED_ROWS", 200)
    first, other = (dc.cluster(texts, embed=Batchy()).table for texts in (TEXTS, TEXTS[::-1]))
    assert_array_equal(other.drop(columns="id")[::-1], first.drop(columns="id"))
    refitted = dc.cluster(TEXTS, like=result)
    assert refitted.vectorizer.n_documents_ < len(TEXTS) / 2
    assert (refitted.labels == result.labels[:-2]).mean() > 0.9


def test_an_interrupted_run_embeds_only_the_rest(tmp_path):
    first, second = Toy(fails_after=300), Toy()
    with dask.config.set(scheduler="sync"), pytest.raises(KeyboardInterrupt):
        dc.cluster(TEXTS, embed=first, output=tmp_path / "out")
    dc.cluster(TEXTS, embed=second, output=tmp_path / "out")
    assert len(first.seen) > 300
    assert sorted(first.seen[N_PROBES:] + second.seen[N_PROBES:]) == sorted(set(TEXTS))


def test_a_cache_serves_the_same_documents_and_model_only(tmp_path):
    first = dc.cluster(TEXTS, embed=Toy(), embed_cache=tmp_path / "vectors")
    same, other = Toy(), Toy(seed=1)
    again = dc.cluster(TEXTS[::-1], embed=same, embed_cache=tmp_path / "vectors")
    dc.cluster(TEXTS, embed=other, embed_cache=tmp_path / "vectors")
    assert (len(same.seen), len(other.seen)) == (N_PROBES, N_PROBES + len(set(TEXTS)))
    assert_array_equal(again.labels[::-1], first.labels)


def test_a_saved_model_asks_for_its_object_and_refuses_another(result, tmp_path):
    result.save(tmp_path / "out")
    loaded = dc.load(tmp_path / "out")
    assert loaded.rename({0: "First"}).clusters["name"][0] == "First"
    with pytest.raises(ValueError, match="fitted with a Toy object"):
        loaded.predict(TEXTS)
    with pytest.raises(ValueError, match="is another model"):
        dc.load(tmp_path / "out", embed=Toy(seed=1))
    assert_array_equal(dc.load(tmp_path / "out", embed=Toy()).predict(TEXTS), result.labels[:-2])


class Flat:
    def encode(self, texts):
        return np.ones(5)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (TEXTS, {"embed": 3}, "must be a model's name"),
        (TEXTS, {"embed": Flat()}, "a row of finite numbers for each text"),
        (TEXTS, {"embed_cache": "vectors"}, "embed_cache needs embed"),
        (np.eye(3), {"embed": Toy()}, "not a matrix"),
        (pd.DataFrame({"v": [[1.0, 2.0]]}), {"embed": Toy(), "vector_column": "v"}, "not both"),
    ],
)
def test_bad_options_are_refused(source, options, message):
    with pytest.raises(ValueError, match=message):
        dc.cluster(source, **options)


def test_without_the_extra_only_embedding_fails():
    code = (
        "import sys, dskclust as dc; dc.cluster(['red fox', 'blue whale']);"
        "assert not {'torch', 'huggingface_hub', 'transformers'} & set(sys.modules);"
        "sys.modules['sentence_transformers'] = None; dc.cluster(['red fox'], embed='any')"
    )
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert run.stderr.endswith("pip install 'dskclust[embed]'.\n")
