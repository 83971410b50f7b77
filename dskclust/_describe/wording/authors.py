"""Who wrote a message, and when. Neither says what it is about."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dskclust._describe.wording.units import Units, find_uses

# Whole blocks of Latin, Greek, Cyrillic and Armenian. Unicode's exact classes have hundreds of
# ranges, with which these patterns take several times as long.
_CAPITALS = "A-Z\u00c0-\u00de\u0100-\u024f\u0386-\u03ab\u0400-\u042f\u0531-\u0556\u1e00-\u1eff"
_LETTERS = "A-Za-z\u00c0-\u058f\u1e00-\u1eff"
_WORD = rf"[{_CAPITALS}][{_LETTERS}'-]*"
_MORE = rf"(?: (?:[{_CAPITALS}]\. |van |von |de )?{_WORD})"
_NAME, _FULL_NAME = rf"(?P<name>{_WORD}{_MORE}{{0,3}})", rf"(?P<name>{_WORD}{_MORE}{{1,2}})"
_WRITES = r"(?:writes|wrote|schrieb|a écrit|escribió) ?:"
_FAREWELL = r"(?i:regards|cheers|thanks|thank you|sincerely|cordially|best|best wishes)"
# A quick sign of each place where an author is named, and the patterns that find the name there.
_PLACES = {
    _WRITES: [
        rf"\({_NAME}[^()\n]*\)\s+{_WRITES}",
        rf"(?m:^[> ]*|[,>] |[AP]M ){_NAME}(?: <[^<>\n]*>)?,? +{_WRITES}",
    ],
    "From: ": [rf'(?m:^)From: "?{_NAME}(?:"? <|\r?\n)'],
    r"\n[-=_*]{2}": [rf"\n[-=_*]{{2,}}\s*\n[\s|*]*{_FULL_NAME}(?:\s\s|[\t\n,]| [^{_LETTERS}]|$)"],
    r"[,!]\s*\n": [rf"{_FAREWELL}[,!]\s*\n\s*{_NAME} *(?:\r?\n|$)"],
}
# A name that is seldom in such a place is a subject, as when a sermon has "Paul writes:".
_LEAST_SIGNED = 0.15
_CALENDAR = "mon tue wed thu fri sat sun jan feb mar apr may jun jul aug sep oct nov dec gmt utc"


def in_authors_names(units: Units, texts: pa.Array) -> NDArray[np.bool_]:
    """Flag the units in any use of a name that `texts` give as an author's."""
    signed: Counter[str] = Counter()
    for sign, patterns in _PLACES.items():
        marked = texts.filter(pc.match_substring_regex(texts, sign))
        for pattern in patterns:
            signed.update(pc.extract_regex(marked, pattern).drop_null().field("name").to_pylist())
    # An initial's full stop parts a name, so each side of it is sought.
    parts: Counter[str] = Counter()
    for name, n in signed.items():
        parts.update(dict.fromkeys(name.lower().split(". "), n))
    uses = find_uses(units, list(parts))
    n_uses = np.bincount(uses.numbers, minlength=len(parts))
    is_author = np.array(list(parts.values())) >= _LEAST_SIGNED * n_uses
    return uses.where(is_author[uses.numbers]).covered(len(units))


def in_dates(units: Units) -> NDArray[np.bool_]:
    """Flag the days and months of dates as programs write them: "Fri, 01 Mar", "Fri Mar 01"."""
    is_listed = find_uses(units, _CALENDAR.split()).covered(len(units))
    is_number = (units.initials >= ord("0")) & (units.initials <= ord("9"))
    return is_listed & (np.roll(is_number, 1) | np.roll(is_number | is_listed, -1))
