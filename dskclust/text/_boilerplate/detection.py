"""Which of a sample's repeats are boilerplate.

A signature stands beside text of the writer's own, and says nothing about it. A topic's stock
phrase goes with that topic's words, and a log line or a form letter has no such text beside it.
"""

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._numeric.matrix import Floats, Ints
from dskclust.text._analyzer import Analyzer
from dskclust.text._boilerplate.removal import Boilerplate, Hashes, Repeats, Windows
from dskclust.text._boilerplate.roles import Roles
from dskclust.text._boilerplate.runs import Runs
from dskclust.text._tokens.spans import ranges
from dskclust.text._tokens.tokens import Scan

# Words count as repeated if this many texts hold them, and this share of the sample.
_LEAST_TEXTS, _LEAST_SHARE = 5, 0.001
# A short repeat needs this larger share: a rarer one does no harm, and removing it takes time.
_SHARE_IF_SHORT = 0.01
_NEARLY_ALL = 0.9
# A repeat stands alone if it is the whole of this many of its documents, and this share of them.
_LEAST_ALONE, _SHARE_ALONE = 3, 0.05
# Texts are related if they are this many times as alike as texts in general. The second is for
# what closes a text, since a team's signature goes with the team's subjects and is still no topic.
_RELATED, CLOSELY_RELATED = 1.5, 3.0
# Text has topics if pairs of words recur this much more than after shuffling its words.
# Long articles give 1.4, titles 3 and more, and random words up to 1.2.
_COOCCURRENCE_RATIO, _COOCCURRENCE_MARGIN = 1.25, 0.2
# Limits of that test: the repeats tested singly, the texts that a repeat needs to be tested,
# and how many texts with it are compared with how many others.
_TRIED, _FEW_ROWS, _PROBES, _OTHERS = 8, 60, 200, 2_000


def find_boilerplate(analyzer: Analyzer, scan: Scan, copies: Ints, is_update: bool) -> Hashes:
    """The windows of the repeats that are unrelated to their texts, and are no message."""
    least = max(_LEAST_TEXTS, round(_LEAST_SHARE * len(copies)))
    if not len(repeated := _repeated(Windows.of(scan).hashes, least)):
        return repeated
    found = Boilerplate(repeated).found_in(scan)
    runs = Runs.of(analyzer, scan, found.places())
    if not len(unrelated := _unrelated(analyzer, scan, found, runs, copies, least)):
        return unrelated
    found = found.take(np.isin(found.hashes, unrelated, kind="sort"))
    return _without_messages(scan, found, runs, copies, is_update)


def _without_messages(
    scan: Scan, found: Windows, runs: Runs, copies: Ints, is_update: bool
) -> Hashes:
    """Drop the windows that mostly lie in what a writer means to say, such as a complaint."""
    repeats = Repeats.of(scan, found)
    roles = Roles.of(scan, repeats, runs)
    windows, numbers = np.unique(found.hashes, return_inverse=True)
    starts, ends = repeats.at(found.ends + 1 - found.lengths), repeats.at(found.ends)
    weights = copies[repeats.rows[ends]]
    n_documents = np.bincount(numbers, weights)

    def share(flagged: NDArray[np.bool_]) -> Floats:
        return np.bincount(numbers, weights * (flagged[starts] | flagged[ends])) / n_documents

    stands_alone = share(roles.alone) >= np.maximum(_SHARE_ALONE, _LEAST_ALONE / n_documents)
    # What nearly every text says cannot set a topic apart.
    is_stated = (share(roles.statement) > 0.5) & (n_documents < _NEARLY_ALL * copies.sum())
    # Text that first recurs in an update is more likely a new topic than new boilerplate.
    is_message = (stands_alone | is_stated | is_update) & (share(~roles.formality) > 0.5)
    is_accidental = share(repeats.accidental(scan)) > 0.5
    return windows[~is_message & ~is_accidental]


