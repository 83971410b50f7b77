"""Going through the report with a mouse and a keyboard, in headless Chromium."""

import io
import re
from base64 import b64decode

import numpy as np
import pytest
from matplotlib.image import imread
from playwright.sync_api import expect

from tests.report.corpus import COMETS, N_NOISE, documents, three_levels

PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}


def name_of(level, topic):
    return three_levels().names(level)[topic]


def text_of(document):
    return documents()["text"][int(document.removeprefix("train-"))].as_py()


def address(page):
    return page.url.partition("#")[2]


def branch(page, level, topic):
    depth = ["theme", "cluster", "subtopic"].index(level) + 1
    return page.locator(f'#tree [aria-level="{depth}"]', has_text=name_of(level, topic))


def search(page, query):
    page.click("#search")
    page.keyboard.press("Control+a")
    page.keyboard.type(query)
    page.keyboard.press("Enter")


def pixels_of_the_map(page):
    """The opacity of each pixel of the canvas, with none of the labels over it."""
    image = page.locator("#map").evaluate("(canvas) => canvas.toDataURL()").partition(",")[2]
    return imread(io.BytesIO(b64decode(image)))[:, :, 3]


def a_dot(page):
    """The page's coordinates of a lit dot that is under no label."""
    frame = page.locator("#map").bounding_box()
    y, x = np.nonzero(pixels_of_the_map(page) > 0.8)
    x, y = x + frame["x"], y + frame["y"]
    is_free = np.ones(len(x), bool)
    for box in (label.bounding_box() for label in page.locator("#labels bdi").all()):
        is_free &= (abs(x - box["x"] - box["width"] / 2) > box["width"] / 2 + 8) | (
            abs(y - box["y"] - box["height"] / 2) > 14
        )
    return float(x[is_free][0]), float(y[is_free][0])


def expect_selection(page, level, topic):
    name = name_of(level, topic)
    expect(page.locator("#title")).to_have_text(name)
    expect(page.locator("#details .kind")).to_contain_text(f"{level.capitalize()} {topic}")
    expect(page.locator('#tree [aria-selected="true"] .name')).to_have_text(name)
    expect(page.locator("#path [aria-current]")).to_have_text(name)
    assert address(page).split("&")[0] == f"{level}-{topic}"


def test_every_view_follows_the_tree_and_the_address(show):
    page = show(reduced_motion="no-preference")
    expect(page.locator("#rows td.id")).to_have_text(["0", "1", "2", "3", "5"])
    branch(page, "theme", 1).click()
    expect_selection(page, "theme", 1)
    expect(page.locator("#rows td.id")).to_have_text(["2", "3"])
    branch(page, "cluster", 2).click()
    for _ in range(2):
        expect_selection(page, "cluster", 2)
        expect(page.locator("#rows td.id")).to_have_text(["4", "5"])
        expect(page.locator("#labels .major")).to_have_count(2)
        for label in page.locator("#labels .major").all_inner_texts():
            assert label.split(", ")[0] in name_of("subtopic", 4) + name_of("subtopic", 5)
        page.reload()


def test_details_tell_what_the_tables_do(show):
    page, row = show(address="#cluster-0"), three_levels().clusters.loc[0]
    figures = ["84", "30%", f"{row['stability']:.2f}", f"{row['cohesion']:.2f}"]
    figures.append(f"{row['copies']:.0%}")
    expect(page.locator("#details .figures dd")).to_have_text(figures)
    expect(page.locator(".keywords li")).to_have_text(row["keywords"])
    expect(page.locator(".groups li")).to_have_text(["east67%29%56", "west33%34%28"])
    page.locator("#details .topics").last.locator("a").first.click()
    expect_selection(page, "cluster", row["nearest"][0])


