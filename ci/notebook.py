"""Run examples/dashboard.ipynb in JupyterLab, and watch Dask's dashboard, in headless Chromium.

python ci/notebook.py [FOLDER_FOR_SCREENSHOTS]
"""

import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from importlib import invalidate_caches
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
NOTEBOOK = ROOT / "examples" / "dashboard.ipynb"
PATIENCE = 120
# Names that the task stream must show, and the plumbing that must not take their place.
WORK = {"count_terms", "write_pieces", "assign_leaves", "tally_labels"}
PLUMBING = {"load", "call", "save"}
TASK_NAMES = """() => [...Bokeh.documents[0].all_models]
    .filter(model => model.data?.name && model.data?.worker_thread)
    .flatMap(model => [...model.data.name])"""


def install():
    if not all(map(find_spec, ("jupyterlab", "ipywidgets", "bokeh", "playwright"))):
        pip = [sys.executable, "-m", "pip", "install", "-q"]
        subprocess.run([*pip, "-e", f"{ROOT}[notebook,test]"], check=True)
        invalidate_caches()
    if not shutil.which("chromium"):
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        subprocess.run(["apt-get", "install", "-qq", "chromium"], check=True)


@contextmanager
def jupyter_lab(folder):
    """Yield the notebook's address, on a server with settings of its own that calls nobody."""
    shutil.copy(NOTEBOOK, folder)
    names = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    env = os.environ | dict.fromkeys(names, str(folder / ".state"))
    token = env["JUPYTER_TOKEN"] = secrets.token_hex()
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--log-level=ERROR"),
        *("--expose-app-in-browser", "--LabApp.extension_manager=readonly"),
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    server = subprocess.Popen([sys.executable, "-m", "jupyterlab", *options], cwd=folder, env=env)
    try:
        deadline = time.monotonic() + PATIENCE
        # The server writes this page after the file that holds its port.
        while not list(folder.glob(".state/jpserver-*-open.html")):
            assert server.poll() is None, "JupyterLab stopped."
            assert time.monotonic() < deadline, "JupyterLab did not start."
            time.sleep(0.2)
        port = json.loads(next(folder.glob(".state/jpserver-*.json")).read_text())["port"]
        yield f"http://127.0.0.1:{port}/lab/tree/{NOTEBOOK.name}?token={token}"
    finally:
        server.terminate()
        server.wait()


def run_cell(page, number, *, wait=True):
    cell = page.locator(".jp-CodeCell").nth(number)
    cell.locator(".jp-InputPrompt").click()
    page.keyboard.press("Control+Enter")
    if wait:
        finish(cell, number)
    return cell


def finish(cell, number):
    cell.locator(".jp-InputPrompt", has_text=f"[{number + 1}]").wait_for()
    errors = cell.locator("[data-mime-type='application/vnd.jupyter.stderr']").all_inner_texts()
    assert not errors, errors


def check(browser, address, pictures):
    page = browser.new_page(viewport={"width": 1200, "height": 2000})
    page.set_default_timeout(1000 * PATIENCE)
    page.goto(address)
    page.get_by_text("| Idle").wait_for()
    link = run_cell(page, 0).locator(".jp-OutputArea a").inner_text()
    assert link.startswith("http://127.0.0.1:"), link
    run_cell(page, 1)

    dashboard = browser.new_page(viewport={"width": 1200, "height": 700})
    dashboard.goto(link)
    dashboard.wait_for_function("window.Bokeh?.documents.length", timeout=1000 * PATIENCE)
    fit = run_cell(page, 2, wait=False)
    fit.get_by_text("count terms").wait_for()
    finish(fit, 2)
    fit.screenshot(path=pictures / "progress.png")
    assert "Keywords" in fit.locator("table").inner_text()
    assert fit.inner_text().count("count terms") == 1

    dashboard.wait_for_function(f"({TASK_NAMES})().includes('tally_labels')")
    dashboard.screenshot(path=pictures / "dashboard.png")
    names = dashboard.evaluate(TASK_NAMES)
    assert set(names) >= WORK, set(names)
    assert sum(name in PLUMBING for name in names) < len(names) / 3, names
    dashboard.close()

    last = page.locator(".jp-CodeCell").count() - 1
    for number in range(3, last):
        run_cell(page, number)
    page.screenshot(path=pictures / "notebook.png")
    # On a busy machine Dask may warn that its workers are slow to stop.
    closing = run_cell(page, last, wait=False)
    closing.get_by_text(f"[{last + 1}]").wait_for()
    assert "Traceback" not in closing.inner_text()
    print("The notebook ran. The dashboard showed:", ", ".join(dict.fromkeys(names)))


def main():
    install()
    from playwright.sync_api import sync_playwright

    cells = json.loads(NOTEBOOK.read_text())["cells"]
    assert not any(cell.get("outputs") for cell in cells), "Clear the notebook's outputs."
    with (
        tempfile.TemporaryDirectory() as folder,
        jupyter_lab(Path(folder)) as address,
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        check(browser, address, Path(sys.argv[1] if sys.argv[1:] else folder))


if __name__ == "__main__":
    main()
