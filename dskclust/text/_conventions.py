"""Learning from a sample how a collection writes: its languages, quotes and boilerplate.

One idea serves quotes and repeated passages alike. A signature says nothing about the rest of
the text that it stands in, and a topic's stock phrase does.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust._numeric.matrix import Floats
from dskclust.text._analyzer import Analyzer, Conventions
from dskclust.text._boilerplate import Boilerplate, Hashes, Windows, has_digit, sizes_in_words
from dskclust.text._count import count_tokens
from dskclust.text._languages import detection
from dskclust.text._languages.word_lists import language_codes
from dskclust.text._tokens.markup import strip_quotes
from dskclust.text._tokens.strings import byte_lengths, flags
from dskclust.text._tokens.tokens import Scan, Tokens

# A passage is repeated if this many texts hold it, and this share of the sample.
_LEAST_TEXTS, _LEAST_SHARE = 5, 0.001
# Fewer words in a row than this are a slot in a template, and not text of the writer's own.
_OWN_WORDS = 4
_LONG_PASSAGE = 8
_WEIGHTY_WORDS = 3
# Texts are related if they are this many times as alike as texts in general. The second is for
# what closes a text, since a team's signature goes with the team's subjects and is still no topic.
_RELATED, _CLOSELY_RELATED = 1.5, 3.0
_QUOTE_SAMPLE = 1_000


def learn_conventions(analyzer: Analyzer, sample: pa.Array) -> Conventions:
    """Add the conventions of some distinct texts, in random order, to those that are known."""
    if not analyzer.settings.drop_boilerplate:
        return _with_languages(analyzer, analyzer.tokenizer.tokenize(sample)).conventions
    scan = analyzer.tokenizer.scan(sample)
    analyzer = _with_languages(analyzer, analyzer.tokenizer.finish(scan.tokens))
    if not analyzer.conventions.drops_quotes and _quotes_are_unrelated(analyzer, sample):
        analyzer = Analyzer(analyzer.settings, replace(analyzer.conventions, drops_quotes=True))
        scan = analyzer.tokenizer.scan(sample)
    windows = np.union1d(analyzer.conventions.boilerplate.windows, _boilerplate(analyzer, scan))
    return replace(analyzer.conventions, boilerplate=Boilerplate(windows))


def _with_languages(analyzer: Analyzer, tokens: Tokens) -> Analyzer:
    known, n_texts = analyzer.conventions, len(tokens.indptr) - 1
    entries = count_tokens(tokens.numbers, tokens.indptr, len(tokens.terms))
    # Single letters are on most lists, and tell nothing.
    telling = byte_lengths(tokens.terms) > 1
    lowercase = analyzer.settings.lowercase
    masks = detection.listed_in(tokens.terms, language_codes(), lowercase=lowercase) * telling
    evidence = detection.count_languages(entries.terms, entries.indptr, masks)
    languages = detection.choose_languages(evidence, n_texts, known.languages)
    main = detection.main_languages(evidence, languages, known.main_languages)
    return Analyzer(analyzer.settings, replace(known, languages=languages, main_languages=main))


def _quotes_are_unrelated(analyzer: Analyzer, sample: pa.Array) -> bool:
    """In a forum a quote is on the reply's subject, and helps. In a mailbox it may be on any."""
    sample = sample[:_QUOTE_SAMPLE]
    own = strip_quotes(sample)
    quoting = pc.not_equal(own, sample)
    whole, own = sample.filter(quoting), own.filter(quoting)
    if (n := len(own)) < max(_LEAST_TEXTS, len(sample) / 100):
        return False
    tokens = analyzer.tokenizer.tokenize(pa.concat_arrays([own, whole]))
    counts = analyzer.count_words(tokens)
    rows = _directions(sp.vstack([counts[:n], (counts[n:] - counts[:n]).maximum(0)], "csr"))
    paired = rows[:n].multiply(rows[n:]).sum()
    crossed = (rows[:n].sum(axis=0) @ rows[n:].sum(axis=0) - paired) / (n - 1)
    return bool(paired <= _CLOSELY_RELATED * crossed)


