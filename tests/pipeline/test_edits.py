"""Renaming, merging, splitting and hiding keywords, and that all of it lasts."""

import csv
import pickle
from functools import reduce

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy.cluster.hierarchy import is_monotonic, is_valid_linkage

import dskclust as dc
from tests.topics import topic_corpus

LEVELS = ("theme", "cluster", "subtopic")


def names_of(result, level="cluster"):
    table = getattr(result, f"{level}s")
    return dict(zip(table[level], table["name"], strict=True))


def reloaded(result, folder):
    result.save(folder / "out", overwrite=True)
    return dc.load(folder / "out")


def splittable(result):
    return int(result.subtopics["cluster"].value_counts().idxmax())


def check_consistent(result, texts):
    """The levels nest, the tables count the labels, and predicting gives the labels again."""
    table = result.table
    placed = table[table["cluster"] >= 0]
    assert placed.groupby("subtopic")["cluster"].nunique().max() == 1
    assert placed.groupby("cluster")["theme"].nunique().max() == 1
    for level in LEVELS:
        sizes = getattr(result, f"{level}s").set_index(level)["size"]
        assert placed[level].value_counts().to_dict() == sizes.to_dict()
    assert placed["name"].tolist() == placed["cluster"].map(names_of(result)).tolist()
    assert result.assign(texts).to_pandas().equals(table)


def test_labels_have_three_levels(deep, many):
    check_consistent(deep, many)
    for level in LEVELS:
        assert_array_equal(deep.predict(many, level=level), deep.table[level])
    blank = deep.assign([""]).to_pandas().iloc[0]
    assert blank[list(LEVELS)].tolist() == [-1] * 3
    assert pd.isna(blank["name"])


def test_several_merges_in_one_call_apply_in_turn(deep, many):
    named, merges = deep.rename({5: "Mine", 8: "Yours"}), ([3, 5], [7, 8], [1, 3])
    at_once, in_turn = named.merge(*merges), reduce(dc.Result.merge, merges, named)
    check_consistent(at_once, many)
    assert at_once.table[list(LEVELS)].equals(in_turn.table[list(LEVELS)])
    assert names_of(at_once) == names_of(in_turn)
    assert (names_of(at_once)[1], names_of(at_once)[7]) == ("Mine", "Yours")
    with pytest.raises(ValueError, match="There is no cluster 5"):
        deep.merge([3, 5], [5, 7])


def test_cut_goes_both_ways_and_keeps_the_names_that_it_can(deep, many, caplog):
    named = deep.rename({i: f"Mine {i}" for i in range(10)})
    for n_clusters in (2, 9, 11, 20):
        cut = named.cut(n_clusters)
        assert cut.n_clusters == n_clusters
        check_consistent(cut, many)
        for number, name in names_of(cut).items():
            if name.startswith("Mine"):
                assert_array_equal(cut.labels == number, deep.labels == int(name[5:]))
    assert sum(name.startswith("Mine") for name in names_of(named.cut(11)).values()) == 9
    assert "drops their names: 'Mine" in caplog.text


@pytest.mark.parametrize("level", LEVELS)
def test_a_name_lasts_through_saving_and_updating(deep, many, tmp_path, level):
    named = reloaded(deep.rename({1: "Lost card"}, level=level), tmp_path)
    assert names_of(named, level) == names_of(deep, level) | {1: "Lost card"}
    assert "Lost card" in (tmp_path / "out/report.html").read_text()
    check_consistent(named, many)
    updated = reloaded(named.update(topic_corpus(200, 25, topics=[24, 0] * 100)[0]), tmp_path)
    assert names_of(updated, level)[1] == "Lost card"
    assert names_of(named.rename({1: None}, level=level), level) == names_of(deep, level)


def test_a_merge_touches_no_other_cluster(deep, many, tmp_path):
    themes = deep.clusters["theme"]
    other = int(themes[themes != themes[0]].index[0])
    merged = reloaded(deep.rename({other: "Cards"}).merge([other, 0]), tmp_path)
    assert_array_equal(merged.labels, deep.labels.replace(other, 0))
    expected = {i: name for i, name in names_of(deep).items() if i != other}
    assert names_of(merged) == expected | {0: "Cards"}
    assert other not in merged.assign(many).sizes().index
    check_consistent(merged, many)


