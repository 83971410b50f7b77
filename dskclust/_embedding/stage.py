"""Embedding staged documents on the workers.

Texts are grouped into shards by a hash of their content. Duplicates thus meet and are embedded
once, and the batches depend on no order of rows, block size or worker count. Each shard's vectors
are saved as they are made, so an interrupted run loses only the shards that were under way.
"""

import hashlib
import io
import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dask.delayed import Delayed
from fsspec.core import url_to_fs

from dskclust._embedding.embedder import Embedder, Vectors
from dskclust._embedding.library import single_threaded
from dskclust._numeric.matrix import Ints
from dskclust._runtime import Slot, Stage, lazy
from dskclust._runtime.shuffle import deliver
from dskclust._runtime.workspace import make_private_folder
from dskclust.io import Block, DocumentBlocks

_SMALLEST_SHARD = 512


@dataclass(frozen=True)
class CachedArray:
    """Like a `Slot`, but it outlives the run, and so holds a plain array and no pickle."""

    url: str

    @classmethod
    def within(cls, folder: str) -> "CachedArray":
        fs, path = url_to_fs(folder)
        if not fs.exists(path):
            make_private_folder(fs, path)
        return cls(f"{fs.unstrip_protocol(path)}/vectors")

    def child(self, name: str) -> "CachedArray":
        return CachedArray(f"{self.url}-{name}.npy")

    def exists(self) -> bool:
        fs, path = url_to_fs(self.url)
        return bool(fs.exists(path))

    def load(self) -> Vectors:
        fs, path = url_to_fs(self.url)
        try:
            return np.load(io.BytesIO(fs.cat_file(path)), allow_pickle=False)
        except (EOFError, ValueError) as error:
            raise OSError(f"{path} is damaged. Delete it, and run this again.") from error

    def save(self, vectors: Vectors) -> None:
        fs, path = url_to_fs(self.url)
        with fs.open(draft := f"{path}.{uuid4().hex}.part", "wb") as file:
            np.save(file, vectors)
        fs.mv(draft, path)


def embed_blocks(
    documents: DocumentBlocks, embedder: Embedder, cache: str | None, sample: Sequence[Block] = ()
) -> list[Delayed]:
    """The lazy `Vectors` of each block. Shards are kept in `cache`, or else for this run alone.

    Those of the blocks of any `sample` of the documents follow. Being copies, they cost nothing.
    """
    blocks = [*documents.slots, *sample]
    # Both the number of shards and their size grow with the root of the collection's.
    n_shards = math.ceil(documents.n_rows / max(_SMALLEST_SHARD, 2 * math.sqrt(documents.n_rows)))
    routing = Stage("route_texts", "find copies")
    slots = routing.slots(len(blocks), "places")
    sources = [
        lazy(route_texts, block.lazy(["text"]), number, slot, n_shards, embedder.max_characters)
        for number, (block, slot) in enumerate(zip(blocks, slots, strict=True))
    ]
    shards = deliver(routing, sources, n_shards)

    stage = Stage("embed", "embed")
    shared, home = (
        stage.share(embedder),
        CachedArray.within(cache) if cache else stage.slot("shard"),
    )
    filled = np.flatnonzero(shards.lengths)
    sources = [lazy(embed_shard, shards.parts[shard], shared, home) for shard in filled]
    found = deliver(stage, sources, len(slots)).parts
    return [lazy(in_order, part, slot.lazy()) for part, slot in zip(found, slots, strict=True)]


def route_texts(
    documents: pa.Table, number: int, slot: Slot, n_shards: int, max_characters: int | None
) -> tuple[Ints, tuple]:
    """Send a block's distinct texts to their shards, and save each row's place among them."""
    texts = documents["text"].combine_chunks()
    if max_characters:
        texts = pc.utf8_slice_codeunits(texts, 0, max_characters)
    coded = texts.dictionary_encode()
    slot.save(coded.indices.to_numpy())
    sums = np.array([zlib.crc32(text.as_buffer()) for text in coded.dictionary])
    places = np.arange(len(sums), dtype=np.int32)
    return sums % n_shards, (coded.dictionary, np.full_like(places, number), places)


def embed_shard(shard: tuple, embedder: Embedder, home: CachedArray | Slot) -> tuple[Ints, tuple]:
    """Send the vectors back to the blocks that their texts came from."""
    texts, blocks, places = shard[0].to_pylist(), shard[1], shard[2]
    rows = {text: row for row, text in enumerate(sorted(set(texts)))}
    digest = hashlib.sha256(embedder.identity)
    for text in rows:
        digest.update(f"{len(text)} {text}".encode())
    kept = home.child(digest.hexdigest()[:32])
    if kept.exists():
        vectors = kept.load()
    else:
        # Loading the model imports PyTorch, which must come before limiting its threads.
        embedder.model()
        with single_threaded():
            kept.save(vectors := embedder.encode(list(rows)))
    return blocks, (places, vectors[[rows[text] for text in texts]])


def in_order(delivered: tuple[Ints, Vectors], places: Ints) -> Vectors:
    return delivered[1][np.argsort(delivered[0])[places]]
