"""Which of a sample's repeated passages are boilerplate.

A signature stands beside text of the writer's own, and says nothing about it. A topic's stock
phrase goes with that topic's words, and a log line or a form letter has no such text beside it.
"""

from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._numeric.matrix import Floats, Ints
from dskclust.text._analyzer import Analyzer
from dskclust.text._boilerplate import Boilerplate, Hashes, Windows, sizes_in_words
from dskclust.text._tokens.spans import ranges
from dskclust.text._tokens.strings import flags, has_digit
from dskclust.text._tokens.tokens import Places, Scan

# A passage is repeated if this many texts hold it, and this share of the sample.
_LEAST_TEXTS, _LEAST_SHARE = 5, 0.001
# A short one sways no topic unless it is common, and most collections then have none to look for.
_SHARE_IF_SHORT = 0.01
# Fewer words in a row than this are a slot in a template, and not text of the writer's own.
_OWN_WORDS = 4
# Stock phrases such as "in good agreement with the experimental results" are shorter than this,
# and turns of phrase have fewer words than that besides function words.
_LONG_PASSAGE, _WEIGHTY_WORDS = 8, 3
_NEARLY_ALL = 0.9
_JOINERS = np.isin(np.arange(256), list(b"/\\=_"))
# Texts are related if they are this many times as alike as texts in general. The second is for
# what closes a text, since a team's signature goes with the team's subjects and is still no topic.
_RELATED, CLOSELY_RELATED = 1.5, 3.0
# Text has topics if pairs of words recur this much more than after shuffling its words.
# Long articles give 1.4, titles 3 and more, and random words up to 1.2.
_STRUCTURED, _LESS_THAN_A_PAIR = 1.25, 0.2
# That test's cost: the passages tried, and for each the texts that are compared.
_TRIED, _FEW_ROWS, _PROBES, _OTHERS = 8, 60, 200, 2_000


