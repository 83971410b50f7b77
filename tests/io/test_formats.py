import bz2
import csv
import gzip
import io
import json
import logging
import lzma

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dskclust.io import read_documents

ROWS = [
    ("007", "The café printer is on fire, again"),
    ("123456789012345678901234567890", 'He said "hello" to José; twice'),
    ("007", "Line one\nline two\tof the note"),
    ("1e5", "NA"),
    ("NA", ""),
]
RECORDS = [{"id": id_, "text": text} for id_, text in ROWS]
JSONL = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


def as_csv(rows=ROWS, header=("id", "text"), **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows([header, *rows])
    return buffer.getvalue()


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_csv_dialects_and_encodings(write, rows, delimiter, encoding, end):
    assert rows(write("a.csv", as_csv(delimiter=delimiter, lineterminator=end), encoding)) == ROWS


@pytest.mark.parametrize(
    "title",
    ["Export\n", "Export,\n,\n", "Export, May 2024\n\n", "sep=,\n", "\n\n", "# a\n# b\n"],
)
@pytest.mark.parametrize("header", [("ID", " Text "), ("key", "note")])
def test_title_above_the_header(write, rows, title, header):
    options = {"id_column": "key"} if "key" in header else {}
    assert rows(write("A.CSV", title + as_csv(header=header)), **options) == ROWS


def test_a_value_that_looks_like_a_header_is_a_value(write, rows):
    path = write("a.csv", "kind,note\nbug,it fails at once\ncomment,it works for me\n")
    assert rows(path) == [(0, "it fails at once"), (1, "it works for me")]


def test_blank_rows_are_not_records(write, rows, caplog):
    assert rows(write("a.csv", "id,text\n\n1,a\n,\n  \n2,b\n\n")) == [("1", "a"), ("2", "b")]
    assert "left out 1 row(s) of empty cells" in caplog.text


@pytest.mark.parametrize("ends", [",,,,", "   ,", ",,, "])
def test_rows_that_end_in_a_delimiter(write, rows, ends):
    content = "id,text\n" + "".join(f"{i},a{end.strip()}\n" for i, end in enumerate(ends))
    assert rows(write("a.csv", content)) == [(str(i), "a") for i in range(4)]
    with pytest.raises(ValueError, match="line 6: found 3 field"):
        rows(write("a.csv", content + "4,a,b\n"))


def test_one_column_keeps_commas_and_quoted_empty_texts(write, rows):
    path = write("a.csv", 'text\nred, green\n""\n"two\nlines"\n')
    assert [text for _, text in rows(path)] == ["red, green", "", "two\nlines"]


@pytest.mark.parametrize("delimiter", ",\t")
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_first_quote_and_accent_far_down(write, rows, delimiter, encoding):
    expected = [(str(i), "plain words") for i in range(30_000)] + ROWS
    assert rows(write("a.csv", as_csv(expected, delimiter=delimiter), encoding)) == expected


def test_field_of_several_megabytes(write, rows):
    expected = [("1", "long, line\n" * 300_000), ("2", "é" * 2_000_000), *ROWS]
    assert rows(write("a.csv", as_csv(expected))) == expected


def test_tabs_without_quoting_lose_no_row(write, rows):
    texts = ['"Hello" he said', '"never closed', "plain", 'six feet 2"', '"open', 'shut"', '"end']
    content = "id\ttext\n" + "".join(f"{i}\t{text}\n" for i, text in enumerate(texts))
    assert [text for _, text in rows(write("a.tsv", content))] == texts


@pytest.mark.parametrize("last", ["", "\n", "\n3\tplain", "\n3\tplain\t\n"])
def test_tabs_whose_only_quote_is_near_the_end(write, rows, last):
    path = write("a.tsv", 'id\ttext\n1\tplain\n2\t"No" he said' + last)
    assert rows(path)[1] == ("2", '"No" he said')


@pytest.mark.parametrize("between", ["", "\n", "7\tplain\n"])
def test_quotes_that_may_span_rows_of_tabs_are_not_guessed(write, rows, between):
    content = f'id\ttext\n0\tplain\n1\t"open\n{between}2\tsix feet 2"\n3\tplain\n'
    with pytest.raises(ValueError, match=r"a\.tsv, line 3: this may be several rows"):
        rows(write("a.tsv", content))
    # Other rows can show that the file's writer quotes its fields, or that it does not.
    assert len(rows(write("a.tsv", content + '4\t"a ""b"""\n'))) == 4
    unquoted = rows(write("a.tsv", content.replace("0\tplain", '0\ta "b" c')))
    assert [text for _, text in unquoted if '"' in text] == ['a "b" c', '"open', 'six feet 2"']


@pytest.mark.parametrize("gap", [0, 50_000])
def test_a_stray_byte_does_not_garble_utf8(write, rows, gap):
    content = b"text\nplain\nit\x92s\n" + b"plain words\n" * gap + "café naïve\n".encode()
    with pytest.raises(ValueError, match=r"a\.csv, line 3: this is not utf-8 text"):
        rows(write("a.csv", content))


def test_a_guessed_encoding_is_named(write, caplog):
    read_documents(write("a.csv", "text\nGrüße aus München\n", "cp1252"))
    assert "a.csv is not valid UTF-8, and is read as" in caplog.text


def test_windows_1252_that_is_utf8_by_chance_in_places(write, rows):
    text = "„Es ist groß“, für die Tür. «\xa0été\xa0»"
    assert rows(write("a.txt", text, "cp1252")) == [(0, text)]


def test_excel_unicode_text_is_a_table(write, rows):
    assert rows(write("a.txt", as_csv(delimiter="\t"), "utf-16")) == ROWS


@pytest.mark.parametrize("text", ["I lost my card.\xa0 Help?", "£5", "中文", "😀 !!"])
def test_short_utf8_is_never_taken_for_another_encoding(write, rows, text):
    assert rows(write("a.txt", text)) == [(0, text)]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Привет мир как дела"),
        ("cp1250", "Pociąg był spóźniony, a w wagonie śmierdziało"),
        ("cp932", "プリンターが壊れています。"),
        ("utf-16-le", "hello"),
    ],
)
def test_other_encodings_are_detected_or_named(write, rows, encoding, text):
    path = write("a.csv", "text\n" + f"{text}\n" * 20, encoding)
    assert rows(path) == rows(path, encoding=encoding) == list(enumerate([text] * 20))
    with pytest.raises(ValueError, match="encoding must be"):
        rows(path, encoding="klingon")


