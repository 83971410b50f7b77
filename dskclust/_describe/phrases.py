"""Find the phrases that terms usually stand in, and the terms that only boilerplate holds.

The same step grows "dark" into "dark matter" and the piece "基斯" into the word "巴基斯坦".
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._describe.rows import values_at
from dskclust._describe.sample import Sample
from dskclust._describe.summary import Phrases, phrase_table
from dskclust._describe.units import Units, split_units
from dskclust._numeric.matrix import Block, Floats, Ints

_MAX_WORDS, _MAX_SIGNS = 4, 9
_MIN_DOCUMENTS = 3
_PRIOR_USES, _USUAL_SHARE = 2, 2 / 3
_BOILERPLATE_UNITS = 8
# A run is only a fragment if a longer one takes this share of its uses.
_FRAGMENT_SHARE = 0.7


@dataclass(frozen=True)
class _Runs:
    """Each use of the recurring runs of `length` units: its first unit, and which run it is."""

    length: int
    firsts: Ints
    numbers: Ints

    def where(self, keep: NDArray[np.bool_]) -> "_Runs":
        return replace(self, firsts=self.firsts[keep], numbers=self.numbers[keep])

    def uses(self) -> Ints:
        """For each use, how many its run has."""
        return np.bincount(self.numbers)[self.numbers]

    def total(self, flags: NDArray[np.bool_]) -> Ints:
        """For each use, how many of its run's uses are flagged."""
        return np.bincount(self.numbers, flags).astype(np.int64)[self.numbers]


def find_phrases(sample: Sample, vocabulary: tuple[Block, list[str]]) -> tuple[Phrases, Floats]:
    """Given leaves x terms counts and the terms' names, return phrases and each term's weight.

    Only a bounded number of characters is read from each leaf.
    """
    (counts, names), leaves = vocabulary, sample.picks["leaf"]
    rows = _within_budget(sample.texts, leaves, counts.shape[0])
    units = split_units([sample.texts[row] for row in rows])
    terms = _terms_at(units, names)
    runs = _whole_phrases(units, _recurring_runs(units), terms)
    phrases = _count_by_leaf(units, runs, terms, leaves[rows][units.owners], counts)
    return phrases, _boilerplate_weights(units, terms, len(names))


