"""Keeping one's place in the report: on a phone, on the map, in long lists and on paper."""

import io
import re

import numpy as np
import pdfplumber
import pytest
from playwright.sync_api import expect

from dskclust._describe import describe
from tests.describe.corpus import summary_of_matrix
from tests.report.corpus import levels_of
from tests.report.test_exploring import PHONE, a_dot, address, expect_selection, pixels_of_the_map


@pytest.fixture(scope="module")
def wide():
    """Two clusters of 30 subtopics."""
    X, leaves = np.random.default_rng(0).normal(size=(240, 8)), np.arange(60)
    return describe(summary_of_matrix(X, np.tile(leaves, 4)), levels_of(leaves // 30, leaves // 30))


def test_a_phone_shows_the_way_up_and_sorts_by_stability(show):
    page = show(address="#subtopic-1", **PHONE)
    way_up = page.locator("#path a").nth(-2)
    expect(way_up).to_be_in_viewport(ratio=0.99)
    way_up.tap()
    expect_selection(page, "cluster", 0)
    page.get_by_role("button", name="Stability").tap()
    expect(page.locator("th.stability")).to_have_attribute("aria-sort", "descending")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_tree_button_shows_the_selection(show, wide):
    page = show(wide, "#subtopic-59", **PHONE)
    page.get_by_role("button", name="Tree").tap()
    expect(page.locator('#tree [aria-selected="true"]')).to_be_in_viewport(ratio=0.99)


def test_a_double_click_zooms_and_keys_pan(show):
    page = show()
    whole = pixels_of_the_map(page)
    page.clock.install()
    page.mouse.dblclick(*a_dot(page))
    page.clock.run_for(1000)
    zoomed = pixels_of_the_map(page)
    assert address(page) == ""
    assert (zoomed != whole).any()
    page.keyboard.press("0")
    page.keyboard.press("+")
    zoomed = pixels_of_the_map(page)
    page.keyboard.press("Shift+ArrowDown")
    assert abs(pixels_of_the_map(page)[10:-90] - zoomed[90:-10]).mean() < 1e-3


def test_a_finger_pans_the_zoomed_map_up_and_down(show):
    page = show(**PHONE)
    page.tap("#zoom-in")
    box, before = page.locator("#map").bounding_box(), pixels_of_the_map(page)
    screen = page.context.new_cdp_session(page)
    for kind, y in [("touchStart", 200), ("touchMove", 170), ("touchMove", 140), ("touchEnd", 140)]:
        finger = {"x": box["x"] + 100, "y": box["y"] + y}
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [finger]})
    assert abs(pixels_of_the_map(page)[10:-70] - before[70:-10]).mean() < 1e-3
    assert page.locator("#map").bounding_box() == box


@pytest.mark.parametrize("landscape", [False, True])
def test_paper_has_every_subtopic_and_a_whole_map(show, wide, landscape):
    page = show(wide, "#cluster-1")
    with pdfplumber.open(io.BytesIO(page.pdf(format="A4", landscape=landscape))) as pdf:
        texts = [sheet.extract_text() for sheet in pdf.pages]
        maps = [(image, sheet) for sheet in pdf.pages for image in sheet.images]
    [(image, sheet)] = maps
    assert 0 < image["top"] < image["bottom"] < sheet.height
    ids = [re.findall(r"^([3-5]\d) \S", text, re.MULTILINE) for text in texts]
    assert sorted(int(found) for own in ids for found in own) == [*range(30, 60)]
    assert all("Id Name Size" in text for text, own in zip(texts, ids, strict=True) if own)
    expect(page.locator("#rows tr")).to_have_count(25)


@pytest.mark.parametrize("device", [{}, PHONE])
def test_closing_a_document_returns_to_its_place(show, device):
    page = show(address="#q=bank", **device)
    page.locator(".documents + .more").click()
    last = page.locator(".documents a").nth(14)
    last.scroll_into_view_if_needed()
    place = last.bounding_box()
    last.click()
    expect(page.locator("#opened h2")).to_be_in_viewport()
    page.get_by_label("Close the document").click()
    expect(last).to_be_focused()
    assert last.bounding_box() == place


def test_the_next_page_of_the_table_starts_at_its_top(show, wide):
    page = show(wide, viewport={"width": 1400, "height": 600})
    page.get_by_role("button", name="Subtopics").click()
    page.click("#next")
    expect(page.locator("#rows tr").first).to_be_in_viewport()
    expect(page.locator("#rows a").first).to_be_focused()