def test_a_merge_tells_which_names_it_drops(deep, caplog):
    named = deep.rename({0: "Cards", 1: "Refunds"})
    assert names_of(named.merge([0, 2]))[0] == "Cards"
    assert not caplog.text
    assert names_of(named.merge([0, 1]))[0] == "Cards"
    assert "drops their names: 'Refunds'" in caplog.text
    named = deep.rename({1: "Money"}, level="theme")
    emptying = deep.clusters.query("theme == 1")["cluster"]
    assert "Money" not in names_of(named.move(dict.fromkeys(emptying, 0)), "theme").values()
    assert "drops their names: 'Money'" in caplog.text


def test_a_move_takes_a_topic_with_its_documents(deep, many, tmp_path):
    to = int(deep.clusters["theme"][0] == 0)
    moved = reloaded(deep.move({0: to}), tmp_path)
    assert moved.clusters["theme"].tolist() == [to, *deep.clusters["theme"][1:]]
    assert_array_equal(moved.labels, deep.labels)
    assert names_of(moved) == names_of(deep)
    check_consistent(moved, many)
    number = splittable(deep)
    leaf = deep.subtopics.query("cluster == @number").index[0]
    to = int((deep.clusters["theme"] != deep.clusters["theme"][number]).idxmax())
    moved = deep.move({leaf: to}, level="subtopic")
    assert_array_equal(moved.labels, np.where(deep.table["subtopic"] == leaf, to, deep.labels))
    check_consistent(moved, many)


def test_a_result_from_before_an_edit_does_not_undo_it(deep, many, tmp_path):
    out = tmp_path / "out"
    deep.cut(10).save(out)
    early, late = dc.load(out), dc.load(out).rename({0: "Later"})
    late.save(out, overwrite=True)
    for stale in (early, early.rename({1: "Other"})):
        with pytest.raises(FileExistsError, match="has changed since this result was loaded"):
            stale.save(out, overwrite=True)
    with pytest.raises(FileExistsError, match="has changed since"):
        early.update(many[:20], output=out, overwrite=True)
    early.rename({0: "Later"}).save(out, overwrite=True)
    late.clusters.loc[1, "name"] = "Typed"
    late.save(out, overwrite=True)
    late.merge([4, 5]).save(out, overwrite=True)
    assert dc.load(out).clusters["name"][:2].tolist() == ["Later", "Typed"]


def test_a_split_parts_a_cluster_by_its_subtopics(deep, many, tmp_path):
    number = splittable(deep)
    split = reloaded(deep.rename({number: "Mine"}).split(number), tmp_path)
    assert_array_equal(split.labels.replace(10, number), deep.labels)
    assert split.clusters["size"][number] >= split.clusters["size"][10] > 0
    assert names_of(split)[number] == "Mine"
    check_consistent(split, many)
    n_subtopics = (deep.subtopics["cluster"] == number).sum()
    assert deep.split(number, into=n_subtopics).n_clusters == 9 + n_subtopics


def test_an_id_never_goes_to_another_topic(deep, tmp_path):
    merged = reloaded(deep.merge([0, 9]), tmp_path)
    assert set(names_of(merged.split(0))) == {*range(9), 10}
    updated = merged.update(topic_corpus(200, 25, topics=[24] * 200)[0])
    assert updated.changes.query("is_new")["cluster"].min() == 10


@settings(max_examples=10)
@given(st.data())
def test_any_run_of_edits_leaves_a_sound_tree(deep, many, data):
    result = deep
    for level in data.draw(st.lists(st.sampled_from(LEVELS[:2]), min_size=2, max_size=4)):
        counts = getattr(result, f"{LEVELS[LEVELS.index(level) + 1]}s")[level].value_counts()
        if len(counts) > 1 and (counts.max() == 1 or data.draw(st.booleans())):
            ids = data.draw(st.sets(st.sampled_from(sorted(counts.index)), min_size=2, max_size=3))
            result = result.merge(ids, level=level)
        elif counts.max() > 1:
            result = result.split(counts.idxmax(), level=level)
    check_consistent(result, many)
    linkage = result.description.levels.linkage
    assert is_valid_linkage(linkage)
    assert is_monotonic(linkage)
    # A subtree of n leaves has 2n - 1 nodes.
    leaves = result.subtopics["cluster"].value_counts()
    assert result.tree["cluster"].value_counts()[leaves.index].equals(2 * leaves - 1)


