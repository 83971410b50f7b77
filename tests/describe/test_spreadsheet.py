import codecs
import csv
import io

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dskclust._describe import write_csv


def written(*tables):
    file = io.BytesIO()
    for i, table in enumerate(tables):
        write_csv(table, file, header=i == 0)
    return file.getvalue()


def cells(*tables):
    return list(csv.reader(io.StringIO(written(*tables).decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+x", "-2+3", "@SUM(A1)", " =1", "\t=1", "\r=1", "-"])
@pytest.mark.parametrize("dtype", [object, "string", "category", "large_string[pyarrow]"])
def test_formulas_stay_text(text, dtype):
    table = pd.DataFrame({text: pd.Series([text], dtype=dtype), "list": [[text, "b"]]})
    assert cells(table) == [[f"'{text}", "list"], [f"'{text}", f"'{text} | b"]]


def test_numbers_and_other_text_are_untouched():
    table = pd.DataFrame({"id": ["-7", "007", None], "cluster": [-1, 0, 1], "x": [-0.5, 1, None]})
    assert cells(table)[1:] == [["-7", "-1", "-0.5"], ["007", "0", "1.0"], ["", "1", ""]]


def test_lists_are_joined_by_one_separator():
    table = pd.DataFrame({"a": [["x", "y"], ["x, y", "z"], [1, 2], [], ["x | y"]], "b": 0})
    assert [row[0] for row in cells(table)[1:]] == ["x | y", "x, y | z", "1 | 2", "", "x ¦ y"]


def test_chunks_make_one_file_for_excel_and_pandas():
    table = pd.DataFrame({"id": ['a,"b"\nc', "中文", "</script>"], "cluster": [0, -1, 2]})
    data = written(table[:0], table[:1], table[1:])
    assert data.startswith(codecs.BOM_UTF8)
    assert data.count(codecs.BOM_UTF8) == 1
    pd.testing.assert_frame_equal(pd.read_csv(io.BytesIO(data)), table)


@pytest.mark.parametrize(
    "text",
    ["cub; - small", "a;-b", "ann;@bob", "ok ;-) (really)", "page\x0cbreak", "-12,50", "-5 %"],
)
def test_a_text_that_is_no_formula_is_written_as_it_is(text):
    assert cells(pa.table({"text": [text]})) == [["text"], [text]]


@pytest.mark.parametrize("text", ["a;=1+1", 'a;"=1', "a;-1+cmd|' /c x'!A0", "a;@SUM(A1)"])
def test_a_semicolon_cannot_start_a_formula_cell(text):
    # Excel splits on semicolons in much of Europe, wherever they stand outside quotes.
    data = written(pa.table({"cluster": [0], "id": [text]})).decode("utf-8-sig")
    row = list(csv.reader(io.StringIO(data), delimiter=";"))[1]
    assert not any(cell.lstrip('"').startswith(tuple("=+-@")) for cell in row)


@given(st.lists(st.none() | st.text(' \t\r\n\xa0\u3000"=+-@;,(1aé', max_size=5)))
def test_arrow_tables_give_the_same_cells(texts):
    columns = {"text": texts, "n": [1] * len(texts), "list": [[text] for text in texts]}
    table = pa.table(columns).set_column(0, "text", pa.array(texts, pa.string()))
    assert cells(table) == cells(columns)
    assert cells(table.set_column(0, "text", table["text"].dictionary_encode())) == cells(columns)


def test_a_control_character_hides_no_formula():
    assert cells(pa.table({"text": ["\x08=1", "\x85=1"]}))[1:] == [["'\x08=1"], ["'\x85=1"]]


def test_no_control_character_reaches_a_table_of_topics():
    table = {"na\x07me": ["a\x1b[31m\x00b\x9b"], "list": [["\x08=1", "می\u200cشود"]]}
    assert cells(table) == [["name", "list"], ["a[31mb", "'=1 | می\u200cشود"]]


def test_a_column_of_periods_has_times_only_if_any_needs_one():
    days = pd.to_datetime(["2024-05-01", "2024-05-02"])
    table = pd.DataFrame({"day": days, "hour": days + pd.to_timedelta([0, 7], "h")})
    assert cells(table)[1:] == [
        ["2024-05-01", "2024-05-01 00:00"],
        ["2024-05-02", "2024-05-02 07:00"],
    ]
