"""Parquet files that are encoded in pieces."""

import io

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import dskclust as dc
from dskclust._runtime import Stage
from dskclust.pipeline import joining, labels


def encoded(table):
    pq.write_table(table, file := io.BytesIO(), row_group_size=40, write_page_index=False)
    return file.getvalue()


def join(table, path):
    stage, files = Stage("join"), [encoded(table.slice(i, 100)) for i in range(0, len(table), 100)]
    pieces = [stage.slot(number).save(data) for number, data in enumerate(files)]
    joining.join_parquet(stage, pieces, list(map(len, files)), path)


@pytest.mark.parametrize("n_pieces", [1, 2, 20])
def test_two_readers_find_the_rows_of_all_pieces(n_pieces, tmp_path):
    n = 100 * n_pieces
    table = pa.table(
        {
            "text": [f"fox {i % 7}" if i % 5 else None for i in range(n)],
            "time": pa.array(range(n), pa.timestamp("ms", "UTC")),
            "small": pa.array([i % 100 - 50 for i in range(n)], pa.int8()),
        },
        metadata={"note": "kept"},
    )
    join(table, path := tmp_path / "joined.parquet")
    assert pq.read_table(path).equals(table, check_metadata=True)
    assert pl.read_parquet(path).equals(pl.from_arrow(table))
    assert pq.read_metadata(path).num_row_groups == 3 * n_pieces


@pytest.mark.parametrize("sees", ["no file", "a copy"])
def test_the_client_writes_the_pieces_that_do_not_reach_its_file(sees, tmp_path, monkeypatch):
    copy, elsewhere = joining.copy_labels, tmp_path / "elsewhere"
    if sees == "a copy":
        elsewhere.touch()

    def on_two_hosts(piece, start, path):
        return copy(piece, start, elsewhere if piece.name[-1] in "024" else path)

    monkeypatch.setattr(joining, "copy_labels", on_two_hosts)
    join(table := pa.table({"id": range(500)}), path := tmp_path / "joined.parquet")
    assert pq.read_table(path).equals(table)


@pytest.mark.parametrize("has_ids", [False, True])
def test_labels_that_tasks_encode_equal_those_written_at_once(
    corpus, has_ids, tmp_path, monkeypatch
):
    texts = pd.Series([*corpus[0], ""])
    texts = texts.rename(lambda i: f"doc-{i}") if has_ids else texts
    texts.to_frame("text").to_parquet(source := tmp_path / "texts.parquet")
    dc.cluster(source, output=tmp_path / "whole")
    monkeypatch.setattr(labels, "_PIECE_ROWS", 100)
    result = dc.cluster(source, output=tmp_path / "pieces")
    result.assign_to(tmp_path / "again.parquet", source)
    whole = pq.read_table(tmp_path / "whole/labels.parquet")
    for name in "pieces/labels.parquet", "again.parquet":
        assert pq.read_metadata(tmp_path / name).num_row_groups > 1
        assert pq.read_table(tmp_path / name).equals(whole)
    assert dc.load(tmp_path / "pieces").table.equals(dc.load(tmp_path / "whole").table)