@pytest.mark.parametrize(
    "content",
    [
        JSONL,
        "\ufeff" + JSONL.replace("\n", "\r\n\r\n"),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        json.dumps({"count": 5, "data": RECORDS}),
        json.dumps({"id": [r[0] for r in ROWS], "text": [r[1] for r in ROWS]}),
        "".join(json.dumps(record, indent=1) for record in RECORDS),
    ],
)
@pytest.mark.parametrize("name", ["a.json", "a.JSONL"])
def test_json_layouts(write, rows, name, content):
    assert rows(write(name, content)) == ROWS


def test_json_values(write, rows):
    content = """{"meta": {"key": 12345678901234567890123}, "post": {"body": ["a", "b"]}}
        {"meta": {"key": 1.50}, "post": {"body": "half \\ud83d"}}
        {"meta": null, "post": {"body": NaN}}"""
    assert rows(write("a.jsonl", content), text_column="post.body", id_column="meta.key") == [
        ("12345678901234567890123", "a\nb"),
        ("1.50", "half \ufffd"),
        (None, ""),
    ]


def test_arrays_as_python_writes_them(write, rows):
    texts = [float("nan"), 'loss: NaN, "x": NaN}', "half \ud83d", "\ude00 \\ud83d 😀"]
    path = write("a.json", json.dumps([{"n": float("-inf"), "text": text} for text in texts]))
    assert [text for _, text in rows(path)] == ["", texts[1], "half \ufffd", "\ufffd \\ud83d 😀"]


