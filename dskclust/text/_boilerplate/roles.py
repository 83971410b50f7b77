"""Telling a repeat that is the writer's message from one that is a formality.

Counts cannot tell a complaint that many paste before their own words from a banner. What tells
them apart is where a repeat stands, whether it also stands alone, and some typical phrases.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dskclust.text._boilerplate.removal import Repeats
from dskclust.text._boilerplate.runs import Runs
from dskclust.text._tokens.tokens import Scan

# The most words in a subject line or a pasted complaint. An error message may have twice as many.
_MOST_WORDS = 25
# Whole phrases, since a complaint too may say "sent from", "sender" or "this message".
_NOTICE = "(?i)" + "|".join(
    [
        # Banners
        r"^caution\b|^external(?:\]|$)|do not (?:click|reply)",
        r"(?:know|trust|recogni[sz]e|notify) the sender|external (?:e-?mail|message|sender)",
        r"outside (?:of )?(?:the|our|your) (?:organi|company)",
        r"externe[rn]? (?:e-?mail|absender|afzender)|внешн\pL+ (?:отправител|письм)",
        r"(?:courriel|correo|e-?mail|expéditeur|rem[ei]tente|mittente) e[sx]tern",
        "外部(?:邮件|メール)",
        # Notes on the message itself
        r"this (?:e-?mail|message|call|chat) (?:came|originated|was sent|may be|is intended)",
        r"sent (?:from|via|with) (?:my )?(?:i?phone|ipad|mobile|android|galaxy|outlook|mail)",
        r"(?:via|through|from) (?:the|our) contact form|uses cookies|all rights reserved",
        r"disclaimer|(?:is|are|be|contains?|and) confiden[tc]ial|vertraulich|保密",
        # Sign-offs
        r"(?:best|kind|warm) regards|regards,|sincerely|cheers|grüßen|cordialement|saludos",
    ]
)
_COURTESY = "(?i)" + "|".join(
    [
        r"\b(?:hi|hello|hey|greetings|hallo|bonjour|hola|buongiorno)\b(?: \pL+){0,2}",
        r"\b(?:good (?:morning|afternoon|evening|day)|guten|buen[oa]s)\b(?: \pL+){0,2}",
        r"\b(?:dear|to whom|sehr geehrte|madame|estimad|prezad|gentile|geachte)\pL*(?: \pL+){0,4}",
        r"(?:здравствуйте|добрый|уважаем\pL+)(?: \pL+){0,2}|[您你]好|お世話になっております",
        r"\b(?:(?:I )?hope (?:you|this|all)|thanks? (?:you|for|in advance))\b[^.!?\n]*",
        r"\bI(?: am|.m) (?:writing|contacting|reaching)(?: (?:out|to|you|about|regarding))*",
    ]
)
_FAILURE = r"(?i)error\b|exception|traceback|fail(?:ed|s|ure)|crash|fehler|erreur|ошибк|错误|エラー"
_TWO_WORDS = r"\pL\pL\PL+\pL\pL|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{4}"


class Roles(NamedTuple):
    """What each repeat looks like.

    It is a `formality` if it is a notice, a greeting, a signature or the heading of a form. It
    is `alone` if it is all of its text, and a `statement` if it opens it or tells of a failure.
    """

    formality: NDArray[np.bool_]
    alone: NDArray[np.bool_]
    statement: NDArray[np.bool_]

    @classmethod
    def of(cls, scan: Scan, repeats: Repeats, runs: Runs) -> "Roles":
        firsts, lasts, rows = repeats
        texts, indptr, run = repeats.texts(scan), scan.tokens.indptr, runs.at(firsts)
        n_words, is_first = lasts + 1 - firsts, firsts == indptr[rows]
        wording = _matches(texts, _NOTICE) | _is_courtesy(texts)
        failure = _matches(texts, _FAILURE) & (n_words <= 2 * _MOST_WORDS)
        is_long = n_words > _MOST_WORDS
        signature = (runs.closing & ~runs.leading)[run] & (runs.has_lines[run] | is_long)
        in_form = np.isin(rows, rows[runs.heading[run]])
        formality = wording | (signature | in_form) & ~failure
        opening = (is_first | runs.leading[run] & ~runs.closing[run]) & ~is_long
        alone = is_first & (lasts + 1 == indptr[rows + 1])
        return cls(formality, alone, opening | failure)


def _is_courtesy(texts: pa.Array) -> NDArray[np.bool_]:
    rest = pc.replace_substring_regex(texts, _COURTESY, " ")
    return np.asarray(pc.not_equal(rest, texts)) & ~_matches(rest, _TWO_WORDS)


def _matches(texts: pa.Array, pattern: str) -> NDArray[np.bool_]:
    return np.asarray(pc.match_substring_regex(texts, pattern))
