"""Files of many chunks, in each form that is streamed."""

import csv
import gzip
import io
import json

import dask
import numpy as np
import pytest

from tests.topics import WORDS

N_ROWS = 9_000
AWKWARD = ['a "quoted" word', "caf\u00e9", "tab\tand\nline", '},{"id": "7", "text": "x"}']


def texts_with(extras):
    words = np.random.default_rng(0).choice(WORDS, (N_ROWS, 40))
    return [f"{' '.join(row)} {extras[i % len(extras)]}" for i, row in enumerate(words.tolist())]


def as_table(texts, delimiter):
    csv.writer(file := io.StringIO(), delimiter=delimiter).writerows(
        [("id", "text"), *enumerate(texts)]
    )
    return file.getvalue()


def as_bare_tabs(texts):
    return "id\ttext\n" + "".join(f"{i}\t{text}\n" for i, text in enumerate(texts))


def as_records(texts, **more):
    return [{"id": i, "text": text, **more} for i, text in enumerate(texts)]


FORMS = {
    "quoted.csv": lambda texts: as_table(texts, ","),
    "quoted.tsv": lambda texts: as_table(texts, "\t"),
    "bare.tsv": as_bare_tabs,
    "lines.jsonl": lambda texts: "\n".join(map(json.dumps, as_records(texts))),
    "flat.json": lambda texts: json.dumps(as_records(texts), ensure_ascii=False),
    "nested.json": lambda texts: json.dumps(as_records(texts, tags=[{"id": 1}] * 2), indent=1),
}


@pytest.fixture(autouse=True)
def _small_blocks():
    with dask.config.set({"dskclust.block-size": "200kB", "dskclust.held-text": 0}):
        yield


def numbered(texts):
    return [(str(i), text) for i, text in enumerate(texts)]


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("ending", ["", ".gz"])
def test_every_row_is_read_once(name, ending, write, rows):
    texts = texts_with(AWKWARD[:2] if name == "bare.tsv" else AWKWARD)
    content = FORMS[name](texts).encode()
    path = write(name + ending, gzip.compress(content, 1) if ending else content)
    assert rows(path) == numbered(texts)


@pytest.mark.parametrize("first", ['six feet 2" tall', '"never closed', '"Hello" he said'])
def test_tabs_whose_first_quote_is_far_down_and_only_a_quote(first, write, rows):
    texts = texts_with(["plain"])
    texts[7_000], texts[8_000] = first, '"all in quotes"'
    assert rows(write("a.tsv", as_bare_tabs(texts))) == numbered(texts)


def test_an_array_whose_items_hold_their_like_is_not_misread(write, rows):
    texts = texts_with(["plain"])
    replies = as_records(texts[:20], replies=[])
    path = write("a.json", json.dumps(as_records(texts[:500], replies=replies)))
    assert rows(path, text_column="text") == numbered(texts[:500])


def test_faults_are_reported_as_in_a_small_file(write, rows):
    content = as_table(texts_with(["plain"]), ",").encode()
    with pytest.raises(ValueError, match=r"a\.csv\.gz, line 9002: found 3 field"):
        rows(write("a.csv.gz", gzip.compress(content + b"1,2,3\n", 1)), text_column="text")
    with pytest.raises(ValueError, match=r"b\.csv\.gz cannot be read"):
        rows(write("b.csv.gz", gzip.compress(content, 1)[:-500]), text_column="text")
