"""Finding error codes among tokens."""

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from dskclust.text._tokens.strings import has_digit, strings
from dskclust.text._tokens.tokens import Tokens

ERROR_WORDS = ("err", "error", "errno", "erreur", "status", "http", "ora", "fehler", "ошибка")
_BEFORE_CODE = (*ERROR_WORDS, "code", "код")


def error_codes(tokens: Tokens, places: NDArray[np.int64]) -> NDArray[np.int64]:
    """The `places` whose token has a digit and follows a word such as "error"."""
    places = _after_error_word(tokens, places)
    return places[has_digit(tokens.terms.take(tokens.numbers[places]))]


def without_prefixes(tokens: Tokens, codes: NDArray[np.int64]) -> NDArray[np.uint32]:
    """The tokens' numbers, with each code in place of its prefix, as in "error ORA-00942".

    The prefix would make all the codes of one program alike.
    """
    prefixes, numbers = _after_error_word(tokens, codes - 1), tokens.numbers
    if len(prefixes):
        numbers = numbers.copy()
        numbers[prefixes] = numbers[prefixes + 1]
    return numbers


def _after_error_word(tokens: Tokens, places: NDArray[np.int64]) -> NDArray[np.int64]:
    terms, numbers, indptr = tokens
    before = terms.take(numbers[places - 1])
    places = places[np.asarray(pc.is_in(before, strings(_BEFORE_CODE)))]
    return places[indptr[np.searchsorted(indptr, places)] > places]