def test_back_and_forward_retrace_the_choices(show):
    page = show()
    page.locator("#rows tr").nth(0).click()
    page.locator("#rows tr").nth(1).click()
    expect_selection(page, "cluster", 1)
    page.go_back()
    expect_selection(page, "cluster", 0)
    expect(page.locator("#rows tr")).to_have_count(5)
    expect(page.locator("#rows [aria-current] .id")).to_have_text("0")
    page.go_back()
    expect(page.locator("#title")).to_have_text("Overview")
    page.go_forward()
    expect_selection(page, "cluster", 0)
    search(page, "rocket launch")
    page.go_back()
    expect_selection(page, "cluster", 0)
    expect(page.locator("#search")).to_have_value("")


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("subtopic-6", "Cluster 3 · all of subtopic 6"),
        ("theme-2", "Cluster 5 · all of theme 2"),
        ("cluster-4&document=9999", "Overview"),
    ],
)
def test_a_topic_of_two_levels_is_shown_once_and_an_unknown_one_not_at_all(show, given, shown):
    page = show(address=f"#{given}")
    expect(page.locator("#details > :first-child")).to_have_text(shown)
    names = page.locator("#tree .name").all_inner_texts()
    assert len(set(names)) == len(names)


def test_search_finds_whole_words_in_any_form(show):
    page = show()
    expected = {
        "stolen cards": ["0", "1"],
        "pin": ["1"],
        "topped": ["2"],
        "GALAXIES": ["4"],
        "puree": ["8"],
        "perihel": ["5"],
        "launching of boosters": ["6"],
        "train": [],
        "(.*": [],
        "pin++": [],
    }
    for query, subtopics in expected.items():
        search(page, query)
        page.get_by_role("button", name="Subtopics").click()
        expect(page.locator("#rows td.id")).to_have_text(subtopics)


def test_search_marks_its_words_and_finds_ids(show):
    page = show(address="#q=cards+zebra")
    assert set(page.locator("mark").all_inner_texts()) == {"card"}
    expect(page.locator("#details .lead")).to_contain_text("Not in this report: zebra")
    search(page, "it is stolen")
    assert set(page.locator("mark").all_inner_texts()) == {"stolen"}
    known = three_levels().documents["id"][-1]
    search(page, known)
    expect(page.locator(".documents .id")).to_have_text([known])
    search(page, "cluster 5")
    expect(page.locator("#rows .name")).to_have_text([name_of("cluster", 5)])


def test_a_filtered_table_sorts_in_one_order(show):
    page = show()
    search(page, "orbit")
    for is_descending in (True, False):
        page.get_by_role("button", name="Size").click()
        sizes = [int(text) for text in page.locator("#rows td.size").all_inner_texts()]
        assert sizes == sorted([96, 54, 42, 30, 24], reverse=is_descending)


def test_a_cluster_lights_up_during_a_search(show):
    page = show(address="#q=rocket")
    label = page.locator("#labels bdi").first.bounding_box()
    page.mouse.click(label["x"] + 5, label["y"] + 8)
    expect_selection(page, "cluster", 3)
    page.goto(page.url.replace("cluster-3", "cluster-0"))
    expect_selection(page, "cluster", 0)
    expect(page.locator("#search")).to_have_value("rocket")
    page.mouse.click(*a_dot(page))
    expect(page).to_have_url(re.compile("#subtopic-[01]&"))


def test_a_dot_opens_its_whole_document(show):
    page = show()
    page.mouse.move(*a_dot(page))
    document = re.search(r"train-\d+", page.inner_text("#tooltip"))[0]
    page.mouse.click(*a_dot(page))
    for _ in range(2):
        expect(page.locator("#opened .id")).to_have_text(document)
        expect(page.locator("#opened .text")).to_have_text(text_of(document))
        page.reload()
    page.get_by_label("Close the document").click()
    expect(page.locator("#opened")).to_have_count(0)


def test_a_listed_document_can_be_read_whole(show):
    page = show(address="#cluster-0")
    card = page.locator(".documents li:has(.action)").first
    card.get_by_role("button", name="Read on").click()
    expect(card.locator("p").first).to_have_text(text_of(card.locator(".id").inner_text()))


