"""The words that name a text's subject, and so count more than once.

"Update failed with error 503" is more like "Setup shows error 503" than like "Update failed with
error 404", though it shares more words with the latter.
"""

import numpy as np

from dskclust.text._languages.forms import have_particles
from dskclust.text._tokens.codes import error_codes, without_prefixes
from dskclust.text._tokens.spans import pointers
from dskclust.text._tokens.strings import byte_lengths, has_digit, matching
from dskclust.text._tokens.tokens import Tokens
from dskclust.text.settings import Settings

# In a longer text, a letter by itself is mostly an initial, a variable or a slip.
_WORDS_BESIDE_LETTER = 8


def emphasised(tokens: Tokens, settings: Settings) -> Tokens:
    """Triple error codes and the lone letters of short texts, and double Korean nouns."""
    terms, numbers, indptr = tokens
    places = [np.zeros(0, np.int64)]
    if settings.symbols:
        lone = matching(terms, "^[a-zA-Z가-힣]$", byte_lengths(terms) <= 3)
        symbols = tokens.places_of(lone | has_digit(terms))
        lengths = np.diff(indptr)[tokens.rows_of(symbols)]
        letters = symbols[lone[numbers[symbols]] & (lengths <= _WORDS_BESIDE_LETTER)]
        codes = error_codes(tokens, symbols)
        numbers = without_prefixes(tokens, codes)
        places += 2 * [letters, codes]
    if settings.stem and (nouns := have_particles(terms)).any():
        places.append(Tokens(terms, numbers, indptr).places_of(nouns))
    repeated, more = np.unique(np.concatenate(places), return_counts=True)
    copies = np.repeat(numbers[repeated], 1 + more)
    return Tokens(terms, numbers, indptr).replaced(repeated, copies, pointers(1 + more))
