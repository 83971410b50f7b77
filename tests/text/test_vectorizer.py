import pickle
from collections import Counter

import dask
import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction import text as reference
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from dskclust import TfidfVectorizer
from dskclust._runtime.workspace import Workspace
from dskclust.text import EmptyVocabularyError, _vocabulary

PLAIN = {"token_pattern": r"(?u)\b\w\w+\b", "stop_words": None}
COUNTS = {"use_idf": False, "norm": None}


def corpus(n=120, seed=0):
    rng = np.random.default_rng(seed)
    common = "the of Cat cat café CAFE naïve x 42 a_b ΟΔΟΣ 世界杯 der und nicht it's "
    words = np.array((common + " ".join(f"w{i}" for i in range(300))).split())
    return [" ".join(words[rng.zipf(1.2, rng.integers(30)) % len(words)]) for _ in range(n)]


@pytest.fixture(autouse=True)
def small_blocks():
    with dask.config.set({"dskclust.block-size": "3kB", "scheduler": "sync"}):
        yield


def assert_same(left, right):
    assert_array_equal(left.toarray(), right.toarray())


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"lowercase": False, "norm": "l1", "smooth_idf": False},
        {"strip_accents": "unicode", "sublinear_tf": True},
        {"strip_accents": "ascii", "binary": True, "norm": None},
        {"stop_words": "english", "ngram_range": (1, 3), "min_df": 2},
        {"stop_words": ["cat"], "ngram_range": (2, 2), "use_idf": False},
        {"min_df": 0.05, "max_df": 0.4},
        {"max_df": 10},
        {"max_features": 3},
        {"vocabulary": ["w9", "absent", "cat"]},
        {"vocabulary": {"w9": 1, "cat": 0}, "min_df": 100},
        {"tokenizer": lambda text: text.split(" "), "token_pattern": None},
        {"preprocessor": str.upper},
        {"token_pattern": r"w(\d+)"},
        {"analyzer": "char_wb", "ngram_range": (2, 3)},
        {"analyzer": str.split},
    ],
    ids=lambda settings: "-".join(settings),
)
def test_equals_scikit_learn(settings):
    texts, others = corpus(), corpus(40, seed=1)
    ours = TfidfVectorizer(**PLAIN | settings, dtype=np.float64)
    theirs = reference.TfidfVectorizer(**settings)
    X = ours.fit_transform(texts)
    assert X.numblocks[0] > 1
    assert_allclose(X.compute().toarray(), theirs.fit_transform(texts).toarray())
    assert_allclose(ours.transform(others).compute().toarray(), theirs.transform(others).toarray())
    assert ours.vocabulary_ == theirs.vocabulary_
    assert_array_equal(ours.get_feature_names_out(), theirs.get_feature_names_out())
    assert ours.build_analyzer()(texts[3]) == theirs.build_analyzer()(texts[3])
    if ours.use_idf:
        assert_allclose(ours.idf_, theirs.idf_)


def test_blocks_are_canonical():
    X = TfidfVectorizer().fit_transform(corpus())
    for block, length in zip(dask.compute(*X.to_delayed().ravel()), X.chunks[0], strict=True):
        assert isinstance(block, sp.csr_array)
        assert block.shape == (length, X.shape[1])
        assert (block.dtype, block.indices.dtype, block.indptr.dtype) == ("f4", "i4", "i4")
        assert sp.csr_array((block.data, block.indices, block.indptr)).has_canonical_format


def test_every_way_to_transform_agrees():
    texts, vectorizer = [*corpus(), None], TfidfVectorizer(min_df=2)
    X = vectorizer.fit_transform(texts).compute()
    assert_same(vectorizer.transform(texts).compute(), X)
    assert_same(vectorizer.transform_block(texts), X)
    assert_same(sp.vstack([vectorizer.transform_block([text]) for text in texts]), X)
    assert vectorizer.transform_block([]).shape == (0, X.shape[1])
    copy = pickle.loads(pickle.dumps(vectorizer))
    assert "positions" not in vars(copy.core_.index)
    assert_same(copy.transform_block(texts), X)


def test_counts_are_those_of_the_analyzer():
    texts, vectorizer = corpus(), TfidfVectorizer(**COUNTS)
    X, analyzer = vectorizer.fit_transform(texts).compute(), vectorizer.build_analyzer()
    for i, text in enumerate(texts):
        row = zip(vectorizer.terms_.take(X[[i]].indices), X[[i]].data, strict=True)
        assert dict(row) == Counter(analyzer(text))
    assert_array_equal(vectorizer.document_frequency_, (X > 0).sum(axis=0))


@pytest.mark.parametrize("terms_per_task", [40, 10**6], ids=["sharded", "tree"])
def test_order_split_and_sharding_change_nothing(monkeypatch, terms_per_task):
    texts, first = corpus(), TfidfVectorizer(min_df=2, max_features=50)
    with dask.config.set({"dskclust.block-size": "1MB"}):
        X = first.fit_transform(texts).compute()
    monkeypatch.setattr(_vocabulary, "TERMS_PER_TASK", terms_per_task)
    order, second = np.random.default_rng(0).permutation(len(texts)), clone(first)
    with dask.config.set(scheduler="threads"):
        assert_same(second.fit_transform([texts[i] for i in order]).compute(), X[order])
    assert second.vocabulary_ == first.vocabulary_


