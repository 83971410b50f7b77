"""Whatever a released version saved opens whole, and answers as it did."""

import json
import shutil
import tarfile
from pathlib import Path

import dask
import pandas as pd
import pytest

import dskclust as dc
from tests.store.cases import CASES, RESULTS, answers, frame, text, texts


@pytest.fixture(autouse=True)
def _one_thread():
    with dask.config.set(scheduler="sync"):
        yield


@pytest.fixture(scope="module", params=sorted(Path(__file__).parent.glob("format-*.tar.xz")))
def released(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(request.param) as archive:
        archive.extractall(folder, filter="data")
    return folder


def version_of(released):
    return json.loads((released / "bare-dsnn/model.json").read_text())["version"]


@pytest.mark.parametrize("name", CASES)
def test_it_answers_as_before_and_again_once_saved_anew(released, name, tmp_path):
    expected = json.loads((released / f"{name}.json").read_text())
    loaded = dc.load(released / name, **CASES[name].functions)
    loaded.save(tmp_path / name)
    for saved in (loaded, dc.load(tmp_path / name, **CASES[name].functions)):
        found = answers(name, saved)
        for key, values in expected.items():
            assert found[key] == pytest.approx(values, abs=1e-4), key


@pytest.mark.parametrize("name", ["dsnn", "rachet", "no-text", "updated", "cut-finer"])
def test_it_can_be_cut_updated_and_reported(released, name):
    result = dc.load(released / name)
    updated = result.cut(2).update(texts(12, 3))
    assert updated.description.n_documents == result.description.n_documents + 12
    assert updated.clusters["keywords"][0][0] in updated.report()
    assert result.clusters["copies"].isna().all() == (version_of(released) < 4)
    assert updated.clusters["copies"].isna().all() == (version_of(released) < 4)


@pytest.mark.parametrize("name", ["dsnn", "rachet", "updated", "cut-finer"])
def test_a_new_fit_can_be_like_it(released, name):
    old = dc.load(released / name)
    result = dc.cluster(text(90, 0), like=old)
    kept = result.matches.query("match == 'kept'")["cluster"].tolist()
    assert result.clusters["size"][kept].sum() > 45
    assert result.clusters["name"][kept].tolist() == old.clusters["name"][kept].tolist()


def test_its_documents_can_be_exported_and_others_are_labelled(released, tmp_path):
    result = dc.load(released / "dsnn")
    for order in (1, -1):
        assert result.export(tmp_path / f"{order}.csv", text(90, 0)[::order]) == 92
        found = pd.read_csv(tmp_path / f"{order}.csv")["cluster"]
        assert found.tolist() == result.labels.tolist()[::order]


@pytest.mark.parametrize(("name", "source"), [("dsnn", text(90, 0)), ("updated", texts(160, 2, 4))])
def test_its_latest_input_can_be_corrected_and_no_other(released, name, source):
    result = dc.load(released / name)
    sheet = result.review(3, source=source).assign(correction=result.clusters["name"][0])
    corrected = result.correct(sheet, source=source)
    assert (corrected.labels[sheet["id"]] == 0).all()
    assert corrected.description.n_documents == result.description.n_documents
    for other in (source[::-1], source[:-1]):
        with pytest.raises(ValueError, match="is not the input"):
            result.review(3, source=other)


def test_an_update_in_place_keeps_its_labels(released, tmp_path):
    out = shutil.copytree(released / "dsnn", tmp_path / "out")
    before = pd.read_parquet(out / "labels.parquet")
    result = dc.load(out).update(texts(12, 3))
    result.save(out, overwrite=True)
    for history in (result.history, pd.read_parquet(out / "history")):
        assert history["id"].tolist() == list(range(104))
        assert history["cluster"][:92].tolist() == before["cluster"].tolist()
    dc.load(out).export(tmp_path / "a.csv", [*texts(12, 3), *text(90, 0)])
    found = pd.read_csv(tmp_path / "a.csv")["confidence"][12:]
    assert found.tolist() == pytest.approx(before["confidence"].tolist(), abs=1e-3)


def test_the_labels_of_earlier_updates_join_the_history(released, tmp_path, caplog):
    result = dc.load(released / "updated")
    files = [*sorted(released.glob("updated/earlier/*")), released / "updated/labels.parquet"]
    if version_of(released) >= 4:
        files = released.glob("updated/history/*")
    n_rows = sum(len(pd.read_parquet(file)) for file in files)
    result.cut(2).update(texts(12, 3), output=tmp_path / "out")
    assert len(dc.load(tmp_path / "out").history) == n_rows + 12
    assert ("The history lacks" in caplog.text) == (n_rows < result.description.n_documents)


def captions(table):
    """Each row's name and keywords. Format 1 parted keywords by commas."""
    listed = table["keywords"].map(lambda each: each if isinstance(each, str) else " | ".join(each))
    return list(zip(table["name"], listed.str.replace(", ", " | "), strict=True))


@pytest.mark.parametrize("name", [name for name in RESULTS if name != "no-text"])
def test_its_topics_keep_their_names_and_keywords(released, name, tmp_path):
    functions = CASES[name].functions
    dc.load(released / name, **functions).save(tmp_path / "new")
    (tmp_path / "new/model").rename(tmp_path / "alone")
    for path in (released / name, released / name / "model", tmp_path / "alone"):
        result = dc.load(path, **functions)
        for table in ("themes", "clusters", "subtopics"):
            if (file := released / name / f"{table}.csv").exists():
                written = pd.read_csv(file, keep_default_na=False)
                assert captions(getattr(result, table)) == captions(written)


def test_an_edit_rewords_only_the_topics_that_it_touches(released):
    result = dc.load(released / "many-clusters")
    before = dict(enumerate(captions(result.clusters)))
    word = result.clusters["keywords"][0][0].split()[0]
    for edited in (result.merge([0, 11]), result.rename({0: "Mine"}), result.hide_keywords([word])):
        after = dict(zip(edited.clusters.index, captions(edited.clusters), strict=True))
        assert [after[1], after[2]] == [before[1], before[2]]
    assert captions(result.rename({0: "Mine"}).rename({0: None}).clusters)[0] == before[0]


def test_what_was_typed_into_its_table_is_not_lost(released, tmp_path):
    out = shutil.copytree(released / "dsnn", tmp_path / "out")
    table = pd.read_csv(out / "clusters.csv").assign(owner="Sales")
    table.loc[1, "name"] = "Typed"
    table[::-1].to_csv(out / "clusters.csv", index=False, sep=";")
    with pytest.raises(FileExistsError, match="that the model lacks"):
        dc.load(out).save(out, overwrite=True)
    dc.load(out).rename(out / "clusters.csv").update(texts(12, 3), output=out, overwrite=True)
    assert dc.load(out).clusters.loc[1, ["name", "owner"]].tolist() == ["Typed", "Sales"]


def test_an_update_knows_its_documents(released, tmp_path):
    out = shutil.copytree(released / "columns", tmp_path / "out")
    old, new = frame(90, 0), frame(12, 1)
    result = dc.load(out).update(new)
    result.save(out, overwrite=True)
    batch = pd.concat([old[30:], new, frame(6, 2)])
    for each in (result, dc.load(out)):
        assert each.update(batch).description.n_documents == 108
    renumbered = frame(31, 3)[1:].assign(ticket=old["ticket"][:30].tolist())
    assert result.update(renumbered).description.n_documents == 132
