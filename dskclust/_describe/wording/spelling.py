r"""Words that are counted in pieces or in another spelling, but must be shown as they were written.

``Schr\"odinger`` counts as "schr" and "odinger", and "Fußgänger" as "fussgänger".
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dskclust._describe.wording.units import Units, find_uses
from dskclust.io import strings

_MARKS = dict(zip("\"'`^~Hvc", "\u0308\u0301\u0300\u0302\u0303\u030b\u030c\u0327", strict=True))
_ACCENT = r"""\\(["'`^~]|[Hvc]\{)\{?\\?([a-zA-Z])"""
_ACRONYM = '[\u05d0-\u05ea]["\u05f4][\u05d0-\u05ea]'
_GENDER_ENDING = r"[*:_/]in(?:nen)?\b"
_SIGN = rf"{_ACCENT}|{_ACRONYM}|[a-z]{_GENDER_ENDING}|ß"
_LETTERS = r"[^\W\d_]+"
_WORD = re.compile(
    rf"""(?:[^\W\d_]|[{{}}]|\\["'`^~]|\\(?=[Hvc]\{{|i\b)|(?<=[\u05d0-\u05ea])["\u05f4](?=\w))+"""
    rf"(?:{_GENDER_ENDING})?"
)
# A piece is taken for part of a longer word if that has this share of its uses.
_USUAL_SHARE = 0.5


@dataclass(frozen=True)
class Spelling:
    """The `whole` word that each piece mostly stands in, and the pieces that are only `scraps`.

    A word's longest piece stands for it, and its others are scraps.
    """

    whole: dict[str, str]
    scraps: frozenset[str]

    def restored(self, labels: list[str]) -> list[str]:
        """The words or phrases, with whole words in place of pieces."""
        words = pc.split_pattern(strings(labels), " ")
        places = pc.index_in(words.values, strings(list(self.whole)))
        mended = pc.coalesce(strings(list(self.whole.values())).take(places), words.values)
        lists = pa.ListArray.from_arrays(words.offsets, mended)
        return pc.binary_join(lists, pa.scalar(" ", mended.type)).to_pylist()


def learn_spelling(units: Units, texts: pa.Array) -> Spelling:
    """`units` are those of `texts`."""
    within: Counter[tuple[str, str]] = Counter()
    as_scrap: Counter[str] = Counter()
    for word, n in Counter(_altered_words(texts)).items():
        written = _with_accents(word)
        counted = re.sub(r"\\[Hvc]\{", " ", word).lower().replace("ß", "ss")
        pieces = re.findall(_LETTERS, counted)
        main = pieces[0] if re.search(_GENDER_ENDING, word) else max(pieces, key=len)
        within.update({(piece, written): n for piece in pieces if len(piece) > 1})
        as_scrap.update({piece: n for piece in pieces if piece != main})
    sought = sorted({piece for piece, _ in within}.union(as_scrap))
    uses = np.bincount(find_uses(units, sought).numbers, minlength=len(sought))
    least = dict(zip(sought, (_USUAL_SHARE * uses).tolist(), strict=True))
    ranked = sorted(within, key=lambda pair: (within[pair], pair))
    return Spelling(
        {piece: written for piece, written in ranked if within[piece, written] >= least[piece]},
        frozenset(piece for piece, n in as_scrap.items() if n >= least[piece]),
    )


def _altered_words(texts: pa.Array) -> Iterator[str]:
    """Each use of a word that the tokenizer cuts up or respells."""
    chunks = pc.utf8_split_whitespace(texts.filter(pc.match_substring_regex(texts, _SIGN))).values
    for chunk in chunks.filter(pc.match_substring_regex(chunks, _SIGN)).to_pylist():
        yield from (word for word in _WORD.findall(chunk) if re.search(_SIGN, word))


def _with_accents(word: str) -> str:
    """In lower case, with letters in place of LaTeX's accents."""
    marked = re.sub(_ACCENT, lambda accent: accent[2] + _MARKS[accent[1][0]], word)
    return unicodedata.normalize("NFC", re.sub(r"[{}\\]", "", marked)).lower()
