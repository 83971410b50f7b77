"""Groups that stand out, and topics that an update found."""

from dataclasses import replace

import numpy as np
from playwright.sync_api import expect

from dskclust._describe import describe
from tests.report.corpus import COMETS, summary, three_levels


def test_a_group_that_stands_out_is_marked(show):
    names = show(address="#cluster-3").locator(".groups bdi")
    expect(names.locator("xpath=ancestor::div[1]")).to_have_text(["east ▲"])


def test_the_time_before_a_topic_was_found_is_unknown(show):
    november = int(np.datetime64("2023-11-01", "s").astype(np.int64))
    late = describe(replace(summary(), found_after={COMETS: november}), three_levels().levels)
    page = show(late, f"#subtopic-{COMETS}")
    expect(page.locator(".trend .note")).to_contain_text("found this topic later")
    expect(page.locator("#rises .card")).to_have_count(0)
    page.locator(".trend svg").press("ArrowLeft")
    expect(page.locator(".trend figcaption")).to_contain_text("Nov 2023: unknown")
