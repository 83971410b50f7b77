"""A fitted vocabulary, and the way from documents to rows over it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._runtime import Stage, lazy
from dskclust._runtime.blocks import RowBlocks
from dskclust._store.schema.text import VectorizerRecord
from dskclust.io import as_documents
from dskclust.text._analyzer import Analyzer, Conventions
from dskclust.text._boilerplate.left_out import LeftOut
from dskclust.text._boilerplate.removal import Boilerplate
from dskclust.text._conventions import learn_conventions, mixes_languages
from dskclust.text._languages.forms import START_MARK, without_particles
from dskclust.text._languages.keywords import keyword_mask
from dskclust.text._sample import sample_texts
from dskclust.text._stages import StagedCounts, count_covered, count_known
from dskclust.text._tokens.strings import Index, Terms, number_strings, strings
from dskclust.text._vocabulary import EmptyVocabularyError, Limits, appended
from dskclust.text._weights import TermWeights
from dskclust.text.settings import Settings

_SMALL_BATCH = 100


@dataclass(frozen=True, eq=False)
class Vectorizer:
    """What `dskclust.TfidfVectorizer` learns, with no need of scikit-learn.

    `index` holds what each column counts, which may be a stem, and `spellings` the commonest
    word that it was counted for.

    Examples
    --------
    >>> vectorizer, rows = Vectorizer.fit(Settings(), ["The red fox", "A fox"])
    >>> vectorizer.words().tolist(), rows.n_rows
    (['fox', 'red'], 2)
    """

    settings: Settings
    conventions: Conventions = field(repr=False)
    index: Index = field(repr=False)
    spellings: Index = field(repr=False)
    document_frequency: NDArray[np.int64] = field(repr=False)
    n_documents: int
    left_out: LeftOut = field(repr=False)

    @classmethod
    def fit(
        cls,
        settings: Settings,
        source: Any,
        *,
        keep_boilerplate: bool = False,
        keep_text: bool = False,
    ) -> tuple[Self, RowBlocks]:
        """Learn from anything that `as_documents` takes, and give its rows too.

        With `keep_boilerplate`, ``drop_boilerplate`` drops only markup. With `keep_text`,
        `left_out` quotes the repeated texts that it lists. Both hold for `extended` too.
        """
        given = Index(strings(settings.given_terms()))
        conventions = Conventions(keeps_boilerplate=keep_boilerplate)
        frequency = np.zeros(len(given.terms), np.int64)
        blank = cls(
            settings, conventions, given, given, frequency, 0, LeftOut(keeps_text=keep_text)
        )
        return blank.extended(source)

    def extended(self, source: Any) -> tuple[Self, RowBlocks]:
        """Learn from more documents, and give their rows. Old columns keep their numbers."""
        settings, known = self.settings, self.index.terms
        blocks = as_documents(source).blocks()
        if not blocks.n_rows:
            raise ValueError("There are no documents. Give at least one.")
        # A model that predates this rule must not learn the numbers in later documents.
        analyzer = Analyzer(settings, replace(self.conventions, drops_contacts=True))
        left_out = self.left_out
        if analyzer.languages or settings.stem or settings.drop_boilerplate:
            sample = sample_texts(blocks)
            conventions = learn_conventions(analyzer, sample, is_update=self.n_documents > 0)
            analyzer = Analyzer(settings, conventions)
            left_out = left_out.extended(analyzer.tokenizer, sample, blocks.n_rows)
        counts = StagedCounts.of(blocks, analyzer)
        tally = counts.tally(self._limits(blocks.n_rows), known)
        tally = appended(known, self.spellings.terms, tally, settings.max_features)
        if not len(tally.terms):
            raise EmptyVocabularyError(
                f"No term is left in {blocks.n_rows:,} documents with min_df={settings.min_df} "
                f"and max_df={settings.max_df}. Check that they hold more than stop words, or "
                "widen those limits."
            )
        frequency = tally.documents.copy()
        frequency[: len(known)] += self.document_frequency
        n_documents = self.n_documents + blocks.n_rows
        words = without_particles(tally.words) if settings.stem else tally.words
        columns = Index(tally.terms), Index(words)
        fitted = type(self)(
            settings, analyzer.conventions, *columns, frequency, n_documents, left_out
        )
        return fitted, fitted.weighting.weigh(counts.over(fitted.index), fitted._factors())

    def transform(self, source: Any) -> RowBlocks:
        """Rows that are tokenised whenever they are computed."""
        blocks = as_documents(source).blocks()
        stage = Stage("vectorize")
        shared = stage.share(self.analyzer, "analyzer"), stage.share(self.index, "index")
        parts = [lazy(count_known, slot.lazy(["text"]), *shared) for slot in blocks.slots]
        counts = RowBlocks(parts, blocks.lengths, len(self.index.terms), is_sparse=True)
        return self.weighting.weigh(counts, self._factors())

    def transform_block(self, texts: pa.Array | Sequence[str | None]) -> sp.csr_array:
        """The rows of texts in memory, without Dask."""
        return self.rows_and_coverage(texts)[0]

    def rows_and_coverage(
        self, texts: pa.Array | Sequence[str | None]
    ) -> tuple[sp.csr_array, NDArray[np.floating]]:
        """Also the share of each text's terms that are in the vocabulary, by their length."""
        if isinstance(texts, str):
            raise ValueError("texts must be a list of str, not one str. Put it in brackets.")
        counts, coverage = count_covered(texts, self.analyzer, self.index)
        return self.weighting.apply(counts, self._factors()), coverage

    @property
    def analyzer(self) -> Analyzer:
        return Analyzer(self.settings, self.conventions)

    @property
    def weighting(self) -> TermWeights:
        return TermWeights.of(self.settings)

    @property
    def languages(self) -> list[str]:
        """ISO 639-1 codes of the languages whose function words are dropped."""
        return list(self.analyzer.languages)

    @property
    def idf(self) -> NDArray[np.float64]:
        return self.weighting.idf(self.document_frequency, self.n_documents)

    def words(self) -> NDArray[np.object_]:
        """Each column as a reader should see it: a whole word, and no two the same."""
        return np.array(self.spellings.terms.to_pylist(), object)

    def keyword_mask(self) -> NDArray[np.bool_]:
        """Which columns are fit to show as keywords."""
        words = self.spellings.terms
        readable = keyword_mask(words, self.languages, self.settings.symbols)
        if self.settings.stem:
            readable &= ~np.asarray(pc.ends_with(words, START_MARK))
        return readable

    def finds_two_languages(self, source: Any) -> bool:
        """Whether a good part of the documents is in a second language."""
        return mixes_languages(self.analyzer, sample_texts(as_documents(source).blocks()))

    def families(self) -> NDArray[np.uint32]:
        """A number for each column, shared by likely forms of one word that were counted apart."""
        stems, starts = self.conventions.stems_and_starts(self.spellings.terms)
        return number_strings(pc.if_else(pc.equal(starts, ""), stems, starts))[0]

    def columns_of(self, words: Sequence[str]) -> NDArray[np.int32]:
        """The column that counts each word, or -1. Words are spelt as the tokenizer gives them."""
        return self.index.find(self.analyzer.terms_for(strings(words))[0])

    def cleaned(self, texts: pa.Array | Sequence[str]) -> pa.Array:
        """The texts with spaces in place of the markup and boilerplate that are not counted."""
        return self.analyzer.tokenizer.cleaned(strings(texts))

    def to_record(self) -> VectorizerRecord:
        stemmed = not self.index.terms.equals(self.spellings.terms)
        return {
            "settings": self.settings.to_record(),
            "learnt": {
                "languages": self.languages,
                "main_languages": list(self.conventions.main_languages),
                "unstemmed_scripts": list(self.conventions.unstemmed_scripts),
                "drops_contacts": self.conventions.drops_contacts,
                "drops_quotes": self.conventions.drops_quotes,
                "keeps_boilerplate": self.conventions.keeps_boilerplate,
                "boilerplate": self.conventions.boilerplate.windows,
                "left_out": self.left_out.to_record(),
                "terms": Terms.of(self.index.terms).to_record(),
                "words": Terms.of(self.spellings.terms).to_record() if stemmed else None,
                "document_frequency": self.document_frequency,
                "n_documents": self.n_documents,
            },
        }

    @classmethod
    def from_record(cls, record: VectorizerRecord) -> Self:
        if (learnt := record["learnt"]) is None:
            raise ValueError("the vectorizer is not fitted")
        conventions = Conventions(
            languages=learnt["languages"],
            main_languages=learnt["main_languages"],
            unstemmed_scripts=learnt["unstemmed_scripts"],
            drops_contacts=learnt["drops_contacts"],
            drops_quotes=learnt["drops_quotes"],
            keeps_boilerplate=learnt["keeps_boilerplate"],
            boilerplate=Boilerplate(learnt["boilerplate"]),
        )
        return cls(
            Settings.from_record(record["settings"]),
            conventions,
            Index(Terms.from_record(learnt["terms"]).to_arrow()),
            Index(Terms.from_record(learnt["words"] or learnt["terms"]).to_arrow()),
            learnt["document_frequency"],
            learnt["n_documents"],
            LeftOut.from_record(learnt["left_out"]),
        )

    def _limits(self, n_rows: int) -> Limits:
        """A small update of a topic model also learns the words of only one of its documents.

        A topic that trickles in may never use a word twice in one batch. Such words take only the
        first half of the vocabulary's room, and none if no text is to be kept.
        """
        limits = Limits.of(self.settings, n_rows)
        usual = Settings.for_topics(norm=None, use_idf=False)
        is_small_update = self.n_documents > 0 and n_rows < _SMALL_BATCH
        if is_small_update and self.left_out.keeps_text and self.settings == usual:
            has_room = 2 * len(self.index.terms) < (usual.max_features or 0)
            return replace(limits, min_documents=1) if has_room else limits
        return limits

    def _factors(self) -> NDArray[np.float64] | None:
        return self.idf if self.settings.use_idf else None
