"""From documents to features: the rows that a method clusters, and the counts that describe them.

There is one `Featurizer` for each kind of input. The rest of the pipeline knows only that class.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from operator import getitem
from typing import Any, Self

import pyarrow as pa
from dask.delayed import Delayed

import dskclust
from dskclust._describe import Words
from dskclust._embedding import Embedder, embed_blocks
from dskclust._methods import Assignment, Method
from dskclust._numeric.columns import joined, unit_vectors
from dskclust._numeric.matrix import Block, Floats, as_block
from dskclust._runtime import Stage, lazy
from dskclust._runtime.blocks import RowBlocks
from dskclust._runtime.matrices import as_row_blocks
from dskclust._store.schema.result import FeaturizerRecord
from dskclust.io import DocumentBlocks, Documents
from dskclust.pipeline.inputs.sources import Source, kind_of
from dskclust.text import LeftOut, Vectorizer

PLAIN_COUNTS: dict[str, Any] = {
    "use_idf": False,
    "norm": None,
    "sublinear_tf": False,
    "weighting": "standard",
}


@dataclass(frozen=True)
class Features:
    """`rows` are clustered, and `counts` give the keywords. All are in the same blocks.

    `coverage` is the share of each text that the vocabulary knows, as in `RowBlocks`.
    These may be of a sample. `all_rows` are then those of the whole, if they are costly to make.
    """

    rows: RowBlocks
    counts: RowBlocks
    coverage: Sequence[Delayed] | None = None
    all_rows: RowBlocks | None = None

    def with_coverage(self, assigned: Sequence[Delayed]) -> Sequence[Delayed]:
        """Lower the confidence of the texts whose words are mostly unknown."""
        if self.coverage is None:
            return assigned
        pairs = zip(assigned, self.coverage, strict=True)
        return [lazy(Assignment.doubted, *pair) for pair in pairs]


class Featurizer(ABC):
    """What a fit learnt about turning its input into rows."""

    @property
    @abstractmethod
    def kind(self) -> str:
        """The `Source.kind` that this takes."""

    @property
    @abstractmethod
    def words(self) -> Words | None:
        """What the columns of the counts are called."""

    @abstractmethod
    def extended(self, source: Source) -> tuple[Self, Features]:
        """Learn from a further input, and give its features. Old columns keep their numbers."""

    @abstractmethod
    def estimator(self) -> Any:
        """What `Result.vectorizer` gives."""

    @abstractmethod
    def to_record(self) -> FeaturizerRecord:
        """As it is saved."""

    @property
    def left_out(self) -> LeftOut:
        """The repeated texts that were left out as boilerplate, with their counts."""
        return LeftOut()

    def adapt(self, method: Method) -> Method:
        """Tell the method what the rows hold, where that is known."""
        return method


@dataclass(frozen=True, eq=False)
class TextFeaturizer(Featurizer):
    """Documents are compared by their terms. Every featurizer of documents is one of these.

    If it `doubts_unknown_words`, confidence is low for a text of which the vocabulary knows little.
    """

    vectorizer: Vectorizer
    doubts_unknown_words: bool = field(default=False, kw_only=True)

    @property
    def kind(self) -> str:
        return kind_of(0)

    @property
    def words(self) -> Words:
        return Words.of(self.vectorizer)

    @property
    def left_out(self) -> LeftOut:
        return self.vectorizer.left_out

    def scaled_to(self, n_documents: int) -> Self:
        """Scale the counts of boilerplate from the fitted sample up to all `n_documents`."""
        left_out = self.left_out.scaled(n_documents / self.vectorizer.n_documents)
        return replace(self, vectorizer=replace(self.vectorizer, left_out=left_out))

    def extended(self, source: Source) -> tuple[Self, Features]:
        assert source.documents is not None
        vectorizer, counts = self.vectorizer.extended(source.documents)
        extended = replace(self, vectorizer=vectorizer)
        return extended, extended.features(source.documents.blocks(), counts)

    def staged_counts(self, source: Source) -> RowBlocks:
        """Count the known terms once, for any number of later passes."""
        stage, blocks = Stage("count_known", "count terms"), source.blocks
        shared = stage.share(self.vectorizer)
        slots, _ = stage.store([lazy(count_known, each.lazy(["text"]), shared) for each in blocks])
        parts, coverage = ([lazy(getitem, slot.lazy(), i) for slot in slots] for i in (0, 1))
        lengths, n_terms = [block.length for block in blocks], len(self.vectorizer.index.terms)
        return RowBlocks(parts, lengths, n_terms, is_sparse=True, coverage=coverage)

    def features(self, documents: DocumentBlocks, counts: RowBlocks) -> Features:
        """The features of staged documents, whose terms are counted already."""
        return Features(counts, counts, counts.coverage if self.doubts_unknown_words else None)

    def rows_of(self, documents: pa.Table) -> Block:
        """What `features` would give as the rows of one block, computed in this thread."""
        return as_block(self.vectorizer.transform_block(documents["text"]))

    def rows_and_coverage(self, documents: pa.Table) -> tuple[Block, Floats | None]:
        """As `rows_of`, with any coverage that lowers the confidence."""
        if not self.doubts_unknown_words:
            return self.rows_of(documents), None
        return count_known(documents, self.vectorizer)

    def adapt(self, method: Method) -> Method:
        return replace(method, holds="counts")

    def estimator(self) -> Any:
        return dskclust.TfidfVectorizer.from_core(self.vectorizer)

    def to_record(self) -> FeaturizerRecord:
        return {
            "kind": "text",
            "vectorizer": self.vectorizer.to_record(),
            "doubts_unknown_words": self.doubts_unknown_words,
        }


@dataclass(frozen=True, eq=False)
class VectorFeaturizer(TextFeaturizer):
    """Documents are compared by the vectors that they bring. Their text gives only keywords."""

    dimension: int

    @property
    def kind(self) -> str:
        return kind_of(self.dimension)

    def features(self, documents: DocumentBlocks, counts: RowBlocks) -> Features:
        parts = [lazy(read_vectors, block.lazy(["vector"])) for block in documents.slots]
        vectors = RowBlocks(parts, documents.lengths, self.dimension, is_sparse=False)
        return Features(vectors, counts)

    def rows_of(self, documents: pa.Table) -> Block:
        return read_vectors(documents)

    def adapt(self, method: Method) -> Method:
        return replace(method, holds="vectors")

    def to_record(self) -> FeaturizerRecord:
        vectorizer = self.vectorizer.to_record()
        return {"kind": "vectors", "vectorizer": vectorizer, "dimension": self.dimension}


@dataclass(frozen=True, eq=False)
class EmbeddingFeaturizer(TextFeaturizer):
    """Documents are compared by a model's vectors, and by their terms too if `with_terms`."""

    embedder: Embedder
    with_terms: bool

    def features(
        self, documents: DocumentBlocks, counts: RowBlocks, cache: str | None = None
    ) -> Features:
        return Features(self._rows(embed_blocks(documents, self.embedder, cache), counts), counts)

    def features_of_sample(
        self, sample: DocumentBlocks, counts: RowBlocks, whole: Documents, cache: str | None
    ) -> Features:
        """The sample is embedded together with the `whole`, so that no text is embedded twice."""
        vectors = embed_blocks(whole.blocks(), self.embedder, cache, sample.slots)
        n_blocks = len(whole.blocks().slots)
        all_rows = self._rows(vectors[:n_blocks], self.vectorizer.transform(whole))
        return Features(self._rows(vectors[n_blocks:], counts), counts, all_rows=all_rows)

    def _rows(self, vectors: Sequence[Delayed], counts: RowBlocks) -> RowBlocks:
        dimension = self.embedder.dimension
        if self.with_terms:
            parts = [lazy(joined, *pair) for pair in zip(vectors, counts.parts, strict=True)]
            return RowBlocks(parts, counts.lengths, dimension + counts.n_features, True, dimension)
        parts = [lazy(unit_vectors, part) for part in vectors]
        return RowBlocks(parts, counts.lengths, dimension, is_sparse=False)

    def rows_of(self, documents: pa.Table) -> Block:
        vectors = self.embedder.encode(documents["text"].to_pylist())
        return (
            joined(vectors, super().rows_of(documents))
            if self.with_terms
            else unit_vectors(vectors)
        )

    def adapt(self, method: Method) -> Method:
        return replace(method, holds="counts" if self.with_terms else "vectors")

    def to_record(self) -> FeaturizerRecord:
        return {
            "kind": "embedding",
            "vectorizer": self.vectorizer.to_record(),
            "embedder": self.embedder.to_record(),
            "with_terms": self.with_terms,
        }


