"""Our readers agree with the standard writers, and fail only with a one-line ValueError."""

import csv
import io
import json
import random

import dask
import pytest

from dskclust.io import read_matrix
from dskclust.io._files import decoding

PIECES = [*',;|\t"\n\\[]{}: ', "\r\n", "a", "word", "é", "中", "😀", "1", "id", "text"]


def random_rows(rng):
    def text():
        return "".join(rng.choices(PIECES, k=rng.randrange(8)))

    return [(f"{i}{text()}", text()) for i in range(rng.randint(1, 12))]


def written(rng, rows, form):
    if form == "csv":
        buffer, quoting = io.StringIO(), rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        writer = csv.writer(buffer, delimiter=rng.choice(",;\t|"), quoting=quoting)
        writer.writerows([("id", "text"), *rows])
        return buffer.getvalue()
    records = [{"id": id_, "n": [1.5e-3, None, True], "text": text} for id_, text in rows]
    escape = rng.random() < 0.5
    if form == "json":
        return json.dumps(records, ensure_ascii=escape, indent=rng.choice([None, 1]))
    return "\n".join(json.dumps(record, ensure_ascii=escape) for record in records)


def damaged(rng, content):
    data = bytearray(content.encode())
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data) + 1)
        data[at : at + rng.choice([0, 1, 5, 1000])] = rng.choice(
            [b"", b"\xff", b"\0", b"-", b"9" * 30, rng.choice(PIECES).encode()]
        )
    return bytes(data)


def failure(read, path):
    try:
        read(path)
    except ValueError as error:
        return str(error)
    return None


@pytest.mark.parametrize("form", ["csv", "json", "jsonl"])
def test_round_trip_wherever_chunks_and_tasks_end(write, rows, monkeypatch, form):
    rng = random.Random(0)
    for _ in range(40):
        expected = random_rows(rng)
        monkeypatch.setattr(decoding, "_CHUNK", rng.choice([8, 14, 100, 4096]))
        with dask.config.set({"dskclust.block-size": rng.choice([40, 1000])}):
            path = write(f"a.{form}", written(rng, expected, form))
            assert rows(path, id_column="id") == expected


@pytest.mark.parametrize("form", ["csv", "json", "jsonl"])
def test_damaged_tables(write, rows, form):
    rng = random.Random(1)
    contents = (damaged(rng, written(rng, random_rows(rng), form)) for _ in range(100))
    messages = [failure(rows, write(f"a.{form}", content)) for content in contents]
    assert any(messages)
    assert all(f"a.{form}" in message and "\n" not in message for message in filter(None, messages))


def test_array_is_accepted_only_if_it_is_json(write, rows):
    rng = random.Random(2)
    for _ in range(200):
        content = damaged(rng, json.dumps([{"text": "a"}, "b", 12, None]))
        if content.startswith(b"[") and not failure(rows, write("a.json", content)):
            assert len(json.loads(content.decode("latin-1"))) == len(rows(write("a.json", content)))


@pytest.mark.parametrize("content", ["3 4 3\n1 2 4 1\n\n2 5\n", "2 2\n1 0\n0.5 2\n"])
def test_damaged_cluto(write, content):
    rng = random.Random(3)
    messages = [failure(read_matrix, write("a.mat", damaged(rng, content))) for _ in range(300)]
    assert any(messages)
    assert all("a.mat" in message and "\n" not in message for message in filter(None, messages))