def test_json_lines_that_were_joined(write, rows):
    content = '{"text": "a"}\n' * 300 + '{"text": "b"}\ufeff{"text": "c"}\n\ufeff{"text": "d"}'
    assert [text for _, text in rows(write("a.jsonl", content))[299:]] == list("abcd")


def test_json_field_that_first_appears_late(write, rows):
    path = write("a.jsonl", '{"a": 1}\n' * 500 + '{"note": "here"}\n')
    assert rows(path, text_column="note")[499:] == [(499, ""), (500, "here")]


def test_xlsx(tmp_path, rows, caplog):
    with pd.ExcelWriter(tmp_path / "a.xlsx", engine="openpyxl") as book:
        pd.DataFrame({"About": ["this export"]}).to_excel(book, sheet_name="Cover", index=False)
        frame = pd.DataFrame([*ROWS, (42, 2.5)], columns=["Id", "Text"])
        frame.to_excel(book, sheet_name="Data", index=False, startrow=3, startcol=1)
        book.sheets["Data"]["B2"] = "A title"
    assert rows(tmp_path / "a.xlsx") == [*ROWS, ("42", "2.5")]
    assert "read the sheet 'Data', and not 'Cover'" in caplog.text


COMPRESSORS = {
    "gz": gzip.compress,
    "BZ2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


@pytest.mark.parametrize("ending", COMPRESSORS)
def test_compression(write, rows, ending):
    packed = COMPRESSORS[ending](JSONL.encode())
    assert rows(write(f"a.jsonl.{ending}", packed * 2), id_column="id") == ROWS * 2
    assert rows(write(f"a.csv.{ending}", COMPRESSORS[ending](as_csv().encode()))) == ROWS
    with pytest.raises(ValueError, match=r"cut\.jsonl\.\w+ cannot be read"):
        rows(write(f"cut.jsonl.{ending}", packed[:-6]))


def test_xz_streams_with_padding(write, rows):
    packed = lzma.compress(JSONL.encode())
    assert rows(write("a.jsonl.xz", packed + bytes(8) + packed), id_column="id") == ROWS * 2


@pytest.mark.parametrize("ending", COMPRESSORS)
def test_a_damaged_later_stream_is_not_passed_over(write, rows, ending):
    packed = COMPRESSORS[ending](JSONL.encode())
    with pytest.raises(ValueError, match="cannot be read"):
        rows(write(f"a.jsonl.{ending}", packed + b"junk" + packed))


def test_one_document_to_a_line(write, rows):
    path = write("a.txt", 'one, "two"\r\n\r\nthree\u2028four')
    assert rows(path) == [(0, 'one, "two"'), (1, ""), (2, "three\u2028four")]


def test_parquet_types(tmp_path, rows):
    table = pa.table(
        {
            "meta": [{"key": 7}, {"key": 2**62}],
            "title": pa.array(["A", None]).dictionary_encode(),
            "raw": [b"caf\xc3\xa9", None],
            "parts": [["x", None, "y"], None],
        }
    )
    pq.write_table(table, tmp_path / "a.parquet")
    options = {"text_column": ["title", "raw", "parts"], "id_column": "meta.key"}
    assert rows(tmp_path / "a.parquet", **options) == [(7, "A\n\ncafé\n\nx\n\ny"), (2**62, "")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", 'id,text\n1,"a\nb"\n2,a,b\n', "line 4: found 3 field"),
        ("a.csv", "id,text,label\n1,a,x\n2,b\n", "line 3: found 2 field"),
        ("a.csv", 'id,text\n1,a\n2,"open\n3,b\n', "line 3: a quoted field"),
        ("a.csv", 'id,text\n1,"open\n2,"b"\n', "line 2: a quoted field"),
        ("a.csv", 'id,text\n1,"a" b\n' + "2,c\n" * 200_000, "line 2: a quoted field"),
        ("a.csv", '"id,text\n1,a\n', "line 1: a quoted field"),
        ("a.csv", "a first row that is a whole document,x\nand a second one,y\n", "no header"),
        ("a.csv", "id,text\n", "holds no documents"),
        ("a.csv", "", "holds no documents"),
        ("a.csv", b"\x01\0\0\0\x02" * 9, "this is not text"),
        ("a.txt", "é\n".encode() * 200_000 + b"\xff", "line 200001: this is not utf-8"),
        ("a.jsonl", '{"text": "a"}\n{"text": "b\n{"text": "c"}\n', "line 2: not valid JSON"),
        ("a.jsonl", '{"text": "a"}\n[1]\n', "line 2: a record must be"),
        ("a.json", '[{"text": "a"},\n{"text": "b"}', "line 2: not valid JSON"),
        ("a.json", '[{"text": "a"}]\n[{"text": "b"}]', "line 2: found more"),
        ("a.json", "[]", "holds no documents"),
        ("a.parquet", "PAR1 not really", "cannot be read"),
        ("a.xlsx", "not a workbook", "cannot be read"),
        ("a.png", "PNG", "cannot read .png files"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_broken_input_is_named_in_one_line(write, rows, name, content, message):
    with pytest.raises(ValueError, match=message) as caught:
        rows(write(name, content))
    assert name in str(caught.value)
    assert "\n" not in str(caught.value)


def test_parquet_text_must_be_utf8_text(tmp_path, rows):
    text = pa.array([b"fine", b"fine too", b"\xff"]).view(pa.string())
    table = pa.table({"text": text, "year": [1, 2, 3]})
    pq.write_table(table, tmp_path / "a.parquet", use_dictionary=False, row_group_size=2)
    with pytest.raises(ValueError, match=r"a\.parquet, row 3: .* not UTF-8"):
        rows(tmp_path / "a.parquet")
    with pytest.raises(ValueError, match="'year' holds int64, not text"):
        rows(tmp_path / "a.parquet", text_column="year")


def test_obvious_text_column_is_logged(write, caplog):
    path = write("a.csv", "url,who,note\nhttp://a.example/b/c,Ann,the printer is on fire again\n")
    with caplog.at_level(logging.INFO, "dskclust"):
        documents = read_documents(path)
    assert (documents.text_column, documents.id_column) == ("note", None)
    assert "'note'" in caplog.text


def test_unclear_or_unknown_columns_are_listed_at_once(write):
    path = write("a.csv", "n,question,answer\n1,is it on fire,yes it is\n")
    with pytest.raises(ValueError, match="candidates are 'question', 'answer'"):
        read_documents(path)
    with pytest.raises(ValueError, match=r"no column 'body'.* 'n', 'question', 'answer'"):
        read_documents(path, text_column="body")


@pytest.mark.parametrize("form", ["parquet", "json", "csv"])
def test_vectors(tmp_path, form):
    def load(vectors):
        frame, path = pd.DataFrame({"text": "a", "v": vectors}), tmp_path / f"a.{form}"
        getattr(frame, f"to_{form}")(path, **({"orient": "records"} if form == "json" else {}))
        return read_documents(path, vector_column="v").blocks().slots[0].load()["vector"]

    vectors = load([None, [0.5, -2.0], [1e-3, 4.0]])
    assert vectors.type == pa.list_(pa.float32(), 2)
    assert vectors.to_pylist() == [[0, 0], [0.5, -2], [pytest.approx(1e-3), 4]]
    with pytest.raises(ValueError, match=r"(row|line) \d: 'v' must hold 2 numbers"):
        load([[1.0, 2.0], [3.0]])
    with pytest.raises(ValueError, match=r"(row|line) \d: 'v' holds NaN or infinity"):
        load([[1.0, 2.0], [3.0, 1e300]])
