"""All that is kept of the documents, leaf by leaf, to describe any set of leaves later."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from dskclust._describe.excerpts import Excerpts
from dskclust._describe.repeats import Repeats
from dskclust._describe.rows import truncated, used_columns
from dskclust._describe.sizes import Sizes
from dskclust._describe.trends import GroupCounts, Timeline
from dskclust._describe.wording.words import plural_families
from dskclust._numeric.matrix import Block, Floats, Ints, as_block
from dskclust._store.schema.summary import SpellingsRecord, SummaryRecord

MAX_GROUPS, MAX_GROUPS_IN_TIME = 1000, 100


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


@dataclass(frozen=True)
class Summary:
    """Statistics that add up from leaves to topics, and samples. The size follows the leaf count.

    Attributes
    ----------
    sizes, n_noise
        The documents in each leaf, and in none. A passage counts as its share of its document,
        here and in `timeline` and `groups`.
    n_passages
        If documents were cut, the passages in each leaf. The statistics of terms and phrases, and
        the `centers`, then count passages, and are to be compared with `n_rows`.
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
    repeats
        A sketch of the copies in each leaf, unless an earlier format counted some of its rows.
    period, title
        The unit of the trends and the title of the report, if a person chose them.
    """

    sizes: Sizes
    n_noise: float
    counts: Block
    negated: Block
    leaf_totals: Floats
    term_totals: Floats
    families: Ints
    centers: Block
    vocabulary: Vocabulary
    phrases: Phrases
    excerpts: Excerpts
    timeline: Timeline | None
    groups: GroupCounts | None
    spellings: Counter[str] | None = None
    frequency: Floats | None = None
    found_after: dict[int, int] = field(default_factory=dict)
    period: str | None = None
    title: str | None = None
    n_passages: Ints | None = None
    repeats: Repeats | None = None

    @property
    def n_rows(self) -> Ints:
        """What the method saw in each leaf: its passages, or else its documents."""
        return self.sizes if self.n_passages is None else self.n_passages

    def to_record(self) -> SummaryRecord:
        return {
            "sizes": self.sizes,
            "n_noise": self.n_noise,
            "counts": self.counts,
            "negated": self.negated,
            "leaf_totals": self.leaf_totals,
            "term_totals": self.term_totals,
            "families": self.families,
            "centers": self.centers,
            "vocabulary": {
                "columns": self.vocabulary.columns,
                "names": self.vocabulary.names,
                "negated": self.vocabulary.negated,
                "weights": self.vocabulary.weights,
            },
            "phrases": {
                "names": self.phrases.names,
                "is_form": self.phrases.is_form,
                "is_negative": self.phrases.is_negative,
                "terms": self.phrases.terms,
                "counts": self.phrases.counts,
            },
            "excerpts": self.excerpts.to_record(),
            "timeline": None if self.timeline is None else self.timeline.to_record(),
            "groups": None if self.groups is None else self.groups.to_record(),
            "spellings": None if self.spellings is None else _spellings_record(self.spellings),
            "found_after": np.array(list(self.found_after.items()), np.int64).reshape(-1, 2),
            "period": self.period,
            "title": self.title,
            "n_passages": self.n_passages,
            "repeats": None if self.repeats is None else self.repeats.to_record(),
        }

    @classmethod
    def from_record(cls, record: SummaryRecord) -> Self:
        words, phrases, families = record["vocabulary"], record["phrases"], record["families"]
        timeline, groups, spellings = record["timeline"], record["groups"], record["spellings"]
        if families is None:
            families = plural_families(words["columns"], words["names"], len(record["term_totals"]))
        return cls(
            sizes=record["sizes"],
            n_noise=record["n_noise"],
            counts=record["counts"],
            negated=record["negated"],
            leaf_totals=record["leaf_totals"],
            term_totals=record["term_totals"],
            families=families,
            centers=record["centers"],
            vocabulary=Vocabulary(
                words["columns"], words["names"], words["negated"], words["weights"]
            ),
            phrases=Phrases(
                phrases["names"],
                phrases["is_form"],
                phrases["is_negative"],
                phrases["terms"],
                phrases["counts"],
            ),
            excerpts=Excerpts.from_record(record["excerpts"], record["centers"]),
            timeline=None if timeline is None else Timeline.from_record(timeline),
            groups=None if groups is None else GroupCounts.from_record(groups),
            spellings=None if spellings is None else _spellings_from(spellings),
            found_after=dict(record["found_after"].tolist()),
            period=record["period"],
            title=record["title"],
            n_passages=record["n_passages"],
            repeats=None if record["repeats"] is None else Repeats.from_record(record["repeats"]),
        )


def _spellings_record(spellings: Counter[str]) -> SpellingsRecord:
    return {"words": list(spellings), "documents": np.array(list(spellings.values()), np.int64)}


def _spellings_from(record: SpellingsRecord) -> Counter[str]:
    return Counter(dict(zip(record["words"], record["documents"].tolist(), strict=True)))


def terms_per_leaf(n_leaves: int) -> int:
    return int(np.clip(160_000 // max(n_leaves, 1), 40, 1000))


def terms_per_center(n_leaves: int) -> int:
    return min(terms_per_leaf(n_leaves), 200)
