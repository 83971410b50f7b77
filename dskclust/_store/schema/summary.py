"""The records of a summary of the documents, and of the names that a person gave."""

from typing import Any, TypedDict

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray


class VocabularyRecord(TypedDict):
    """The terms that can be keywords. `negated` spells each with its usual negation, or is ""."""

    columns: NDArray[np.integer[Any]]
    names: list[str]
    negated: list[str]
    weights: NDArray[np.floating[Any]]


class PhrasesRecord(TypedDict):
    """`terms` is phrases x terms, and `counts` leaves x phrases. A form is a single word."""

    names: list[str]
    is_form: NDArray[np.bool_]
    is_negative: NDArray[np.bool_]
    terms: sp.csr_array
    counts: sp.csr_array


class ExcerptsRecord(TypedDict):
    """An item or a row for each kept document. Without `places`, the map is drawn on loading."""

    leaves: NDArray[np.integer[Any]]
    keys: NDArray[np.integer[Any]]
    typicality: NDArray[np.floating[Any]]
    ranks: NDArray[np.integer[Any]]
    ids: list[str]
    texts: list[str]
    times: NDArray[np.integer[Any]]
    groups: list[str]
    likeness: sp.csr_array
    places: NDArray[np.floating[Any]] | None


class TimelineRecord(TypedDict):
    """`starts` are seconds since 1970. `counts` is leaves, and then noise, x periods."""

    unit: str
    starts: NDArray[np.integer[Any]]
    counts: sp.csr_array


class GroupsRecord(TypedDict):
    """`counts` is leaves, and then noise, x groups."""

    names: list[str]
    counts: sp.csr_array


class SpellingsRecord(TypedDict):
    words: list[str]
    documents: NDArray[np.integer[Any]]


class SummaryRecord(TypedDict):
    """`counts`, `negated` and `centers` are leaves x terms. `families` may be unknown.

    If the text was left out, `spellings` has the sampled documents that hold each word that the
    summary may show. Formats before 4 did not count them.
    """

    sizes: NDArray[np.integer[Any]]
    n_noise: int
    counts: sp.csr_array
    negated: sp.csr_array
    leaf_totals: NDArray[np.floating[Any]]
    term_totals: NDArray[np.floating[Any]]
    families: NDArray[np.integer[Any]] | None
    centers: sp.csr_array
    vocabulary: VocabularyRecord
    phrases: PhrasesRecord
    excerpts: ExcerptsRecord
    timeline: TimelineRecord | None
    groups: GroupsRecord | None
    spellings: SpellingsRecord | None


class GivenNameRecord(TypedDict):
    level: str
    id: int
    name: str


class NamesRecord(TypedDict):
    given: list[GivenNameRecord]
    hidden: list[str]


def from_format_3(record: Any) -> Any:
    """Convert the record of a summary."""
    return record | {"spellings": None}


def from_format_1(tree: dict[str, Any]) -> SummaryRecord:
    """Format 1 knew nothing of negations, word forms, times or groups."""
    counts, vocabulary = tree["counts"], tree["vocabulary"]
    return SummaryRecord(
        sizes=tree["sizes"],
        n_noise=tree["n_noise"],
        counts=counts,
        negated=sp.csr_array(counts.shape, dtype=np.float32),
        leaf_totals=tree["leaf_totals"],
        term_totals=tree["term_totals"],
        families=None,
        centers=tree["centers"],
        vocabulary=VocabularyRecord(
            columns=vocabulary["columns"],
            names=vocabulary["names"],
            negated=[""] * len(vocabulary["names"]),
            weights=vocabulary["weights"],
        ),
        phrases=_phrases(tree["phrases"], counts.shape[1]),
        excerpts=_excerpts(tree["examples"], tree["points"], counts.shape[0]),
        timeline=None,
        groups=None,
        spellings=None,
    )


def _phrases(old: dict[str, Any], n_terms: int) -> PhrasesRecord:
    """A phrase had a column for each of its terms, with much the same counts."""
    names, first, numbers = np.unique(
        np.array(old["names"], dtype=object), return_index=True, return_inverse=True
    )
    ones = np.ones(len(numbers), np.float32)
    return PhrasesRecord(
        names=names.tolist(),
        is_form=np.zeros(len(names), bool),
        is_negative=np.zeros(len(names), bool),
        terms=sp.csr_array((ones, (numbers, old["terms"])), shape=(len(names), n_terms)),
        counts=old["counts"][:, first],
    )


def _excerpts(examples: dict[str, Any], points: dict[str, Any], n_leaves: int) -> ExcerptsRecord:
    """Examples and points of the map were two lists. A point knew its most similar other leaf."""
    leaves, keys, scores, neighbors = (
        np.concatenate([examples[name], points[name]])
        for name in ("leaves", "keys", "scores", "neighbors")
    )
    ids, texts = examples["ids"] + points["ids"], examples["texts"] + points["texts"]
    ranks = np.full(len(leaves), -1, np.int8)
    own = examples["leaves"]
    ranks[: len(own)] = np.arange(len(own)) - np.searchsorted(own, own)
    rows, others = np.arange(len(leaves)), np.flatnonzero(neighbors >= 0)
    likeness = sp.csr_array(
        (
            np.concatenate([scores.clip(0.01), np.full(len(others), 0.05)]).astype(np.float32),
            (np.concatenate([rows, others]), np.concatenate([leaves, neighbors[others]])),
        ),
        shape=(len(leaves), n_leaves),
    )
    kept = np.unique(np.rec.fromarrays([leaves, keys]), return_index=True)[1]
    return ExcerptsRecord(
        leaves=leaves[kept],
        keys=keys[kept],
        typicality=scores[kept],
        ranks=ranks[kept],
        ids=[ids[i] for i in kept],
        texts=[texts[i] for i in kept],
        times=np.full(len(kept), "NaT", "datetime64[s]").astype(np.int64),
        groups=[""] * len(kept),
        likeness=likeness[kept],
        places=None,
    )
