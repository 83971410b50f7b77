"""The report in a second engine, with real keys, clicks, touches and Back."""

import shutil
import socket

import pytest
from marionette_driver import Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from dskclust.report import render_report
from tests.report.corpus import three_levels


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    path = shutil.which("firefox-esr") or shutil.which("firefox")
    if path is None:
        pytest.skip("Firefox is not installed")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    log = tmp_path_factory.mktemp("firefox") / "gecko.log"
    browser = Marionette(bin=path, headless=True, port=port, gecko_log=str(log))
    browser.start_session()
    browser.set_window_rect(width=1300, height=850)
    yield browser
    browser.cleanup()


@pytest.fixture
def page(firefox, tmp_path):
    path = tmp_path / "report.html"
    path.write_text(render_report(three_levels(), title="Test", facts={}), "utf-8")
    firefox.navigate(path.as_uri())
    return firefox


def find(page, selector):
    return page.find_element("css selector", selector)


def wait_for(page, selector, start):
    script = "return document.querySelector(arguments[0])?.textContent ?? ''"
    Wait(page, timeout=10).until(
        lambda _: page.execute_script(script, [selector]).startswith(start), message=start
    )


def press(page, *keys):
    page.actions.sequence("key", "keyboard").send_keys("".join(keys)).perform()


def test_clicks_and_back(page):
    find(page, "#tree li:nth-child(2)").click()
    wait_for(page, "#details .kind", "Theme 1")
    find(page, "#rows tr:nth-child(2) a").click()
    wait_for(page, "#details .kind", "Cluster 3")
    assert page.get_url().endswith("#cluster-3")
    page.go_back()
    wait_for(page, "#details .kind", "Theme 1")


def test_keys(page):
    press(page, "/stolen cards", Keys.ENTER, Keys.TAB, Keys.ENTER)
    wait_for(page, "#details .kind", "Subtopic 0")
    assert page.get_url().endswith("#subtopic-0&q=stolen+cards")
    press(page, "/", Keys.TAB, Keys.TAB, Keys.ARROW_LEFT, Keys.ENTER)
    wait_for(page, "#opened .id", "train-")


def test_a_tap_on_the_map(page):
    label = find(page, "#labels .major")
    word, box = label.text.split(", ")[0], label.rect
    finger = page.actions.sequence("pointer", "finger", {"pointerType": "touch"})
    finger.pointer_move(int(box["x"] + box["width"] / 2), int(box["y"] + box["height"] / 2))
    finger.pointer_down().pointer_up().perform()
    wait_for(page, "#details .kind", "Theme 0")
    assert word in find(page, "#title").text
