"""Large compressed files, tables in tabs and JSON arrays, shared out among tasks."""

import csv
import gzip
import io
import json
import lzma

import dask
import numpy as np
import pytest

from dskclust._runtime import Workspace
from dskclust.io import _read, _unpacked, read_documents
from tests.topics import WORDS

N_ROWS = 9_000
AWKWARD = ['a "quoted" word', "caf\u00e9", "tab\tand\nline", '},{"id": "7", "text": "x"}']


def texts_with(extras):
    words = np.random.default_rng(0).choice(WORDS, (N_ROWS, 40))
    return [f"{' '.join(row)} {extras[i % len(extras)]}" for i, row in enumerate(words.tolist())]


def as_table(texts, delimiter):
    csv.writer(file := io.StringIO(), delimiter=delimiter).writerows(
        [("id", "text"), *enumerate(texts)]
    )
    return file.getvalue()


def as_bare_tabs(texts):
    return "id\ttext\n" + "".join(f"{i}\t{text}\n" for i, text in enumerate(texts))


def as_records(texts, **more):
    return [{"id": i, "text": text, **more} for i, text in enumerate(texts)]


FORMS = {
    "quoted.csv": lambda texts: as_table(texts, ","),
    "quoted.tsv": lambda texts: as_table(texts, "\t"),
    "bare.tsv": as_bare_tabs,
    "lines.jsonl": lambda texts: "\n".join(map(json.dumps, as_records(texts))),
    "flat.json": lambda texts: json.dumps(as_records(texts), ensure_ascii=False),
    "nested.json": lambda texts: json.dumps(as_records(texts, tags=[{"id": 1}] * 2), indent=1),
}


@pytest.fixture(autouse=True)
def _many_threads(monkeypatch):
    monkeypatch.setattr(_unpacked, "_PIECE", 100_000)
    with dask.config.set(
        {"num_workers": 8, "dskclust.block-size": "200kB", "dskclust.held-text": 0}
    ):
        yield


@pytest.fixture
def task_counts(monkeypatch):
    """The number of tasks in each try at reading."""
    counts, shares = [], _read._FileDocuments._shares

    def counted(*arguments):
        counts.append(len(found := shares(*arguments)))
        return found

    monkeypatch.setattr(_read._FileDocuments, "_shares", counted)
    return counts


def numbered(texts):
    return [(str(i), text) for i, text in enumerate(texts)]


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("ending", ["", ".gz"])
def test_several_tasks_read_every_row_once(name, ending, write, rows, task_counts):
    texts = texts_with(AWKWARD[:2] if name == "bare.tsv" else AWKWARD)
    content = FORMS[name](texts).encode()
    path = write(name + ending, gzip.compress(content, 1) if ending else content)
    assert rows(path) == numbered(texts)
    assert len(task_counts) == 1
    assert task_counts[0] > 3


def test_the_unpacked_copy_is_freed(write, rows, tmp_path):
    texts = texts_with(["plain"])
    path = write("a.csv.xz", lzma.compress(as_table(texts, ",").encode(), preset=0))
    with Workspace(str(tmp_path / "work")).activated():
        assert rows(path) == numbered(texts)
    assert [file.name for file in tmp_path.glob("work/unpack*")] == ["unpack.1-0-done"]


def test_a_file_is_unpacked_into_a_remote_work_dir(write, rows, task_counts):
    texts = texts_with(AWKWARD)
    path = write("a.csv.gz", gzip.compress(as_table(texts, ",").encode(), 1))
    with dask.config.set({"dskclust.work-dir": "memory://work"}):
        assert rows(path) == numbered(texts)
    assert min(task_counts) > 3


@pytest.mark.parametrize("top", ["plain", '"quoted, ""at"" the top"'])
def test_tabs_whose_quoting_changes_are_read_as_one_task_would(top, write, rows, task_counts):
    texts = texts_with(["plain"])
    texts[1], texts[7_000], texts[8_000] = top, 'six feet 2" tall', '"all in quotes"'
    path = write("a.tsv", as_bare_tabs(texts))
    found = rows(path)
    assert task_counts[0] > task_counts[1] == 1
    with dask.config.set(num_workers=1):
        assert found == rows(path)


def test_an_array_whose_items_hold_their_like_is_not_misread(write, rows, task_counts):
    texts = texts_with(["plain"])
    replies = as_records(texts[:20], replies=[])
    path = write("a.json", json.dumps(as_records(texts[:500], replies=replies)))
    assert rows(path, text_column="text") == numbered(texts[:500])
    assert task_counts[0] > task_counts[1] == 1


def test_faults_are_reported_as_in_a_small_file(write, rows):
    content = as_table(texts_with(["plain"]), ",").encode()
    with pytest.raises(ValueError, match=r"a\.csv\.gz, line 9002: found 3 field"):
        rows(write("a.csv.gz", gzip.compress(content + b"1,2,3\n", 1)), text_column="text")
    with pytest.raises(ValueError, match=r"b\.csv\.gz cannot be read"):
        rows(write("b.csv.gz", gzip.compress(content, 1)[:-500]), text_column="text")


@pytest.mark.parametrize("threads", [(1, 8), (8, 1)])
def test_a_resumed_run_keeps_its_blocks_with_other_threads(threads, write, tmp_path):
    content = as_table(texts_with(["plain"]), ",").encode()
    path, lengths = write("a.csv.gz", gzip.compress(content, 1)), []
    for count in threads:
        with dask.config.set(num_workers=count), Workspace(str(tmp_path / "work")).activated():
            lengths.append(read_documents(path).blocks().lengths)
    assert lengths[0] == lengths[1]
