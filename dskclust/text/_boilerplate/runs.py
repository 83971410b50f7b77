"""Cutting texts into their writers' own words and the repeated words around them."""

from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from dskclust.text._analyzer import Analyzer
from dskclust.text._boilerplate.removal import sizes_in_words
from dskclust.text._tokens.scan import among
from dskclust.text._tokens.strings import has_digit
from dskclust.text._tokens.tokens import Places, Scan

# Fewer words in a row than this are a slot in a template, and not text of the writer's own.
_OWN_WORDS = 4
# Stock phrases such as "in good agreement with the experimental results" are shorter than this.
_LONG_RUN = 8
# A turn of phrase has fewer words than this, besides function words.
_SUBSTANTIAL_WORDS = 3
_JOINERS = among("/\\=_")


class Runs(NamedTuple):
    """Texts cut into runs of repeated words and runs of others.

    Attributes
    ----------
    firsts, lengths, rows
        Each run's first token, number of tokens, and text.
    own
        It is not repeated, and is long enough to be the writer's own sentence.
    leading
        It is repeated, and comes before all of the writer's own words.
    closing
        It comes after all of those, and is long or starts a line.
    short
        It has few words, and is not closing.
    substantial
        It is more than a turn of phrase such as "it is shown that".
    heading
        It is repeated, and starts a line between two of the writer's own runs.
    has_lines
        It spans several lines.
    """

    firsts: NDArray[np.int64]
    lengths: NDArray[np.int64]
    rows: NDArray[np.int64]
    own: NDArray[np.bool_]
    leading: NDArray[np.bool_]
    closing: NDArray[np.bool_]
    short: NDArray[np.bool_]
    substantial: NDArray[np.bool_]
    heading: NDArray[np.bool_]
    has_lines: NDArray[np.bool_]

    @classmethod
    def of(cls, analyzer: Analyzer, scan: Scan, places: Places) -> "Runs":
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
        line_starts = scan.line_starts()
        opens_line, lines = line_starts[firsts], np.cumsum(line_starts)
        closing = last & (n_words >= np.where(opens_line, _SUBSTANTIAL_WORDS, _LONG_RUN))
        short = (n_words < _LONG_RUN) & ~closing
        substantial = (
            (n_content >= _SUBSTANTIAL_WORDS) | last & (n_content + opens_line > 1) | closing
        )
        heading = repeated[firsts] & opens_line & ~leading & ~last
        has_lines = lines[edges[1:] - 1] > lines[firsts]
        kinds = own, leading, closing, short, substantial, heading, has_lines
        return cls(firsts, np.diff(edges), rows, *kinds)

    def at(self, places: Places) -> NDArray[np.int64]:
        """The run that each of some tokens lies in."""
        return np.searchsorted(self.firsts, places, "right") - 1


def _capitalised(scan: Scan) -> NDArray[np.bool_]:
    """Flag tokens with a capital first. The terms have lost A to Z, so look in the text too."""
    initials = scan.data[scan.starts]
    is_title = np.asarray(pc.utf8_is_title(scan.tokens.terms))[scan.tokens.numbers]
    return is_title | (initials >= ord("A")) & (initials <= ord("Z"))
