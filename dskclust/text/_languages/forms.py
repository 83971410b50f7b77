"""Which words are forms of one word.

A word is stemmed by the rules of the collection's main language in its script, so its stem never
depends on the document. Where stems fall short, the first letters count as a second term.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import Stemmer
from numpy.typing import NDArray

from dskclust.text._languages.word_lists import KOREAN_PARTICLES, script_of
from dskclust.text._tokens.strings import (
    STRING,
    beyond_ascii,
    change_where,
    matching,
    number_strings,
    strings,
)
from dskclust.text._tokens.unicode import NO_SPACES

START_MARK = "*"
"""Ends a term that stands for all words that begin alike, such as "kitap*"."""

# Titles and queries may hold too few function words to tell their language.
_USUAL = {
    "ARABIC": "ar",
    "ARMENIAN": "hy",
    "CYRILLIC": "ru",
    "DEVANAGARI": "hi",
    "GREEK": "el",
    "HANGUL": "ko",
    "HEBREW": "he",
    "LATIN": "en",
    "TAMIL": "ta",
}
# Listed here, and not asked of the library, so that an upgrade changes no saved model's choice.
_SNOWBALL = "ca cs da de el en eo es et eu fa fi fr ga hi hu hy id it lt nl no pl pt ro ru sv ta"
# These pile up more endings than their stemmers take off.
_AGGLUTINATIVE = "et eu fi hu ko ta tr"
_START_LETTERS, _START_SYLLABLES = 5, 2

_BACK_VOWEL = re.compile("[aou][^eöü]*$")
_ARABIC_LETTERS = str.maketrans("أإآةى", "اااهي")
_ARABIC_PREFIXES = re.compile("^(?:[وف]?(?:[بك]?ال|لل)(?=..))?(?:و+(?=...))?")
_ARABIC_SUFFIXES = re.compile("(?<=..)(?:ها|ان|ات|ون|ين|ه|ي)+$")

# "And" comes first, and then any of "from", "that", "the", "as", "to" and "in". After those, a
# word's own first "ו" is doubled.
_HEBREW_PREFIXES = re.compile("^ו?[משהכלב]*(?:וו)?(?=...)")
_HEBREW_SUFFIXES = re.compile("(?<=...)(?:ים|ות|ה|ת)$")
_HEBREW_FINALS = str.maketrans("ךםןףץ", "כמנפצ")

# Korean picks between two forms of a particle by whether a consonant ends the noun.
_OPEN = "".join(map(chr, range(0xAC00, 0xD7A4, 28)))
_OTHER_PARTICLES = sorted(set(KOREAN_PARTICLES.split()) - set("이가은을를"))
_KOREAN_ENDING = re.compile(
    # Many nouns of two syllables end as a particle does, so only the clearest may leave one.
    f"(?<=[^{_OPEN}])(?:이|은|을|으로)$|(?<=[{_OPEN}])(?:가|를)$|(?<=.)(?:는|에|에서)$"
    f"|(?<=..)(?:{'|'.join(_OTHER_PARTICLES)})$"
)
_SURE_PARTICLES = ("가", "은", "는", "을", "를", "에", "에서", "에게", "으로")

_NOUN_PARTICLES = (*_SURE_PARTICLES, "이", "의", "도", "만", "와", "과", "로", "까지", "부터")
_NOT_IN_WORDS = re.compile(r"[\d +#]")

# Each search of the remembered words reads them all, which pays only for many words.
_MOST_REMEMBERED, _FEW_WORDS = 100_000, 5_000

Stem = Callable[[list[str]], list[str]]


def stems_and_starts(
    words: pa.Array, main_languages: Sequence[str], unstemmed_scripts: Sequence[str]
) -> tuple[pa.Array, pa.Array]:
    """Each word's stem, and its second term or "". Phrases and codes stay as they are."""
    if len(words) < _FEW_WORDS:
        return _forms(words, main_languages, unstemmed_scripts)
    return _remembered(tuple(main_languages), tuple(unstemmed_scripts)).of(words)


class _RememberedForms:
    """Blocks share most of their words, and stemmers are slow and hold the GIL."""

    def __init__(self, main_languages: Sequence[str], unstemmed_scripts: Sequence[str]) -> None:
        self._rules = main_languages, unstemmed_scripts
        # Words, stems and starts. Threads replace the tuple whole, so they need no lock.
        self._known = (strings([]), strings([]), strings([]))

    def of(self, words: pa.Array) -> tuple[pa.Array, pa.Array]:
        known = self._known
        n_known, both = len(known[0]), pa.concat_arrays([known[0], words])
        numbers, firsts = number_strings(both)
        rows, new = numbers[n_known:], both.take(firsts[n_known:])
        added = new, *_forms(new, *self._rules)
        all_words, stems, starts = map(pa.concat_arrays, zip(known, added, strict=True))
        if n_known < _MOST_REMEMBERED:
            self._known = all_words, stems, starts
        return stems.take(rows), starts.take(rows)


