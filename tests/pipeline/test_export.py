"""An export gives the user's values back as they were."""

import json
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import dskclust as dc

TEXTS = ["red fox", "red fox cub; - small", "blue whale", "blue whale café"]
PEOPLE = [{"name": "Zoë", "age": 3}, {"name": "=Al", "age": 4}]


def sheet_rows(path):
    return list(openpyxl.load_workbook(path).active.values)


def test_a_workbook_keeps_its_dates_and_numbers(tmp_path):
    source = Path(__file__).parents[1] / "cases/typed-cells.xlsx"
    dc.cluster(source, time_column="date").export(tmp_path / "a.xlsx")
    assert [row[:4] for row in sheet_rows(tmp_path / "a.xlsx")] == sheet_rows(source)


def test_each_column_of_a_workbook_gets_the_type_of_its_cells(tmp_path):
    moment = datetime(2024, 2, 29, 13, 14, 15)
    columns = {
        "text": TEXTS,
        "code": ["007", "12", None, "1e5"],
        "price": [-12.5, 3, None, 1e20],
        "when": [moment, datetime(2024, 3, 1), None, moment],
        "paid": [True, False, None, True],
    }
    book = openpyxl.Workbook()
    for row in [list(columns), *zip(*columns.values(), strict=True)]:
        book.active.append(row)
    book.save(tmp_path / "in.xlsx")
    result = dc.cluster(tmp_path / "in.xlsx", text_column="text")
    result.export(tmp_path / "a.xlsx")
    assert [row[:5] for row in sheet_rows(tmp_path / "a.xlsx")] == sheet_rows(tmp_path / "in.xlsx")
    result.export(tmp_path / "a.parquet")
    assert pq.read_table(tmp_path / "a.parquet", columns=list(columns)).to_pydict() == columns


def test_bytes_decimals_and_objects_are_exported_whole(tmp_path):
    table = pa.table(
        {
            "text": [text.encode() for text in TEXTS],
            "price": [Decimal("-12.50")] * 4,
            "day": [date(2024, 1, 2)] * 4,
            "people": [PEOPLE] * 4,
        }
    )
    pq.write_table(table, tmp_path / "in.parquet")
    result = dc.cluster(tmp_path / "in.parquet", text_column="text")
    for ending in ("csv", "xlsx", "parquet"):
        result.export(tmp_path / f"a.{ending}")
    sheet = pd.read_excel(tmp_path / "a.xlsx", engine="openpyxl")
    for found in (pd.read_csv(tmp_path / "a.csv"), sheet):
        assert found["text"].tolist() == TEXTS
        assert json.loads(found["people"][0]) == PEOPLE
    assert "-12.50,2024-01-02" in (tmp_path / "a.csv").read_text("utf-8").replace('"', "")
    assert sheet_rows(tmp_path / "a.xlsx")[1][1] == -12.5
    found = pq.read_table(tmp_path / "a.parquet", columns=table.column_names)
    assert found.to_pydict() == table.to_pydict()


def test_objects_of_a_json_file_keep_their_keys(tmp_path):
    rows = [json.dumps({"text": text, "people": PEOPLE}) for text in TEXTS]
    (tmp_path / "in.jsonl").write_text("\n".join(rows))
    result = dc.cluster(tmp_path / "in.jsonl", text_column="text")
    for ending in ("csv", "parquet"):
        result.export(tmp_path / f"a.{ending}")
    assert json.loads(pd.read_csv(tmp_path / "a.csv")["people"][0]) == PEOPLE
    assert pq.read_table(tmp_path / "a.parquet")["people"][0].as_py() == PEOPLE


def test_a_map_is_a_json_object(tmp_path):
    kind = pa.map_(pa.string(), pa.list_(pa.int64()))
    table = pa.table({"text": TEXTS, "index": pa.array([[("fox", [1, 2])]] * 4, kind)})
    dc.cluster(table, text_column="text").export(tmp_path / "a.csv")
    assert json.loads(pd.read_csv(tmp_path / "a.csv")["index"][0]) == {"fox": [1, 2]}


def test_several_clusters_are_exported_together(tmp_path):
    result = dc.cluster([*TEXTS, "green frog", "green frog pond", ""], n_clusters=3)
    assert result.export(tmp_path / "a.csv", cluster=[2, 0, -1]) == 5
    assert set(pd.read_csv(tmp_path / "a.csv")["cluster"]) == {-1, 0, 2}
    with pytest.raises(ValueError, match="There is no cluster 7"):
        result.export(tmp_path / "b.csv", cluster=[0, 7])
