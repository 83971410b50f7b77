"""The report, as a reader meets it in headless Chromium."""

import shutil
from html.parser import HTMLParser

import numpy as np
import pyarrow as pa
import pytest
from playwright.sync_api import expect, sync_playwright

from dskclust.report import render_report, render_summary
from tests.describe.corpus import described, generate, summary_of, summary_of_matrix

MARKUP = "</script><!--<script><img src=x><b>{{ 1 }} & $x$"


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=["--disable-background-networking"]
        )


@pytest.fixture
def show(browser, tmp_path):
    """Open a report. Any error, or any request but for the file itself, fails the test."""
    page, faults, path = browser.new_page(), [], tmp_path / "report.html"
    page.on("pageerror", faults.append)
    page.on("console", faults.append)
    page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))

    def open_report(description, title="Test", facts=None):
        path.write_text(render_report(description, title=title, facts=facts or {}), "utf-8")
        page.goto(path.as_uri())
        return page

    yield open_report
    page.close()
    assert faults == []


@pytest.fixture(scope="module")
def summary():
    return summary_of(*generate())


@pytest.fixture(scope="module")
def marked_up():
    X, texts = np.eye(2)[[0, 0, 1]], [MARKUP] * 3
    table = pa.table({"text": texts, "id": texts})
    return described(summary_of_matrix(X, [0, 0, 1], table=table, terms=[MARKUP, "plain"]))


def test_search_select_and_link(show, summary):
    description = described(summary)
    page = show(description)
    expect(page.locator("#rows tr")).to_have_count(4)
    page.fill("#search", "ÓLIVE")
    expect(page.locator("#matches")).to_have_text("1 of 4 match")
    page.click("#rows tr")
    assert page.url.endswith("#cluster-2")
    page.reload()
    row = description.clusters.iloc[2]
    expect(page.locator("#detail h2")).to_have_text(row["name"])
    expect(page.locator(".keywords li")).to_have_text(row["keywords"])
    expect(page.locator(".examples li")).to_contain_text(row["examples"])
    page.locator("#detail button.link").first.click()
    assert page.url.endswith(f"#cluster-{row['nearest'][0]}")


def test_keys_reach_the_page(show, summary):
    page = show(described(summary))
    page.click("#search")
    page.keyboard.type("olive")
    expect(page.locator("#search")).to_have_value("olive")
    page.keyboard.press("Tab")
    expect(page.locator("#search")).not_to_be_focused()


def test_the_tree_zooms_below_the_cut_and_back(show, summary):
    page = show(described(summary, n_clusters=3))
    expect(page.locator(".band")).to_have_count(3)
    page.locator(".band", has_text="80").click()
    expect(page.locator(".band")).to_have_count(2)
    page.locator(".band").first.click()
    expect(page.locator("#detail")).to_contain_text("Part of cluster 0")
    page.get_by_role("button", name="All clusters").click()
    expect(page.locator(".band")).to_have_count(3)


def test_the_map_names_and_selects_what_is_under_the_pointer(show, summary):
    page = show(described(summary))
    page.click("#zoom-in")
    page.click("#zoom-reset")
    x, y = page.evaluate("projection()(clusters[3])")
    page.hover("#map", position={"x": x, "y": y})
    expect(page.locator("#tooltip")).to_contain_text("40 documents")
    page.click("#map", position={"x": x, "y": y})
    expect(page.locator("#detail")).to_contain_text("Cluster 3")


def test_markup_stays_text_in_the_report(show, marked_up):
    page = show(marked_up, title=MARKUP, facts={MARKUP: MARKUP})
    page.click("#rows tr")
    assert page.title() == MARKUP
    for selector in ("h1", ".facts dt", ".facts dd", "#detail h2", ".keywords li", ".examples bdi"):
        expect(page.locator(selector)).to_have_text(MARKUP)
    expect(page.locator(".examples [dir]")).to_have_text(MARKUP)
    assert page.locator("img, b").count() == 0


def test_markup_stays_text_in_the_notebook_table(marked_up):
    parser, tags, texts = HTMLParser(), set(), []
    parser.handle_starttag = lambda tag, _: tags.add(tag)
    parser.handle_data = texts.append
    parser.feed(render_summary(marked_up))
    assert MARKUP in texts
    assert not tags & {"script", "img", "b"}


def test_thousands_of_clusters_make_few_elements(show):
    X = np.random.default_rng(0).normal(size=(4000, 8))
    description = described(summary_of_matrix(X, np.arange(4000) % 2000))
    page = show(description)
    assert page.locator("body *").count() < 1500
    page.click("#more")
    expect(page.locator("#rows tr")).to_have_count(150)
    page.get_by_role("button", name="Id", exact=True).dblclick()
    expect(page.locator("#rows td").first).to_have_text("1999")
    page.fill("#search", "1234")
    expect(page.locator("#rows td").first).to_have_text("1234")
    assert "and 1,980 more" in render_summary(description)


def test_a_narrow_window_scrolls_only_down(show, summary):
    page = show(described(summary), title="a" * 80)
    page.set_viewport_size({"width": 360, "height": 700})
    expect(page.locator("aside")).to_be_hidden()
    page.click("#rows tr")
    expect(page.locator("#detail h2")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.click("#close")
    expect(page.locator("aside")).to_be_hidden()


def test_without_text_examples_are_ids(show):
    page = show(described(summary_of(["comet orbit"], [0], ids=["d7"], keep_text=False)))
    expect(page.locator(".examples li")).to_have_text("id d7")
    expect(page.locator("#tree")).to_be_hidden()


@pytest.mark.parametrize(("n_leaves", "text"), [(0, "No cluster was found"), (2, "cluster 1")])
def test_nothing_but_noise(show, n_leaves, text):
    page = show(described(summary_of(["comet", "flour"], [-1, -1], n_leaves)))
    expect(page.locator("body")).to_contain_text(text, use_inner_text=True)
