"""Time the report: writing it, opening it in headless Chromium, and using it.

    python ci/benchmarks/report.py OUT [OUT ...]
    python -m ci.benchmarks.report --subtopics 20000 --posts DATA/forums

OUT is the output folder of a fit. With --subtopics, no fit is needed: the posts are sorted by
their `label` and cut into that many runs of five. Writing is CPU time once the tables exist, as
they do after a fit. The other times are medians of five, until the next frame is drawn.
"""

import argparse
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

import dskclust as dc
from dskclust.report import render_report

PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def cut_into_subtopics(folder, n_subtopics):
    from dskclust._describe import describe
    from tests.describe.corpus import summary_of
    from tests.report.corpus import levels_of

    posts = pd.read_parquet(folder).sample(5 * n_subtopics, random_state=0).sort_values("label")
    columns = {"id": posts["id"], "time": pd.to_datetime(posts["date"]).astype("datetime64[s]")}
    leaves = np.arange(n_subtopics)
    summary = summary_of(posts["text"].tolist(), leaves.repeat(5), n_subtopics, columns=columns)
    return describe(summary, levels_of(leaves // 50, leaves // 1000))


def times_in(browser, path):
    page, times = browser.new_page(viewport={"width": 1440, "height": 900}), {}
    actions = {
        "open": lambda: page.goto(path.as_uri()),
        "choose": lambda: page.locator("#tree li").first.dispatch_event("click"),
        "first search": lambda: page.evaluate("location.hash = 'q=new+model+systems'"),
        "next search": lambda: page.evaluate("location.hash = 'q=playing+games'"),
    }
    for name, action in actions.items():
        start = time.perf_counter()
        action()
        page.evaluate(PAINTED)
        times[name] = time.perf_counter() - start
    page.close()
    return times


def measure(browser, description, path):
    for level in ("theme", "cluster", "subtopic"):
        description.table(level)
    if description.timeline is not None:
        _ = description.rising_table
    start = time.process_time()
    path.write_text(render_report(description, title="Benchmark", facts={}), "utf-8")
    row = {"subtopics": description.levels.n_leaves, "write": time.process_time() - start}
    runs = [times_in(browser, path) for _ in range(5)]
    medians = {name: statistics.median(run[name] for run in runs) for name in runs[0]}
    return row | {"MB": path.stat().st_size / 1e6} | medians


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*")
    parser.add_argument("--subtopics", type=int)
    parser.add_argument("--posts")
    options = parser.parse_args()
    cases = {folder: dc.load(folder).description for folder in options.folders}
    if options.subtopics:
        cases["cut"] = cut_into_subtopics(options.posts, options.subtopics)
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as scratch:
        chromium = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        page_path = Path(scratch, "report.html")
        rows = {name: measure(chromium, case, page_path) for name, case in cases.items()}
    print(pd.DataFrame.from_dict(rows, orient="index").round(2).to_string())
