import shutil

import pytest
from playwright.sync_api import sync_playwright

from dskclust.report import render_report
from tests.report.corpus import three_levels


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
    pages, faults, path = [], [], tmp_path / "report.html"

    def open_report(
        description=None, address="", *, title="Test", facts=None, left_out=None, **device
    ):
        html = render_report(
            description or three_levels(), title=title, facts=facts or {}, left_out=left_out
        )
        path.write_text(html, "utf-8")
        desktop = {"viewport": {"width": 1400, "height": 900}, "reduced_motion": "reduce"}
        page = browser.new_page(**desktop | device)
        pages.append(page)
        page.on("pageerror", faults.append)
        page.on("console", faults.append)
        page.on("request", lambda sent: sent.url.startswith(path.as_uri()) or faults.append(sent))
        page.goto(path.as_uri() + address)
        return page

    yield open_report
    for page in pages:
        page.close()
    assert faults == []