def test_hidden_keywords_stay_hidden(deep, many, tmp_path):
    word = deep.clusters["keywords"][0][0].split()[0]
    hidden = reloaded(deep.hide_keywords([word.upper()]), tmp_path)
    assert_array_equal(hidden.labels, deep.labels)
    for result in (hidden, hidden.update(many[:100]), hidden.cut(3)):
        for table in (result.themes, result.clusters, result.subtopics):
            assert word not in " ".join([*table["name"], *table["keywords"].sum()])


def test_a_function_names_topics(deep):
    def shout(keywords, examples):
        assert all(isinstance(text, str) for text in keywords + examples)
        return None if keywords == deep.clusters["keywords"][0] else keywords[0].upper()

    expected = {row.cluster: row.keywords[0].upper() for row in deep.clusters[1:].itertuples()}
    assert names_of(deep.rename(shout)) == names_of(deep) | expected


def test_a_name_set_in_the_table_is_kept(deep, many, tmp_path):
    result = reloaded(deep, tmp_path)
    assert "Typed" not in set(result.table["name"])
    result.clusters.loc[2, "name"] = "Typed"
    assert set(result.table.query("cluster == 2")["name"]) == {"Typed"}
    assert names_of(reloaded(result, tmp_path))[2] == "Typed"
    result.clusters.loc[3, "name"] = "typed"
    with pytest.raises(ValueError, match="2 and 3 would both be named"):
        result.save(tmp_path / "other")
    result.clusters.loc[3, "name"] = "Mended"
    assert names_of(result.merge([0, 1]))[3] == "Mended"


def test_a_typed_name_belongs_to_one_result_and_can_be_taken_back():
    first = dc.cluster(["red fox", "red fox den", "red fox cub", "blue whale"], n_clusters=2)
    automatic, second = names_of(first, "theme")[1], first.rename({0: "Foxes"})
    first.clusters.loc[1, "name"] = "Whales"
    third = pickle.loads(pickle.dumps(first))
    assert names_of(first, "theme")[1] == first.table["name"][3] == "Whales"
    assert names_of(second)[1] == automatic
    first.clusters.loc[1, "name"] = ""
    assert names_of(first, "theme")[1] == first.table["name"][3] == automatic
    assert names_of(third)[1] == "Whales"


