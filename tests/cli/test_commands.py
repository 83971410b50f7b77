import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp
from sklearn.datasets import dump_svmlight_file

import dskclust as dc
from tests.topics import WORDS, topic_corpus, topic_counts

METHODS = {
    "dsnn": "--n-clusters 5",
    "dsnn euclidean": "--metric euclidean --n-clusters 5",
    "dsnn classic": "--variant classic --n-neighbors 20 --min-shared 5 --min-samples 8",
    "rachet": "--n-clusters 5 --linkage average",
    "rachet classic": "--variant classic --n-clusters 5",
    "snn": "--n-neighbors 20 --min-shared 8 --min-samples 8 --mutual",
    "kmeans": "--n-clusters 5",
    "bisection": "--n-clusters 5",
}


def labels(path="out/labels.parquet"):
    return pd.read_parquet(path)


def test_fit_predict_update_cut(cli):
    fit = cli("fit news.csv --n-clusters 5")
    assert "Taking the text from 'body'" in fit.err
    assert "describe" in fit.err
    assert "5 clusters of 300 documents" in fit.out
    assert pd.read_csv("out/clusters.csv")["name"][0] in fit.out
    assert labels()["id"][:2].tolist() == ["0000", "0001"]

    cli("predict out/model news.csv")
    assert labels("labels.parquet").equals(labels())
    cli("predict out news.csv -o labels.csv")
    assert pd.read_csv("labels.csv", dtype={"id": str}).iloc[:, :2].values.tolist() == (
        labels().iloc[:, :2].values.tolist()
    )

    Path("more.txt").write_text("\n".join(topic_corpus(150, 6, topics=[5] * 150)[0]) + "\n\n")
    predicted = cli("predict out more.txt --assign-all -o all.parquet")
    assert predicted.out == "Wrote all.parquet: 151 documents, 1 in no cluster.\n"
    assert (labels("all.parquet")["cluster"] >= 0).tolist() == [True] * 150 + [False]
    update = cli("update out/model more.txt -o out2")
    new = pd.read_csv("out2/changes.csv").query("is_new")
    assert new["cluster"].min() == 5
    assert f"{new['added'].sum()} formed {len(new)} new cluster" in update.out

    assert "2 clusters of 300 documents" in cli("cut out --n-clusters 2 -o out8").out
    assert labels("out8/labels.parquet")["cluster"].max() == 1
    assert labels("out8/labels.parquet")["id"].equals(labels()["id"])
    assert not list(Path().glob("dskclust-*")) + list(Path().glob(".*"))


def test_the_print_out_is_a_tree_of_the_largest_topics(cli):
    pd.DataFrame({"text": topic_corpus(1200, 30, length=30)[0]}).to_csv("many.csv", index=False)
    out = cli("fit many.csv --method rachet --n-leaves 32 --n-clusters 30").out
    result = dc.load("out")
    assert len(out.splitlines()) < 50
    assert f"Also {len(result.themes)} themes and {len(result.subtopics)} subtopics" in out
    theme, totals = None, Counter()
    for line in out.splitlines():
        if found := re.search(r"\(theme (\d+)\)$", line):
            theme = int(found[1])
        elif found := re.match(r" *(\d+) +[|`]- (\d+) +(.*)", line):
            totals[theme] += int(found[1])
            row = result.clusters.loc[int(found[2])]
            assert (row["theme"], row["name"]) == (theme, found[3])
    assert totals == result.themes["size"].to_dict()
    more = cli("cut out --n-clusters 32 -o fine").out
    assert len(more.splitlines()) < 50
    assert re.search(r"\(theme \d+; \d+ of its \d+ clusters\)", more)


def test_edit_export_search_and_read(cli):
    cli("fit news.csv --n-clusters 5")
    before = labels()
    out = cli("edit out --rename '3=Lost = found' --merge 1,2 -o out --overwrite").out
    assert "cluster 3: Lost = found" in out
    assert labels()["cluster"].equals(before["cluster"].replace(2, 1))
    cli("predict out/model news.csv")
    assert labels("labels.parquet").equals(labels())
    assert set(labels().query("cluster == 3")["name"]) == {"Lost = found"}

    cli("export out news.csv --cluster 3 -o three.csv")
    three = pd.read_csv("three.csv", dtype={"id": str})
    assert three["id"].tolist() == labels().query("cluster == 3")["id"].tolist()
    query = " ".join(dc.load("out").clusters["keywords"][3][:3])
    assert "Lost = found" in cli(f"search out '{query}'").out
    assert "No topic" in cli("search out unheard").out
    for line in (f"search out '{query}' news.csv -n 2", "documents out news.csv --cluster 3 -n 2"):
        ids = re.findall(r"^(\d{4})  \(cluster 3: Lost = found", cli(line).out, re.MULTILINE)
        assert len(set(ids) & set(three["id"])) == 2
    assert ", new)" in cli("edit out --split 1 -o out2").out
    assert sorted(set(labels("out2/labels.parquet")["cluster"]) - {-1}) == [0, 1, 3, 4, 5]


def test_text_cannot_control_the_terminal(cli):
    Path("a.txt").write_text("red fox \x1b[2J den\nred fox \x9b cub\nblue whale\n")
    cli("fit a.txt")
    out = cli("search out fox a.txt").out
    assert "cub" in out
    assert not set(out) & {"\x1b", "\x9b"}


