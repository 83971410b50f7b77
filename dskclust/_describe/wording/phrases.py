"""Find the phrases that terms usually stand in.

The same step grows "dark" into "dark matter" and the piece "基斯" into the word "巴基斯坦".
"""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._describe.rows import entry_rows, values_at
from dskclust._describe.summary import Phrases
from dskclust._describe.wording.negation import Scopes
from dskclust._describe.wording.units import Units, Uses, numbered
from dskclust._numeric.matrix import Block, Ints, as_block, csr
from dskclust._numeric.rows import group_sums
from dskclust.text._tokens.spans import ranges

_MAX_WORDS, _MAX_CHARACTERS = 5, 9
MIN_DOCUMENTS, _MIN_LIFT = 3, 4
_PRIOR_USES, _USUAL_SHARE, _LEAST_SHARE = 2, 0.3, 0.08
# A run is only a fragment if a longer one takes this share of its uses.
_FRAGMENT_SHARE = 0.7
# "Log in" often ends a clause and "depends on" never does, which tells a particle from the rest.
_FINAL_SHARE = 0.15


def recurring(units: Units, firsts: Ints, length: int) -> Uses:
    """Of the runs that start at `firsts`, those found in several documents, numbered from 0."""
    runs = Uses(firsts, firsts + length - 1, numbered(units.run_hashes(firsts, length)).numbers)
    runs = runs.where(runs.totals() >= MIN_DOCUMENTS)
    in_document = numbered((runs.numbers << 32 | units.owners[runs.firsts]).view(np.uint64))
    n_documents = np.bincount(runs.numbers[in_document.firsts])
    return runs.where(n_documents[runs.numbers] >= MIN_DOCUMENTS)


def count_phrases(
    runs: dict[int, Ints], units: Units, scopes: Scopes, leaves: Ints, copies: Ints, counts: Block
) -> Phrases:
    """Estimate each leaf's documents with each phrase. `leaves` and `copies` follow the units.

    `runs` has, for each length, the units at which a phrase of that length starts.
    The estimate is the leaf's count of the phrase's rarest term, times the share of that term's
    sampled uses that are in the phrase. The whole sample's share is a prior worth `_PRIOR_USES`,
    so that a term seen twice is not tied to one phrase, and "carlo" always follows "monte".
    """
    uses, spans = _numbered(runs, units)
    seen = by_leaf(scopes.terms, leaves, copies, counts.shape)
    terms, is_negative = _terms_within(spans, scopes, counts.shape[1])
    totals, n = seen.sum(axis=0), len(spans.firsts)
    order = np.lexsort((totals[terms.indices], entry_rows(terms)))
    anchors = np.append(terms.indices[order], 0)[terms.indptr[:-1]]
    has_terms = np.diff(terms.indptr) > 0
    local = by_leaf(uses.where(has_terms[uses.numbers]), leaves, copies, (counts.shape[0], n))
    overall = local.sum(axis=0) / (totals[anchors] + _PRIOR_USES)
    usual = np.flatnonzero(overall >= _USUAL_SHARE)
    prior = (_PRIOR_USES * overall[usual], (anchors[usual], usual))
    table = local + counts.sign() @ sp.csr_array(prior, shape=(counts.shape[1], n))
    where = entry_rows(table), anchors[table.indices]
    shares = table.data / (values_at(seen, *where) + _PRIOR_USES)
    estimates = shares * values_at(counts, *where) * (shares >= _LEAST_SHARE)
    found = Phrases(
        [""] * n,
        spans.firsts == spans.lasts,
        is_negative,
        terms,
        csr(estimates, table.indices, table.indptr, n),
    )
    kept = found.among_commonest()
    lengths = spans.lasts - spans.firsts + 1
    names = list(map(units.spelled, spans.firsts[kept].tolist(), lengths[kept].tolist()))
    return replace(found.take(kept), names=names)


def word_forms(units: Units, scopes: Scopes) -> Ints:
    """The uses of the terms that are written in several ways, as phrases of one word.

    "Universe" and "university" may be one term, and a topic must be named by its own form.
    """
    words = scopes.terms.where((scopes.terms.firsts == scopes.terms.lasts) & ~scopes.is_negated)
    # A Korean noun's forms only add particles, and the term's own name is the bare noun.
    initials = units.initials[words.firsts]
    words = words.where((initials < ord("가")) | (initials > ord("힣")))
    forms = units.words.numbers[words.firsts]
    some_form = np.zeros(words.numbers.max(initial=0) + 1, np.int64)
    some_form[words.numbers] = forms
    n_others = np.bincount(words.numbers, forms != some_form[words.numbers])
    return words.firsts[n_others[words.numbers] > 0]


def repeated_texts(units: Units, scopes: Scopes, is_repeated: NDArray[np.bool_]) -> dict[int, Ints]:
    """Each short text that `is_repeated`, from first term to last: the sample has it only once."""
    wholes = scopes.wholes.where(is_repeated[units.owners[scopes.wholes.firsts]])
    starts = np.unique(units.owners[wholes.firsts], return_index=True)[1]
    firsts = np.minimum.reduceat(wholes.firsts, starts)
    lasts = np.maximum.reduceat(wholes.lasts, starts)
    clauses = np.cumsum(~units.joined)
    lengths = (lasts - firsts + 1) * (clauses[firsts] == clauses[lasts])
    return {n: firsts[lengths == n] for n in range(2, _MAX_WORDS + 1)}