def find_boilerplate(analyzer: Analyzer, scan: Scan, copies: NDArray[np.int64]) -> Hashes:
    """The repeated windows that mostly stand beside text of the writer's own, and unrelated."""
    tokens, n_texts = scan.tokens, len(copies)
    least = max(_LEAST_TEXTS, round(_LEAST_SHARE * n_texts))
    if not len(repeated := _repeated(Windows.of(scan).hashes, least)):
        return repeated
    found = Boilerplate(repeated).found_in(scan)
    runs = _Runs.of(analyzer, scan, found.places())
    numbers = np.searchsorted(repeated, found.hashes)
    at = np.searchsorted(runs.firsts, found.ends, "right") - 1
    rows = runs.rows[at]

    def mostly(flagged: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return np.bincount(numbers, np.where(flagged, copies[rows], -copies[rows])) > 0

    own_tokens = tokens.dropped(ranges(runs.firsts[~runs.own], runs.lengths[~runs.own]))
    own = analyzer.count_words(analyzer.tokenizer.finish(own_tokens))
    own_rows = directions(own)
    has_own = np.diff(own_rows.indptr)[rows] > 0
    holders = sp.csr_array((has_own, (numbers, rows)), (len(repeated), n_texts))
    needed = np.where(mostly(runs.short[at]), max(least, _SHARE_IF_SHORT * n_texts), least)
    candidates = mostly(has_own) & mostly(runs.weighty[at]) & (holders.sum(axis=1) >= needed)
    # Where most texts open with more of a template than they then add, the template is the
    # message. If nearly all of those have the same one, it is a banner.
    n_leading = np.bincount(runs.rows, runs.lengths * runs.leading, n_texts)
    if 2 * (n_led := np.count_nonzero(n_leading > np.diff(own_tokens.indptr))) > n_texts:
        candidates &= ~mostly(runs.leading[at]) | (np.bincount(numbers) > _NEARLY_ALL * n_led)
    if not candidates.any():
        return repeated[:0]
    limits = np.where(mostly(runs.closing[at]), CLOSELY_RELATED, _RELATED)[candidates]
    within, overall = _likeness(holders[np.flatnonzero(candidates)].astype(np.float64), own_rows)
    unrelated = np.flatnonzero(candidates)[within <= limits * overall]
    return repeated[unrelated[_have_topics(holders, _passages(numbers, at)[unrelated], own)]]


def _passages(windows: Ints, runs: Ints) -> Ints:
    """Name each window's passage by the commonest window in the first run that it is in."""
    ranked = np.lexsort((windows, -np.bincount(windows)[windows]))
    distinct, best = np.unique(runs[ranked], return_index=True)
    first_runs = runs[np.unique(windows, return_index=True)[1]]
    return windows[ranked[best]][np.searchsorted(distinct, first_runs)]


def _repeated(hashes: Hashes, least: int) -> Hashes:
    hashes = np.sort(hashes)
    later = hashes[least - 1 :]
    return np.unique(later[later == hashes[: len(later)]])


class _Runs(NamedTuple):
    """Texts cut into runs of repeated words and runs of others.

    A run is the writer's `own`, or `leading` if it is repeated and comes before all that, or
    `closing` if it comes after and is long or starts a line. Any other of a few words is `short`.
    It is `weighty` unless it is a mere turn of phrase, such as "it is shown that".
    """

    firsts: NDArray[np.int64]
    lengths: NDArray[np.int64]
    rows: NDArray[np.int64]
    own: NDArray[np.bool_]
    leading: NDArray[np.bool_]
    closing: NDArray[np.bool_]
    short: NDArray[np.bool_]
    weighty: NDArray[np.bool_]

    @classmethod
    def of(cls, analyzer: Analyzer, scan: Scan, places: Places) -> "_Runs":
        terms, numbers, indptr = scan.tokens
        repeated = np.zeros(len(numbers), np.bool_)
        repeated[places] = True
        begins = np.append(np.diff(repeated, prepend=True), True)
        begins[indptr] = True
        edges = np.flatnonzero(begins)
        firsts, rows = edges[:-1], np.searchsorted(indptr, edges[:-1], "right") - 1

        sizes = np.where(has_digit(terms), 0, sizes_in_words(terms))[numbers]
        # The parts of a path or of a setting make no sentence.
        sizes[_JOINERS[scan.data[scan.starts - (scan.starts > 0)]]] = 0
        is_function = (analyzer.listed_in(terms, analyzer.languages) > 0)[numbers]
        n_words, n_content, n_plain = (
            np.add.reduceat(sizes * flagged, firsts, dtype=np.int64)
            for flagged in (True, ~is_function, is_function | ~_capitalised(scan))
        )
        # Names and addresses fill long slots too, but every word of them has a capital.
        own = ~repeated[firsts] & (n_words >= _OWN_WORDS) & (n_plain > 0)

        n_own = np.append(0, np.cumsum(own))
        n_own_by_row = n_own[np.searchsorted(firsts, indptr)]
        leading = repeated[firsts] & (n_own[1:] == n_own_by_row[rows])
        last = n_own[:-1] == n_own_by_row[rows + 1]
        opens_line = scan.line_starts()[firsts]
        closing = last & (n_words >= np.where(opens_line, _WEIGHTY_WORDS, _LONG_PASSAGE))
        short = (n_words < _LONG_PASSAGE) & ~closing
        weighty = (n_content >= _WEIGHTY_WORDS) | last & (n_content + opens_line > 1) | closing
        return cls(firsts, np.diff(edges), rows, own, leading, closing, short, weighty)


def _capitalised(scan: Scan) -> NDArray[np.bool_]:
    """The scanner has made A to Z small in the terms, and left other capitals as they were."""
    initials = scan.data[scan.starts]
    is_title = flags(pc.utf8_is_title(scan.tokens.terms))[scan.tokens.numbers]
    return is_title | (initials >= ord("A")) & (initials <= ord("Z"))


def directions(counts: sp.csr_array) -> sp.csr_array:
    """Unit rows of idf, over the terms that at least two rows hold."""
    frequency = np.bincount(counts.indices, minlength=counts.shape[1])
    idf = np.log((counts.shape[0] + 1) / np.maximum(frequency, 1)) * (frequency > 1)
    rows = sp.csr_array((idf[counts.indices], counts.indices, counts.indptr), counts.shape)
    rows.eliminate_zeros()
    rows.data /= np.repeat(np.sqrt(_squared(rows).sum(axis=1)), np.diff(rows.indptr))
    return rows


def _likeness(groups: sp.csr_array, rows: sp.csr_array) -> tuple[Floats, Floats]:
    """For each group of unit rows, the mean cosine of a member with the others, and with all."""
    # The windows of one passage have the same texts, and so need be worked out only once.
    marks = groups @ np.random.default_rng(0).random(groups.shape[1])
    _, distinct, inverse = np.unique(marks, return_index=True, return_inverse=True)
    sums, sizes = groups[distinct] @ rows, groups[distinct].sum(axis=1)
    n_others = max(np.count_nonzero(np.diff(rows.indptr)) - 1, 1)
    within = (_squared(sums).sum(axis=1) - sizes) / (sizes * (sizes - 1))
    overall = (sums @ rows.sum(axis=0) - sizes) / (sizes * n_others)
    return within[inverse], overall[inverse]


def _have_topics(holders: sp.csr_array, passages: Ints, own: sp.csr_array) -> NDArray[np.bool_]:
    """Whether words go together beside each passage, as they do not in a template's slots.

    The commonest passages are tried one by one, and the others as one.
    """
    distinct = np.unique(passages)
    sizes = holders[distinct].sum(axis=1)
    commonest = distinct[np.argsort(-sizes, kind="stable")[: min(_TRIED, sum(sizes >= _FEW_ROWS))]]
    groups = np.where(np.isin(passages, commonest), passages, -1)
    verdicts = np.empty(len(passages), np.bool_)
    for group in np.unique(groups):
        members = groups == group
        verdicts[members] = _go_together(own, np.unique(holders[passages[members]].indices))
    return verdicts


def _go_together(counts: sp.csr_array, rows: Ints) -> bool:
    """Whether the pairs of words in some rows recur in others more than once they are shuffled."""
    if len(rows) < _FEW_ROWS:
        return True
    rows = rows[: min(len(rows) // 2, _PROBES)]
    others = counts[np.setdiff1d(np.arange(counts.shape[0]), rows)[:_OTHERS]]
    shuffled = counts[rows]
    np.random.default_rng(0).shuffle(shuffled.indices)
    real, chance = (
        _shared_pairs(each, others) for each in (counts[rows], shuffled.tocoo().tocsr())
    )
    return real > _STRUCTURED * chance + _LESS_THAN_A_PAIR


def _shared_pairs(some: sp.csr_array, others: sp.csr_array) -> float:
    """A squared cosine is a sum over pairs of shared words. Leave out each word with itself."""
    rows = directions(sp.vstack([some, others], "csr"))
    some, others = rows[: some.shape[0]], rows[some.shape[0] :]
    alone = _squared(some).sum(axis=0) @ _squared(others).sum(axis=0)
    return float(_squared(others @ some.T).data.sum() - alone)


def _squared(rows: sp.csr_array) -> sp.csr_array:
    """SciPy's `power` would first sort each row."""
    return sp.csr_array((rows.data**2, rows.indices, rows.indptr), rows.shape)
