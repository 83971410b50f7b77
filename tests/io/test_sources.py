import json
import os
import zipfile
from functools import partial
from pathlib import Path

import dask
import dask.bag as db
import fsspec
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dskclust.io import as_documents, column_names, read_columns, read_documents


def test_folder_of_text_files(tmp_path, write, rows, caplog):
    for name in ["b/10.txt", "b/2.TXT", "a/51060", ".git/x.txt", "_SUCCESS", "logo.png"]:
        write(f"in [1]/{name}", f"é\n{name}")
    for name in ["out/labels.parquet", "out/clusters.csv", "out/report.html", "out/model/a.json"]:
        write(f"in [1]/{name}", "")
    write(f"in [1]/dskclust-{'0' * 32}/0-0", "staged")
    names = ["a/51060", "b/2.TXT", "b/10.txt"]
    assert rows(tmp_path / "in [1]") == [(name, f"é\n{name}") for name in names]
    assert "leaving out 1 other file(s)" in caplog.text


def test_glob_and_list_give_the_same_ids(tmp_path, write, rows):
    paths = [write("a.txt", "one\ntwo"), write("b.txt", "three")]
    assert rows(paths) == rows(f"{tmp_path}/*.txt") == [("a.txt", "one\ntwo"), ("b.txt", "three")]


def test_what_the_input_is_called(tmp_path, write):
    paths = [write("posts/a.txt", "one"), write("posts/b.txt", "two")]
    sources = [f"{tmp_path}/posts/", [tmp_path / "posts"], paths, f"{tmp_path}/posts/*.txt"]
    assert [read_documents(s).name for s in sources] == ["posts"] * 2 + ["a.txt and 1 more"] * 2


