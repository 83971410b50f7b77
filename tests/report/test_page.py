"""What the report and the notebook's table hold, for unusual results and on paper."""

import json
from html import escape
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from dskclust._describe import describe
from dskclust.report import render_report, render_summary
from dskclust.report._page import _json
from dskclust.text import LeftOut
from tests.describe.corpus import summary_of
from tests.report.corpus import MARKUP, levels_of, marked_up, one_level, thousands, three_levels


def parsed(html):
    parser, tags, texts = HTMLParser(), set(), []
    parser.handle_starttag = lambda tag, _: tags.add(tag)
    parser.handle_data = texts.append
    parser.feed(html)
    return tags, texts


def test_markup_stays_text_in_the_report(show):
    page = show(marked_up(), title=MARKUP, facts={MARKUP: MARKUP})
    assert page.title() == MARKUP
    page.fill("#search", MARKUP)
    page.click(".documents a")
    for selector in ("h1", ".facts dt", ".facts dd", "#opened .id", "#opened .text"):
        expect(page.locator(selector)).to_have_text(MARKUP)
    assert page.locator("img, b").count() == 0
    page.click("#opened a")
    for selector in ("#title", ".keywords li", ".groups bdi"):
        expect(page.locator(selector)).to_have_text(MARKUP)
    assert page.locator("img, b").count() == 0


def test_markup_stays_text_in_the_notebook_table():
    tags, texts = parsed(render_summary(marked_up()))
    assert MARKUP in texts
    assert not tags & {"script", "img", "b"}


def test_the_notebook_table_shows_the_levels_that_differ():
    texts = parsed(render_summary(three_levels()))[1]
    assert {"3 themes › 5 clusters › 9 subtopics", "Theme", "Subtopics"} <= set(texts)
    assert three_levels().names("theme")[1] in texts
    assert not {"Theme", "Subtopics"} & set(parsed(render_summary(one_level()))[1])
    assert "and 80 more clusters" in render_summary(thousands())


def test_equal_levels_are_shown_once(show):
    page = show(one_level(), "#cluster-3")
    expect(page.locator("header .figures dt")).to_have_text(
        ["Documents", "Clusters", "In no cluster"]
    )
    expect(page.locator("#levels button")).to_have_text(["Clusters 9"])
    expect(page.locator("#details .kind")).to_have_text("Cluster 3")
    expect(page.locator("#tree [aria-expanded]")).to_have_count(0)


def test_thousands_of_subtopics_make_few_elements(show):
    page = show(thousands(), "#subtopic-1234")
    expect(page.locator("#rows [aria-current] .id")).to_have_text("1234")
    page.get_by_role("link", name="All topics").click()
    page.get_by_role("button", name="Subtopics").click()
    for _ in range(2):
        page.get_by_role("button", name="Id").click()
    page.click("#next")
    expect(page.locator("#range")).to_have_text("26–50 of 2,000")
    expect(page.locator("#rows td").first).to_have_text("1974")
    assert page.locator("body *").count() < 1500


def test_print_has_the_details_and_every_cluster_in_dark_ink(show):
    page = show(thousands(), "#cluster-7", color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(18, 21, 27)")
    assert page.pdf().startswith(b"%PDF")
    assert sorted(map(int, page.locator("#appendix td.id").all_text_contents())) == [*range(100)]
    page.emulate_media(media="print")
    expect(page.locator("#appendix")).to_be_visible()
    expect(page.locator("#details .kind")).to_be_visible()
    expect(page.locator("#title")).to_have_css("color", "rgb(28, 34, 48)")


def test_without_text_there_are_still_keywords_a_map_and_search(show):
    page = show(three_levels(keep_text=False), "#q=boosters")
    assert "so it is" not in page.content()
    page.locator("#details .topics a").first.click()
    expect(page.locator("#details .kind")).to_contain_text("Cluster 3")
    assert "train-" not in page.locator("#data").text_content()
    expect(page.locator(".documents")).to_have_count(0)
    page.locator("#map").press("ArrowRight")
    expect(page.locator("#tooltip")).to_contain_text("documents")
    page.locator("#map").press("Enter")
    expect(page.locator("#details .keywords")).to_be_visible()
    expect(page.locator("#opened")).to_have_count(0)


def test_the_boilerplate_that_was_left_out_is_listed(show):
    expect(show().locator("#boilerplate")).to_have_count(0)
    texts = {"<data> <img src=x> $rows": 1200} | {f"Regards {i}": 12 for i in range(22)}
    page = show(left_out=LeftOut(texts))
    page.get_by_text("Left out as boilerplate: 23 repeated texts").click()
    first = page.locator("#boilerplate tbody tr").first
    expect(first).to_be_visible()
    expect(first.locator("td")).to_have_text(["1,200", "<data> <img src=x> $rows"])
    expect(page.locator("#boilerplate p")).to_contain_text("3 more are in boilerplate.csv")


def test_search_in_other_scripts(show):
    texts = [
        "я потерял карту вчера",
        "我的银行卡丢了iphone也丢了",
        "카드를 잃어버렸어요",
        "C++ or F#",
        "C or F",
    ]
    page = show(describe(summary_of(texts, range(5)), levels_of(range(5), range(5))))
    queries = {"Карта": "карту", "银行": "银行", "iPhone": "iphone", "카드": "카드", "c++": "C++"}
    for query, word in queries.items():
        page.fill("#search", query)
        expect(page.locator(".documents mark")).to_have_text([word])


def test_it_works_in_a_frame_that_has_no_address(show):
    page = show()
    html = render_report(three_levels(), title="Test", facts={})
    page.goto("about:blank")
    page.set_content(f'<iframe width="1300" height="800" srcdoc="{escape(html)}"></iframe>')
    frame = page.frame_locator("iframe")
    frame.locator("#rows a").nth(1).click()
    expect(frame.locator("#details .kind")).to_have_text("Cluster 1")


def test_without_scripts_the_largest_clusters_are_listed(show):
    page = show(java_script_enabled=False)
    expect(page.locator("noscript tbody tr")).to_have_count(5)


@pytest.mark.parametrize(("n_leaves", "text"), [(0, "No cluster was found"), (2, "cluster 1")])
def test_nothing_but_noise(show, n_leaves, text):
    levels = levels_of(range(n_leaves), range(n_leaves))
    page = show(describe(summary_of(["comet", "flour"], [-1, -1], n_leaves), levels))
    expect(page.locator("body")).to_contain_text(text, use_inner_text=True)


@given(st.lists(st.text() | st.sampled_from(['"text":null', "\\\n<\0"])))
def test_the_data_reads_back_whatever_its_texts(texts):
    data = {"name": texts, "documents": {"id": texts, "text": texts}}
    written = _json(data)
    assert json.loads(written) == data
    assert "<" not in written
