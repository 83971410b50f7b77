import re
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from dskclust.pipeline.writing.workbook import write_workbook

MOMENT = datetime(2024, 2, 29, 13, 14, 15)
PIECES = [*"<>&\"' \t\r\n\x00\x1b=_é😀\uffff", "_x0041", "_x000D_", "&amp;", "]]>", "<r>", "</r>"]
OVERLAPPING_ESCAPES = re.compile("_x0041[\r\x00\x1b\uffff]|_x(0041|000D)_x00")


@pytest.mark.parametrize(
    ("values", "cells"),
    [
        ([7, None, -(10**15), 10**15 - 1], [7, None, "-1000000000000000", 10**15 - 1]),
        (pa.array([2**64 - 1, 1], pa.uint64()), [str(2**64 - 1), 1]),
        ([1e300, float("nan"), float("-inf"), None], [1e300, None, "-inf", None]),
        (pa.array([0.93], pa.float32()), [0.93]),
        ([True, None, False], [True, None, False]),
        ([date(2024, 2, 29), None, date(1850, 1, 2)], [datetime(2024, 2, 29), None, "1850-01-02"]),
        (pa.array([MOMENT, None], pa.timestamp("ns")), [MOMENT, None]),
        ([MOMENT.replace(tzinfo=UTC)], ["2024-02-29 13:14:15+00:00"]),
        ([["a", "b"], None], ["a | b", None]),
        ([Decimal("-1.10"), Decimal("1234567890123456.78")], [-1.1, "1234567890123456.78"]),
        ([time(13, 14)], [time(13, 14)]),
        ([timedelta(hours=30)], [timedelta(hours=30)]),
        (["é".encode(), b"\xff\x00"], ["é", "ff00"]),
        ([[{"k": "é"}]], ['[{"k": "é"}]']),
        (["<r><t>a</t></r>", "{=1+1}"], ["<r><t>a</t></r>", "{=1+1}"]),
        (["=1+1", None, "007", "a\x00"], ["=1+1", None, "007", "a_x0000_"]),
        ([None], [None]),
    ],
)
def test_each_type_of_column_reads_back(tmp_path, values, cells):
    table = pa.table({"<a>": values, "b": range(len(values))})
    write_workbook(iter([table[:0], table[:1], table[1:]]), tmp_path / "a.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert list(sheet.values) == [("<a>", "b"), *zip(cells, range(len(cells)), strict=True)]
    assert sheet["A1"].font.bold
    assert sheet.auto_filter.ref == f"A1:B{len(cells) + 1}"


def read_back(texts, path):
    write_workbook(iter([pa.table({"text": pa.array(texts, pa.string())})]), path)
    rows = CalamineWorkbook.from_path(path).get_sheet_by_name("Topics", load_merged_cells=False)
    return [text for (text,) in rows.to_python()[1:]]


@given(st.lists(st.lists(st.sampled_from(PIECES), min_size=1).map("".join), max_size=5))
def test_any_text_reads_back(tmp_path_factory, texts):
    assume(not any(map(OVERLAPPING_ESCAPES.search, texts)))
    assert read_back(texts, tmp_path_factory.getbasetemp() / "texts.xlsx") == texts


@pytest.mark.xfail(strict=True, reason="XlsxWriter misses escapes that share an underscore")
def test_half_an_escape_before_another_reads_back(tmp_path):
    assert read_back(["_x0041\r"], tmp_path / "a.xlsx") == ["_x0041\r"]
