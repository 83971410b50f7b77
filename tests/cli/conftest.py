import shlex
from types import SimpleNamespace

import pandas as pd
import pytest

from dskclust._cli.running import run


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys, corpus):
    """Run a command line in this process, in a folder that holds `news.csv`."""
    monkeypatch.chdir(tmp_path)
    texts, topics = corpus
    news = {"id": [f"{i:04}" for i in range(300)], "body": texts[:300], "label": topics[:300]}
    pd.DataFrame(news).to_csv("news.csv", index=False)

    def cli(line, status=0):
        found = run(shlex.split(line))
        out, err = capsys.readouterr()
        assert found == status, err
        return SimpleNamespace(out=out, err=err)

    return cli
