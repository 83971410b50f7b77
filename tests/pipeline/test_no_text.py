"""Without text, the report and the tables hold no id, and no word of fewer than ten documents."""

import json
import re
import tarfile
from pathlib import Path

import pandas as pd
import pytest

import dskclust as dc
from tests.describe.corpus import FOOD, SKY, SPORT, generate

SECRETS = ["quimby", "hunter", "person", "annsmith", "smallteam", "galaxies", "09:41", "manning"]


def tickets(topics, n, first=0):
    texts = generate(topics, n, seed=first)[0]
    ids = [f"person{first + i}@example.org" for i in range(len(texts))]
    days = [f"2024-03-{1 + i % 28:02} 09:41" for i in range(len(texts))]
    return pd.DataFrame({"id": ids, "text": texts, "team": "north", "day": days})


def passed_on(folder):
    files = [folder / "report.html", *folder.glob("*.csv")]
    return "\n".join(path.read_text("utf-8") for path in files).lower()


def page_data(folder):
    page = (folder / "report.html").read_text("utf-8")
    return json.loads(re.search('type="application/json">(.*?)</script>', page)[1])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Nine documents share a surname and a password. Others have rare forms of common words."""
    folder, frame = tmp_path_factory.mktemp("no-text"), tickets([SKY, FOOD], 60)
    frame.loc[:8, "text"] = "Quimby hunter2x, not Quimby, " + frame["text"][:9]
    frame.loc[10:12, "text"] += ", galaxies"
    frame.loc[20:28, "text"] += ", man"
    frame.loc[29:30, "text"] += ", Manning" * 9
    frame.loc[:8, "team"] = "smallteam"
    frame.to_csv(folder / "annsmith.csv", index=False)
    columns = {"time_column": "day", "group_column": "team"}
    dc.cluster(folder / "annsmith.csv", keep_text=False, output=folder / "fit", **columns)
    return folder


def test_nothing_rare_is_shown_after_a_fit_an_update_or_an_edit(folder, tmp_path):
    dc.load(folder / "fit").update(tickets([SPORT], 40, 200), output=tmp_path / "update")
    dc.load(tmp_path / "update").cut(3).merge([0, 1]).split(0).save(tmp_path / "edit")
    for output in (folder / "fit", tmp_path / "update", tmp_path / "edit"):
        shown = passed_on(output)
        assert [secret for secret in SECRETS if secret.lower() in shown] == []
        assert "telescope" in shown
        groups = pd.read_csv(output / "groups.csv").groupby("group")["size"].sum()
        assert groups.sum() == page_data(output)["size"]
        assert groups.drop("north").tolist() == [9]


def test_a_word_and_a_group_are_shown_once_ten_documents_have_them(folder, tmp_path):
    tenth = tickets([SKY], 1, 200).assign(text="Quimby galaxy telescope", team="smallteam")
    dc.load(folder / "fit").update(tenth, output=tmp_path / "update")
    shown = passed_on(tmp_path / "update")
    assert "quimby" in shown
    assert "smallteam" in shown
    assert "hunter" not in shown


def test_a_negation_stays_with_a_form_that_is_not_the_commonest():
    texts = [f"heater is not working, {word}" for word in FOOD * 2]
    texts += [f"work schedule, {word}" for word in SPORT * 4]
    result = dc.cluster(texts, n_clusters=2, keep_text=False)
    assert "not-working" in result.clusters["keywords"][1]


@pytest.mark.parametrize("version", [1, 3])
def test_a_released_model_shows_nothing_rare_once_saved_again(version, tmp_path):
    with tarfile.open(Path(__file__).parents[1] / f"store/format-{version}.tar.xz") as archive:
        members = [member for member in archive if member.name.startswith("./no-text/")]
        archive.extractall(tmp_path, members, filter="data")
    result = dc.load(tmp_path / "no-text")
    result.save(tmp_path / "again")
    data, vectorizer = page_data(tmp_path / "again"), result._model.text.vectorizer
    assert not any(data["documents"]["id"])
    rare = set(vectorizer.words()[vectorizer.document_frequency < 10])
    assert rare
    assert rare.isdisjoint(re.findall(r"\w+", " ".join(data["leaves"]["terms"])))
    for name in ("themes", "clusters", "subtopics", "tree"):
        table = pd.read_csv(tmp_path / f"again/{name}.csv")
        assert table["example_ids"].isna().all()
        assert rare.isdisjoint(re.findall(r"\w+", table[["name", "keywords"]].to_csv()))