def _unrelated(
    analyzer: Analyzer, scan: Scan, found: Windows, runs: Runs, copies: Ints, least: int
) -> Hashes:
    """The windows that mostly stand beside text of the writer's own, and say nothing about it."""
    tokens, n_texts = scan.tokens, len(copies)
    repeated, numbers = np.unique(found.hashes, return_inverse=True)
    at = runs.at(found.ends)
    rows = runs.rows[at]

    def mostly(flagged: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return np.bincount(numbers, np.where(flagged, copies[rows], -copies[rows])) > 0

    own_tokens = tokens.dropped(ranges(runs.firsts[~runs.own], runs.lengths[~runs.own]))
    own = analyzer.count_words(analyzer.tokenizer.finish(own_tokens))
    own_rows = unit_idf_rows(own)
    has_own = np.diff(own_rows.indptr)[rows] > 0
    holders = sp.csr_array((has_own, (numbers, rows)), (len(repeated), n_texts))
    needed = np.where(mostly(runs.short[at]), max(least, _SHARE_IF_SHORT * n_texts), least)
    candidates = mostly(has_own) & mostly(runs.substantial[at]) & (holders.sum(axis=1) >= needed)
    # Where most texts open with more of a template than they then add, the template is the
    # message. If nearly all of those have the same one, it is a banner.
    n_leading = np.bincount(runs.rows, runs.lengths * runs.leading, n_texts)
    if 2 * (n_led := np.count_nonzero(n_leading > np.diff(own_tokens.indptr))) > n_texts:
        candidates &= ~mostly(runs.leading[at]) | (np.bincount(numbers) > _NEARLY_ALL * n_led)
    if not candidates.any():
        return repeated[:0]
    limits = np.where(mostly(runs.closing[at]), CLOSELY_RELATED, _RELATED)[candidates]
    within, overall = _mean_cosines(
        holders[np.flatnonzero(candidates)].astype(np.float64), own_rows
    )
    unrelated = np.flatnonzero(candidates)[within <= limits * overall]
    return repeated[
        unrelated[_have_topics(holders, _repeat_of_window(numbers, at)[unrelated], own)]
    ]


def _repeat_of_window(windows: Ints, runs: Ints) -> Ints:
    """Identify each window's repeat by the commonest window of the first run that holds it."""
    ranked = np.lexsort((windows, -np.bincount(windows)[windows]))
    distinct, best = np.unique(runs[ranked], return_index=True)
    first_runs = runs[np.unique(windows, return_index=True)[1]]
    return windows[ranked[best]][np.searchsorted(distinct, first_runs)]


def _repeated(hashes: Hashes, least: int) -> Hashes:
    hashes = np.sort(hashes)
    later = hashes[least - 1 :]
    return np.unique(later[later == hashes[: len(later)]])


def unit_idf_rows(counts: sp.csr_array) -> sp.csr_array:
    """Unit rows of idf, over the terms that at least two rows hold."""
    frequency = np.bincount(counts.indices, minlength=counts.shape[1])
    idf = np.log((counts.shape[0] + 1) / np.maximum(frequency, 1)) * (frequency > 1)
    rows = sp.csr_array((idf[counts.indices], counts.indices, counts.indptr), counts.shape)
    rows.eliminate_zeros()
    rows.data /= np.repeat(np.sqrt(_squared(rows).sum(axis=1)), np.diff(rows.indptr))
    return rows


def _mean_cosines(groups: sp.csr_array, rows: sp.csr_array) -> tuple[Floats, Floats]:
    """For each group of unit rows, the mean cosine of a member with the others, and with all."""
    # The windows of one repeat have the same texts, and so need be worked out only once.
    fingerprints = groups @ np.random.default_rng(0).random(groups.shape[1])
    _, distinct, inverse = np.unique(fingerprints, return_index=True, return_inverse=True)
    sums, sizes = groups[distinct] @ rows, groups[distinct].sum(axis=1)
    n_others = max(np.count_nonzero(np.diff(rows.indptr)) - 1, 1)
    within = (_squared(sums).sum(axis=1) - sizes) / (sizes * (sizes - 1))
    overall = (sums @ rows.sum(axis=0) - sizes) / (sizes * n_others)
    return within[inverse], overall[inverse]


def _have_topics(holders: sp.csr_array, repeats: Ints, own: sp.csr_array) -> NDArray[np.bool_]:
    """Whether the text beside each repeat has topics, unlike the random fillers of a template.

    The commonest repeats are tried one by one, and the others as one.
    """
    distinct = np.unique(repeats)
    sizes = holders[distinct].sum(axis=1)
    commonest = distinct[np.argsort(-sizes, kind="stable")[: min(_TRIED, sum(sizes >= _FEW_ROWS))]]
    groups = np.where(np.isin(repeats, commonest, kind="sort"), repeats, -1)
    verdicts = np.empty(len(repeats), np.bool_)
    for group in np.unique(groups):
        members = groups == group
        verdicts[members] = _words_cooccur(own, np.unique(holders[repeats[members]].indices))
    return verdicts


def _words_cooccur(counts: sp.csr_array, rows: Ints) -> bool:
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
    return real > _COOCCURRENCE_RATIO * chance + _COOCCURRENCE_MARGIN


def _shared_pairs(some: sp.csr_array, others: sp.csr_array) -> float:
    """A squared cosine is a sum over pairs of shared words. Leave out each word with itself."""
    rows = unit_idf_rows(sp.vstack([some, others], "csr"))
    some, others = rows[: some.shape[0]], rows[some.shape[0] :]
    alone = _squared(some).sum(axis=0) @ _squared(others).sum(axis=0)
    return float(_squared(others @ some.T).data.sum() - alone)


def _squared(rows: sp.csr_array) -> sp.csr_array:
    """SciPy's `power` would first sort each row."""
    return sp.csr_array((rows.data**2, rows.indices, rows.indptr), rows.shape)
