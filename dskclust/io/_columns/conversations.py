"""Conversations: lists of messages with roles, and the text of what was said in them.

A column holds them as Arrow's lists of structs, or as JSON text, which also fits messages whose
fields have no type in common.
"""

import ast
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from dskclust._parameters import option
from dskclust.io._arrow import TEXT, decoded, is_list, strings
from dskclust.io._columns.names import listing, plain

_ROLE_FIELDS = ("role", "from", "speaker", "sender", "author")
_CONTENT_FIELDS = ("content", "value", "text", "parts", "message", "utterance", "body")
_LIST_OF_OBJECTS = r"^\s*\[\s*(?:\{|null)"
_ROLE_KEY = re.compile(rf"""["'](?:{"|".join(_ROLE_FIELDS)})["']\s*:""", re.I)
_SPOKEN_PARTS = ("text", "input_text", "output_text")
_SAME_SIDE = {"human": "user", "prompter": "user"} | dict.fromkeys(
    ("gpt", "chatgpt", "bot", "model", "ai"), "assistant"
)
_UNSPOKEN = frozenset({"system", "developer", "tool", "function", "function_call", "observation"})
"""Instructions to a model and the traffic of its tools, which count only if they are asked for."""

Error = Callable[[int, str], ValueError]


class RememberedRole(str):
    """The role of a fit. Unlike one that is asked for, it lets plain texts pass."""

    __slots__ = ()


class Turn(NamedTuple):
    role: str
    text: str


def is_conversation(value: Any) -> bool:
    """Whether `value` is a list of objects, some of which have a role and a content."""
    if not isinstance(value, list | tuple) and getattr(value, "ndim", 0) != 1:
        return False
    return all(isinstance(item, Mapping | None) for item in value) and any(map(_is_message, value))


def is_chat_with_model(value: Any) -> bool:
    """Whether a user talks to an assistant, as opposed to people who have names."""
    sides = {_side(turn.role) for turn in _turns(value)} if is_conversation(value) else set()
    return sides - _UNSPOKEN == {"user", "assistant"}


def as_json(conversation: Any) -> str:
    def as_plain(value: Any) -> Any:
        return value.tolist() if hasattr(value, "tolist") else str(value)

    return json.dumps(conversation, ensure_ascii=False, default=as_plain)


def spoken(values: pa.Array, role: str | None = None, error: Error | None = None) -> pa.Array:
    """Turn each conversation into what `role`, or anyone, said. Other values stay as they are.

    With a `role`, a broken conversation raises `error`: as a text it would hold the other side too.
    """
    conversations = _conversations(values, error if role else None)
    if not conversations:
        return values
    texts = [None] * len(values) if is_list(values.type) else decoded(values).to_pylist()
    return strings(
        [_said(conversations[i], role) if i in conversations else t for i, t in enumerate(texts)]
    )


def roles_in(runs: Sequence[pa.Array]) -> list[str]:
    """The roles in some rows of a column. There are none unless it holds conversations."""
    turns = (turn for run in runs for each in _conversations(run).values() for turn in each)
    return sorted({turn.role for turn in turns} - {""})


def checked_role(role: Any, roles: Sequence[str], source: str) -> str | None:
    """Give the role to read, if it is among the `roles` of the text."""
    if role is None or (isinstance(role, RememberedRole) and not roles):
        return None
    if not isinstance(role, str):
        raise ValueError(f"{option('role')} must be one name, such as 'user', not {role!r}.")
    if not roles:
        raise ValueError(
            f"{option('role', role)} needs lists of messages with roles, and the text of {source} "
            f"has none. Leave it out, or name their column with {option('text_column')}."
        )
    if _side(role) not in map(_side, roles):
        raise ValueError(
            f"Found no message with the role {role!r} in {source}. "
            f"Give {option('role')} one of {listing(roles)}."
        )
    return str(role)


def _conversations(values: pa.Array, error: Error | None = None) -> dict[int, list[Turn]]:
    """The turns of each row that holds a conversation."""
    if is_list(values.type):
        kind = values.type.value_type
        if not pa.types.is_struct(kind) or not _is_message({field.name: None for field in kind}):
            return {}
        return {row: _turns(messages or []) for row, messages in enumerate(values.to_pylist())}
    values = decoded(values)
    if values.type != TEXT:
        return {}
    found = {}
    for row in pc.indices_nonzero(pc.match_substring_regex(values, _LIST_OF_OBJECTS)).to_pylist():
        value = _parsed(text := values[row].as_py())
        if is_conversation(value):
            found[row] = _turns(value)
        elif error and value is None and _ROLE_KEY.search(text):
            raise error(row, "this list of messages is not valid JSON, and may have been cut off")
    return found


def _parsed(text: str) -> Any:
    """Read JSON, or the Python that pandas writes to CSV, with no commas if it held an array."""
    try:
        if text.lstrip().startswith("[{'"):
            return ast.literal_eval(text.strip().replace("}\n {", "}, {"))
        return json.loads(text, strict=False)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def _is_message(item: Any) -> bool:
    names = set(map(plain, item or ()))
    return not names.isdisjoint(_ROLE_FIELDS) and not names.isdisjoint(_CONTENT_FIELDS)


def _turns(messages: Any) -> list[Turn]:
    turns = []
    for message in filter(None, messages):
        fields = {str(name).lower(): value for name, value in message.items()}
        role = _first(fields, _ROLE_FIELDS)
        if isinstance(role, Mapping):
            role = _first(role, ("role", "name", "login"))
        texts = ("\n".join(_texts(fields.get(name))).strip() for name in _CONTENT_FIELDS)
        turns.append(Turn("" if role is None else str(role), next(filter(None, texts), "")))
    return turns


def _first(fields: Mapping[str, Any], names: Sequence[str]) -> Any:
    return next((fields[name] for name in names if fields.get(name) is not None), None)


def _texts(content: Any) -> Iterator[str]:
    """The text in a content and in its parts, without images, reasoning and calls of tools."""
    if isinstance(content, str):
        yield content
    elif isinstance(content, list):
        for part in content:
            yield from _texts(part)
    elif isinstance(content, Mapping) and _is_spoken(content):
        yield from _texts(_first(content, _CONTENT_FIELDS))


def _is_spoken(part: Mapping[str, Any]) -> bool:
    return (part.get("type") or "text") in _SPOKEN_PARTS and not part.get("thought")


def _side(role: str) -> str:
    return _SAME_SIDE.get(plain(role), plain(role))


def _said(turns: list[Turn], role: str | None) -> str:
    if role is None:
        kept = [turn for turn in turns if _side(turn.role) not in _UNSPOKEN]
    else:
        kept = [turn for turn in turns if _side(turn.role) == _side(role)]
    return "\n\n".join(turn.text for turn in kept if turn.text)
