"""The output folder."""

import csv
import json

import numpy as np
import pandas as pd
import pytest

import dskclust as dc
from tests.topics import topic_corpus


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_load_then_save_over_itself(result, tmp_path):
    result.save(tmp_path / "out")
    before, loaded = contents(tmp_path), dc.load(tmp_path / "out")
    for _ in range(2):
        loaded.save(tmp_path / "out", overwrite=True)
    assert contents(tmp_path).keys() == before.keys()
    assert (tmp_path / "out/model/model.json").read_bytes() == before["out/model/model.json"]
    assert loaded.table.equals(result.table)
    assert loaded.clusters.equals(result.clusters)
    coarse = loaded.cut(2)
    coarse.save(tmp_path / "out", overwrite=True)
    assert coarse.table.equals(pd.read_parquet(tmp_path / "out/labels.parquet"))
    assert coarse.table.equals(result.cut(2).table)


def test_a_model_alone_predicts_but_has_no_labels(result, corpus, tmp_path):
    result.save(tmp_path / "out")
    model = dc.load(tmp_path / "out/model")
    assert model.predict(corpus[0]).tolist() == result.labels.tolist()
    with pytest.raises(ValueError, match="A model alone has no labels"):
        model.labels  # noqa: B018


@pytest.mark.parametrize(
    "edit", [lambda t: t.sort_values("cluster"), lambda t: t[1:], lambda t: t[["id", "cluster"]]]
)
def test_edited_labels_are_not_cut_wrongly(result, tmp_path, edit):
    result.save(tmp_path / "out")
    edit(result.table).to_parquet(tmp_path / "out/labels.parquet")
    with pytest.raises(ValueError, match="was changed after the fit"):
        dc.load(tmp_path / "out").cut(2).save(tmp_path / "cut")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


@pytest.mark.parametrize("name", ["notes.txt", "model/weights.bin", "report.html/draft.txt"])
def test_overwriting_spares_the_users_files(result, tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(FileExistsError, match=f"holds {name}, which dskclust did not write"):
        result.save(tmp_path, overwrite=True)
    assert contents(tmp_path) == {name: b"mine"}


def all_text(folder):
    parts = [data.decode(errors="replace") for data in contents(folder).values()]
    tables = [pd.read_parquet(path).to_csv() for path in folder.rglob("*.parquet")]
    with np.load(folder / "model/arrays.npz") as arrays:
        return "\n".join(
            [*parts, *tables, *(str(a) for a in arrays.values() if a.dtype.kind == "U")]
        )


@pytest.mark.parametrize("keep_text", [True, False])
def test_no_run_of_a_documents_words_is_kept_without_text(tmp_path, keep_text):
    def marked(texts, name):
        return [f"{text[:100]} {name} Quimby {text[100:]}" for text in texts]

    old = topic_corpus(200, 2)[0]
    old = marked(old[:40], "Ann") + old[40:]
    new = marked(topic_corpus(60, 3, topics=[2] * 60)[0], "Bob")
    dc.cluster(old, n_clusters=2, keep_text=keep_text, output=tmp_path / "fit")
    dc.load(tmp_path / "fit").update(new, output=tmp_path / "update")
    edited = dc.load(tmp_path / "update").cut(2).merge([0, 1]).split(0)
    edited.rename(lambda keywords, examples: (examples or keywords)[0]).save(tmp_path / "cut")
    runs = {" ".join(text.split()[:3]) for text in old + new} | {"ann quimby", "bob quimby"}
    for name in ("fit", "update", "cut"):
        written = all_text(tmp_path / name).lower()
        assert any(run in written for run in runs) == keep_text
        assert dc.load(tmp_path / name).clusters["keywords"].map(len).all()
    assert len(list(tmp_path.iterdir())) == 3


def test_hostile_text_stays_text(corpus, tmp_path):
    markup = "</script><img src=x>"
    frame = pd.DataFrame(
        {"=key": [f"={i}+1{markup}" for i in range(60)], markup: corpus[0][:60]},
    )
    frame[markup] = f"=cmd() {markup} " + frame[markup]
    result = dc.cluster(frame, id_column="=key", text_column=markup).update(frame)
    result.save(tmp_path / "out")
    result.assign_to(tmp_path / "labels.csv", frame)
    for path in tmp_path.rglob("*.csv"):
        with path.open(encoding="utf-8-sig", newline="") as file:
            assert not [cell for row in csv.reader(file) for cell in row if cell.startswith("=")]
    assert "<img src=x" not in (tmp_path / "out/report.html").read_text()
    assert dc.load(tmp_path / "out").labels.index.tolist() == frame["=key"].tolist()


def test_the_model_names_no_folder(corpus, tmp_path):
    pd.DataFrame({"text": corpus[0][:50]}).to_csv(tmp_path / "a.csv", index=False)
    dc.cluster(tmp_path / "a.csv", output=tmp_path / "out")
    assert tmp_path.name not in all_text(tmp_path / "out")
    assert json.loads((tmp_path / "out/model/model.json").read_text())["version"] == 4