def test_the_map_zooms_and_is_dragged_without_a_choice(show):
    page = show()
    whole = pixels_of_the_map(page)
    page.click("#zoom-in")
    zoomed, (x, y) = pixels_of_the_map(page), a_dot(page)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 40, y + 40, steps=2)
    page.mouse.up()
    assert (zoomed != whole).any()
    assert (pixels_of_the_map(page) != zoomed).any()
    assert address(page) == ""
    page.click("#zoom-reset")
    assert (pixels_of_the_map(page) == whole).all()


def test_documents_in_no_cluster_can_be_read(show):
    page = show()
    page.click("#noise")
    assert address(page) == "no-cluster"
    expect(page.locator(".documents li")).to_contain_text(["Stray remark"] * N_NOISE)


def test_what_is_rising_leads_to_its_trend(show):
    page = show()
    card = page.locator("#rises .card", has_text=name_of("subtopic", COMETS)).first
    expect(card).to_contain_text("New 24 documents since Dec 2023")
    card.click()
    expect_selection(page, "subtopic", COMETS)
    expect(page.locator("#rows [aria-current] .id")).to_have_text(str(COMETS))
    expect(page.locator("figcaption")).to_have_text("Dec 2023: 24 documents, 56% of all")
    page.locator(".trend svg").press("ArrowLeft")
    expect(page.locator("figcaption")).to_have_text("Nov 2023: 0 documents, 0% of all")


def test_the_table_counts_one_group(show):
    page = show()
    page.select_option("#group", "west")
    expect(page.locator("#rows td.size")).to_have_text(["28", "20", "18", "10"])


def test_the_keyboard_alone_reaches_everything(show):
    page = show()

    def press(keys):
        for key in keys.split():
            page.keyboard.press(key)

    press("/ Tab ArrowDown ArrowRight ArrowRight Enter")
    expect_selection(page, "cluster", 2)
    expect(page.locator("#title")).to_be_focused()
    press("Escape")
    expect(branch(page, "cluster", 2)).to_be_focused()
    press("Tab ArrowRight + Enter")
    expect(page.locator("#opened h2")).to_be_focused()
    press("Escape Escape")
    expect(page.locator("#title")).to_have_text("Overview")
    page.get_by_role("button", name="Table").press("Enter")
    press("End ArrowUp Enter")
    expect_selection(page, "cluster", 3)
    expect(page.get_by_role("status")).to_contain_text("Cluster 3")


def test_a_phone_reaches_everything_by_touch(show):
    page = show(title="a" * 80, **PHONE)
    page.get_by_role("button", name="Tree").tap()
    branch(page, "theme", 0).tap()
    expect_selection(page, "theme", 0)
    expect(page.locator("#title")).to_be_in_viewport()
    page.locator("#details .parts a").first.tap()
    expect_selection(page, "cluster", 0)
    page.get_by_role("button", name="Map").tap()
    page.touchscreen.tap(*a_dot(page))
    expect(page.locator("#opened h2")).to_be_in_viewport()
    expect(page.locator("#map")).to_be_in_viewport(ratio=0.99)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    cut = "(names) => names.filter((name) => name.scrollWidth > name.clientWidth).length"
    assert page.locator(".name, #title").evaluate_all(cut) == 0


def test_two_fingers_zoom_the_map(show):
    page = show(**PHONE)
    page.locator("#map").scroll_into_view_if_needed()
    box, whole = page.locator("#map").bounding_box(), pixels_of_the_map(page)
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    screen = page.context.new_cdp_session(page)
    for kind, gap in [("touchStart", 20), ("touchMove", 40), ("touchMove", 60), ("touchEnd", 60)]:
        fingers = [{"x": x - gap, "y": y, "id": 0}, {"x": x + gap, "y": y, "id": 1}]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    assert (pixels_of_the_map(page) != whole).any()
    assert page.evaluate("visualViewport.scale") == 1
