"""Arrow files, and the folders that Hugging Face's `save_to_disk` writes."""

import json

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from dskclust import read_documents

TABLE = pa.table(
    {
        "id": range(3000),
        "post": [{"body": f"Post {i} says that the printer is on fire. " * 9} for i in range(3000)],
        "kind": pa.array(["a", "b", None] * 1000).dictionary_encode(),
    }
)


def write(path, table, new=pa.ipc.new_stream, compression=None):
    options = pa.ipc.IpcWriteOptions(compression=compression)
    with new(str(path), table.schema, options=options) as writer:
        writer.write_table(table, max_chunksize=100)


def loaded(source, **options):
    blocks = read_documents(source, **options).blocks()
    return pa.concat_tables(block.load() for block in blocks.slots).to_pydict()


@pytest.mark.parametrize("compression", [None, "zstd"])
@pytest.mark.parametrize("new", [pa.ipc.new_file, pa.ipc.new_stream])
def test_files_and_streams_give_each_row_once(tmp_path, new, compression):
    write(tmp_path / "a.arrow", TABLE, new, compression)
    found = loaded(tmp_path / "a.arrow", group_column="kind")
    assert found["id"] == list(range(3000))
    assert found["text"] == [post["body"] for post in TABLE["post"].to_pylist()]
    assert found["group"][:2] == ["a", "b"]
    own, _ = next(read_documents(tmp_path / "a.arrow").rows())
    assert own.column_names == ["id", "post.body", "kind"]


def test_feather_from_pandas_and_polars(tmp_path):
    texts = ["red fox", "grey wolf"]
    pd.DataFrame({"text": texts}, pd.Index(["x", "y"], name="k")).to_feather(tmp_path / "a.feather")
    pl.DataFrame({"text": texts}).write_ipc(tmp_path / "b.ipc")
    assert loaded(tmp_path / "a.feather") == {"text": texts, "id": ["x", "y"]}
    assert loaded(tmp_path / "b.ipc") == {"text": texts}


def test_a_saved_dataset_gives_its_splits_and_no_side_files(tmp_path, caplog):
    (tmp_path / "dataset_dict.json").write_text(json.dumps({"splits": ["train", "test"]}))
    for split in ("train", "test"):
        folder, shard = tmp_path / split, "data-00000-of-00001.arrow"
        folder.mkdir()
        write(folder / shard, pa.table({"text": [f"{split} fox", f"{split} wolf"]}))
        write(folder / "cache-0123456789abcdef.arrow", pa.table({"indices": [1]}))
        (folder / "state.json").write_text(json.dumps({"_data_files": [{"filename": shard}]}))
        (folder / "dataset_info.json").write_text(json.dumps({"description": "Some animals"}))
    found = loaded(tmp_path, group_column="folder")
    assert found["text"] == ["test fox", "test wolf", "train fox", "train wolf"]
    assert found["group"] == ["test", "test", "train", "train"]
    assert loaded(tmp_path / "train")["text"] == ["train fox", "train wolf"]
    assert "leaving out" not in caplog.text


@pytest.mark.parametrize("new", [pa.ipc.new_file, pa.ipc.new_stream])
def test_a_cut_file_is_named(tmp_path, new):
    path = tmp_path / "a.arrow"
    write(path, TABLE, new)
    path.write_bytes(path.read_bytes()[:100_000])
    with pytest.raises(ValueError, match=r"a\.arrow cannot be read"):
        loaded(path)