@dataclass(frozen=True, eq=False)
class MatrixFeaturizer(Featurizer):
    """A matrix is clustered as it is, or after a fitted `TfidfTransformer`."""

    transformer: Any
    terms: list[str] | None
    zero_based: bool | None

    @property
    def kind(self) -> str:
        return "a matrix"

    @property
    def words(self) -> Words | None:
        return None if self.terms is None else Words(self.terms)

    def extended(self, source: Source) -> tuple[Self, Features]:
        rows = self.rows_of(source.matrix)
        return replace(self, terms=source.terms or self.terms), Features(rows, rows)

    def rows_of(self, matrix: Any) -> RowBlocks:
        return as_row_blocks(self.transformer.transform(matrix) if self.transformer else matrix)

    def estimator(self) -> Any:
        return self.transformer

    def to_record(self) -> FeaturizerRecord:
        return {
            "kind": "matrix",
            "transformer": self.transformer and self.transformer.to_record(),
            "terms": self.terms,
            "zero_based": self.zero_based,
        }


def featurizer_from_record(record: FeaturizerRecord) -> Featurizer:
    if record["kind"] == "text":
        vectorizer = Vectorizer.from_record(record["vectorizer"])
        return TextFeaturizer(vectorizer, doubts_unknown_words=record["doubts_unknown_words"])
    if record["kind"] == "vectors":
        return VectorFeaturizer(Vectorizer.from_record(record["vectorizer"]), record["dimension"])
    if record["kind"] == "embedding":
        vectorizer = Vectorizer.from_record(record["vectorizer"])
        embedder = Embedder.from_record(record["embedder"])
        return EmbeddingFeaturizer(vectorizer, embedder, record["with_terms"])
    saved = record["transformer"]
    transformer = saved and dskclust.TfidfTransformer.from_record(saved)
    return MatrixFeaturizer(transformer, record["terms"], record["zero_based"])


def count_known(documents: pa.Table, vectorizer: Vectorizer) -> tuple[Block, Floats]:
    rows, coverage = vectorizer.rows_and_coverage(documents["text"])
    return as_block(rows), coverage


def read_vectors(documents: pa.Table) -> Block:
    values = documents["vector"].combine_chunks().flatten().to_numpy()
    return as_block(values.reshape(len(documents), -1))