def test_ties_for_max_features_go_by_spelling():
    vectorizer = TfidfVectorizer(max_features=3).fit(["zz zz dd", "cc bb"])
    assert list(vectorizer.vocabulary_) == ["bb", "cc", "zz"]


def test_runs_on_worker_processes_with_a_lambda():
    from distributed import Client

    vectorizer = TfidfVectorizer(tokenizer=lambda text: text.split())
    expected = vectorizer.fit_transform(corpus()).compute()
    with Client(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"):
        assert_same(vectorizer.fit_transform(corpus()).compute(), expected)
        assert_same(vectorizer.transform(corpus()).compute(), expected)


def test_a_resumed_run_tokenises_nothing(tmp_path):
    seen = []
    vectorizer = TfidfVectorizer(preprocessor=lambda t: seen.append(t) or t, stop_words=None)
    results = []
    for _ in range(2):
        with Workspace(str(tmp_path)).activated():
            results.append(vectorizer.fit_transform(corpus()).compute())
    assert sorted(seen) == sorted(corpus())
    assert_same(*results)


def test_extended_keeps_old_columns_and_sums_frequencies():
    old = TfidfVectorizer(min_df=2, **COUNTS).fit(["pear plum", "pear plum fig"])
    new, X = old.extended(["plum kiwi apple", "kiwi apple apple und nicht der Pilz"])
    assert list(new.vocabulary_) == ["pear", "plum", "apple", "kiwi"]
    assert new.document_frequency_.tolist() == [2, 3, 2, 2]
    assert (new.n_documents_, new.languages_) == (4, ["de", "en"])
    assert X.compute().toarray().tolist() == [[0, 1, 1, 1], [0, 0, 2, 1]]
    assert (len(old.terms_), old.document_frequency_.tolist()) == (2, [2, 2])
    assert old.extended([""])[1].compute().shape == (1, 2)


def letters(number):
    return "".join(chr(97 + number // 26**i % 26) for i in range(4))


def test_a_full_vocabulary_learns_a_new_topic_but_not_fresh_ids():
    def batch(first, n_ids, uses):
        return [f"printer id{letters(first + i // uses)}" for i in range(n_ids * uses)]

    with dask.config.set({"dskclust.block-size": "1MB"}):
        vectorizer = TfidfVectorizer(min_df=2, max_features=200).fit(batch(0, 300, 2))
        vectorizer, _ = vectorizer.extended(batch(1000, 300, 4))
        assert len(vectorizer.terms_) == 200
        sizes = []
        for first in range(2000, 6000, 1000):
            vectorizer, _ = vectorizer.extended(batch(first, 150, 10))
            sizes.append(len(vectorizer.terms_))
        assert sizes == [350, 400, 400, 400]
        vectorizer, _ = vectorizer.extended(batch(9000, 150, 10) + ["lava crater"] * 40)
    assert vectorizer.terms_.take(range(400, len(vectorizer.terms_))) == ["crater", "lava"]


def test_it_can_precede_a_scikit_learn_estimator():
    model = make_pipeline(TfidfVectorizer(lazy=False), MultinomialNB())
    model.fit(["red fox", "blue whale"] * 200, ["land", "sea"] * 200)
    assert model.predict(["a whale", "a fox"]).tolist() == ["sea", "land"]
    assert isinstance(model[0].transform(["fox"]), sp.csr_array)


@pytest.mark.parametrize("settings", [{}, {"stop_words": "english"}, {"tokenizer": str.split}])
def test_extra_stop_words_add_to_the_others(settings):
    settings = {"stop_words": ["the"] if "tokenizer" in settings else "auto"} | settings
    vectorizer = TfidfVectorizer(extra_stop_words=["ACME", "Straße"], **settings)
    assert vectorizer.build_analyzer()("the Acme printer Straße") == ["printer"]


def test_a_refit_forgets_the_old_vocabulary():
    vectorizer = TfidfVectorizer().fit(["pear"])
    assert vectorizer.vocabulary_ == {"pear": 0}
    assert vectorizer.fit(["plum"]).vocabulary_ == {"plum": 0}


@pytest.mark.parametrize(
    ("texts", "min_df"),
    [(["the of", "", None], 1), ([""], 1), (["pear plum"], 2), (["aa", "bb"], 2)],
)
def test_an_empty_vocabulary_has_its_own_error(texts, min_df):
    with pytest.raises(EmptyVocabularyError, match=f"min_df={min_df}"):
        TfidfVectorizer(min_df=min_df).fit(texts)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("min_df", -1),
        ("max_df", 1.5),
        ("max_features", 0),
        ("ngram_range", (2, 1)),
        ("stop_words", "french"),
        ("extra_stop_words", "acme"),
        ("token_pattern", "("),
        ("token_pattern", "(a)(b)"),
        ("tokenizer", "jieba"),
        ("analyzer", "words"),
        ("vocabulary", ["aa", "aa"]),
        ("vocabulary", {"aa": 1}),
        ("dtype", np.int32),
        ("norm", "max"),
    ],
)
def test_a_bad_parameter_is_named_before_reading(name, value):
    with pytest.raises(ValueError, match=name):
        TfidfVectorizer(**{name: value}).fit("no-such-file.csv")


def test_misuse_is_refused():
    with pytest.raises(NotFittedError):
        TfidfVectorizer().transform(["pear"])
    with pytest.raises(ValueError, match="not one str"):
        TfidfVectorizer().fit(["pear"]).transform_block("pear")
    with pytest.raises(ValueError, match=r"(?i)no documents"):
        TfidfVectorizer().fit([])