@pytest.mark.parametrize("form", ["utf-8-sig ,", "cp1252 ;", "utf-16 \t", "xlsx"])
def test_names_come_back_from_a_spreadsheet(deep, tmp_path, form):
    deep.rename({2: "Old", 4: "=Guarded"}).save(tmp_path / "out")
    with (tmp_path / "out/clusters.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    for number, name in {0: "Café; crème", 1: "'+1 votes", 2: "", 3: "007"}.items():
        rows[number][header.index("name")] = name
    rows = [header, *rows[::-1], [""] * len(header)]
    path = tmp_path / ("names.xlsx" if form == "xlsx" else "names.csv")
    if form == "xlsx":
        book = openpyxl.Workbook()
        for first, *others in rows:
            book.active.append([int(first) if first.isdecimal() else first, *others])
        book.save(path)
    else:
        encoding, delimiter = form.split(" ")
        with path.open("w", encoding=encoding, errors="replace", newline="") as file:
            csv.writer(file, delimiter=delimiter).writerows(rows)
    named = dc.load(tmp_path / "out").rename(path)
    assert names_of(named) == names_of(deep) | {
        0: "Café; crème",
        1: "+1 votes",
        3: "007",
        4: "=Guarded",
    }
    # Names that were left alone still follow their keywords.
    word = deep.clusters["keywords"][5][0]
    assert word not in names_of(named.hide_keywords([word]))[5]


def test_names_typed_into_the_folder_are_not_overwritten(deep, many, tmp_path):
    out, file = tmp_path / "out", tmp_path / "out/clusters.csv"
    deep.save(out)
    table = pd.read_csv(file)
    table.loc[[1, 2], "name"] = ["Typed", "Typed too"]
    table.to_csv(file, index=False)
    with pytest.raises(FileExistsError, match="names that the model lacks, such as 'Typed'"):
        dc.load(out).merge([4, 5]).save(out, overwrite=True)
    with pytest.raises(FileExistsError, match="names that the model lacks"):
        dc.load(out / "model").update(many[:20], output=out, overwrite=True)
    dc.load(out).rename(file).merge([1, 2]).save(out, overwrite=True)
    assert names_of(dc.load(out))[1] == "Typed"


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda r: r.rename({99: "a"}), "There is no cluster 99"),
        (lambda r: r.rename({-1: "a"}), "There is no cluster -1"),
        (lambda r: r.rename({"1": "a"}), "There is no cluster '1'"),
        (lambda r: r.rename({1: 5}), "must be a str, not 5"),
        (lambda r: r.rename({1: " "}), "is blank"),
        (lambda r: r.rename({1: "a", 2: "A"}), "1 and 2 would both be named"),
        (lambda r: r.rename({1: r.clusters["name"][0]}), "0 and 1 would both be named"),
        (lambda r: r.rename({1: "a"}, level="topic"), "level must be one of"),
        (lambda r: r.rename(["a"]), "a dict, a function or a path"),
        (lambda r: r.merge([1, 1]), "two different clusters"),
        (lambda r: r.merge([1, 2]).merge([2, 3]), "There is no cluster 2"),
        (lambda r: r.merge([1, 2], level="subtopic"), "finest level"),
        (lambda r: r.move({1: 99}), "There is no theme 99"),
        (lambda r: r.move({1: 0}, level="theme"), "level must be one of"),
        (lambda r: r.split(0, into=99), "too few to split in 99"),
        (lambda r: r.cut(24).split(0), "holds one subtopic"),
    ],
)
def test_bad_edits_are_named_and_change_nothing(deep, edit, message):
    before = names_of(deep)
    with pytest.raises(ValueError, match=message):
        edit(deep)
    assert names_of(deep) == before


def test_an_update_renames_only_what_has_changed_and_says_so(result, tmp_path):
    same = result.update(topic_corpus(300, 5, seed=3)[0])
    assert names_of(reloaded(same, tmp_path)).items() >= names_of(result).items()
    assert not same.changes["old_name"].any()
    # New documents of cluster 0 that lack the words of its name, and outnumber the old ones.
    texts = topic_corpus(1500, 5, topics=[0] * 1500, seed=4)[0]
    number = np.bincount(result.predict(texts[:20], assign_all=True)).argmax()
    old = names_of(result)[number]
    dropped = set(old.replace(",", "").split())
    drifted = result.update([" ".join(w for w in t.split() if w not in dropped) for t in texts])
    assert names_of(drifted)[number] != old
    assert reloaded(drifted, tmp_path).changes["old_name"][number] == old


def test_updates_in_place_keep_every_earlier_label(corpus, tmp_path):
    out, tables = tmp_path / "out", []
    dc.cluster(corpus[0][:200], n_clusters=5, output=out)
    for texts in (corpus[0][200:300], corpus[0][300:400]):
        tables.append(pd.read_parquet(out / "labels.parquet"))
        dc.load(out / "model").update(texts, output=out, overwrite=True)
        dc.load(out).rename({0: "Mine"}).save(out, overwrite=True)
    history = pd.read_parquet(out / "history")
    assert history["id"].tolist() == list(range(400))
    assert history["subtopic"][:300].tolist() == pd.concat(tables)["subtopic"].tolist()
    assert set(history["name"][history["cluster"] == 0]) == {"Mine"}
    assert dc.load(out).table["id"].tolist() == list(range(100))
    assert dc.load(out).changes["name"][0] == "Mine"
    with pytest.raises(FileExistsError, match="a model alone has none"):
        dc.load(out / "model").rename({1: "Other"}).save(out, overwrite=True)
    dc.cluster(corpus[0][:50], output=out, overwrite=True)
    assert len(pd.read_parquet(out / "history")) == 50
