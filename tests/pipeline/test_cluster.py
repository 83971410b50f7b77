import gc
import pickle
import shutil

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from sklearn import cluster as sklearn_cluster
from sklearn.datasets import make_blobs
from sklearn.feature_extraction import text as sklearn_text
from sklearn.metrics import adjusted_rand_score

import dskclust as dc
from tests.topics import topic_corpus, topic_counts


def test_topics_are_found_and_described(result, corpus):
    texts, topics = corpus
    assert adjusted_rand_score(topics, result.labels) > 0.95
    assert result.labels.index.tolist() == list(range(600))
    assert result.table.columns.tolist() == [
        "id",
        "cluster",
        "confidence",
        "name",
        "theme",
        "subtopic",
    ]
    assert result.clusters["size"].tolist() == np.bincount(result.labels + 1)[1:].tolist()
    assert result.clusters["size"].is_monotonic_decreasing
    for row in result.clusters.itertuples():
        assert result.predict([" ".join(row.keywords)]).tolist() == [row.cluster]
        assert texts[int(row.example_ids[0])].startswith(row.examples[0][:50])
    assert repr(result) == "<Result: 5 clusters of 600 documents>"
    assert result.clusters["name"][0] in result._repr_html_()


@pytest.mark.parametrize("form", ["series", "frame", "dask", "glob", "paths", "documents"])
def test_every_form_of_input_gives_the_same_labels(result, corpus, tmp_path, form):
    frame = pd.DataFrame({"key": [f"k{i}" for i in range(600)], "body": corpus[0]})
    frame[:250].to_parquet(tmp_path / "a.parquet")
    frame[250:].to_csv(tmp_path / "b.csv", index=False)
    columns = {"text_column": "body", "id_column": "key"}
    series = frame.set_index("key")["body"]
    source, options = {
        "series": lambda: (series, {}),
        "frame": lambda: (frame, columns),
        "dask": lambda: (dd.from_pandas(series, npartitions=3, sort=False), {}),
        "glob": lambda: (f"{tmp_path}/*", columns),
        "paths": lambda: (sorted(tmp_path.iterdir()), columns),
        "documents": lambda: (dc.read_documents(tmp_path, **columns), {}),
    }[form]()
    other = dc.cluster(source, n_clusters=5, **options)
    assert other.table["id"].tolist() == frame["key"].tolist()
    assert_array_equal(other.labels, result.labels)
    # The columns of the fit need not be named again.
    assert other.assign(source).to_pandas().equals(other.table)


@pytest.mark.parametrize("ids", [np.arange(200)[::-1], [f"k{i}" for i in range(200)]])
@pytest.mark.parametrize("index", [None, np.arange(200)[::-1] + 50, [7] * 200])
def test_labels_line_up_with_a_pandas_input(corpus, ids, index):
    frame = pd.DataFrame({"id": ids, "text": corpus[0][:200]}, index=index)
    result = dc.cluster(frame, n_clusters=5)
    assert result.table["id"].tolist() == list(ids)
    for each in (result, result.rename({0: "Mine"}), result.update(frame)):
        assert frame.assign(topic=each.labels)["topic"].tolist() == each.table["cluster"].tolist()


@pytest.mark.parametrize("form", ["arrow", "polars", "tokens"])
def test_other_containers(result, corpus, form):
    source = [text.split() for text in corpus[0]]
    if form != "tokens":
        source = pa.table({"note": ["x"] * 600, "text": corpus[0]})
    if form == "polars":
        source = pytest.importorskip("polars").from_arrow(source)
    other = dc.cluster(source, n_clusters=5)
    assert_array_equal(other.labels, result.labels)
    assert_array_equal(other.predict(source), result.labels)
    assert len(other.documents(0)) == other.clusters["size"][0]


def test_extra_stop_words_are_left_out_of_fits_and_updates(result, corpus):
    words = [keywords[0].split()[0] for keywords in result.clusters["keywords"]]
    other = dc.cluster(corpus[0], n_clusters=5, extra_stop_words=words).update(corpus[0][:100])
    assert not set(words) & set(other.vectorizer.get_feature_names_out())
    assert other.predict([" ".join(words)]).tolist() == [-1]


def test_times_and_groups_are_counted_through_edits_and_updates(corpus, tmp_path):
    days = [f"{1 + i % 28}/{1 + i % 12}/2024" for i in range(600)]
    frame = pd.DataFrame({"text": corpus[0], "day": days, "team": ["a", "b", "c"] * 200})
    fit = dc.cluster(frame[:400], n_clusters=5, time_column="day", group_column="team")
    fit.merge([0, 1]).save(tmp_path / "out")
    first = dc.load(tmp_path / "out")
    second = first.update(frame[400:])
    frame["cluster"] = [*first.labels, *second.labels]
    groups = second.groups.set_index(["cluster", "group"])["size"]
    assert groups[groups > 0].to_dict() == frame.groupby(["cluster", "team"]).size().to_dict()
    totals = second.trends.groupby("cluster")["size"].sum()
    assert totals[totals > 0].to_dict() == frame["cluster"].value_counts().to_dict()
    assert pd.read_csv(tmp_path / "out/trends.csv").columns.tolist() == [*first.trends]
    # These dates could be read either way, but the fit has shown that the day comes first.
    for day in ("2/1/2025", "2025-01-02"):
        later = first.update(frame[400:].assign(day=day)).trends.query("size > 0")
        assert "2024-12" < str(later["period"].max()) < "2025-01-15"
    # A label does not depend on the date, so a bad one stops no prediction.
    assert_array_equal(first.predict(frame[:400].assign(day="soon")), first.labels)


