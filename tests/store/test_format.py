import json
import re
import zipfile

import dask
import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from sklearn.base import BaseEstimator
from sklearn.datasets import make_blobs

import dskclust as dc
from dskclust._store import format as saved_format
from tests.topics import topic_corpus, topic_counts

COUNTS = topic_counts(150, 3)[0]
POINTS = make_blobs(150, random_state=1)[0]
TEXTS = topic_corpus(60, 3)[0]
ESTIMATORS = [
    (dc.DSNN(3, random_state=np.random.RandomState(1)), COUNTS),
    (dc.DSNN(3), POINTS),
    (dc.DSNN(metric="euclidean"), POINTS),
    (dc.DSNN(variant="classic"), COUNTS),
    (dc.RACHET(), COUNTS),
    (dc.RACHET(3, variant="classic"), COUNTS),
    (dc.SNN(), COUNTS),
    (dc.KMeans(3), COUNTS),
    (dc.KMeans(3, metric="euclidean"), POINTS),
    (dc.GraphBisection(3), COUNTS),
    (dc.TfidfTransformer(sublinear_tf=True, dtype=np.float64), COUNTS),
    (dc.TfidfVectorizer(ngram_range=(1, 2), stop_words=["bababa"], max_df=0.9), TEXTS),
    (dc.TfidfVectorizer(vocabulary={"bababa": 1, "é": 0}, stop_words=frozenset(["x"])), TEXTS),
]


@pytest.fixture(autouse=True)
def _one_thread():
    with dask.config.set(scheduler="sync"):
        yield


@pytest.fixture
def folder(tmp_path):
    dc.TfidfVectorizer().fit(["red fox", "blue whale"]).save(tmp_path / "model")
    return tmp_path / "model"


def output_of(estimator, X):
    if hasattr(estimator, "transform"):
        return sp.csr_array(estimator.transform(X).compute()).toarray()
    return estimator.predict(X) if hasattr(estimator, "predict") else estimator.labels_


@pytest.mark.parametrize(("estimator", "X"), ESTIMATORS, ids=lambda value: type(value).__name__)
def test_estimators_round_trip(estimator, X, tmp_path):
    estimator.save(tmp_path / "unfitted")
    assert dc.load(tmp_path / "unfitted").get_params().keys() == estimator.get_params().keys()
    estimator.fit(X).save(tmp_path / "a")
    loaded = dc.load(tmp_path / "a")
    assert type(loaded) is type(estimator)
    assert_array_equal(output_of(loaded, X), output_of(estimator, X))
    for name in ("labels_", "confidence_", "core_sample_indices_", "n_clusters_", "n_features_in_"):
        assert_array_equal(getattr(loaded, name, None), getattr(estimator, name, None))
    loaded.save(tmp_path / "b")
    assert (tmp_path / "a/model.json").read_text() == (tmp_path / "b/model.json").read_text()
    with pytest.raises(FileExistsError, match="overwrite"):
        loaded.save(tmp_path / "a")


def test_every_public_estimator_is_tested():
    public = [getattr(dc, name) for name in dc.__all__ if name[0].isupper()]
    tested = {type(estimator) for estimator, _ in ESTIMATORS}
    assert {kind for kind in public if issubclass(kind, BaseEstimator)} == tested


def test_a_custom_tokenizer_must_be_handed_in_again(tmp_path):
    def tokenizer(text):
        return text.split("/")

    texts = [text.replace(" ", " x/") for text in TEXTS]
    vectorizer = dc.TfidfVectorizer(tokenizer=tokenizer)
    result = dc.cluster(texts, vectorizer=vectorizer, n_clusters=3, output=tmp_path / "out")
    with pytest.raises(ValueError, match=re.escape("dskclust.load(path, tokenizer=...)")):
        dc.load(tmp_path / "out")
    assert_array_equal(dc.load(tmp_path / "out", tokenizer=tokenizer).predict(texts), result.labels)


def test_a_function_that_the_model_would_ignore_is_refused(folder):
    with pytest.raises(ValueError, match="fitted with no custom tokenizer"):
        dc.load(folder, tokenizer=str.split)


def test_a_newer_format_is_refused(folder):
    (folder / "model.json").write_text('{"format": "dskclust", "version": 5}')
    with pytest.raises(ValueError, match=r"has format 5.* Upgrade dskclust"):
        dc.load(folder)


@pytest.mark.parametrize("name", ["model.json", "arrays.npz"])
def test_damage_is_reported_or_harmless(folder, name):
    whole, rng = (folder / name).read_bytes(), np.random.default_rng(0)
    expected, reports = repr(vars(dc.load(folder))), []
    variants = [b"", b"[]", whole[: len(whole) // 2]]
    for at in rng.integers(len(whole), size=300):
        variants.append(whole[:at] + bytes([whole[at] ^ 1 << rng.integers(8)]) + whole[at + 1 :])
    for variant in variants:
        (folder / name).write_bytes(variant)
        try:
            assert repr(vars(dc.load(folder))) == expected
        except ValueError as error:
            reports.append(str(error))
    assert len(reports) > 100
    assert all(re.search("is damaged|has format", report) for report in reports)


def test_what_is_not_a_model(folder, tmp_path):
    with pytest.raises(FileNotFoundError, match="no such folder"):
        dc.load(tmp_path / "absent")
    with pytest.raises(FileNotFoundError, match="not a saved dskclust model"):
        dc.load(folder / "arrays.npz")
    (folder / "arrays.npz").unlink()
    with pytest.raises(ValueError, match="is damaged"):
        dc.load(folder)


def rewrite(folder, content):
    document = {"version": 1, "content": content}
    document["checksum"] = saved_format._checksum(json.dumps(content, sort_keys=True), folder)
    (folder / "model.json").write_text(json.dumps(document))


def test_only_listed_types_and_plain_arrays_are_loaded(folder):
    rewrite(folder, {"instance": {"type": "Path", "fields": {}, "fitted": {}}})
    with pytest.raises(ValueError, match="is damaged"):
        dc.load(folder)
    with (
        zipfile.ZipFile(folder / "arrays.npz", "w") as archive,
        archive.open("a0.npy", "w") as file,
    ):
        np.save(file, np.array([{}]))
    rewrite(folder, {"array": "a0"})
    with pytest.raises(ValueError, match=r"is damaged .*allow_pickle"):
        dc.load(folder)


def test_a_failed_save_leaves_the_old_model(folder):
    vectorizer = dc.TfidfVectorizer().fit(["grey wolf"])
    vectorizer.to_record = lambda: {"extra_": object()}
    with pytest.raises(ValueError, match="Cannot save extra_"):
        vectorizer.save(folder, overwrite=True)
    assert "fox" in dc.load(folder).vocabulary_
    assert list(folder.parent.iterdir()) == [folder]
