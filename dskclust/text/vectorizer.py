"""A fitted vocabulary, and the way from documents to rows over it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pyarrow as pa
import scipy.sparse as sp
from dask.delayed import delayed
from numpy.typing import NDArray

from dskclust._runtime import Stage
from dskclust._runtime.blocks import RowBlocks, constant
from dskclust._store.schema.text import VectorizerRecord
from dskclust.io import as_documents
from dskclust.text._analyzer import Analyzer, Conventions
from dskclust.text._keywords import keyword_mask
from dskclust.text._sample import sample_texts
from dskclust.text._stages import StagedCounts, count_known
from dskclust.text._tokens.strings import Index, Terms, strings
from dskclust.text._vocabulary import EmptyVocabularyError, Limits, appended
from dskclust.text._weights import Weighting
from dskclust.text.settings import Settings


@dataclass(frozen=True, eq=False)
class Vectorizer:
    """What `dskclust.TfidfVectorizer` learns, with no need of scikit-learn.

    Examples
    --------
    >>> vectorizer, rows = Vectorizer.fit(Settings(), ["The red fox", "A fox"])
    >>> vectorizer.terms.take([0, 1]), rows.n_rows
    (['fox', 'red'], 2)
    """

    settings: Settings
    conventions: Conventions = field(repr=False)
    index: Index = field(repr=False)
    document_frequency: NDArray[np.int64] = field(repr=False)
    n_documents: int

    @classmethod
    def fit(cls, settings: Settings, source: Any) -> tuple[Self, RowBlocks]:
        """Learn from anything that `as_documents` takes, and give its rows too."""
        given = strings(settings.given_terms())
        blank = cls(settings, Conventions(), Index(given), np.zeros(len(given), np.int64), 0)
        return blank.extended(source)

    def extended(self, source: Any) -> tuple[Self, RowBlocks]:
        """Learn from more documents, and give their rows. Old columns keep their numbers."""
        settings, conventions, known = self.settings, self.conventions, self.index.terms
        blocks = as_documents(source).blocks()
        if not blocks.n_rows:
            raise ValueError("There are no documents. Give at least one.")
        if self.analyzer.needs_sample:
            conventions = self.analyzer.learn(sample_texts(blocks))
        counts = StagedCounts.of(blocks, Analyzer(settings, conventions))
        tally = counts.tally(Limits.of(settings, blocks.n_rows), known)
        tally = appended(known, tally, settings.max_features)
        if not len(tally.terms):
            raise EmptyVocabularyError(
                f"No term is left in {blocks.n_rows:,} documents with min_df={settings.min_df} "
                f"and max_df={settings.max_df}. Check that they hold more than stop words, or "
                "widen those limits."
            )
        frequency = tally.totals[:, 0].copy()
        frequency[: len(known)] += self.document_frequency
        n_documents = self.n_documents + blocks.n_rows
        fitted = type(self)(settings, conventions, Index(tally.terms), frequency, n_documents)
        return fitted, fitted.weighting.weigh(counts.over(fitted.index), fitted._factors())

    def transform(self, source: Any) -> RowBlocks:
        """Rows that are tokenised whenever they are computed."""
        blocks = as_documents(source).blocks()
        shared = constant(self.analyzer, "analyzer"), Stage("vectorize").share(self.index)
        parts = [delayed(count_known)(slot.lazy(), *shared) for slot in blocks.slots]
        counts = RowBlocks(parts, blocks.lengths, len(self.index.terms), is_sparse=True)
        return self.weighting.weigh(counts, self._factors())

    def transform_block(self, texts: pa.Array | Sequence[str | None]) -> sp.csr_array:
        """The rows of texts in memory, without Dask."""
        if isinstance(texts, str):
            raise ValueError("texts must be a list of str, not one str. Put it in brackets.")
        counts = count_known(texts, self.analyzer, self.index)
        return self.weighting.apply(counts, self._factors())

    @property
    def analyzer(self) -> Analyzer:
        return Analyzer(self.settings, self.conventions)

    @property
    def weighting(self) -> Weighting:
        return Weighting.of(self.settings)

    @property
    def languages(self) -> list[str]:
        """ISO 639-1 codes of the languages whose function words are dropped."""
        return list(self.analyzer.languages)

    @property
    def terms(self) -> Terms:
        """What each column counts."""
        return Terms.of(self.index.terms)

    @property
    def idf(self) -> NDArray[np.float64]:
        return self.weighting.idf(self.document_frequency, self.n_documents)

    def words(self) -> NDArray[np.object_]:
        """Each column as a reader should see it."""
        return np.array(self.index.terms.to_pylist(), object)

    def keyword_mask(self) -> NDArray[np.bool_]:
        """Which columns are fit to show as keywords."""
        return keyword_mask(self.index.terms, self.languages)

    def to_record(self) -> VectorizerRecord:
        return {
            "settings": self.settings.to_record(),
            "learnt": {
                "languages": self.languages,
                "terms": self.terms.to_record(),
                "document_frequency": self.document_frequency,
                "n_documents": self.n_documents,
            },
        }

    @classmethod
    def from_record(cls, record: VectorizerRecord) -> Self:
        if (learnt := record["learnt"]) is None:
            raise ValueError("the vectorizer is not fitted")
        return cls(
            Settings.from_record(record["settings"]),
            Conventions(learnt["languages"]),
            Index(Terms.from_record(learnt["terms"]).to_arrow()),
            learnt["document_frequency"],
            learnt["n_documents"],
        )

    def _factors(self) -> NDArray[np.float64] | None:
        return self.idf if self.settings.use_idf else None
