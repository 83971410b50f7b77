"""Searching, groups and trends in the report, in headless Chromium."""

import re

import numpy as np
from playwright.sync_api import expect

from dskclust._describe import describe
from dskclust.report._data import page_data
from tests.describe.corpus import summary_of
from tests.report.corpus import COMETS, levels_of, three_levels
from tests.report.test_exploring import branch, name_of, search


def test_the_clusters_of_a_chosen_theme_differ_in_hue(show):
    page = show()
    branch(page, "theme", 0).click()
    styles = [dot.get_attribute("style") for dot in page.locator("#rows .dot").all()]
    first, second = (int(re.search(r"(-?\d+)\)", style)[1]) for style in styles)
    assert 60 < (first - second) % 360 < 300


def test_a_cluster_chosen_in_a_search_shows_all_its_subtopics(show):
    page = show(address="#q=thief")
    page.locator("#rows a", has_text=name_of("cluster", 0)).last.click()
    expect(page.locator("#rows td.id")).to_have_text(["0", "1"])
    expect(page.locator('#tree [aria-level="3"]')).to_have_count(2)


def test_compounds_and_names_are_searched_whole(show):
    texts = [
        "奥巴马访问",
        "马在巴黎看奥运",
        "k-means fit",
        "mean of k",
        "I can’t pay",
        "can t shirt",
    ]
    leaves = np.repeat(range(6), 3)
    made = summary_of([texts[leaf] for leaf in leaves], leaves)
    page = show(describe(made, levels_of(range(6), range(6))))
    for query, cluster in {
        "奥巴马": "0",
        "k-means": "2",
        "can't": "4",
        "奥巴马访问巴西": "0",
    }.items():
        search(page, query)
        expect(page.locator("#rows td.id")).to_have_text([cluster])


def test_back_leads_to_the_search_before(show):
    page = show()
    search(page, "rocket")
    search(page, "comet")
    page.go_back()
    expect(page.locator("#search")).to_have_value("rocket")
    page.go_back()
    expect(page.locator("#title")).to_have_text("Overview")


def test_a_group_leads_to_its_topics_and_trends(show):
    page = show(address="#q=West")
    expect(page.locator("#details")).not_to_contain_text("Not in this report")
    page.get_by_role("link", name="west", exact=True).click()
    page.reload()
    expect(page.locator("#title")).to_have_text("west")
    expect(page.locator("#rows td.size")).to_have_text(["28", "20", "18", "10"])
    page.locator("#rows a", has_text=name_of("cluster", 2)).click()
    expect(page.locator("figcaption")).to_have_text("Dec 2023: 8 documents, 100% of all")
    page.get_by_role("link", name="Show all groups").click()
    expect(page.locator("figcaption")).to_contain_text("Dec 2023: 26 documents")
    expect(page.locator(".groups .head")).to_contain_text("Of this topicOf the group")
    page.locator(".groups").get_by_role("link", name="east").click()
    expect(page.locator("#group")).to_have_value("east")


def test_without_text_a_group_has_no_period_of_a_few_documents():
    timelines = page_data(three_levels(keep_text=False))["periods"]["groups"]
    totals = np.concatenate([np.bincount(own["columns"], own["sizes"]) for own in timelines])
    assert totals[totals > 0].min() >= 10


def test_two_trends_share_a_scale(show):
    page = show(address="#cluster-2")
    page.get_by_role("button", name="Keep to compare").click()
    branch(page, "cluster", 3).click()
    lines = page.locator(".comparison polyline")
    expect(lines).to_have_count(2)
    burst, steady = (line.bounding_box() for line in lines.all())
    assert steady["y"] - burst["y"] > 50
    page.get_by_role("button", name="Stop comparing").click()
    expect(lines).to_have_count(0)


def test_a_rise_is_listed_once_under_its_date(show):
    page = show()
    page.select_option("#began", "Dec 2023")
    expect(page.locator("#rises strong")).to_have_text([name_of("subtopic", COMETS)])
