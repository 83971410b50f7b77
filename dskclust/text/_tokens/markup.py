"""Removing markup and quoted replies.

Arrow's RE2 takes linear time on any text, but is ten times slower than the scanner. So a quick
check picks the documents that it is run on.
"""

import html
import re
from html.entities import html5

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dskclust._numeric.jit import kernel
from dskclust.text._tokens.scan import Bytes, Positions, read_only
from dskclust.text._tokens.strings import change_where, flags

_1, _2 = np.uint64(1), np.uint64(2)
# The semicolon is required: `html.unescape` alone would turn "R&notes" into "R¬es".
_ENTITY = r"&(?:amp;)?(#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z][a-zA-Z0-9]{1,30});"
_NAME = r"[a-z][a-z0-9:-]*"
_ATTRIBUTE = rf"""\s+{_NAME}\s*=\s*(?:"[^"<]*"|'[^'<]*'|[^\s<>="'][^\s<>]*)"""
_IN_LINK = r"[!#-;=?-~]"
_DOMAIN = r"\.(?:com|org|edu|gov)"
_MARKUP = "|".join(
    [
        # A body stops at the next opening of its kind, so unclosed ones are not scanned twice.
        r"<script\b[^<>]*>(?:[^<]|<+/?(?:[^</s]|s[^<c]))*</script>",
        r"<style\b[^<>]*>[^<]*</style>",
        r"<!--(?:[^-]|-[^-])*-->",
        r"<(?:!doctype|\?xml)[^<>]*>",
        # With no "name=value" in it, "<b and c>" is a comparison and not a tag.
        rf"</?{_NAME}\s*/?>",
        rf"<{_NAME}(?:\s+{_NAME})?(?:{_ATTRIBUTE}(?:\s+{_NAME}){{0,2}})+\s*/?>",
        rf"(?:\b(?:https?|s?ftp|file)://|\bwww\.){_IN_LINK}+",
        r"(?:mailto:)?[a-z0-9._%+-]+@[a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z]{2,}",
        rf"[a-z0-9.-]+{_DOMAIN}/{_IN_LINK}*",
        rf"{_DOMAIN}\b",
    ]
)
_WROTE = r"\bOn (?:\d|[A-Z][a-z]+[,.]? (?:\d|[A-Z][a-z]+\.? \d))[^\n]*?\n?[^\n]*?\bwrote:"
_FORMATTING = "|".join(
    [
        # Jira
        r"![^!|\n]+\.(?i:png|jpe?g|gif)(?:\|[^!\n]*)?!",
        r"\{(?:code|color|noformat|panel|quote)(?::[^{}\n]*)?\}",
        r"\[(?:~|\^|cid:|image:)[^\[\]\n]+\]",
        r"(?m:^h[1-6]\. )",
        # Markdown and BBCode
        r"!\[[^\[\]\n]*\]\([^()\n]*\)",
        r"\]\([^()\s]*[./#][^()\s]*\)",
        r"(?m:```[a-z+#]*\r?$)",
        r"\[/?(?:b|i|u|url|img|quote|code|color|size|font|list)(?:=[^\[\]\n]*)?\]",
        # LaTeX, whose other commands the scanner skips
        r"\\(?:begin|end|cite[pt]?|(?:eq)?ref|label|usepackage)\{[^{}\n]*\}",
        # Mail
        r"(?m:^[> ]*From: [^\n]*\n(?:[> ]*(?:Sent|Date|To|Cc): [^\n]*\n)+(?:[> ]*Subject:)?)",
        _WROTE,
    ]
)
# Signs of it, as pairs of bytes end to end. Short tuples are unrolled, and so can be vectorised.
_IMAGES, _MACROS, _LINKS, _PAIRS, _COMMANDS, _HEADERS, _HEADINGS = (
    tuple(np.frombuffer(pairs.replace(b" ", b""), np.uint8))
    for pairs in (
        b"pn jp gi",
        b"co no pa qu",
        b"ci im",
        b"[~ [^ [/ ]( ``",
        b"in te ep et ef el ge",
        b"om te",
        b"h1 h2 h3 h4 h5 h6",
    )
)
_SMALL = np.uint8(32)
_DOT, _BRACE, _BRACKET, _COLON = np.frombuffer(b".{[:", np.uint8)
_QUOTES = "|".join(
    [
        r"(?m:^(?:[^\n]*:\s*\n)?[ \t]*(?:>|&gt;)[^\n]*)",
        rf"{_WROTE}(?:[ \t]*>[^\n]*|\s*[^>\s](?s:.*))",
        r"(?:-- ?Original Message ?--|\nFrom: [^\n]*\n(?:Sent|Date): )(?s:.*)",
        r"(?s:<blockquote.*</blockquote>|\{quote\}.*?\{quote\}|\[quote[=\]].*?\[/quote\])",
    ]
)


