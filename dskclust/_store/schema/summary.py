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


class PassagesRecord(TypedDict):
    """For each kept passage: its start and end in its document, and a little text on each side."""

    spans: NDArray[np.integer[Any]]
    before: list[str]
    after: list[str]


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
    passages: PassagesRecord | None


class TimelineRecord(TypedDict):
    """`starts` are seconds since 1970. `counts` is leaves, and then noise, x periods.

    Each column has its group in `groups`, or "" if it counts all documents.
    """

    unit: str
    starts: NDArray[np.integer[Any]]
    counts: sp.csr_array
    groups: list[str]


class GroupsRecord(TypedDict):
    """`counts` is leaves, and then noise, x groups. A name may start with its column and a tab."""

    names: list[str]
    counts: sp.csr_array


class SpellingsRecord(TypedDict):
    words: list[str]
    documents: NDArray[np.integer[Any]]


class RepeatsRecord(TypedDict):
    """A sketch of copies. `entries` are ``leaf * 2**40 + key``, sorted, and `counts` their rows.

    Each leaf lists all its keys below its limit, and has the total of its rows with any key.
    """

    entries: NDArray[np.integer[Any]]
    counts: NDArray[np.integer[Any]]
    limits: NDArray[np.integer[Any]]
    totals: NDArray[np.integer[Any]]


class SummaryRecord(TypedDict):
    """`counts`, `negated` and `centers` are leaves x terms. `families` may be unknown.

    If the text was left out, `spellings` has the sampled documents that hold each word that the
    summary may show. Formats before 4 did not count them. `found_after` has a row for each leaf
    that an update found: the leaf, and the latest time of the documents counted without it.
    If documents were cut, `n_passages` has each leaf's passages, and sizes are sums of shares.
    Formats before 4 had no `repeats`.
    """

    sizes: NDArray[np.number[Any]]
    n_noise: int | float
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
    found_after: NDArray[np.integer[Any]]
    period: str | None
    title: str | None
    n_passages: NDArray[np.integer[Any]] | None
    repeats: RepeatsRecord | None


class GivenNameRecord(TypedDict):
    level: str
    id: int
    name: str


class TitleRecord(TypedDict):
    """A name that a language model wrote. `digest` is of what the model saw."""

    name: str
    description: str
    digest: str


class NamesRecord(TypedDict):
    """`listed` has the ids of the clusters that are a person's categories."""

    given: list[GivenNameRecord]
    hidden: list[str]
    listed: list[int]
    titles: list[TitleRecord]
