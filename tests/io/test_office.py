"""Folders of PDF, Word and HTML files."""

import random
import re
import sys
import zipfile

import pytest
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

import dskclust as dc
from dskclust.io.formats import office

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
TOPICS = [
    ["printer", "toner", "paper", "jam", "ink", "tray"],
    ["refund", "invoice", "card", "charged", "payment", "bank"],
    ["parcel", "courier", "delivery", "tracking", "address", "depot"],
]


def write_pdf(path, paragraphs):
    with PdfPages(path) as pages:
        figure = Figure()
        for i, paragraph in enumerate(paragraphs):
            figure.text(0.05, 0.9 - 0.2 * i, paragraph)
        pages.savefig(figure)


def write_docx(path, paragraphs):
    body = "".join(f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>" for text in paragraphs)
    with zipfile.ZipFile(path, "w") as archive:
        xml = f'<w:document xmlns:w="{WORD}"><w:body>{body}</w:body></w:document>'
        archive.writestr("word/document.xml", xml)


def write_html(path, paragraphs):
    body = "".join(f"<p>{text}</p>" for text in paragraphs)
    path.write_text(f"<html><body><script>var x;</script>{body}</body></html>")


WRITERS = {"pdf": write_pdf, "docx": write_docx, "html": write_html}


def texts(source, **options):
    tables = [block.load() for block in dc.read_documents(source, **options).blocks().slots]
    return {row["id"]: row["text"] for table in tables for row in table.to_pylist()}


@pytest.mark.parametrize("ending", WRITERS)
def test_a_file_is_a_document_with_its_paragraphs(tmp_path, ending):
    path = tmp_path / f"a.{ending}"
    WRITERS[ending](path, ["The red fox runs.", "A grey wolf sleeps."])
    expected = {path.name: "The red fox runs.\n\nA grey wolf sleeps."}
    assert texts(path) == expected
    (tmp_path / "b.txt").write_text("Plain")
    assert texts(tmp_path) == expected | {"b.txt": "Plain"}


def test_a_page_gives_its_words_in_its_declared_encoding(tmp_path):
    page = '<meta charset="koi8-r"><p><a href="/x">Лиса</a> <b>a_b</b> &amp;<img src="y.png"></p>'
    (tmp_path / "a.htm").write_bytes(page.encode("koi8-r"))
    assert texts(tmp_path) == {"a.htm": "Лиса a_b &"}


def test_blank_and_damaged_files_keep_their_rows(tmp_path, caplog):
    (tmp_path / "a.pdf").write_text("%PDF-1.4 and no more")
    (tmp_path / "b.docx").touch()
    write_pdf(tmp_path / "c.pdf", [])
    write_docx(tmp_path / "d.docx", ["Red fox"])
    assert texts(tmp_path) == {"a.pdf": "", "b.docx": "", "c.pdf": "", "d.docx": "Red fox"}
    (warning,) = [r.getMessage() for r in caplog.records if r.name == "dskclust" and r.levelno > 20]
    assert warning.startswith("3 of 4 files have no text")
    assert "c.pdf" in warning


def test_the_missing_extra_is_named(tmp_path, monkeypatch):
    write_docx(tmp_path / "a.docx", ["Red fox"])
    monkeypatch.setitem(sys.modules, "markitdown", None)
    with pytest.raises(ImportError, match=r"dskclust\[office\]"):
        dc.read_documents(tmp_path)


def test_a_manual_beside_exports_is_left_out(tmp_path, caplog):
    for name in ("a.txt", "b.txt"):
        (tmp_path / name).write_text(f'{{"id": "{name}", "text": "Red fox"}}\n')
    write_docx(tmp_path / "manual.docx", ["How to export"])
    assert texts(tmp_path) == {"a.txt": "Red fox", "b.txt": "Red fox"}
    assert "manual.docx" in caplog.text


def test_a_fit_finds_the_topics_and_converts_each_file_once(tmp_path, monkeypatch):
    rng, folder = random.Random(0), tmp_path / "in"
    folder.mkdir()
    for i in range(30):
        ending = ["docx", "html"][i % 2]
        words = " ".join(rng.sample(TOPICS[i % 3], 5))
        sent = (
            f"Date: {rng.choice(['Mon', 'Wed'])}, {i + 1} {rng.choice(['Mar', 'Jul'])} 2024 09:00"
        )
        WRITERS[ending](folder / f"{i}.{ending}", [sent, words])
    converted, convert = [], office._converted

    def counted(content, file):
        converted.append(file.name)
        return convert(content, file)

    monkeypatch.setattr(office, "_converted", counted)
    labels = list(dc.cluster(folder).labels)
    assert len(converted) == len(set(converted)) == 30
    assert len(set(labels)) == 3
    assert labels == labels[:3] * 10


def test_an_archive_of_mail_is_named_by_what_was_said(tmp_path):
    rng = random.Random(0)
    for i in range(30):
        day, month = rng.choice(["Mon", "Wed", "Fri"]), ["Mar", "Jun", "Jul"][i % 3]
        name, other = rng.sample(["Orrin Vale", "Fenn Adair", "Wren Oakly", "Tansy Brook"], 2)
        paragraphs = [
            f"From: {name}<br>Date: {day}, {i + 1} {month} 2024 09:00",
            f"On {day}, {month} {i + 1}, 2024 at 8:00 AM, {other} wrote:",
            " ".join(rng.sample(TOPICS[i % 3], 4)),
            f"Received on {day} {month} {i + 1} 2024",
        ]
        write_html(tmp_path / f"{i}.html", paragraphs)
    result = dc.cluster(tmp_path)
    assert list(result.labels) == list(result.labels)[:3] * 10
    named = {word for name in result.clusters["name"] for word in re.findall(r"\w+", name)}
    assert named <= {word for topic in TOPICS for word in topic}
