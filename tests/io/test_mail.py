"""Mail is read as its subject and body, with a row for each message."""

import bz2
import gzip
import mailbox
from email.message import EmailMessage
from pathlib import Path

import pytest

import dskclust as dc
from dskclust.io import read_columns
from dskclust.io._files.search import find_files
from dskclust.io.formats.mailbox import MailReader

CASES = Path(__file__).parents[1] / "cases"
BODY = "Merci, à bientôt.\nFrom here on: nothing."
TEXT = f"Café\n\n{BODY}"


def message(number=0, body=BODY, **options):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "Zoë <Zoe@example.org>", "Café"
    mail["Date"], mail["Message-ID"] = "Mon, 01 Jan 2024 09:00:00 +0000", f"<m{number}@example.org>"
    mail.set_content(body, **options)
    return mail


def write_mailbox(path, numbers, kind=mailbox.mbox):
    box = kind(path)
    for number in numbers:
        box.add(message(number))
    box.close()
    return path


def texts(source):
    return dc.read_documents(source).head(100)["text"].tolist()


def test_eml_gives_subject_and_body(tmp_path):
    both = message(cte="base64")
    both.add_alternative("<p>other</p>", subtype="html")
    both.add_attachment("attached", filename="a.txt")
    page = "<style>p {color: red}</style><p>Fish &amp; <b>ch</b>ips</p><p>Peas</p>"
    mails = [both, message(cte="quoted-printable", charset="latin-1")]
    for number, mail in enumerate([*mails, message(body=page, subtype="html")]):
        (tmp_path / f"{number}.eml").write_bytes(bytes(mail))
    head = dc.read_documents(tmp_path, time_column="date", group_column="sender").head()
    assert head["text"].tolist() == [TEXT, TEXT, "Café\n\nFish & chips\n\nPeas"]
    assert head["id"].tolist() == ["0.eml", "1.eml", "2.eml"]
    assert set(head["group"]) == {"zoe@example.org"}
    assert str(head["time"][0]).startswith("2024-01-01 09:00")
    assert texts(tmp_path / "0.eml") == [TEXT]


@pytest.mark.parametrize("name", ["a.mbox", "Inbox", "2024-01.txt", "a.txt.gz", "a.mbox.bz2"])
@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_a_mailbox_has_a_row_for_each_message(tmp_path, name, newline):
    content = write_mailbox(tmp_path / "_box", range(3)).read_bytes().replace(b"\n", newline)
    compress = {"gz": gzip.compress, "bz2": bz2.compress}.get(name.split(".")[-1], bytes)
    (tmp_path / name).write_bytes(compress(content))
    assert texts(tmp_path / name) == texts(tmp_path) == [TEXT] * 3


@pytest.mark.parametrize(("name", "n_rounds"), [("mail.mbox", 15), ("mbox-months", 16)])
def test_mailboxes_give_their_three_topics(name, n_rounds):
    labels = dc.cluster(CASES / name, time_column="date").labels.tolist()
    assert sorted(labels[:3]) == [0, 1, 2]
    assert labels == labels[:3] * n_rounds


def test_a_stray_nul_does_not_lose_the_body(tmp_path):
    (tmp_path / "a.eml").write_bytes(b"Subject: Ink\n\nThe printer has none\0")
    assert texts(tmp_path) == ["Ink\n\nThe printer has none\0"]


def test_a_mailbox_among_text_files(tmp_path):
    (tmp_path / "a.txt").write_text("From me to you")
    write_mailbox(tmp_path / "b", range(2))
    (tmp_path / "c.txt").write_text("A note")
    assert texts(tmp_path) == ["From me to you", TEXT, TEXT, "A note"]


def test_maildir(tmp_path):
    box = write_mailbox(tmp_path / "box", range(3), mailbox.Maildir)
    (box / "dovecot-uidlist").write_text("3 V1 N4")
    head = dc.read_documents(box).head()
    assert sorted(head["id"]) == [f"m{number}@example.org" for number in range(3)]
    assert head["text"].tolist() == [TEXT] * 3


@pytest.mark.parametrize("n_parts", [2, 7, 40])
def test_parts_of_a_mailbox_hold_each_message_once(tmp_path, n_parts):
    reader = MailReader(find_files(write_mailbox(tmp_path / "a.mbox", range(12)))[0][0])
    batches = [b for i in range(n_parts) for b in reader.read(["id", "text"], (i, n_parts))]
    rows = [row for b in batches for row in zip(*(c.to_pylist() for c in b.columns), strict=True)]
    assert rows == [(f"m{number}@example.org", TEXT) for number in range(12)]


def test_broken_messages_keep_their_rows(tmp_path, caplog):
    broken = [
        b"Subject: Lost\nContent-Type: multipart/mixed; boundary=x\n\nAAAA",
        b"Date: never\nContent-Type: text/plain; charset=unheard\n\ncaf\xe9\nFrom Ann\nto Bob",
        b"From: <<@\n\n\0\1\2",
    ]
    path = tmp_path / "a.mbox"
    path.write_bytes(b"".join(b"From - Mon Jan  1 09:00:00 2024\n%s\n\n" % m for m in broken))
    assert texts(path) == ["Lost", "café\nFrom Ann\nto Bob", ""]
    assert "2 message(s) cannot be read in full" in caplog.text
    assert read_columns(path, ["id"])["id"].nunique() == 3