def test_rows_without_words_keep_their_place(corpus):
    blanks = [None, "", "  \n", "the and of it", float("nan"), "12345 ..."]
    result = dc.cluster([*blanks, *corpus[0][:200], ""])
    assert result.labels[[*range(6), 206]].tolist() == [-1] * 7
    assert (result.labels[6:206] >= 0).mean() > 0.9
    assert not result.table["confidence"][:6].any()
    assert result.predict(blanks).tolist() == [-1] * 6
    assert (result.predict(blanks, assign_all=True) >= 0).tolist() == [0, 0, 0, 1, 0, 1]


@pytest.mark.parametrize("method", ["dsnn", "rachet"])
@pytest.mark.parametrize("count", [1, 3, 99])
def test_few_documents(corpus, tmp_path, method, count):
    texts = corpus[0][:count]
    dc.cluster(texts, method=method, output=tmp_path / "out")
    result = dc.load(tmp_path / "out")
    assert (result.labels >= 0).mean() > 0.9
    assert_array_equal(result.predict(texts), result.labels)
    assert result.cut(1).n_clusters == 1
    assert len(result.update(corpus[0][-1:]).labels) == 1


def test_documents_that_share_no_word():
    texts = [f"word{chr(97 + i % 26)}{chr(97 + i // 26)}" for i in range(120)]
    result = dc.cluster(texts)
    assert_array_equal(result.predict(texts), result.labels)


def test_a_vectorizer_of_ones_own(corpus):
    texts, topics = corpus
    vectorizer = dc.TfidfVectorizer(ngram_range=(1, 2), min_df=3)
    result = dc.cluster(texts, n_clusters=5, vectorizer=vectorizer)
    assert not hasattr(vectorizer, "terms_")
    assert any(" " in term for term in result.vectorizer.get_feature_names_out())
    assert adjusted_rand_score(topics, result.labels) > 0.95
    assert result.update(topic_corpus(100, 6, topics=[5] * 100)[0]).n_clusters > 5


def test_an_estimator_of_ones_own(corpus):
    estimator = dc.RACHET(n_clusters=5, linkage="average")
    result = dc.cluster(corpus[0], method=estimator, random_state=3)
    assert not hasattr(estimator, "model_")
    assert (result.estimator.linkage, result.estimator.random_state) == ("average", 3)
    assert result.n_clusters == 5


@pytest.mark.parametrize("method", ["dsnn", "kmeans"])
@pytest.mark.parametrize("convert", [sp.csr_array, sp.coo_matrix, sp.csr_array.toarray])
def test_count_matrices(method, convert):
    counts, topics = topic_counts(300, 3)
    result = dc.cluster(convert(counts), method=method, n_clusters=3)
    assert adjusted_rand_score(topics, result.labels) > 0.95
    assert_array_equal(result.predict(counts[:20]), result.labels[:20])


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_coordinates_are_not_taken_for_counts(metric):
    points, blobs = make_blobs(300, centers=[[100, 10], [10, 100], [80, 80]], random_state=0)
    points = points.round() if metric == "euclidean" else points - 50
    result = dc.cluster(sp.csr_array(points), method="kmeans", metric=metric, n_clusters=3)
    assert result.vectorizer is None
    assert adjusted_rand_score(blobs, result.labels) == 1


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ([], {}, "no documents"),
        (["", None, "the"], {}, "is empty, or only stop words"),
        (["red fox", "red fox"], {"n_clusters": 2}, "Ask for 1 or fewer"),
        ([__file__.replace(".py", ".csv"), 5], {}, "Document 1 must be str"),
        (sp.eye_array(3), {"text_column": "a"}, "text_column is for documents"),
        (["red fox"], {"extra_stop_words": "red"}, "must be a list"),
        (sp.eye_array(3), {"vectorizer": dc.TfidfVectorizer()}, "vectorizer is for documents"),
        # The source of these is missing too, which shows that nothing was read.
        ("absent", {"n_clusters": 0}, "n_clusters must be"),
        ("absent", {"n_cluster": 3}, "no option n_cluster. It has: .*n_clusters"),
        ("absent", {"method": "lda"}, "method must be one of 'dsnn'"),
        ("absent", {"method": "kmeans"}, "needs n_clusters"),
        ("absent", {"method": "snn", "min_shared": -1}, "min_shared must be"),
        ("absent", {"method": "snn", "metric": "l1"}, "metric must be"),
        ("absent", {"method": sklearn_cluster.KMeans()}, "or a dskclust estimator"),
        ("absent", {"vectorizer": sklearn_text.CountVectorizer()}, "dskclust.TfidfVectorizer"),
        ("absent", {"random_state": -1}, "random_state must be"),
    ],
)
def test_mistakes_are_named(source, options, message):
    with pytest.raises(ValueError, match=message):
        dc.cluster(source, **options)


def test_file_names_are_not_clustered_as_texts(tmp_path):
    (tmp_path / "a.csv").write_text("text\nred fox\n")
    with pytest.raises(ValueError, match="these name files"):
        dc.cluster([str(tmp_path / "a.csv")])
    with pytest.raises(ValueError, match="give the columns to read_documents"):
        dc.cluster(dc.read_documents(tmp_path), text_column="body")


def test_a_result_outlives_the_copy_that_was_saved(corpus, tmp_path):
    result = dc.cluster(corpus[0][:50])
    result.save(tmp_path / "out")
    loaded = dc.load(tmp_path / "out")
    shutil.rmtree(tmp_path / "out")
    assert len(result.labels) == 50
    with pytest.raises(ValueError, match="was moved or replaced"):
        loaded.labels  # noqa: B018


def test_a_pickled_result_keeps_its_labels(result, corpus):
    pickled = pickle.dumps(dc.cluster(corpus[0], n_clusters=5))
    gc.collect()
    assert pickle.loads(pickled).table.equals(result.table)