def test_a_new_process_predicts_the_labels_of_the_fit(cli):
    cli("fit news.csv")
    command = [sys.executable, "-m", "dskclust", "predict", "out/model", "news.csv", "-q"]
    done = subprocess.run(command, capture_output=True, check=True)
    assert (done.stdout, done.stderr) == (b"", b"")
    assert labels("labels.parquet").equals(labels())


def test_quiet_and_no_text(cli):
    for line in (
        "fit news.csv -q --no-text --n-clusters 3",
        "predict out news.csv --quiet",
        "update out news.csv -o out -q --overwrite",
        "cut out --height 100 -o out -q --overwrite",
    ):
        assert vars(cli(line)) == {"out": "", "err": ""}
    assert pd.read_csv("out/clusters.csv")["examples"].isna().all()


@pytest.mark.parametrize("source", ["news.csv", "counts.npz"])
@pytest.mark.parametrize("name", METHODS)
def test_every_method(cli, name, source):
    counts, topics = topic_counts(300, 5)
    sp.save_npz("counts.npz", counts)
    np.savetxt("truth.txt", topics, "%d")
    truth = "news.csv" if source == "news.csv" else "truth.txt"
    cli(f"fit {source} --method {name.split()[0]} {METHODS[name]}")
    scores = json.loads(cli(f"evaluate out {truth} --json").out)
    assert scores["v_measure"] > (0.4 if " " in name else 0.8)
    cli("cut out --n-clusters 2 -o coarse")
    if name in ("snn", "bisection"):
        assert "cannot label new" in cli(f"predict out {source}", 1).err
    else:
        cli(f"predict coarse {source}")
        same = labels("labels.parquet")["cluster"] == labels("coarse/labels.parquet")["cluster"]
        assert same.mean() >= (0.8 if "classic" in name else 1)


@pytest.mark.parametrize("method", ["--method snn", "--variant classic"])
def test_all_noise_is_a_warning_and_a_whole_output(cli, method):
    fit = cli(f"fit news.csv {method} --n-neighbors 10 --min-shared 10 --min-samples 10")
    assert "Warning: No point is a core point" in fit.err
    assert "--min-shared" in fit.err
    assert "0 clusters of 300 documents, with 300 in none" in fit.out
    assert labels()["cluster"].tolist() == [-1] * 300
    assert dc.load("out").clusters.empty
    scores = json.loads(cli("evaluate out news.csv --json --exclude-noise").out)
    assert (scores["coverage"], scores["purity"]) == (0, None)
    assert "0 leaves" in cli("cut out --n-clusters 1 -o coarse", 1).err
    if "classic" in method:
        cli("predict out news.csv")
        assert labels("labels.parquet").equals(labels())


def test_matrix_formats_agree(cli):
    counts = topic_counts(150, 3)[0]
    sp.save_npz("a.npz", counts)
    scipy.io.mmwrite("a.mtx", counts)
    dump_svmlight_file(sp.csr_matrix(counts.toarray()), np.zeros(150), "a.svm")
    rows = [" ".join(f"{j + 1} {row[j]:g}" for j in row.nonzero()[0]) for row in counts.toarray()]
    Path("a.mat").write_text("\n".join([f"150 {counts.shape[1]} {counts.nnz}", *rows]))
    Path("a.clabel").write_text("\n".join(WORDS[: counts.shape[1]]))
    for ending in ("npz", "mtx", "svm", "mat"):
        cli(f"fit a.{ending} --n-clusters 3 -o {ending}")
        assert labels(f"{ending}/labels.parquet").equals(labels("npz/labels.parquet"))
    assert dc.load("mat").clusters["keywords"][0][0] in WORDS
    # svmlight does not record its width, so a few rows make a narrower matrix.
    Path("few.svm").write_text("".join(Path("a.svm").read_text().splitlines(keepends=True)[:5]))
    cli("predict mat few.svm")
    assert labels("labels.parquet").equals(labels("mat/labels.parquet")[:5])
    sp.save_npz("more.npz", topic_counts(150, 4, topics=[3] * 150)[0])
    cli("update mat more.npz -o more")
    assert dc.load("more").n_clusters > 3
    Path("a.clabel").write_text("too\nfew\n")
    assert "its .clabel names 2" in cli("fit a.mat", 1).err


@pytest.mark.parametrize("options", ["", "--method kmeans", "--metric euclidean"])
def test_vector_column(cli, options):
    rng, news = np.random.default_rng(0), pd.read_csv("news.csv")
    vectors = rng.normal(size=(5, 16))[news["label"]] + rng.normal(scale=0.2, size=(300, 16))
    news.assign(v=list(vectors)).to_parquet("a.parquet")
    news[["id"]].assign(w=vectors.tolist()).to_json("b.jsonl", orient="records", lines=True)
    cli(f"fit a.parquet --vector-column v --n-clusters 5 {options}")
    assert json.loads(cli("evaluate out a.parquet --json").out)["ari"] > 0.9
    assert pd.read_csv("out/clusters.csv")["keywords"].notna().all()
    for line in ("a.parquet", "b.jsonl --vector-column w"):
        cli(f"predict out {line} --overwrite")
        assert labels("labels.parquet")["cluster"].equals(labels()["cluster"])
    assert "cannot take text alone" in cli("predict out news.csv -o b.csv", 1).err
    if not options:
        assert "no new cluster formed" in cli("update out b.jsonl --vector-column w -o out2").out


def test_the_demo_clusters_real_text(cli):
    assert "report.html" in cli("demo").out
    found = labels("dskclust-demo/labels.parquet")
    packages = found["id"].str.split(".").str[0]
    assert len(found) > 1000
    assert dc.metrics.purity(packages, found["cluster"]) > 0.6
