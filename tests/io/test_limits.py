"""Input past the limits is refused, and large input is streamed, under caps on memory and CPU."""

import gzip
import json
import os
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

CAPPED = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
import dask, pyarrow
from dskclust.io import read_documents

def attempt(path):
    try:
        return read_documents(path).blocks().n_rows
    except ValueError as error:
        return str(error)

sizes = {"dskclust.block-size": "4MB", "dskclust.held-text": "10MB"}
with dask.config.set(sizes, scheduler="sync"):
    results = [attempt(path) for path in sys.argv[1:]]
print(json.dumps([*results, pyarrow.default_memory_pool().max_memory()]))
"""


def read_capped(*paths):
    """Give the row count or the error for each path, and then Arrow's peak memory."""
    if sys.platform != "linux":
        pytest.skip("the memory cap works only on Linux")
    environment = {"ARROW_DEFAULT_MEMORY_POOL": "system", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-c", CAPPED, *map(str, paths)]
    return json.loads(subprocess.check_output(command, env=os.environ | environment))


def bomb(start, filling):
    """A few megabytes of gzip that unpack to 4 GB."""
    return gzip.compress(start) + gzip.compress(filling * (10**7 // len(filling))) * 400


def test_oversized_records_are_refused(tmp_path, write):
    huge = pa.table({"text": ["a", "b" * 33_000_000]})
    pq.write_table(huge, tmp_path / "a.parquet", compression="zstd")
    write("folder/a.txt.gz", bomb(b"", b"a line\n"))
    *messages, _ = read_capped(
        write("line.txt.gz", bomb(b"fine\n", b"a")),
        write("field.csv.gz", bomb(b"id,text\n1,", b"a")),
        write("quote.csv.gz", bomb(b'id,text\n1,"', b"\n")),
        write("cells.csv.gz", bomb(b"id,text\n", b'"\n",')),
        write("string.jsonl.gz", bomb(b'{"text": "a"}\n{"text": "', b"a")),
        write("number.json.gz", bomb(b'["a",\n', b"1")),
        tmp_path / "a.parquet",
        tmp_path / "folder",
        write("deep.json.gz", bomb(b'{"text": ', b"[")),
    )
    for message in messages[:-2]:
        assert " 2: the record is longer than the limit of 32 MB" in message
    assert "a.txt.gz, line 1: the record is longer" in messages[-2]
    assert "deeper than the limit of 100 levels" in messages[-1]


@pytest.mark.parametrize(("depth", "allowed"), [(100, True), (101, False)])
def test_nesting(write, rows, depth, allowed):
    path = write(
        "a.jsonl", '{"text": ' + "[" * (depth - 1) + '"a"' + "]" * (depth - 1) + ', "n": 1}'
    )
    if allowed:
        assert rows(path) == [(0, "a")]
    else:
        with pytest.raises(ValueError, match="line 1: the record is nested deeper"):
            rows(path)


def test_long_documents_in_one_dictionary_page(tmp_path):
    """By default a writer puts its first thousand values in one page, however long they are."""
    texts = [f"{i} {'word ' * 10_000}" for i in range(1000)]
    pq.write_table(pa.table({"text": texts}), tmp_path / "a.parquet")
    n_rows, peak = read_capped(tmp_path / "a.parquet")
    assert n_rows == 1000
    assert peak < 2.6 * sum(map(len, texts))


@pytest.mark.parametrize("repeated", [True, False])
def test_one_row_group_is_streamed(tmp_path, repeated):
    texts = [f"{'' if repeated else i} {'word ' * 2000}" for i in range(10_000)]
    pq.write_table(pa.table({"text": texts}), tmp_path / "a.parquet", write_batch_size=64)
    n_rows, peak = read_capped(tmp_path / "a.parquet")
    assert n_rows == 10_000
    assert peak < 40_000_000
