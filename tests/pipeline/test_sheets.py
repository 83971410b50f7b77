"""Edits made in the tables of an output folder."""

import shutil

import pandas as pd
import pytest

import dskclust as dc
from tests.topics import topic_corpus

either_form = pytest.mark.parametrize("dropped", [[], ["check"]], ids=["whole", "no check"])


@pytest.fixture
def out(deep, tmp_path):
    deep.save(tmp_path / "out")
    return tmp_path / "out"


def edited(file, cells, to=None, dropped=()):
    """Set cells by id and column, as a person would in a spreadsheet."""
    table = pd.read_csv(file, dtype=str, keep_default_na=False).drop(columns=list(dropped))
    for (number, column), value in cells.items():
        table.loc[table.iloc[:, 0] == str(number), column] = str(value)
    table.to_csv(to or file, index=False)
    return to or file


@either_form
def test_a_sheet_from_other_topics_is_refused(deep, out, dropped):
    sheet = edited(out / "clusters.csv", {(0, "name"): "Refunds"}, dropped=dropped)
    other_fit = dc.cluster(topic_corpus(300, 12, seed=5)[0], n_clusters=10)
    for result in (other_fit, deep.cut(12), deep.cut(9), deep.merge([1, 2])):
        with pytest.raises(ValueError, match="is from other topics"):
            result.rename(sheet)


@either_form
def test_a_sheet_outlasts_an_update(deep, many, out, dropped):
    sheet = edited(out / "clusters.csv", {(0, "name"): "Refunds"}, dropped=dropped)
    updated = deep.update(many[:200])
    expected = ["Refunds", *updated.clusters["name"][1:]]
    assert updated.rename(sheet).clusters["name"].tolist() == expected


@either_form
def test_an_untouched_row_does_not_undo_a_later_rename(deep, out, dropped):
    sheet = edited(out / "clusters.csv", {(0, "name"): "Refunds"}, dropped=dropped)
    named = deep.rename({1: "Later"}).rename(sheet)
    assert named.clusters["name"][:2].tolist() == ["Refunds", "Later"]


def test_a_given_name_in_a_sheet_counts_only_if_it_was_typed_there(deep, tmp_path):
    first = deep.rename({0: "=A;-b", 1: "Old"})
    first.save(tmp_path / "out")
    automatic = deep.clusters["name"][1]
    later = first.rename({0: "New", 1: "Newer"})
    sheet = edited(tmp_path / "out/clusters.csv", {(1, "name"): automatic})
    assert later.rename(sheet).clusters["name"][:2].tolist() == ["New", automatic]


def test_two_people_edit_copies_of_one_sheet(deep, out, tmp_path):
    to = int(deep.clusters["theme"][0] == 0)
    first = edited(out / "clusters.csv", {(0, "theme"): to, (0, "note"): "a"}, tmp_path / "a.csv")
    second = edited(out / "clusters.csv", {(1, "name"): "B", (1, "note"): "b"}, tmp_path / "b.csv")
    for result in (deep.rename([first, second]), deep.rename(first).rename(second)):
        assert (result.clusters["theme"][0], result.clusters["name"][1]) == (to, "B")
        assert result.clusters["note"][:3].tolist() == ["a", "b", ""]
    third = edited(out / "clusters.csv", {(1, "name"): "C"}, tmp_path / "c.csv")
    with pytest.raises(ValueError, match="differ in the name of cluster 1: 'B' and 'C'"):
        deep.rename([second, third])


def test_a_changed_cluster_moves_a_subtopic(deep, out):
    to = int(deep.subtopics["cluster"][0] == 0)
    sheet = edited(out / "subtopics.csv", {(0, "cluster"): deep.clusters["name"][to].upper()})
    assert deep.rename(sheet).table.equals(deep.move({0: to}, level="subtopic").table)


@pytest.mark.parametrize(
    ("name", "cells", "message"),
    [
        ("clusters", {(3, "cluster"): 2}, "two rows for cluster 2"),
        ("clusters", {(3, "cluster"): 30}, "that id was changed"),
        ("clusters", {(3, "theme"): "Money"}, "'Money', and there is no such theme"),
        ("clusters", {(3, "theme"): ""}, "no such theme"),
        ("subtopics", {(i, "theme"): 0 for i in range(24)}, "is in the theme of its cluster"),
    ],
)
def test_a_change_that_cannot_be_made_is_refused(deep, out, name, cells, message):
    with pytest.raises(ValueError, match=message):
        deep.rename(edited(out / f"{name}.csv", cells))


def test_a_table_saved_from_pandas_brings_only_its_edits(deep, tmp_path):
    deep.clusters.assign(name=["Mine", *deep.clusters["name"][1:]]).to_csv(tmp_path / "a.csv")
    assert deep.rename(tmp_path / "a.csv").clusters.equals(deep.rename({0: "Mine"}).clusters)


def test_notes_stay_with_their_topics(many, out, caplog):
    sheet = edited(out / "clusters.csv", {(0, "Notes"): "=ask Sales", (1, "Notes"): "Two\nlines"})
    with pytest.raises(FileExistsError, match="such as '=ask Sales' for the Notes of cluster 0"):
        dc.load(out).rename({2: "Mine"}).save(out, overwrite=True)
    dc.load(out).rename(sheet).update(many[:50], output=out, overwrite=True)
    assert pd.read_csv(sheet)["Notes"][:2].tolist() == ["'=ask Sales", "Two\nlines"]
    result = dc.load(out)
    assert result.merge([0, 1]).clusters["Notes"][0] == "=ask Sales; Two\nlines"
    assert result.rename(edited(sheet, {(0, "Notes"): ""})).clusters["Notes"][0] == ""
    assert not caplog.text
    result.cut(1)
    assert "drops these notes: '=ask Sales'" in caplog.text


def test_typed_names_are_safe_in_a_copy_of_the_folder(deep, many, out, tmp_path):
    edited(out / "clusters.csv", {(0, "name"): "Typed"})
    copy = shutil.copytree(out, tmp_path / "copy", copy_function=shutil.copyfile)
    for result in (dc.load(copy).merge([1, 2]), deep):
        with pytest.raises(FileExistsError, match="such as 'Typed'"):
            result.save(copy, overwrite=True)
    with pytest.raises(FileExistsError, match="such as 'Typed'"):
        dc.cluster(many, output=copy, overwrite=True)


def test_a_sheet_that_was_only_saved_again_is_replaced(out):
    edited(out / "clusters.csv", {})
    dc.load(out).cut(3).save(out, overwrite=True)
    assert len(pd.read_csv(out / "clusters.csv")) == 3


def test_a_change_in_any_other_table_is_not_erased(out):
    edited(out / "tree.csv", {(0, "note"): "Mine"})
    with pytest.raises(FileExistsError, match=r"tree\.csv was changed"):
        dc.load(out).cut(3).save(out, overwrite=True)
