"""Snowball's English stemmer, for words of a to z.

It gives the library's stems, but with no Python object for each word and without the GIL, for
which the blocks of a collection would otherwise queue.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dskclust._numeric.bits import eight_bytes
from dskclust._numeric.jit import lean_kernel
from dskclust.text._tokens.scan import Bytes, read_only
from dskclust.text._tokens.strings import buffers, from_buffers

# Where an ending must start at the earliest, for a rule to apply. R1 and R2 are Snowball's regions.
_ANYWHERE, _THIRD_LETTER, _PAST_VOWEL, _WELL_PAST_VOWEL, _R1, _R2 = range(6)
# "l|ogi>og" turns "ogi" into "og" after an "l". "^" is the start of the word, and a rule with no
# ">" keeps its ending. In each step only the longest ending counts, under its first rule.
_EXCEPTIONS, _PLURALS, _NOT_VERBS, _VERBS, _MENDING, _FINAL_Y, *_ = range(9)
_STEPS = (
    {
        _ANYWHERE: "^|andes ^|atlas ^|bias ^|cosmos ^|howe ^|news ^|sky ^|skies>sky ^|skis>ski "
        "^|early>earli ^|gently>gentl ^|idly>idl ^|only>onli ^|singly>singl ^|ugly>ugli"
    },
    {
        _ANYWHERE: "sses>ss ss us ^|ied>ie ^|ies>ie ^?|ied>ie ^?|ies>ie ied>i ies>i",
        _WELL_PAST_VOWEL: "s>",
    },
    {
        _ANYWHERE: "^succ|eed ^proc|eed ^exc|eed ^succ|eedly ^proc|eedly ^exc|eedly ^?|ying>ie "
        "^even|ing ^cann|ing ^inn|ing ^earr|ing ^herr|ing ^out|ing",
        _R1: "eed>ee eedly>ee",
    },
    {_PAST_VOWEL: "ed> edly> ing> ingly>"},
    {
        _ANYWHERE: "at>ate bl>ble iz>ize "
        + " ".join(f"^a|{c}{c} ^e|{c}{c} ^o|{c}{c} {c}{c}>{c}" for c in "bdfgmnprt")
    },
    {_THIRD_LETTER: "y>i"},
    {
        _R1: "tional>tion enci>ence anci>ance abli>able entli>ent izer>ize ization>ize ational>ate "
        "ation>ate ator>ate alism>al aliti>al alli>al fulness>ful fulli>ful ousli>ous ousness>ous "
        "iveness>ive iviti>ive biliti>ble bli>ble ogist>og l|ogi>og lessli>less "
        + " ".join(f"{c}|li>" for c in "cdeghkmnrt")
    },
    {_R1: "tional>tion ational>ate alize>al icate>ic iciti>ic ical>ic ful> ness>", _R2: "ative>"},
    {
        _R2: "al> ance> ence> er> ic> able> ible> ant> ement> ment> ent> ism> ate> iti> ous> ive> "
        "ize> s|ion> t|ion>"
    },
)
_N_STEPS = len(_STEPS)
_BEFORE_R1 = "arsen commun emerg gener inter later organ past univers"
# Each as a mask, a value and a length.
_PREFIXES = np.array(
    [(256 ** len(p) - 1, int.from_bytes(p.encode(), "little"), len(p)) for p in _BEFORE_R1.split()]
)
_PAST, _TO_LAST_FOUR = np.uint64(int.from_bytes(b"past", "little")), np.uint64(32)
_VOWEL = np.isin(np.arange(256), list(b"aeiouy"))
_CONSONANT = ~_VOWEL
# A "y" that serves as a consonant is spelt "Y" meanwhile.
_E, _L, _W, _X, _Y, _CONSONANT_Y = b"elwxyY"
# The word stands between this many zeros, so that the eight bytes before any place can be read.
_START = 8


class _Rules(NamedTuple):
    """A step's rules for words that end in `byte` start at ``firsts[256 * step + byte]``.

    A row of `tests` is a mask and a value for the last eight bytes, then for the eight before the
    ending. One of `changes` is the ending's length, its region, and the new ending's length.
    """

    firsts: NDArray[np.int64]
    tests: NDArray[np.uint64]
    changes: NDArray[np.int64]
    endings: Bytes


def stem_english(words: pa.Array, chosen: NDArray[np.bool_]) -> pa.Array:
    """Stem the `chosen` words, and leave the others."""
    data, offsets = buffers(words)
    word = np.zeros(np.diff(offsets).max(initial=0) + 2 * _START, np.uint8)
    stems, starts = np.empty_like(data), np.zeros_like(offsets)
    _stem_words(read_only(data), offsets, chosen, _rules(), word, stems, starts)
    return from_buffers(stems[: starts[-1]], starts)


@cache
def _rules() -> _Rules:
    rules = []
    for step, regions in enumerate(_STEPS):
        for region, listed in regions.items():
            for rule in listed.split():
                old, is_changed, new = rule.partition(">")
                before, _, old = old.rpartition("|")
                key = 256 * step + ord(old[-1])
                rules.append((key, before, old, region, new if is_changed else old))
    rules.sort(key=lambda rule: (rule[0], -len(rule[2])))
    return _Rules(
        np.searchsorted([rule[0] for rule in rules], np.arange(256 * _N_STEPS + 1)),
        np.array([(*_test(old), *_test(before)) for _, before, old, _, _ in rules], np.uint64),
        np.array([(len(old), region, len(new)) for _, _, old, region, new in rules]),
        np.array([list(rule[-1].encode().ljust(8)) for rule in rules], np.uint8),
    )


def _test(pattern: str) -> tuple[int, int]:
    """The mask and value of eight bytes that end in `pattern`, where "?" is any byte."""
    pattern = pattern.rjust(8, "?")
    mask = bytes(0 if letter == "?" else 255 for letter in pattern)
    value = bytes(0 if letter in "?^" else ord(letter) for letter in pattern)
    return int.from_bytes(mask, "little"), int.from_bytes(value, "little")


@lean_kernel
def _stem_words(
    data: Bytes,
    offsets: NDArray[np.int64],
    chosen: NDArray[np.bool_],
    rules: _Rules,
    word: Bytes,
    stems: Bytes,
    starts: NDArray[np.int64],
) -> None:
    for row in range(len(offsets) - 1):
        length = offsets[row + 1] - offsets[row]
        for i in range(length):
            letter = data[offsets[row] + i]
            is_consonant = chosen[row] & (letter == _Y) & ((i == 0) | _VOWEL[word[_START + i - 1]])
            word[_START + i] = _CONSONANT_Y if is_consonant else letter
        if chosen[row] and length > 2:
            length = _stem(word, _START + length, rules) - _START
        to_small = 32 * chosen[row]
        for i in range(length):
            stems[starts[row] + i] = word[_START + i] | to_small
        starts[row + 1] = starts[row] + length


@lean_kernel
def _stem(word: Bytes, end: int, rules: _Rules) -> int:
    """Change ``word[_START:end]`` in place, and return its new end."""
    vowel = _next(word, _START, end, _VOWEL)
    r1 = _next(word, vowel, end, _CONSONANT)
    for k in range(len(_PREFIXES)):
        is_prefix = np.int64(eight_bytes(word, _START)) & _PREFIXES[k, 0] == _PREFIXES[k, 1]
        r1 = _START + _PREFIXES[k, 2] if is_prefix and _START + _PREFIXES[k, 2] <= end else r1
    r2 = _next(word, _next(word, r1, end, _VOWEL), end, _CONSONANT)
    regions, step = (0, _START + 2, vowel, vowel + 1, r1, r2), 0
    while step < _N_STEPS:
        rule, old_end = _rule_for(word, end, step, rules), end
        if rule >= 0 and end - rules.changes[rule, 0] >= regions[rules.changes[rule, 1]]:
            end -= rules.changes[rule, 0]
            for i in range(rules.changes[rule, 2]):
                word[end + i] = rules.endings[rule, i]
            end += rules.changes[rule, 2]
        if step == _EXCEPTIONS and rule >= 0:
            return end
        if step == _MENDING and rule < 0 and end == r1 and _is_short(word, end):
            word[end], end = _E, end + 1
        is_no_verb = (step == _NOT_VERBS and rule >= 0) or (step == _VERBS and end == old_end)
        step = _FINAL_Y if is_no_verb else step + 1
    last = end - 1
    if word[last] == _E:
        return last if last >= r2 or (last >= r1 and not _is_short(word, last)) else end
    return last if last >= r2 and word[last] == _L and word[last - 1] == _L else end


@lean_kernel
def _next(word: Bytes, i: int, end: int, sought: NDArray[np.bool_]) -> int:
    """The place after the next vowel, or consonant. With none, one past the `end`."""
    while i < end and not sought[word[i]]:
        i += 1
    return i + 1


@lean_kernel
def _rule_for(word: Bytes, end: int, step: int, rules: _Rules) -> int:
    key, last = 256 * step + word[end - 1], eight_bytes(word, end - 8)
    for rule in range(rules.firsts[key], rules.firsts[key + 1]):
        if last & rules.tests[rule, 0] == rules.tests[rule, 1]:
            before = eight_bytes(word, end - rules.changes[rule, 0] - 8)
            if before & rules.tests[rule, 2] == rules.tests[rule, 3]:
                return rule
    return -1


@lean_kernel
def _is_short(word: Bytes, end: int) -> bool:
    """Whether a short syllable ends there."""
    last = word[end - 1]
    if _VOWEL[last] or not _VOWEL[word[end - 2]]:
        return bool(eight_bytes(word, end - 8) >> _TO_LAST_FOUR == _PAST)
    is_open = last in (_W, _X, _CONSONANT_Y)
    return end == _START + 2 or not (is_open or _VOWEL[word[end - 3]])
