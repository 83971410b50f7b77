import subprocess
import sys
from pathlib import Path

import pytest

import dskclust as dc


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("fit absent.csv", 1, "absent.csv: no such file"),
        ("fit absent.npz", 1, "absent.npz: no such file"),
        ("fit news.csv --text-column text", 1, "Its columns are 'id', 'body', 'label'"),
        ("fit news.csv --text-column n_clusters", 1, "no column 'n_clusters'"),
        ("fit news.csv --vector-column body --text-column id", 1, "must hold lists of numbers"),
        ("fit a.npz --text-column body", 1, "--text-column is for documents"),
        ("fit news.csv --n-clusters 0", 2, "'--n-clusters': give a whole number from 1 up"),
        ("fit news.csv --seed -1", 2, "'--seed': give a whole number from 0 up"),
        ("fit news.csv --granularity nan", 1, "--granularity must be a number above 0"),
        ("fit news.csv --n-clusters 3 --granularity 2", 1, "Give --n-clusters or --granularity"),
        ("fit news.csv --method lda", 2, "'lda' is not one of 'dsnn'"),
        ("fit news.csv --method kmeans", 1, "kmeans needs --n-clusters"),
        (
            "fit news.csv --min-shared 3",
            1,
            "--min-shared has a meaning only with --variant classic",
        ),
        ("fit news.csv --linkage ward", 1, "DSNN has no option --linkage"),
        ("fit news.csv --encoding klingon", 1, "not 'klingon'"),
        ("fit news.csv --memory-limit lots", 1, "--memory-limit must be a size"),
        ("fit news.csv --n-cluster 3", 2, "--n-clusters"),
        ("fit news.csv -o news.csv --overwrite", 1, "exists and is a file"),
        ("fit news.csv -o news.csv/out", 1, "news.csv is a file, not a folder"),
        ("fit news.csv -o .", 1, "name one other than this"),
        ("fit news.csv -o memory://out", 1, "must be a local path"),
        ("fit", 2, "Missing argument"),
        ("predict absent news.csv", 1, "absent: no such folder"),
        ("predict . news.csv", 1, "not a saved dskclust model"),
        ("update absent news.csv", 2, "Missing option '-o'"),
        ("cut absent -o out", 2, "Give either --n-clusters or --height"),
        ("edit absent -o out", 2, "Give --rename, --merge"),
        ("edit absent -o out --rename Cards", 2, "give an id and a name"),
        ("edit absent -o out --merge 2+3", 2, "give ids with commas"),
        ("documents absent news.csv", 2, "Give one of --cluster"),
        ("evaluate absent.parquet news.csv", 1, "absent.parquet: no such file"),
        ("evaluate news.csv news.csv", 1, "no column 'cluster'"),
    ],
)
def test_one_line_before_any_work(cli, line, status, message):
    done = cli(line, status)
    *notices, error = done.err.splitlines()
    assert error.startswith("Error: ")
    assert message in error
    assert notices in ([], ["Taking the text from 'body'."])
    assert not done.out
    assert [path.name for path in Path().iterdir()] == ["news.csv"]


def test_mistakes_with_a_model(cli):
    cli("fit news.csv --n-clusters 3")
    saved = Path("out/model/model.json").read_bytes()
    dc.KMeans(2).save("bare")
    Path("a.mtx").write_text("%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 2\n")
    for line, message in {
        "fit news.csv": "out exists. Replace it with --overwrite.",
        "update out news.csv -o out": "out exists",
        "predict out news.csv -o news.csv": "news.csv exists",
        "predict out news.csv -o labels.xlsx": ".parquet or .csv",
        "predict out a.mtx": "cannot take a matrix",
        "predict bare news.csv": "holds a bare KMeans",
        "cut out --n-clusters 9999 -o fine": "too few to cut into 9999",
        "edit out --rename 7=Cards -o out --overwrite": "There is no cluster 7",
        "edit out --rename 0=Cards --rename 1=cards -o out --overwrite": "would both be named",
        "edit out --rename 0=Cards --merge 1 -o out --overwrite": "two different clusters",
        "edit out --names news.csv -o out --overwrite": "no column 'cluster'",
        "edit out/model --rename 0=Cards -o out --overwrite": "a model alone has none",
        "export out news.csv -o news.csv": "news.csv exists",
        "export out news.csv --cluster 0 --theme 0": "only one of --theme, --cluster, --subtopic",
        "evaluate out absent.txt": "absent.txt: no such file",
        "fit news.csv --n-clusters 301 -q -o many": "--n-clusters 301, but there are only 300",
    }.items():
        assert message in cli(line, 1).err.splitlines()[-1]
    assert {path.name for path in Path().iterdir()} == {"news.csv", "a.mtx", "out", "bare"}
    assert Path("out/model/model.json").read_bytes() == saved


def test_help_loads_no_heavy_library():
    code = "import sys, dskclust._cli.running as r; r.run(['fit', '-h']); print(*sys.modules)"
    shown = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "--n-clusters" in shown.stdout
    assert not {"numpy", "dask", "rich"} & set(shown.stdout.splitlines()[-1].split())


def test_no_arguments_and_version(cli):
    assert "dskclust demo" in cli("").out
    assert dc.__version__ in cli("--version").out