def _recurring_runs(units: Units, firsts: Ints) -> dict[int, Uses]:
    """The recurring runs, up to one unit over the longest phrase. Each extends a shorter one."""
    levels = {}
    for length in range(2, _MAX_CHARACTERS + 2):
        firsts = firsts if length <= _MAX_WORDS + 1 else firsts[units.unspaced[firsts]]
        levels[length] = recurring(units, units.continued(firsts, length - 1), length)
        firsts = levels[length].firsts
    return levels


def whole_phrases(units: Units, scopes: Scopes) -> dict[int, Ints]:
    """Drop the runs that start or end with a function word, or are part of something longer."""
    is_hyphened = units.joined & (units.preceding == ord("-"))
    opens, closes = np.roll(is_hyphened, -1), is_hyphened.copy()
    opens[scopes.wholes.firsts] = closes[scopes.wholes.lasts] = True
    loses_start, loses_end = scopes.cuts(len(units))
    is_final, is_suffix = ~np.roll(units.joined, -1), units.preceding != ord(" ")
    frequency = np.bincount(units.words.numbers)[units.words.numbers]
    # Counters such as "亿" in "3亿美元" belong to what precedes them, as do hyphened words.
    is_attached = is_hyphened | ~units.joined & ~opens & (units.starts == np.roll(units.stops, 1))
    # From Thai to Khmer a unit is a letter, so a run that ends outside a term may cut a syllable.
    is_character = units.unspaced & (units.initials > ord("\u17ff"))
    # How many uses the longer phrase has that starts, or ends, at each unit.
    from_here, to_here = np.zeros((2, len(units)), dtype=np.int64)
    phrases, levels = {}, _recurring_runs(units, np.flatnonzero(opens | units.unspaced))
    for length, found in reversed(levels.items()):
        runs = found.where(~loses_start[found.firsts] & ~loses_end[found.lasts])
        uses, firsts, lasts = runs.totals(), runs.firsts, runs.lasts
        is_long = length > np.where(units.unspaced[firsts], _MAX_CHARACTERS, _MAX_WORDS)
        # A unit that is no term may still belong, if it is seldom seen apart.
        starts_well = opens[firsts] | (2 * uses > frequency[firsts])
        ends_well = closes[lasts] | (2 * uses > frequency[lasts]) & is_character[lasts]
        is_particle = runs.totals(is_final[lasts]) >= np.maximum(_FINAL_SHARE * uses, 2)
        ends_well |= is_particle & closes[lasts - 1] & ~is_suffix[lasts]
        is_well_formed = is_long | starts_well & ends_well
        longer = np.maximum(from_here[firsts], to_here[lasts])
        is_fragment = runs.totals(longer >= _FRAGMENT_SHARE * uses) > 0
        is_fragment |= 2 * runs.totals(is_attached[firsts]) > uses
        is_fragment |= 2 * runs.totals(np.append(is_hyphened, False)[lasts + 1]) > uses
        is_meant = _beyond_chance(
            uses, [frequency[firsts + step] for step in range(length)], len(units)
        )
        phrases[length] = firsts[is_well_formed & is_meant & ~is_long & ~is_fragment]
        np.maximum.at(from_here, firsts[is_well_formed], uses[is_well_formed])
        np.maximum.at(to_here, lasts[is_well_formed], uses[is_well_formed])
    return phrases


def _beyond_chance(uses: Ints, of_words: list[Ints], n_units: int) -> NDArray[np.bool_]:
    """Some runs recur though no one meant them: this is a Poisson test, with Bonferroni's bar."""
    n = max(n_units, 1)
    expected = np.minimum(_MIN_LIFT * n * np.prod(np.divide(of_words, n), axis=0), uses)
    return uses * np.log(uses / expected) - uses + expected > np.log(n)


def _numbered(runs: dict[int, Ints], units: Units) -> tuple[Uses, Uses]:
    """All uses of the phrases, numbered from 0, and one use of each."""
    firsts = np.concatenate(list(runs.values()))
    lasts = np.concatenate([own + length - 1 for length, own in runs.items()])
    phrases = numbered(
        np.concatenate([units.run_hashes(own, length) for length, own in runs.items()])
    )
    uses = Uses(firsts, lasts, phrases.numbers)
    return uses, uses.where(phrases.firsts)


def by_leaf(uses: Uses, leaves: Ints, copies: Ints, shape: tuple[int, int]) -> Block:
    """Leaves x strings: the uses, each as often as its document has copies. Rows are unsorted."""
    weights = copies[uses.firsts].astype(np.float32)
    each = csr(weights, uses.numbers, np.arange(len(uses.firsts) + 1), shape[1])
    return group_sums(each, leaves[uses.firsts], shape[0])


def _terms_within(spans: Uses, scopes: Scopes, n_terms: int) -> tuple[Block, NDArray[np.bool_]]:
    """Spans x terms: the terms that each holds. And whether it negates any of them."""
    terms = scopes.terms
    starts, stops = np.searchsorted(terms.firsts, [spans.firsts, spans.lasts + 1])
    rows = np.repeat(np.arange(len(starts)), stops - starts)
    at = ranges(starts, stops - starts)
    inside = terms.lasts[at] <= spans.lasts[rows]
    rows, at = rows[inside], at[inside]
    held = sp.csr_array((np.ones(len(at)), (rows, terms.numbers[at])), shape=(len(starts), n_terms))
    return as_block(held.sign()), np.bincount(rows, scopes.is_negated[at], len(starts)) > 0
