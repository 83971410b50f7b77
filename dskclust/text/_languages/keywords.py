"""Terms that help to cluster, but would puzzle a reader as keywords."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dskclust.text._languages.detection import listed_in
from dskclust.text._tokens.unicode import HAN, HIRAGANA
from dskclust.text._tokens.unspaced import are_words

# One Han character, Japanese endings, and terms with no letter or that begin with a quantity.
_UNREADABLE = rf"^(?:[{HAN}]|[{HIRAGANA}]+|\PL*|\pN{{2}}.*)$"
# Emoji, and the numbers that recur often enough to be codes.
_SYMBOL = r"^(?:[^\pL\pN\pM\pP ]|\pN{3,})$"


def keyword_mask(terms: pa.Array, languages: Sequence[str], symbols: bool) -> NDArray[np.bool_]:
    unreadable = np.asarray(pc.match_substring_regex(terms, _UNREADABLE))
    if symbols:
        unreadable &= ~np.asarray(pc.match_substring_regex(terms, _SYMBOL))
    pairs = np.asarray(pc.match_substring_regex(terms, f"^[{HAN}]{{2}}$"))
    # A pair that the dictionary would cut in two straddles words, or holds a particle.
    if pairs.any():
        unreadable[pairs] = ~are_words(terms.filter(pairs))
    # Function words live on where documents in other languages quote them. Longer ones may
    # well be content words there, as German "war" is in English.
    short = pc.utf8_length(terms).to_numpy() <= 2
    english = listed_in(terms, ["en"] if languages else [], lowercase=False, forms=symbols) > 0
    listed = listed_in(terms, languages, lowercase=False, forms=symbols) > 0
    return ~(unreadable | english | short & listed)