def strip_markup(texts: pa.Array) -> pa.Array:
    """Links, e-mail addresses and HTML.

    Decode entities, then blank out the markup, which feeds often hold in escaped form.
    """
    texts = change_where(texts, flags(pc.match_substring_regex(texts, _ENTITY)), _decode_entities)
    return pc.replace_substring_regex(texts, f"(?i){_MARKUP}", " ")


def strip_formatting(texts: pa.Array) -> pa.Array:
    """The markup of Jira, Markdown, BBCode and LaTeX, and the headers of quoted mail."""
    return pc.replace_substring_regex(texts, _FORMATTING, " ")


def strip_commands(texts: pa.Array) -> pa.Array:
    """LaTeX's commands, for text that is to be shown. In counting, the scanner skips them."""
    return pc.replace_substring_regex(texts, r"(^|[^\pL:\\])(?:\\[a-zA-Z]+)+", r"\1 ")


def strip_quotes(texts: pa.Array) -> pa.Array:
    """Quoted replies, unless the text is nothing else."""
    own = pc.replace_substring_regex(texts, _QUOTES, " ")
    return pc.if_else(pc.match_substring_regex(own, r"[^[:space:][:punct:]]"), own, texts)


def _decode_entities(texts: pa.Array) -> list[str]:
    return [re.sub(_ENTITY, _decoded, text) for text in texts.to_pylist()]


def _decoded(entity: re.Match[str]) -> str:
    known = entity[1].startswith("#") or f"{entity[1]};" in html5
    return html.unescape(f"&{entity[1]};") if known else entity[0]


def may_hold_markup(data: Bytes, offsets: Positions) -> NDArray[np.bool_]:
    """Flag the documents with a sign of a tag, an entity, a link or an e-mail address."""
    flags = np.zeros(len(offsets) - 1, np.bool_)
    _flag_markup(read_only(data), offsets, flags)
    return flags


@kernel
def _flag_markup(data: Bytes, offsets: Positions, flags: NDArray[np.bool_]) -> None:
    for row in range(len(flags)):
        found = False
        # No early exit and no short circuit, so that the loop is vectorised.
        for i in range(np.uint64(offsets[row]) + _2, np.uint64(offsets[row + 1])):
            a, b, c = data[i - _2], data[i - _1] | 32, data[i] | 32
            opens = (np.uint8(b - 97) < 26) | (b == 33) | (b == 35) | (b == 47) | (b == 63)
            found |= ((a == 60) | (a == 38)) & opens | (a == 64)  # <a <! </ <? &a &# @
            domain = (b == 99) & (c == 111) | (b == 111) & (c == 114)  # .co .or
            domain |= (b == 101) & (c == 100) | (b == 103) & (c == 111)  # .ed .go
            found |= (a == 46) & domain | (a == 58) & (b == 47)  # :/
            found |= (a | 32 == 119) & (b == 119) & (c == 46)  # ww.
        flags[row] = found


def may_hold_formatting(data: Bytes, offsets: Positions) -> NDArray[np.bool_]:
    """Flag the documents with a sign of anything that `strip_formatting` takes out."""
    flags = np.zeros(len(offsets) - 1, np.bool_)
    _flag_formatting(read_only(data), offsets, flags)
    return flags


@kernel
def _flag_formatting(data: Bytes, offsets: Positions, flags: NDArray[np.bool_]) -> None:
    for row in range(len(flags)):
        found = False
        for i in range(np.uint64(offsets[row]) + _2, np.uint64(offsets[row + 1])):
            a, b, c = data[i - _2], data[i - _1], data[i]
            found |= (a == _DOT) & _among(b | _SMALL, c | _SMALL, _IMAGES) | (a == _BRACE) & _among(
                b, c, _MACROS
            )
            found |= (a == _BRACKET) & _among(b, c, _LINKS) | _among(a, b, _PAIRS)
            found |= _among(a, b, _COMMANDS) & (c == _BRACE) | _among(a, b, _HEADERS) & (
                c == _COLON
            )
            found |= _among(a, b, _HEADINGS) & (c == _DOT)
        flags[row] = found


@kernel
def _among(first: np.uint8, second: np.uint8, pairs: tuple[np.uint8, ...]) -> bool:
    found = False
    for k in range(0, len(pairs), 2):
        found |= (first == pairs[k]) & (second == pairs[k + 1])
    return found
