"""No option of a command is lost."""

from pathlib import Path

import click
import pandas as pd
import pytest

import dskclust as dc
from dskclust._cli.commands import commands


@pytest.mark.parametrize("name", commands.commands)
def test_an_option_with_one_value_cannot_be_repeated(cli, name):
    options = [each for each in commands.commands[name].params if isinstance(each, click.Option)]
    for option in options:
        if not (option.multiple or option.is_flag):
            error = cli(f"{name} {option.opts[0]} 1 {option.opts[-1]}=2", 2).err
            assert f"{option.opts[-1]} takes one value" in error


def test_repeated_sheets_moves_and_topics_are_all_used(cli):
    cli("fit news.csv --n-clusters 5 -q")
    Path("a.csv").write_text("cluster,name\n0,First\n")
    Path("b.csv").write_text("cluster,name\n1,Second\n")
    theme = dc.load("out").clusters["theme"][0]
    cli(f"edit out --names a.csv --names b.csv --move 1={theme} --move 2={theme} -o out2")
    clusters = dc.load("out2").clusters
    assert clusters["name"][:2].tolist() == ["First", "Second"]
    assert clusters["theme"][:3].tolist() == [theme] * 3
    cli("export out2 news.csv --cluster 0 --cluster 1 -o some.csv")
    assert set(pd.read_csv("some.csv")["name"]) == {"First", "Second"}