def _boilerplate(analyzer: Analyzer, scan: Scan) -> Hashes:
    """The repeated windows that mostly stand beside text of the writer's own, and unrelated."""
    tokens, n_texts = scan.tokens, len(scan.offsets) - 1
    least = max(_LEAST_TEXTS, round(_LEAST_SHARE * n_texts))
    hashes = np.sort(Windows.of(scan).hashes)
    later = hashes[least - 1 :]
    repeated = np.unique(later[later == hashes[: len(later)]])
    if not len(repeated):
        return repeated
    found = Boilerplate(repeated).found_in(scan)
    numbers = np.searchsorted(repeated, found.hashes)
    runs = _Runs.of(analyzer, scan, found.covering(len(tokens.numbers)))
    at = np.searchsorted(runs.firsts, found.ends, "right") - 1

    def mostly(flagged_runs: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return 2 * np.bincount(numbers, flagged_runs[at]) > np.bincount(numbers)

    own_tokens = tokens.only(np.repeat(runs.own, runs.lengths))
    own = _directions(analyzer.count_words(analyzer.tokenizer.finish(own_tokens)))
    has_own = np.diff(own.indptr)[runs.rows] > 0
    holders = sp.csr_array((has_own[at], (numbers, runs.rows[at])), (len(repeated), n_texts))
    candidates = mostly(has_own) & mostly(runs.weighty) & (holders.sum(axis=1) >= least)
    # Where most texts open with more of a template than they then add, the template is the message.
    leads = np.bincount(runs.rows, runs.lengths * runs.leading, n_texts)
    if np.mean(leads > np.diff(own_tokens.indptr)) > 0.5:
        candidates &= ~mostly(runs.leading)
    limits = np.where(mostly(runs.closing), _CLOSELY_RELATED, _RELATED)[candidates]
    within, overall = _likeness(holders[np.flatnonzero(candidates)], own)
    return repeated[candidates][within <= limits * overall]


class _Runs(NamedTuple):
    """Texts cut into runs of repeated words and runs of others.

    A run is the writer's `own`, or `leading` if it is repeated and comes before all that, or
    `closing` if it comes after and is long or starts a line. It is `weighty` unless it is a mere
    turn of phrase, such as "it is shown that", which is not worth looking for.
    """

    firsts: NDArray[np.int64]
    lengths: NDArray[np.int64]
    rows: NDArray[np.int64]
    own: NDArray[np.bool_]
    leading: NDArray[np.bool_]
    closing: NDArray[np.bool_]
    weighty: NDArray[np.bool_]

    @classmethod
    def of(cls, analyzer: Analyzer, scan: Scan, repeated: NDArray[np.bool_]) -> "_Runs":
        terms, numbers, indptr = scan.tokens
        begins = np.append(np.diff(repeated, prepend=True), True)
        begins[indptr] = True
        edges = np.flatnonzero(begins)
        firsts, rows = edges[:-1], np.searchsorted(indptr, edges[:-1], "right") - 1

        sizes = np.where(has_digit(terms), 0, sizes_in_words(terms))[numbers]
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
        closing = last & ((n_words >= _LONG_PASSAGE) | scan.line_starts()[firsts])
        weighty = (n_content >= _WEIGHTY_WORDS) | last & (n_content > 1) | closing
        return cls(firsts, np.diff(edges), rows, own, leading, closing, weighty)


def _capitalised(scan: Scan) -> NDArray[np.bool_]:
    """The scanner has made A to Z small in the terms, and left other capitals as they were."""
    initials = scan.data[scan.starts]
    is_title = flags(pc.utf8_is_title(scan.tokens.terms))[scan.tokens.numbers]
    return is_title | (initials >= ord("A")) & (initials <= ord("Z"))


def _directions(counts: sp.csr_array) -> sp.csr_array:
    """Unit rows of idf, over the terms that at least two rows hold."""
    frequency = np.bincount(counts.indices, minlength=counts.shape[1])
    idf = np.log((counts.shape[0] + 1) / np.maximum(frequency, 1)) * (frequency > 1)
    rows = sp.csr_array((idf[counts.indices], counts.indices, counts.indptr), counts.shape)
    rows.eliminate_zeros()
    rows.data /= np.repeat(np.sqrt(rows.power(2).sum(axis=1)), np.diff(rows.indptr))
    return rows


def _likeness(groups: sp.csr_array, rows: sp.csr_array) -> tuple[Floats, Floats]:
    """For each group of unit rows, the mean cosine of a member with the others, and with all."""
    groups = groups.astype(np.float64)
    # The windows of one passage have the same texts, and so need be worked out only once.
    marks = groups @ np.random.default_rng(0).random(groups.shape[1])
    _, distinct, inverse = np.unique(marks, return_index=True, return_inverse=True)
    sums, sizes = groups[distinct] @ rows, groups[distinct].sum(axis=1)
    n_others = max(np.count_nonzero(np.diff(rows.indptr)) - 1, 1)
    within = (sums.power(2).sum(axis=1) - sizes) / (sizes * (sizes - 1))
    overall = (sums @ rows.sum(axis=0) - sizes) / (sizes * n_others)
    return within[inverse], overall[inverse]
