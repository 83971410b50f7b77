"""Finding error codes among tokens."""

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from dskclust.text._tokens.strings import flags, has_digit, picked, strings
from dskclust.text._tokens.tokens import Tokens

_BEFORE_CODE = "err error errno erreur code status http ora fehler ошибка код"


def error_codes(tokens: Tokens, places: NDArray[np.int64]) -> NDArray[np.int64]:
    """Of some tokens' places, those of any with a digit that follow a word such as "error"."""
    terms, numbers, indptr = tokens
    places = places[flags(pc.is_in(terms, strings(_BEFORE_CODE.split())))[numbers[places - 1]]]
    places = places[indptr[np.searchsorted(indptr, places)] > places]
    return places[has_digit(picked(terms, numbers[places]))]