def _within_budget(texts: list[str], leaves: Ints, n_leaves: int) -> Ints:
    budget = np.clip(1_600_000 // max(n_leaves, 1), 1_500, 80_000)
    lengths = np.array([len(text) for text in texts], dtype=np.int64)
    before = np.cumsum(lengths) - lengths
    return np.flatnonzero(before - before[np.searchsorted(leaves, leaves)] < budget)


def _terms_at(units: Units, names: list[str]) -> dict[int, Ints]:
    """For each length of term, in units: the term that starts at each unit, or -1."""
    spelled = split_units(names)
    lengths = np.bincount(spelled.owners, minlength=len(names))
    starts = np.cumsum(lengths) - lengths
    # Without its punctuation, a term such as "_a" or "c++" would stand for another word.
    letters = np.bincount(spelled.owners, spelled.stops - spelled.starts, len(names))
    lengths[letters < [len(name) - name.count(" ") for name in names]] = 0
    found: dict[int, Ints] = {}
    firsts: Ints = np.arange(len(units))
    for length in range(1, min(lengths.max(initial=0), _MAX_SIGNS) + 1):
        if length > 1:
            openers = pd.Index(np.unique(spelled.hashes[starts[lengths >= length]]))
            firsts = firsts[openers.get_indexer(units.hashes[firsts]) >= 0]
            firsts = _continued(units, firsts, length - 1)
        terms = np.flatnonzero(lengths == length)
        known, first = np.unique(spelled.run_hashes(starts[terms], length), return_index=True)
        places = pd.Index(known).get_indexer(units.run_hashes(firsts, length))
        found[length] = np.full(len(units), -1, dtype=np.int32)
        found[length][firsts] = np.append(terms[first], -1)[places]
    return found


def _continued(units: Units, firsts: Ints, length: int) -> Ints:
    """The runs of `length` units that the next unit is joined to."""
    return firsts[np.append(units.joined, False)[firsts + length]]


def _recurring(units: Units, firsts: Ints, length: int) -> _Runs:
    """Of the runs that start at `firsts`, those found in several documents."""
    numbers, distinct = pd.factorize(units.run_hashes(firsts, length))
    runs = _Runs(length, firsts, numbers)
    runs = runs.where(runs.uses() >= _MIN_DOCUMENTS)
    pairs = pd.unique(units.owners[runs.firsts] * np.int64(len(distinct)) + runs.numbers)
    documents = np.bincount(pairs % max(len(distinct), 1))
    return runs.where(documents[runs.numbers] >= _MIN_DOCUMENTS)


def _recurring_runs(units: Units) -> list[_Runs]:
    """The recurring runs, from two units to one too many. A run recurs only if its start does."""
    levels = []
    firsts: Ints = np.arange(len(units))
    for length in range(2, _MAX_SIGNS + 2):
        firsts = firsts if length <= _MAX_WORDS + 1 else firsts[units.unspaced[firsts]]
        levels.append(_recurring(units, _continued(units, firsts, length - 1), length))
        firsts = levels[-1].firsts
    return levels


def _whole_phrases(units: Units, levels: list[_Runs], terms: dict[int, Ints]) -> list[_Runs]:
    """Drop the runs that start or end with a function word, or are part of something longer."""
    is_hyphened = units.joined & (units.preceding == ord("-"))
    opens, closes = np.roll(is_hyphened, -1), is_hyphened.copy()
    for length, found in terms.items():
        opens |= found >= 0
        closes |= np.roll(found >= 0, length - 1)
    numbers = pd.factorize(units.hashes)[0]
    frequency = np.bincount(numbers)[numbers]
    # Counters such as "亿" in "3亿美元" belong to what precedes them, as do hyphened words.
    is_glued = is_hyphened | ~units.joined & ~opens & (units.starts == np.roll(units.stops, 1))
    # How many uses the longer phrase has that starts, or ends, at each unit.
    from_here, to_here = np.zeros((2, len(units)), dtype=np.int64)
    phrases = []
    for runs in reversed(levels):
        uses, firsts, lasts = runs.uses(), runs.firsts, runs.firsts + runs.length - 1
        is_long = runs.length > np.where(units.unspaced[firsts], _MAX_SIGNS, _MAX_WORDS)
        # A word that is no keyword may still belong, if it is seldom seen apart: "de facto".
        starts_well = opens[firsts] | (2 * uses > frequency[firsts])
        ends_well = closes[lasts] | (2 * uses > frequency[lasts])
        is_sound = is_long | starts_well & ends_well
        longer = np.maximum(from_here[firsts], to_here[lasts])
        is_fragment = runs.total(longer >= _FRAGMENT_SHARE * uses) > 0
        is_fragment |= 2 * runs.total(is_glued[firsts]) > uses
        phrases.append(runs.where(is_sound & ~is_long & ~is_fragment))
        np.maximum.at(from_here, firsts[is_sound], uses[is_sound])
        np.maximum.at(to_here, lasts[is_sound], uses[is_sound])
    return phrases


def _count_by_leaf(
    units: Units, levels: list[_Runs], terms: dict[int, Ints], leaves: Ints, counts: Block
) -> Phrases:
    """Share out each leaf's count of a term among its phrases, as the sample's uses are shared.

    A leaf's few uses are padded with `_PRIOR_USES` that follow the whole sample, so that a term
    seen twice is not tied to its one phrase, and "carlo" follows "monte" even where it is unseen.
    """
    uses = sp.csr_array(counts.shape, dtype=np.float32)
    for found in terms.values():
        at = np.flatnonzero(found >= 0)
        uses += sp.csr_array((np.ones(len(at)), (leaves[at], found[at])), shape=uses.shape)
    leaf, term, first, length, n = _uses_in_phrases(levels, terms, leaves)
    codes = (first * (_MAX_SIGNS + 1) + length) * counts.shape[1] + term
    _, where, pair = np.unique(codes, return_index=True, return_inverse=True)
    term, first, length = term[where], first[where], length[where]
    local = sp.csr_array((n, (leaf, pair)), shape=(counts.shape[0], len(where)))
    overall = local.sum(axis=0) / (uses.sum(axis=0)[term] + _PRIOR_USES)
    usual = np.flatnonzero(overall >= _USUAL_SHARE)
    prior = (_PRIOR_USES * overall[usual], (term[usual], usual))
    prior = counts.sign() @ sp.csr_array(prior, shape=(counts.shape[1], len(where)))
    table = (local + prior).tocoo()
    shares = table.data / (values_at(uses, table.row, term[table.col]) + _PRIOR_USES)
    estimates = shares * values_at(counts, table.row, term[table.col])
    keep = (shares >= 0.25) & (estimates > 0)
    kept, pairs = np.unique(table.col[keep], return_inverse=True)
    names = list(map(units.spelled, first[kept].tolist(), length[kept].tolist()))
    return phrase_table(names, term[kept], table.row[keep], pairs, estimates[keep], counts.shape[0])


def _uses_in_phrases(levels: list[_Runs], terms: dict[int, Ints], leaves: Ints) -> Ints:
    """Five rows: a leaf, a term, a phrase (one first unit, and its length), and their uses."""
    tables = [np.empty((5, 0), dtype=np.int64)]
    for runs in levels:
        _, first, numbers = np.unique(runs.numbers, return_index=True, return_inverse=True)
        groups = leaves[runs.firsts] * np.int64(len(first)) + numbers
        _, use, n = np.unique(groups, return_index=True, return_counts=True)
        at, spelling = runs.firsts[use], runs.firsts[first[numbers[use]]]
        for length, found in terms.items():
            for step in range(runs.length - length + 1 if length < runs.length else 0):
                term = found[at + step]
                table = np.array([leaves[at], term, spelling, np.full(len(at), runs.length), n])
                tables.append(table[:, term >= 0])
    return np.hstack(tables)


def _boilerplate_weights(units: Units, terms: dict[int, Ints], n_terms: int) -> Floats:
    """Discount the terms mostly found in long passages that documents share, or as TeX commands."""
    reach = _BOILERPLATE_UNITS - 1
    inside = np.flatnonzero(units.owners[:-reach] == units.owners[reach:])
    firsts = _recurring(units, inside, _BOILERPLATE_UNITS).firsts
    is_copied = units.preceding == ord("\\")
    is_copied[firsts[:, None] + np.arange(_BOILERPLATE_UNITS)] = True
    uses, copies = np.zeros((2, n_terms))
    for found in terms.values():
        uses += np.bincount(found + 1, minlength=n_terms + 1)[1:]
        copies += np.bincount(found[is_copied] + 1, minlength=n_terms + 1)[1:]
    return np.clip(1.5 - 2 * copies / np.maximum(uses, 1), 0.05, 1).astype(np.float32)
