"""How fit each term is to be a keyword, by where it stands in the sample."""

import numpy as np
from numpy.typing import NDArray

from dskclust._describe.wording.authors import in_dates
from dskclust._describe.wording.phrases import MIN_DOCUMENTS, recurring
from dskclust._describe.wording.units import Units, Uses, between
from dskclust._numeric.matrix import Floats

_BOILERPLATE_UNITS = 8
# A term is never shown if this share of its uses are in authors' names, dates or formulas.
_MOSTLY = 0.6


def term_weights(
    units: Units, found: Uses, proper: Uses, is_author: NDArray[np.bool_], n_terms: int
) -> Floats:
    """Discount the terms that mostly stand in text that documents share, or are no words.

    Negations are no words here: they are `found` but not `proper`.
    """
    is_aside = is_author | in_dates(units) | _is_stray_letter(units)
    is_discounted = is_aside | _is_copied(units) | _is_command_or_ending(units, found)
    uses = np.bincount(found.numbers, minlength=n_terms)
    discounted = uses - np.bincount(proper.numbers, ~is_discounted[proper.firsts], n_terms)
    weights = np.clip(1.5 - 2 * discounted / np.maximum(uses, 1), 0.05, 1)
    weights[np.bincount(found.numbers, is_aside[found.firsts], n_terms) > _MOSTLY * uses] = 0
    return weights.astype(np.float32)


def _is_copied(units: Units) -> NDArray[np.bool_]:
    n = _BOILERPLATE_UNITS
    # Nearly all runs occur once. Counting the sums of their hashes in buckets rules out most.
    sums = np.cumsum(np.append(np.uint64(0), units.hashes))
    buckets = ((sums[n:] - sums[:-n]) >> (64 - len(sums).bit_length())).astype(np.int64)
    firsts = np.flatnonzero(np.bincount(buckets)[buckets] >= MIN_DOCUMENTS)
    inside = firsts[units.owners[firsts] == units.owners[firsts + n - 1]]
    copied = recurring(units, inside, n).firsts
    return between(copied, copied + n, len(units))


def _is_command_or_ending(units: Units, found: Uses) -> NDArray[np.bool_]:
    """TeX commands, and what follows a term and an apostrophe."""
    is_ending = np.isin(units.preceding, [ord("'"), 0x2019]) & np.roll(found.covered(len(units)), 1)
    return is_ending | (units.preceding == ord("\\"))


def _is_stray_letter(units: Units) -> NDArray[np.bool_]:
    """Letters as in "$f(x)$" or "p. 3". Those of "vitamin C" and "R package" stand by a word."""
    is_letter = (units.stops - units.starts == 1) & (units.initials < ord("\u0900"))
    is_first = units.preceding == 0
    return is_letter & ~(is_first | units.joined | np.roll(units.joined, -1))