def test_links_are_followed_once(tmp_path, write, rows):
    write("elsewhere/a.txt", "one")
    write("in/b.txt", "two")
    (tmp_path / "in/linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "in/loop").symlink_to(tmp_path / "in")
    assert rows(tmp_path / "in") == [("b.txt", "two"), ("linked/a.txt", "one")]


def test_tables_that_differ_in_format_order_case_and_id_type(tmp_path, write, rows):
    pq.write_table(pa.table({"id": pa.array([1], pa.int32()), "text": ["a"]}), tmp_path / "1.pq")
    pq.write_table(pa.table({"text": ["b"], "id": [2**40]}), tmp_path / "2.pq")
    write("README.md", "About")
    assert rows(tmp_path) == [(1, "a"), (2**40, "b")]
    write("3.csv", "TEXT;ID\nc;007\n")
    write("4.jsonl", "")
    assert rows(tmp_path) == [("1", "a"), (str(2**40), "b"), ("007", "c")]
    write("5.csv", "id,body\n1,d\n")
    with pytest.raises(ValueError, match=r"5\.csv has no column 'text'"):
        read_documents(tmp_path)


def test_partitioned_parquet(tmp_path, rows):
    frame = pd.DataFrame({"id": [1, 2], "text": ["a", "b"], "label": ["x y", "z"]})
    frame.to_parquet(tmp_path, partition_cols=["label"])
    assert rows(tmp_path) == [(1, "a"), (2, "b")]
    assert column_names(tmp_path) == ["id", "text", "label"]
    assert read_columns(tmp_path, ["ID", "label"]).values.tolist() == [[1, "x y"], [2, "z"]]
    assert read_columns(tmp_path, ["label"])["label"].tolist() == ["x y", "z"]


def test_urls(tmp_path, rows):
    root = f"memory://{tmp_path.name}"
    with fsspec.open(f"{root}/deep/a.csv", "w") as file:
        file.write("id,text\n1,a\n")
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("deep/a.csv", "id,text\n1,a\n")
    zipped = [f"zip://{inner}::{tmp_path}/a.zip" for inner in ("", "deep", "**/*.csv")]
    for url in [root, f"{root}/*/*.csv", f"{root}/deep/a.csv", *zipped]:
        assert rows(url) == [("1", "a")]


def test_missing_input(tmp_path):
    for source in [tmp_path / "a.csv", f"{tmp_path}/*.csv"]:
        with pytest.raises(FileNotFoundError, match=r"\.csv: no"):
            read_documents(source)
    with pytest.raises(ValueError, match="holds no Parquet"):
        read_documents(tmp_path)
    with pytest.raises(FileNotFoundError) as caught:
        read_documents("memory://ann:secret@nowhere/a.csv")
    assert "secret" not in str(caught.value)


TEXTS = [f"é{i} " + "word " * (i % 97) for i in range(5000)]


def save(path):
    frame = pd.DataFrame({"text": TEXTS})
    if path.suffix == ".parquet":
        frame.to_parquet(path, row_group_size=300 if path.stem == "groups" else None)
    elif path.suffix == ".jsonl":
        frame.to_json(path, orient="records", lines=True, force_ascii=False)
    elif path.suffix == ".txt":
        path.write_text("\n".join(TEXTS), encoding="utf-8")
    else:
        frame.to_csv(path, index=False)
    return path


@pytest.mark.parametrize("name", ["one.parquet", "groups.parquet", "a.jsonl", "a.txt", "a.csv.gz"])
def test_blocks_are_bounded_and_in_order(tmp_path, name):
    path = save(tmp_path / name)
    assert 4 <= len(read_documents(path).blocks().slots) <= 12
    with dask.config.set({"dskclust.block-size": "50kB"}):
        held = read_documents(path).blocks()
        with dask.config.set({"dskclust.held-text": 0}):
            blocks = read_documents(path).blocks()
    # A run that held its text may be resumed by one that stages it.
    assert (held.lengths, held.digest) == (blocks.lengths, blocks.digest)
    tables = [slot.load() for slot in blocks.slots]
    assert pa.concat_tables(tables)["text"].to_pylist() == TEXTS
    assert [len(table) for table in tables] == blocks.lengths
    assert all(table.schema == pa.schema({"text": pa.large_string()}) for table in tables)
    assert all(table["text"].num_chunks == 1 for table in tables)
    assert max(table["text"].nbytes for table in tables) < 56_000
    staged = sum(Path(block.place.path).stat().st_size for block in blocks.slots)
    assert staged < sum(map(len, TEXTS)) / 2
    n_tasks = len({block.place.path.rpartition("-")[0] for block in blocks.slots})
    assert (n_tasks > 5) == (name in ["groups.parquet", "a.jsonl", "a.txt"])


def test_blocks_have_at_most_100000_rows():
    assert as_documents([""] * 100_001).blocks().lengths == [100_000, 1]


def test_repeated_text_does_not_make_tiny_blocks(tmp_path):
    pq.write_table(pa.table({"text": ["word " * 200] * 30_000}), tmp_path / "a.parquet")
    blocks = read_documents(tmp_path / "a.parquet").blocks()
    assert blocks.n_rows == 30_000
    assert len(blocks.slots) < 40


def test_text_that_outgrows_its_room_is_staged(tmp_path, rows):
    texts = ["word " * 200, "other " * 200] * 1000
    pq.write_table(pa.table({"text": texts}), tmp_path / "a.parquet")
    with dask.config.set({"dskclust.held-text": "1MB"}):
        documents = read_documents(tmp_path / "a.parquet")
        assert rows(documents) == list(enumerate(texts))
        held = [b.place.nbytes for b in documents.blocks().slots if isinstance(b.place, pa.Table)]
    assert 0 < sum(held) < 1.01e6


def test_workers_read_and_name_the_line_of_a_broken_record(tmp_path, rows):
    from distributed import Client

    path = save(tmp_path / "a.jsonl")
    held = as_documents(TEXTS)
    held.blocks()
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with Client(n_workers=1, threads_per_worker=2, **options):
        assert rows(path) == list(enumerate(TEXTS))
        assert rows(held) == list(enumerate(TEXTS))
        assert held.blocks().slots[0].place.exists()
        assert rows(db.from_sequence(["a", None], npartitions=2)) == [(0, "a"), (1, "")]
        with path.open("a") as file:
            file.write('{"text": oops}\n')
        with pytest.raises(ValueError, match=r"a\.jsonl, line 5001: not valid JSON"):
            rows(path)


def test_fingerprint(write):
    path = write("a.csv", "id,text,more\n1,a,b\n")
    seen = [read_documents(path).fingerprint]
    assert read_documents(path).fingerprint == seen[0]
    for options in [{"text_column": "more"}, {"id_column": "more"}, {"encoding": "cp1252"}]:
        seen.append(read_documents(path, **options).fingerprint)
    os.utime(path, (1, 1))
    seen.append(read_documents(path).fingerprint)
    sources = [["ab", "c"], ["a", "bc"], pd.Series(["a", "bc"], index=[5, 6])]
    seen += [as_documents(source).fingerprint for source in sources]
    assert len(set(seen)) == len(seen)
    assert as_documents(["ab", "c"]).fingerprint in seen


def test_blocks_are_read_once(write):
    path = write("a.txt", "one")
    documents = read_documents(path)
    blocks = documents.blocks()
    path.unlink()
    assert as_documents(documents).blocks() is blocks


@pytest.mark.parametrize(
    "make",
    [
        list,
        tuple,
        iter,
        partial(pd.Series, dtype=object),
        partial(np.array, dtype=object),
        db.from_sequence,
    ],
)
def test_texts_in_memory(rows, make):
    expected = [(0, "a.txt"), (1, ""), (2, ""), (3, "half \ufffd")]
    assert rows(make(["a.txt", None, float("nan"), "half \ud83d"])) == expected


def test_pandas_ids(rows):
    frame = pd.DataFrame({"title": ["A", None], "body": ["b c d", 42]}, index=["x", "y"])
    assert rows(frame["body"]) == rows(frame) == [("x", "b c d"), ("y", "42")]
    assert rows(frame.assign(ID=[2**70, 1]))[0] == (str(2**70), "b c d")
    assert rows(frame, text_column=["title", "body"]) == [("x", "A\n\nb c d"), ("y", "42")]
    assert as_documents(frame.reset_index(drop=True)).id_column is None


def test_dask_frames(rows):
    import dask.dataframe as dd

    frame = pd.DataFrame({"key": [5, 6, 7], "note": ["a b c", None, "d e f"]})
    lazy = dd.from_pandas(frame, npartitions=2)
    assert rows(lazy["note"]) == [(0, "a b c"), (1, ""), (2, "d e f")]
    assert rows(lazy[lazy.key > 6], id_column="key") == [(7, "d e f")]
    assert rows(dd.from_pandas(frame.set_index("key"), 2)) == rows(frame, id_column="key")


def test_bags_of_records(rows):
    bag = db.from_sequence([{"n": 7, "note": "a b"}, {"n": 9, "note": None}], npartitions=2)
    assert rows(bag, text_column="note", id_column="n") == [(7, "a b"), (9, "")]
    with pytest.raises(ValueError, match="has no column 'text'"):
        rows(bag)


def test_vectors_in_memory():
    frame = pd.DataFrame({"text": ["a", "b"], "v": list(np.eye(2))})
    table = as_documents(frame, vector_column="v").blocks().slots[0].load()
    assert table["vector"].to_pylist() == [[1, 0], [0, 1]]
    with pytest.raises(ValueError, match="'text' must hold lists of numbers"):
        as_documents(frame, text_column="text", vector_column="text")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([], "no documents"),
        (["a", 3], "Document 1 must be str or None, not int"),
        (np.eye(2), r"not ndarray\(2, 2\)"),
        (pd.Series([1, 2]), "int64, not text"),
        ({"a": "b"}, "not dict"),
    ],
)
def test_what_is_not_documents(source, message):
    with pytest.raises(ValueError, match=message):
        as_documents(source)


def test_read_columns_keeps_values_as_written(write):
    path = write("a.jsonl", "\n".join(json.dumps({"id": i, "label": "NA"}) for i in (7, "007")))
    assert read_columns(path, ["id", "label"]).values.tolist() == [["7", "NA"], ["007", "NA"]]


def test_a_folder_is_called_by_its_name(write, monkeypatch):
    write("posts (old)/a.txt", "red fox")
    folder = write("posts (old)/b.txt", "grey wolf").parent
    monkeypatch.chdir(folder)
    assert [read_documents(source).name for source in (folder, ["."])] == ["posts (old)"] * 2


def test_held_text_is_read_again_once_it_is_released(write):
    documents = read_documents(write("a.txt", "red fox\ngrey wolf"))
    blocks = documents.blocks()
    assert documents.blocks() is blocks
    documents.release()
    write("a.txt", "another text")
    with pytest.raises((ValueError, OSError), match="changed"):
        documents.blocks()
