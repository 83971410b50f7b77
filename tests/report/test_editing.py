"""Renaming, moving and marking in the page, and the commands that take in what it saves."""

import csv
import shlex

import pandas as pd
import pytest
from playwright.sync_api import expect

import dskclust as dc
from dskclust._cli.running import run
from tests.report.corpus import MARKUP, documents

ODD_NAME = f'=1+1;=2,"x";\'y 名 {MARKUP}'


@pytest.fixture(scope="module")
def frame():
    texts = documents()["text"].to_pylist()
    # Pairs of documents share an id, and every id looks like a formula.
    return pd.DataFrame({"id": [f"=id{n % 138}" for n in range(len(texts))], "text": texts})


@pytest.fixture(scope="module")
def fitted(frame):
    return dc.cluster(frame, id_column="id").cut(3)


@pytest.fixture(scope="module")
def move(fitted):
    """A subtopic that has siblings, its cluster, and another cluster."""
    homes = fitted.subtopics.reset_index().set_index("subtopic")["cluster"]
    subtopic = homes[homes.duplicated()].index[0]
    return int(subtopic), int(homes[subtopic]), int(homes[subtopic] + 1) % 3


@pytest.fixture
def visit(browser, tmp_path):
    """Open reports at one path and in one profile, so that they share their storage."""
    contexts, faults, path = [], [], tmp_path / "report.html"

    def open_report(result, address, script="", **device):
        if not contexts:
            contexts.append(browser.new_context(reduced_motion="reduce", **device))
        path.write_text(result.report(), "utf-8")
        page = contexts[0].new_page()
        page.on("pageerror", lambda fault: faults.append(fault))
        page.on("console", lambda fault: faults.append(fault))
        page.add_init_script(script)
        page.goto(path.as_uri() + address)
        return page

    yield open_report
    contexts[0].close()
    assert faults == []


def button(page, name):
    return page.get_by_role("button", name=name, exact=True).first


def rename(page, name):
    button(page, "Rename").press("Enter")
    page.keyboard.type(name)
    page.keyboard.press("Enter")


def choose_cluster(page, label, cluster):
    button(page, label).press("Enter")
    for _ in range(page.locator(f"dialog option[value='{cluster}']").evaluate("o => o.index")):
        page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")


def test_changes_made_by_keys_reach_the_result(visit, fitted, frame, move, tmp_path, monkeypatch):
    subtopic, _, target = move
    monkeypatch.chdir(tmp_path)
    page = visit(fitted, f"#cluster-{target}")
    rename(page, ODD_NAME)
    expect(page.locator("#tree [aria-selected=true] .name")).to_have_text(ODD_NAME)
    page.goto(page.url.replace(f"cluster-{target}", f"subtopic-{subtopic}"))
    choose_cluster(page, "Move", target)
    page.goto(page.url.replace(f"subtopic-{subtopic}", f"cluster-{(target + 1) % 3}"))
    choose_cluster(page, "Mark cluster", target)
    page.reload()
    button(page, "3 changes").press("Enter")
    expect(page.locator("dialog li")).to_contain_text([ODD_NAME] * 3)
    assert page.locator("img, b").count() == 0
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    download.value.save_as(saved := download.value.suggested_filename)

    with (tmp_path / saved).open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert not any(";=" in f";{cell}" for row in rows for cell in row.values())
    is_marked = (frame["id"] == rows[-1]["id"][1:]) & frame["text"].str.startswith(rows[-1]["text"])
    (marked,) = frame.index[is_marked]
    assert fitted.labels.iloc[marked] != target
    assert fitted.correct(saved).labels.iloc[marked] == target

    fitted.save("FOLDER")
    frame.to_csv("documents.csv", index=False)
    for command in page.locator("dialog code").all_text_contents():
        assert not run(shlex.split(command.replace("INPUTS", "documents.csv"))[1:])
    after = dc.load("FOLDER")
    assert after.clusters["name"][target] == ODD_NAME
    assert after.subtopics["cluster"][subtopic] == target
    assert after.labels.iloc[marked] == target
    for other in (
        fitted.cut(2),
        fitted.move({subtopic: target}, level="subtopic").merge([0, 2]),
    ):
        for take_in in (other.rename, other.correct):
            with pytest.raises(ValueError, match="from other topics"):
                take_in(saved)


def test_changes_stay_with_their_topics_and_can_be_taken_back(visit, fitted):
    page = visit(fitted, "#cluster-0")
    rename(page, fitted.clusters["name"][1].upper())
    expect(page.get_by_role("alert")).to_contain_text("belongs to cluster 1")
    page.keyboard.press("Escape")
    expect(page.locator("#details .kind")).to_contain_text("Cluster 0")
    expect(button(page, "Rename")).to_be_focused()
    page.locator(".keywords button").first.click()
    page.go_back()
    rename(page, "Zebras")
    page.fill("#search", "zebras")
    expect(page.locator("#details .topics a").first).to_contain_text("Zebras")
    page.go_back()
    for later in (fitted.cut(2), fitted.rename({0: "Zebras"})):
        expect(visit(later, "").locator("#changes")).to_be_hidden()
    second_tab = visit(fitted, "#cluster-0")
    button(second_tab, "1 change").click()
    button(second_tab, "Take back").click()
    for tab in (second_tab, page):
        expect(tab.locator("#title")).to_have_text(fitted.clusters["name"][0])
        expect(tab.locator("#changes")).to_be_hidden()


def test_a_phone_that_refuses_storage_can_still_make_changes(visit, fitted, move):
    refuse = "Object.defineProperty(window, 'localStorage', { get() { throw new Error(); } })"
    phone = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
    page = visit(fitted, f"#subtopic-{move[0]}", refuse, **phone)
    button(page, "Move").tap()
    page.select_option("dialog select", str(move[2]))
    button(page, "OK").tap()
    expect(page.locator(".edit-buttons")).to_contain_text("moves to")
    button(page, "1 change, lost on reload").tap()
    expect(page.locator("dialog code")).to_contain_text(["dskclust edit"])
    button(page, "Take back").tap()
    expect(page.locator(".edit-buttons")).not_to_contain_text("moves to")
