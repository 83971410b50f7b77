"""Removing markup and quoted replies.

Arrow's RE2 takes linear time on any text, but is ten times slower than the scanner. So a quick
check picks the documents that it is run on.
"""

import html
import re
from functools import partial
from html.entities import html5

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dskclust._numeric.finder import STEP, finder
from dskclust._numeric.jit import lean_kernel
from dskclust.text._tokens.contacts import ADDRESS, may_hold_numbers, without_numbers
from dskclust.text._tokens.scan import Bytes, Positions, read_only
from dskclust.text._tokens.strings import change_where, matching, narrow_buffers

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
    ]
)
_BARE_LINK = rf"[a-z0-9.-]+{_DOMAIN}/{_IN_LINK}*|{_DOMAIN}\b"
# All that saved models of formats 1 and 3 take for an address.
_ASCII_ADDRESS = r"(?:mailto:)?[a-z0-9._%+-]+@[a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z]{2,}"
_ADDRESS_OR_COLOUR = rf"{ADDRESS}|\x1b\[[0-9;]*m"
# Other ways to write "@", and the start of a terminal's colour code.
_RARE_SIGNS = (r"[(\[][aA][tT][)\]]", "\xef\xbc\xa0", "\x1b")
_find_markup = finder(
    *("<[a-zA-Z!/?]", "&[a-zA-Z#]", "@", "://", r"[wW][wW]\.", *_RARE_SIGNS),
    *(r"\.[cC][oO][mM]", r"\.[oO][rR][gG]", r"\.[eE][dD][uU]", r"\.[gG][oO][vV]"),
)
_WROTE = r"\bOn (?:\d|[A-Z][a-z]+[,.]? (?:\d|[A-Z][a-z]+\.? \d))[^\n]*?\n?[^\n]*?\bwrote:"
_HEADER = r"(?m:^[> ]*From: [^\n]*\n(?:[> ]*(?:Sent|Date|To|Cc): [^\n]*\n)+(?:[> ]*Subject:)?)"
_WEEKDAY = r"\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)"
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_STAMP = rf"{_WEEKDAY},? (?:{_MONTH} +\d\d?,?|\d\d? {_MONTH}) (?:[\d:]{{8}} )?\d{{4}}\b"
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
        _HEADER,
        _WROTE,
    ]
)
_find_formatting = finder(
    *(r"\.[pP][nN]", r"\.[jJ][pP]", r"\.[gG][iI]", "{[cn]o", "{pa", "{qu", r"h[1-6]\."),
    *(r"\[[~^/]", r"\[ci", r"\[im", r"\]\(", "``", "in{", "[tg]e{", "e[ptfl]{", "om:", "te:"),
)
# Every match of the two finders above starts with one of these. Checking them first is quicker.
_find_start = finder(r"[<&@:\[\]`{]", r"\.[A-z]", "..[:{]", r"[hwW][1-6wW]\.", *_RARE_SIGNS)
_QUOTES = "|".join(
    [
        r"(?m:^(?:[^\n]*:\s*\n)?[ \t]*(?:>|&gt;)[^\n]*)",
        rf"{_WROTE}(?:[ \t]*>[^\n]*|\s*[^>\s](?s:.*))",
        r"(?:-- ?Original Message ?--|\nFrom: [^\n]*\n(?:Sent|Date): )(?s:.*)",
        r"(?s:<blockquote.*</blockquote>|\{quote\}.*?\{quote\}|\[quote[=\]].*?\[/quote\])",
    ]
)


def stripped(texts: pa.Array, *, formatting: bool, contacts: bool) -> pa.Array:
    """The texts without markup and, if that is asked, without `formatting` and `contacts`."""
    formatted, marked = find_signs(*narrow_buffers(texts))
    formatted &= formatting
    chosen, address = formatted | marked, _ADDRESS_OR_COLOUR if contacts else _ASCII_ADDRESS
    if contacts:
        chosen |= may_hold_numbers(texts)

    def strip(few: pa.Array) -> pa.Array:
        few = change_where(few, formatted[chosen], strip_formatting)
        few = change_where(few, marked[chosen], partial(strip_markup, address=address))
        return without_numbers(few) if contacts else few

    # Each change copies the whole array, so all are made on the few texts that need any.
    return change_where(texts, chosen, strip)


def strip_markup(texts: pa.Array, address: str = _ADDRESS_OR_COLOUR) -> pa.Array:
    """Remove links, e-mail addresses, a terminal's colour codes and HTML.

    Decode entities, then blank out the markup, which feeds often hold in escaped form.
    """
    has_entities = np.asarray(pc.match_substring_regex(texts, _ENTITY))
    texts = change_where(texts, has_entities, _decode_entities)
    return pc.replace_substring_regex(texts, f"(?i){_MARKUP}|{address}|{_BARE_LINK}", " ")


def strip_formatting(texts: pa.Array) -> pa.Array:
    """Remove the markup of Jira, Markdown, BBCode and LaTeX, and mail's headers and stamps."""
    plain = pc.replace_substring_regex(texts, _FORMATTING, " ")
    is_mail = matching(texts, _HEADER, np.asarray(pc.not_equal(plain, texts)))
    return change_where(plain, is_mail, _strip_stamps)


def _strip_stamps(texts: pa.Array) -> pa.Array:
    """Remove dates as programs write them, such as "Wed Mar 13 2024"."""
    return pc.replace_substring_regex(texts, _STAMP, " ")


def strip_commands(texts: pa.Array) -> pa.Array:
    """Remove LaTeX's commands from text to be shown. In counting, the scanner skips them."""
    return pc.replace_substring_regex(texts, r"(^|[^\pL:\\])(?:\\[a-zA-Z]+)+", r"\1 ")


def strip_quotes(texts: pa.Array) -> pa.Array:
    """Remove quoted replies, unless the text is nothing else, or only a header of mail besides."""
    own = pc.replace_substring_regex(texts, _QUOTES, " ")
    said = pc.replace_substring_regex(own, rf"^\s*{_HEADER}", "")
    return pc.if_else(pc.match_substring_regex(said, r"[^[:space:][:punct:]]"), own, texts)


def _decode_entities(texts: pa.Array) -> list[str]:
    return [re.sub(_ENTITY, _decoded, text) for text in texts.to_pylist()]


def _decoded(entity: re.Match[str]) -> str:
    known = entity[1].startswith("#") or f"{entity[1]};" in html5
    return html.unescape(f"&{entity[1]};") if known else entity[0]


def find_signs(data: Bytes, offsets: Positions) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Flag the documents that `strip_formatting` may change, and those that `strip_markup` may.

    One pass serves both: stripping leaves a space, so it cannot create a new match for the other.
    """
    formatted, marked = np.zeros((2, len(offsets) - 1), np.bool_)
    _find_signs(read_only(data), offsets, formatted, marked)
    return formatted, marked


@lean_kernel
def _find_signs(
    data: Bytes, offsets: Positions, formatted: NDArray[np.bool_], marked: NDArray[np.bool_]
) -> None:
    for row in range(len(marked)):
        formatting, markup, end = np.uint64(0), np.uint64(0), np.uint64(offsets[row + 1])
        for i in range(np.uint64(offsets[row]), end, STEP):
            if _find_start(data, i, end):
                formatting |= _find_formatting(data, i, end)
                markup |= _find_markup(data, i, end)
        formatted[row], marked[row] = formatting != 0, markup != 0
