import json

import dask
import numpy as np
import pandas as pd
import pyarrow.dataset as ds
import pytest

import dskclust as dc
from dskclust._numeric.levels import Levels
from dskclust.pipeline.sampling import output
from dskclust.pipeline.sampling.quotas import quotas


@pytest.fixture(scope="module")
def frame(many):
    """900 texts, copies of 100 of them, and a blank."""
    texts = [*many, *(text.upper() for text in many[:100]), " "]
    return pd.DataFrame({"id": range(len(texts)), "text": texts, "name": "own"})


def test_rows_are_those_of_an_export_without_copies_or_dropped_topics(deep, frame, tmp_path):
    counts = deep.sample(tmp_path / "s.parquet", frame, drop=[1, 2])
    deep.export(tmp_path / "e.parquet", frame)
    found, whole = (pd.read_parquet(tmp_path / f"{name}.parquet") for name in "se")
    pd.testing.assert_frame_equal(found, whole.loc[found["id"]].reset_index(drop=True))
    wanted = whole[:900].query("cluster not in (1, 2)")
    assert sorted(found["text"].str.lower()) == sorted(wanted["text"].str.lower())
    assert counts[["documents", "blank", "copies"]].sum().tolist() == [1001, 1, 100]
    assert (
        counts.query("written > 0")["written"].to_dict()
        == found["cluster"].value_counts().to_dict()
    )


def test_the_seed_alone_decides_the_sample_and_the_split(deep, frame, tmp_path):
    def drawn(source, seed=0):
        path = tmp_path / "s.parquet"
        deep.sample(path, source, n=300, holdout=0.2, random_state=seed, overwrite=True)
        found = pd.read_parquet(path)
        return dict(zip(found["id"].astype(int), found["split"], strict=True))

    (tmp_path / "parts").mkdir()
    shuffled = frame.sample(frac=1, random_state=0)
    for number, part in enumerate([shuffled[:100], shuffled[100:]]):
        part.to_csv(tmp_path / "parts" / f"{number}.csv", index=False)
    first = drawn(frame)
    with dask.config.set({"dskclust.block-size": "20kB", "dskclust.held-text": "0B"}):
        assert drawn(tmp_path / "parts") == first
    assert len(first) == 300
    assert 40 < list(first.values()).count("holdout") < 80
    assert len(drawn(frame, seed=1).keys() & first.keys()) < 150


@pytest.mark.parametrize(
    ("n", "balance", "expected"),
    [
        (120, True, [25, 25, 10, 60, 0]),
        (300, True, [95, 95, 10, 100, 0]),
        (920, True, [600, 200, 10, 100, 10]),
        (100, False, [60, 20, 1, 10, 9]),
    ],
)
def test_quotas_go_down_the_tree(n, balance, expected):
    levels = Levels(np.empty((0, 4)), np.array([0, 0, 1, 2]), np.array([0, 0, 0, 1]))
    assert quotas(n, np.array([600, 200, 10, 100, 90]), levels, balance).tolist() == expected


def test_large_leaves_give_exactly_their_quotas(result, corpus, tmp_path):
    rng, words = np.random.default_rng(0), " ".join(corpus[0][:3]).split()
    texts = [" ".join(rng.choice(words, 12)) for _ in range(3000)] + ["???", "???", "!!!"]
    counts = result.sample(tmp_path / "s.parquet", texts, n=1501)
    found = pd.read_parquet(tmp_path / "s.parquet")
    assert len(found) == found["text"].nunique() == counts["written"].sum() == 1501


def test_each_topic_gets_a_folder_that_can_be_replaced(deep, frame, tmp_path, monkeypatch):
    monkeypatch.setattr(output, "_FILE_BYTES", 5000)
    for level in ("theme", "cluster"):
        deep.sample(tmp_path / "s", frame, n=200, balance=True, shard_by=level, overwrite=True)
    for folder in (tmp_path / "s").iterdir():
        assert {f"cluster-{i}" for i in pd.read_parquet(folder)["cluster"]} == {folder.name}
    assert ds.dataset(tmp_path / "s").count_rows() == 200
    (tmp_path / "s" / "notes.txt").touch()
    with pytest.raises(FileExistsError, match="notes"):
        deep.sample(tmp_path / "s", frame, shard_by="cluster", overwrite=True)


def test_json_lines_keep_nested_values_when_a_file_is_cut(deep, many, tmp_path):
    rows = [{"id": f"d{i}", "text": text, "tags": [i, 1]} for i, text in enumerate(many)]
    (tmp_path / "in.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    with dask.config.set({"dskclust.block-size": "20kB"}):
        deep.sample(tmp_path / "s.jsonl", tmp_path / "in.jsonl")
    found = map(json.loads, (tmp_path / "s.jsonl").read_text().splitlines())
    assert [{name: row[name] for name in rows[0]} for row in found] == rows


def test_a_model_of_passages_adds_the_mix(many, tmp_path):
    dc.cluster(many[:200], passages=True).sample(tmp_path / "s.parquet", n=50)
    assert pd.read_parquet(tmp_path / "s.parquet")["mix"].str.contains("%").sum() == 50


def test_a_failed_run_leaves_no_output_and_can_be_run_again(deep, frame, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(output.shutil, "copyfileobj", lambda *files: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            deep.sample(tmp_path / "s", frame, n=10)
    assert not (tmp_path / "s").exists()
    deep.sample(tmp_path / "s", frame, n=10)
    assert len(pd.read_parquet(tmp_path / "s")) == 10
    assert [path.name for path in tmp_path.iterdir()] == ["s"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"balance": True}, "needs n"),
        ({"holdout": 10}, "between 0 and 1"),
        ({"drop": 99}, "no cluster 99"),
        ({"drop": range(-1, 10)}, "No document is left"),
        ({"shard_by": "id"}, "shard_by must be"),
    ],
)
def test_bad_options_are_explained(deep, options, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        deep.sample(tmp_path / "s.parquet", **options)
    assert list(tmp_path.iterdir()) == []