_remembered = lru_cache(maxsize=1)(_RememberedForms)


def _forms(
    words: pa.Array, main_languages: Sequence[str], unstemmed_scripts: Sequence[str]
) -> tuple[pa.Array, pa.Array]:
    languages = _USUAL | {script_of(language): language for language in main_languages}
    stems, starts = words, pa.repeat(pa.scalar("", STRING), len(words))
    for script, chosen in _by_script(words).items():
        language = "" if script in unstemmed_scripts else languages.get(script, "")
        stem = _stemmer(language)
        if stem is not None:
            stems = change_where(stems, chosen, partial(_stemmed, stem))
        if stem is None or language in _AGGLUTINATIVE.split():
            length = _START_SYLLABLES if language == "ko" else _START_LETTERS
            found = pc.utf8_replace_slice(stems.filter(chosen), length, 2**20, START_MARK)
            starts = pc.replace_with_mask(starts, pa.array(chosen), found)
    return stems, starts


def have_particles(words: pa.Array) -> NDArray[np.bool_]:
    """Flag the Korean words that a particle shows to be nouns."""
    found = matching(words, "^[가-힣]{2,}$", beyond_ascii(words))
    endings = map(_KOREAN_ENDING.search, words.filter(found).to_pylist())
    found[found] = [bool(ending and ending[0] in _NOUN_PARTICLES) for ending in endings]
    return found


def without_particles(words: pa.Array) -> pa.Array:
    """Korean nouns as a keyword should show them. Their stems stay the same."""

    def bare(word: str) -> str:
        ending = _KOREAN_ENDING.search(word)
        is_sure = ending and ending.start() > 1 and ending[0] in _SURE_PARTICLES
        return word[: ending.start()] if ending and is_sure else word

    korean = matching(words, "^[가-힣]{3,}$", beyond_ascii(words))
    return change_where(words, korean, lambda found: list(map(bare, found.to_pylist())))


def _by_script(words: pa.Array) -> dict[str, NDArray[np.bool_]]:
    """For each script that has spaces between words, which of `words` are all letters of it."""
    latin = np.asarray(pc.ascii_is_alpha(words))
    others = np.flatnonzero(beyond_ascii(words))
    chosen = defaultdict(lambda: np.zeros(len(words), np.bool_), LATIN=latin)
    for row, word in zip(others.tolist(), words.take(others).to_pylist(), strict=True):
        if (script := _script(word[0])) and not _NOT_IN_WORDS.search(word):
            chosen[script][row] = True
    return chosen


def _stemmed(stem: Stem, words: pa.Array) -> pa.Array:
    stems = strings(stem(words.to_pylist()))
    # A stemmer may take all of a word that is spelt like an ending.
    return pc.if_else(pc.equal(stems, ""), words, stems)


@cache
def _script(letter: str) -> str:
    """A letter's script, or "" if that has no spaces: such terms are not stemmed."""
    is_spaced = letter.isalpha() and not re.match(f"[{NO_SPACES}]", letter)
    return unicodedata.name(letter, "?").split()[0] if is_spaced else ""


def _stemmer(language: str) -> Stem | None:
    if language in _SNOWBALL.split():
        # Threads cannot share a stemmer. Its cache is off, since the words are distinct.
        return Stemmer.Stemmer(language, 0).stemWords
    return {"ar": _arabic, "he": _hebrew, "ko": _korean, "tr": _turkish}.get(language)


def _turkish(words: list[str]) -> list[str]:
    """The capital of "ı" is "I", which gives "i" in lower case. So stems spell both alike."""
    dotted = [word.replace("ı", "i") for word in words]
    # The stemmer needs vowel harmony, by which "ı" goes with back vowels.
    harmonic = [word.replace("i", "ı") if _BACK_VOWEL.search(word) else word for word in dotted]
    stems = Stemmer.Stemmer("tr", 0).stemWords(harmonic)
    return [stem.replace("ı", "i") for stem in stems]


def _arabic(words: list[str]) -> list[str]:
    """Light stemming. Snowball leaves "and the" on a word, and takes off first letters of roots."""
    bare = (_ARABIC_PREFIXES.sub("", word.translate(_ARABIC_LETTERS)) for word in words)
    return [_ARABIC_SUFFIXES.sub("", word) for word in bare]


def _hebrew(words: list[str]) -> list[str]:
    """Without a dictionary, a prefix cannot be told from the same letter at the start of a root.

    So all such letters go, down to three, and a word has one stem whatever is put before it.
    """
    bare = (_HEBREW_PREFIXES.sub("", word) for word in words)
    return [_HEBREW_SUFFIXES.sub("", word).translate(_HEBREW_FINALS) for word in bare]


def _korean(words: list[str]) -> list[str]:
    """Strip particles until none is left, so that a noun that ends like one has a single stem."""
    stems = []
    for word in words:
        while ending := _KOREAN_ENDING.search(word):
            word = word[: ending.start()]
        stems.append(word)
    return stems
