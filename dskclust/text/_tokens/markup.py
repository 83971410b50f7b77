"""Removing links, e-mail addresses and HTML. Arrow's RE2 takes linear time on any text."""

import html
import re
from html.entities import html5

import pyarrow as pa
import pyarrow.compute as pc

from dskclust.text._tokens.strings import change_where, flags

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


def strip_markup(texts: pa.Array) -> pa.Array:
    """Decode entities, then blank out the markup, which feeds often hold in escaped form."""
    texts = change_where(texts, flags(pc.match_substring_regex(texts, _ENTITY)), _decode_entities)
    return pc.replace_substring_regex(texts, f"(?i){_MARKUP}", " ")


def _decode_entities(texts: pa.Array) -> list[str]:
    return [re.sub(_ENTITY, _decoded, text) for text in texts.to_pylist()]


def _decoded(entity: re.Match[str]) -> str:
    known = entity[1].startswith("#") or f"{entity[1]};" in html5
    return html.unescape(f"&{entity[1]};") if known else entity[0]
