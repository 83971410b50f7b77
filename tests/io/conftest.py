import dask
import pyarrow as pa
import pytest

from dskclust.io import as_documents


@pytest.fixture(autouse=True)
def _one_thread():
    with dask.config.set(scheduler="sync"):
        yield


@pytest.fixture
def write(tmp_path):
    def write(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def rows():
    """Read a source to the end, as (id, text) pairs."""

    def rows(source, **options):
        blocks = as_documents(source, **options).blocks()
        texts = pa.concat_tables(slot.load() for slot in blocks.slots)["text"].to_pylist()
        ids = [value for i in range(len(blocks.slots)) for value in blocks.ids(i).to_pylist()]
        return list(zip(ids, texts, strict=True))

    return rows
