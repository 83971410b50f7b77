"""The names of topics: those that a person gave, and distinct ones for all the others."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from dskclust._describe.spreadsheet import one_line
from dskclust._describe.wording.keywords import Wording
from dskclust._describe.wording.words import singular
from dskclust._numeric.levels import LEVELS, Levels
from dskclust._store.schema.summary import NamesRecord

NODE = "node"
ID_IN_NAME = re.compile(r"\(?(theme|cluster|subtopic|node) \d+(, \d+)?\)?$")
"""The end of an automatic name that its keywords alone would not have made distinct."""


class Caption(NamedTuple):
    """An automatic name and keywords. Either is worded anew if it is "" or None."""

    name: str
    keywords: list[str] | None

    def unnamed(self) -> "Caption":
        return Caption("", self.keywords)


Captions = Mapping[str, Mapping[int, Caption]]
"""By level and id. Under `NODE` stand the nodes of the tree that are no topic."""


class Title(NamedTuple):
    """What goes with a name that a language model wrote. `digest` is of what the model saw."""

    description: str
    digest: str


@dataclass(frozen=True)
class Names:
    """What a person gave: names by level and id, and words that are never to be keywords.

    `listed` has the ids of the clusters that are categories of that person's list. `titles` tells
    which of the automatic names a language model wrote.
    """

    given: Mapping[str, Mapping[int, str]] = field(default_factory=dict)
    hidden: tuple[str, ...] = ()
    listed: frozenset[int] = frozenset()
    titles: Mapping[str, Title] = field(default_factory=dict)

    @property
    def all_given(self) -> set[str]:
        return {name for own in self.given.values() for name in own.values()}

    def renamed(self, level: str, names: Mapping[int, str]) -> Self:
        """With further names, each put on one line. Blank and repeated ones are refused."""
        given = {**self.given.get(level, {}), **{int(i): one_line(n) for i, n in names.items()}}
        owners: dict[str, int] = {}
        for number, name in given.items():
            if not name:
                raise ValueError(f"The name of {level} {number} is blank. Give it a word or two.")
            if (owner := owners.setdefault(name.casefold(), number)) != number:
                raise ValueError(
                    f"{level.capitalize()}s {owner} and {number} would both be named {name!r}. "
                    "Give them different names."
                )
        return replace(self, given={**self.given, level: given})

    def without(self, level: str, ids: Iterable[int]) -> Self:
        dropped = set(ids)
        kept = {i: name for i, name in self.given.get(level, {}).items() if i not in dropped}
        return replace(self, given={**self.given, level: kept})

    def hiding(self, words: Iterable[str]) -> Self:
        added = {one_line(word).lower() for word in words} - {""}
        return replace(self, hidden=tuple(sorted(added.union(self.hidden))))

    def to_record(self) -> NamesRecord:
        return {
            "given": [
                {"level": level, "id": number, "name": name}
                for level in LEVELS
                for number, name in sorted(self.given.get(level, {}).items())
            ],
            "hidden": list(self.hidden),
            "listed": sorted(self.listed),
            "titles": [
                {"name": name, "description": description, "digest": digest}
                for name, (description, digest) in self.titles.items()
            ],
        }

    @classmethod
    def from_record(cls, record: NamesRecord) -> Self:
        given: dict[str, dict[int, str]] = {}
        for entry in record["given"]:
            given.setdefault(entry["level"], {})[entry["id"]] = entry["name"]
        titles = {t["name"]: Title(t["description"], t["digest"]) for t in record["titles"]}
        return cls(given, tuple(record["hidden"]), frozenset(record["listed"]), titles)


def name_level(
    level: str,
    levels: Levels,
    wordings: Callable[[], Mapping[int, Wording]],
    names: Names,
    kept: Captions,
    named: Mapping[str, list[str]],
) -> list[str]:
    """Name each id of a level, given the levels that are `named` already. Gaps get "".

    No two topics of a level share a name, nor does one with a topic above or below it, unless
    both hold the same leaves: then they are one topic. Lower ids, the larger topics, choose first.
    """
    ids, given = np.unique(levels.groups(level)).tolist(), set(map(str.casefold, names.all_given))
    found = {
        i: name for i, (name, _) in kept.get(level, {}).items() if name.casefold() not in given
    }
    for other in ("theme", "subtopic", "cluster"):
        known = {**dict(enumerate(named.get(other, ()))), **names.given.get(other, {})}
        found |= {
            i: known[equal] for i, equal in _equal_topics(levels, level, other) if equal in known
        }
    found |= names.given.get(level, {})
    result = [""] * (max(ids, default=-1) + 1)
    for number in ids:
        result[number] = found.get(number, "")
    if unnamed := [number for number in ids if not result[number]]:
        earlier = [caption.name for at in LEVELS for caption in kept.get(at, {}).values()]
        listed = (result, earlier, names.all_given, *named.values())
        taken = {_key(name) for each in listed for name in each}
        for number in unnamed:
            choices = _choices(wordings()[number], f"{level} {number}")
            result[number] = next(name for name in choices if _key(name) not in taken)
            taken.add(_key(result[number]))
    return result


def _equal_topics(levels: Levels, level: str, other: str) -> list[list[int]]:
    """The pairs of ids, at two levels, that have the same leaves."""
    ours, theirs = levels.groups(level), levels.groups(other)
    # Levels are nested, so topics that share a leaf are equal if they have as many.
    is_equal = np.bincount(ours)[ours] == np.bincount(theirs)[theirs]
    return np.column_stack([ours, theirs])[is_equal].tolist()


def _choices(wording: Wording, fallback: str) -> Iterator[str]:
    """The usual name; then with a later keyword, as its last part or one more; then numbered."""
    keywords, n = wording
    name = ", ".join(keywords[:n])
    if name:
        yield name
    start = keywords[: min(n, 2)]
    for keyword in keywords[n:]:
        yield ", ".join([*start, keyword])
    yield f"{name} ({fallback})" if name else fallback
    for number in range(2, 1_000_000):
        yield f"{name} ({fallback}, {number})".lstrip()


def _key(name: str) -> frozenset[str]:
    """Names that differ only in order, case or number read as one."""
    return frozenset(map(singular, name.replace(",", " ").split()))
