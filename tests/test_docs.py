"""The manual's Python blocks run, its links lead somewhere, and the example scripts work."""

import re
import runpy
import shlex
import sys
from pathlib import Path

import pytest

import dskclust as dc
from dskclust._cli.running import run

ROOT = Path(__file__).resolve().parents[1]
GUIDES = sorted((ROOT / "docs" / "guides").glob("*.md"))
PAGES = [ROOT / "README.md", *sorted(set((ROOT / "docs").rglob("*.md")) - set(GUIDES))]


def python_blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [p for p in PAGES if python_blocks(p)], ids=lambda page: page.name)
def test_python_blocks_run_and_print_what_they_say(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for block in python_blocks(page):
        exec(compile(block, page.name, "exec"), names)
        printed = capsys.readouterr().out.splitlines()
        assert set(re.findall(r"^print\(.*\)  # (\[.*\])$", block, re.MULTILINE)) <= set(printed)


@pytest.mark.parametrize("page", GUIDES, ids=lambda page: page.name)
def test_guides_run_from_top_to_bottom(page, tmp_path, monkeypatch, capsys):
    """A `<!-- prints: ... -->` after a block names words that its command must print."""
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(ROOT / "examples" / "made_up_data.py"), run_name="__main__")
    pattern = r"^```(sh|python)\n(.*?)^```(?:\n<!-- prints: (.*?) -->)?"
    for language, block, expected in re.findall(pattern, page.read_text("utf-8"), re.S | re.M):
        if language == "python":
            exec(compile(block, page.name, "exec"), {})
            continue
        for line in block.replace("\\\n", "").splitlines():
            program, *arguments = shlex.split(line)
            if program == "dskclust":
                assert run(arguments) == 0, capsys.readouterr().err
        assert expected in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES + GUIDES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_map_of_the_code_names_files_that_exist():
    page = (ROOT / "docs" / "developers" / "architecture.md").read_text("utf-8")
    paths = [path.as_posix() for path in (ROOT / "dskclust").rglob("*.py")]
    if not paths:
        pytest.skip("These tests run without the source beside them.")
    named = re.findall(r"`([\w/]+\.py|\w+/\w+/?)`", page)
    assert [name for name in named if not any(f"/{name}" in path for path in paths)] == []


def test_the_reference_lists_every_public_name():
    reference = (ROOT / "docs" / "api.md").read_text("utf-8")
    names = [name for name in dc.__all__ if name not in ("metrics", "plot")]
    names += [f"metrics.{name}" for name in dc.metrics.__all__]
    names += [f"plot.{name}" for name in dc.plot.__all__]
    assert [name for name in names if f"   {name}\n" not in reference] == []


@pytest.mark.parametrize(
    ("script", "printed"), [("quickstart.py", "is_new"), ("cure_shapes.py", "5 clusters, ARI 1.00")]
)
def test_example_scripts_run(script, printed, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [script])
    runpy.run_path(str(ROOT / "examples" / script), run_name="__main__")
    assert printed in capsys.readouterr().out
