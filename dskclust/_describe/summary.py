"""All that is kept of the documents, leaf by leaf, to describe any set of leaves later."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray

from dskclust._describe.census import Census
from dskclust._describe.excerpts import Excerpts
from dskclust._describe.repeats import Repeats
from dskclust._describe.rows import truncated, used_columns
from dskclust._describe.trends import GroupCounts, Timeline
from dskclust._describe.wording.words import plural_families
from dskclust._numeric.matrix import Block, Floats, Ints, as_block
from dskclust._store.schema.summary import SummaryRecord


@dataclass(frozen=True)
class Vocabulary:
    """The terms that can become keywords, by sorted column.

    `negated` spells each with its usual negation, or is "". Boilerplate has a weight under 1.
    """

    columns: Ints
    names: list[str]
    negated: list[str]
    weights: Floats


@dataclass(frozen=True)
class Phrases:
    """Runs of words as they were written, and single words that are one form of their term.

    `terms` is phrases x terms, and `counts` estimates each leaf's documents with each phrase.
    """

    names: list[str]
    is_form: NDArray[np.bool_]
    is_negative: NDArray[np.bool_]
    terms: Block
    counts: Block

    def take(self, rows: Ints) -> "Phrases":
        names = [self.names[i] for i in rows.tolist()]
        counts = as_block(self.counts[:, rows])
        return Phrases(names, self.is_form[rows], self.is_negative[rows], self.terms[rows], counts)

    def among_commonest(self) -> Ints:
        """The phrases that are among the commonest of some leaf."""
        return used_columns(truncated(self.counts, terms_per_leaf(self.counts.shape[0])))


@dataclass(frozen=True, kw_only=True)
class Summary(Census):
    """Statistics that add up from leaves to topics, and samples. The size follows the leaf count.

    If documents were cut, the statistics of terms and phrases, and the `centers`, count passages.

    Attributes
    ----------
    counts
        Leaves x terms: the documents that hold each term, for a leaf's heaviest terms only.
    negated
        An estimate of those among them in which the term is negated.
    leaf_totals, term_totals
        The row and column sums of `counts` before it was truncated.
    families
        For each term, a number that the forms of one word share.
    centers
        Leaves x terms: the sum of the documents' unit vectors, truncated but of full length.
    spellings
        If the text is left out, the sampled documents that hold each word as it is spelt.
    frequency
        If the text is left out, the documents that hold each term, which decide whether it is
        shown. It is not saved, since the vectorizer has it.
    found_after
        For each leaf that an update found, the latest time, in seconds since 1970, of the
        documents that were counted without it.
    period, title
        The unit of the trends and the title of the report, if a person chose them.
    """

    counts: Block
    negated: Block
    leaf_totals: Floats
    term_totals: Floats
    families: Ints
    centers: Block
    vocabulary: Vocabulary
    phrases: Phrases
    excerpts: Excerpts
    spellings: Counter[str] | None = None
    frequency: Floats | None = None
    found_after: dict[int, int] = field(default_factory=dict)
    period: str | None = None
    title: str | None = None

    def idf(self) -> Floats:
        return inverse_frequency(self.n_rows, self.term_totals)

    def to_record(self) -> SummaryRecord:
        spellings = self.spellings
        record = vars(self) | {
            "vocabulary": vars(self.vocabulary),
            "phrases": vars(self.phrases),
            "excerpts": self.excerpts.to_record(),
            "timeline": self.timeline and self.timeline.to_record(),
            "groups": self.groups and vars(self.groups),
            "repeats": self.repeats and vars(self.repeats),
            "found_after": np.array(list(self.found_after.items()), np.int64).reshape(-1, 2),
        }
        if spellings is not None:
            documents = np.array(list(spellings.values()), np.int64)
            record["spellings"] = {"words": list(spellings), "documents": documents}
        del record["frequency"]
        return cast(SummaryRecord, record)

    @classmethod
    def from_record(cls, record: SummaryRecord) -> Self:
        words, spellings = Vocabulary(**record["vocabulary"]), record["spellings"]
        parts: dict[str, Any] = {
            **record,
            "vocabulary": words,
            "phrases": Phrases(**record["phrases"]),
            "excerpts": Excerpts.from_record(record["excerpts"], record["centers"]),
            "timeline": record["timeline"] and Timeline.from_record(record["timeline"]),
            "groups": record["groups"] and GroupCounts(**record["groups"]),
            "repeats": record["repeats"] and Repeats(**record["repeats"]),
            "found_after": dict(record["found_after"].tolist()),
        }
        if record["families"] is None:
            parts["families"] = plural_families(
                words.columns, words.names, len(record["term_totals"])
            )
        if spellings is not None:
            counts = zip(spellings["words"], spellings["documents"].tolist(), strict=True)
            parts["spellings"] = Counter(dict(counts))
        return cls(**parts)


def inverse_frequency(n_rows: Ints, term_totals: Floats) -> Floats:
    return np.log1p(n_rows.sum() / np.maximum(term_totals, 1)).astype(np.float32)


def terms_per_leaf(n_leaves: int) -> int:
    return int(np.clip(160_000 // max(n_leaves, 1), 40, 1000))


def terms_per_center(n_leaves: int) -> int:
    return min(terms_per_leaf(n_leaves), 200)
