"""The topics of a model, and every way to change them that needs no documents.

An edit regroups leaves or names them. It never changes which leaf a document gets.
"""

import logging
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from dskclust._describe import Description, Names, Summary, describe
from dskclust._numeric import tree
from dskclust._numeric.levels import LEVELS, Levels
from dskclust._numeric.matrix import NOISE, Ints
from dskclust._parameters import check_choice, check_count, option
from dskclust._store.schema.result import TopicsRecord

logger = logging.getLogger("dskclust")
ByLevel = Mapping[str, Mapping[int, str]]
_GROUPED = ("theme", "cluster")


@dataclass(frozen=True, eq=False)
class Topics:
    """Leaves with their summary, grouped in `levels` and named.

    `names` holds what a person gave. `kept` holds automatic names from before an update or an
    edit, which still fit. Ids below `n_issued` have been used, and go to no other topic.
    """

    summary: Summary
    levels: Levels
    names: Names = field(default_factory=Names)
    kept: ByLevel = field(default_factory=dict)
    n_issued: dict[str, int] = field(default_factory=dict)

    @cached_property
    def description(self) -> Description:
        given = {at: {**self.kept.get(at, {}), **self.names.given.get(at, {})} for at in LEVELS}
        return describe(self.summary, self.levels, replace(self.names, given=given))

    def ids(self, level: str) -> list[int]:
        check_choice("level", level, LEVELS)
        return np.unique(self.levels.groups(level)).tolist()

    def check(self, ids: Iterable[Any], level: str) -> None:
        known = set(self.ids(level))
        for number in ids:
            if not isinstance(number, Integral) or number not in known:
                shown = number if isinstance(number, Integral) else repr(number)
                raise ValueError(f"There is no {level} {shown}. The ids are in {level}s.csv.")

    def renamed(self, names: Mapping[int, str | None], level: str) -> "Topics":
        """A name of None goes back to the automatic one."""
        self.check(names, level)
        if odd := [name for name in names.values() if not isinstance(name, str | None)]:
            raise ValueError(f"A name must be a str, not {odd[0]!r}.")
        new = {int(number): name for number, name in names.items() if name is not None}
        given = self.names.without(level, list(names)).renamed(level, new)
        _check_distinct(dict(enumerate(self.description.names(level))), names, level)
        leaves = set(map(_members(self.levels, level).__getitem__, names))
        return replace(self, names=given, kept=_without(self.kept, self.levels, leaves))

    def hiding(self, words: Iterable[str]) -> "Topics":
        return replace(self, names=self.names.hiding(words), kept={})._keeping_names_of(self)

    def merged(self, ids: Iterable[int], level: str) -> "Topics":
        """The union takes the lowest id, the first name given, and its largest part's theme."""
        ids = list(ids) if isinstance(ids, Iterable) else [ids]
        self._check_grouped(ids, level, "merged")
        if len(set(ids)) < 2:
            raise ValueError(f"A merge needs two different {level}s or more.")
        groups = {at: self.levels.groups(at).copy() for at in _GROUPED}
        inside = np.isin(groups[level], ids)
        if level == "cluster":
            largest = np.bincount(groups["theme"][inside], self.summary.sizes[inside] + 1).argmax()
            groups["theme"][inside] = largest
        groups[level][inside] = min(ids)
        given = self.names.given.get(level, {})
        first = {int(min(ids)): given[i] for i in sorted(ids, reverse=True) if i in given}
        levels = self.levels.regrouped(groups["cluster"], groups["theme"])
        emptied = np.setdiff1d(self.levels.themes, levels.themes).tolist()
        names = self.names.without(level, ids).without("theme", emptied).renamed(level, first)
        return self._regrouped(levels, names, level, ids)

    def split(self, number: int, n_parts: int, level: str) -> "Topics":
        """The largest part keeps the id, and a name that was given. The others get new ids."""
        self._check_grouped([number], level, "split")
        check_count("into", n_parts, least=2)
        groups = {at: self.levels.groups(at).copy() for at in _GROUPED}
        inside, finer = groups[level] == number, LEVELS[LEVELS.index(level) + 1]
        if (most := len(np.unique(self.levels.groups(finer)[inside]))) < n_parts:
            holds = f"one {finer}" if most == 1 else f"{most} {finer}s"
            raise ValueError(f"The {level} {number} holds {holds}, too few to split in {n_parts}.")
        parts = _top_parts(self.levels.linkage, inside, self.levels.groups(finer), n_parts)[inside]
        order = np.argsort(-np.bincount(parts, self.summary.sizes[inside]), stable=True)
        new_ids = np.r_[number, self._n_issued(level) + np.arange(n_parts - 1)]
        groups[level][inside] = new_ids[np.argsort(order)][parts]
        levels = replace(self.levels, clusters=groups["cluster"], themes=groups["theme"])
        return self._regrouped(levels, self.names, level, [number])

    def cut(self, n_clusters: int | None, height: float | None) -> "Topics":
        """Ids are new. A name that was given stays with the topic of the same documents."""
        check_count("n_clusters", n_clusters, also=(None,))
        if self.levels.n_leaves < (n_clusters or 1):
            raise ValueError(
                f"This tree has {self.levels.n_leaves} leaves, too few to cut into "
                f"{n_clusters or 'any'}. Fit again with a higher {option('n_clusters')}."
            )
        levels = self.levels.cut(self.summary.sizes, n_clusters, height)
        given = _carried(self.names.given, self.levels, levels)
        if lost := sorted(_all_names(self.names.given) - _all_names(given)):
            listed = ", ".join(map(repr, lost))
            logger.warning("The cut regroups these topics, so it drops their names: %s.", listed)
        kept = _carried(self.kept, self.levels, levels)
        return Topics(self.summary, levels, replace(self.names, given=given), kept)

    def grown(self, summary: Summary, levels: Levels) -> "Topics":
        """After an update, whose `levels` number new topics from the highest id in use."""
        groups = {}
        for level in _GROUPED:
            ids, first_new = levels.groups(level), max(self.ids(level)) + 1
            unused = ids + self._n_issued(level) - first_new
            groups[level] = np.where(ids < first_new, ids, unused).astype(np.int32)
        levels = replace(levels, clusters=groups["cluster"], themes=groups["theme"])
        grown = replace(self, summary=summary, levels=levels, kept={})
        return grown._keeping_names_of(self, LEVELS)

    def to_record(self) -> TopicsRecord:
        return {
            "summary": self.summary.to_record(),
            "names": self.names.to_record(),
            "kept": Names(self.kept).to_record(),
            "n_issued": self.n_issued,
        }

    @classmethod
    def from_record(cls, record: TopicsRecord, levels: Levels) -> "Topics":
        names, kept = (Names.from_record(part) for part in (record["names"], record["kept"]))
        summary = Summary.from_record(record["summary"])
        return cls(summary, levels, names, kept.given, record["n_issued"])

    def _check_grouped(self, ids: list[int], level: str, done: str) -> None:
        self.check(ids, level)
        if level == "subtopic":
            raise ValueError(f"Subtopics are the finest level, and cannot be {done}.")

    def _n_issued(self, level: str) -> int:
        return max(self.n_issued.get(level, 0), max(self.ids(level)) + 1)

    def _regrouped(self, levels: Levels, names: Names, level: str, changed: list[int]) -> "Topics":
        n_issued = {at: self._n_issued(at) for at in _GROUPED}
        leaves = set(map(_members(self.levels, level).__getitem__, changed))
        kept = {"subtopic": self.kept.get("subtopic", {})}
        regrouped = Topics(self.summary, levels, names, kept, n_issued)
        return regrouped._keeping_names_of(self, but=leaves)

    def _keeping_names_of(
        self, old: "Topics", levels: tuple[str, ...] = _GROUPED, but: Iterable[bytes] = ()
    ) -> "Topics":
        """An automatic name stays for as long as its words are among the topic's keywords."""
        kept = dict(self.kept)
        given = _all_names(old.names.given)
        for level in levels:
            before, table = old.description.names(level), self.description.table(level)
            rows = zip(np.asarray(table[level]).tolist(), table["keywords"], strict=True)
            kept[level] = {
                number: before[number]
                for number, keywords in rows
                if number < len(before)
                and before[number] not in given
                and _is_made_of(before[number], keywords)
            }
        kept = dict(_without(kept, old.levels, set(but)))
        now = self.description.names
        changes = (now(at)[i] != name for at in levels for i, name in kept[at].items())
        return replace(self, kept=kept) if any(changes) else self


def _members(levels: Levels, level: str) -> dict[int, bytes]:
    """The leaves of each topic, in a form that can be compared."""
    groups = levels.groups(level)
    order = np.argsort(groups, stable=True)
    ids, starts = np.unique(groups[order], return_index=True)
    leaves = np.split(order, starts)[1:]
    return {number: own.tobytes() for number, own in zip(ids.tolist(), leaves, strict=True)}


def _without(names: ByLevel, levels: Levels, leaves: set[bytes]) -> ByLevel:
    """Drop the names, at any level, of the topics that have one of these sets of leaves."""
    members = {level: _members(levels, level) for level in names}
    return {
        level: {i: name for i, name in own.items() if members[level].get(i) not in leaves}
        for level, own in names.items()
    }


def _carried(names: ByLevel, old: Levels, new: Levels) -> ByLevel:
    """The names of the old topics, under the ids of the new ones that have the same leaves."""
    carried: dict[str, dict[int, str]] = {level: {} for level in LEVELS}
    ids = {at: {leaves: i for i, leaves in _members(new, at).items()} for at in LEVELS}
    for level, own in names.items():
        members = _members(old, level)
        for number, name in own.items():
            if at := next((at for at in (level, *LEVELS) if members[number] in ids[at]), None):
                carried[at].setdefault(ids[at][members[number]], name)
    return carried


def _all_names(names: ByLevel) -> set[str]:
    return {name for own in names.values() for name in own.values()}


def _is_made_of(name: str, keywords: list[str]) -> bool:
    words = set(re.findall(r"\w+", name.casefold()))
    return bool(words) and words <= set(re.findall(r"\w+", " ".join(keywords).casefold()))


def _check_distinct(current: dict[int, str], new: Mapping[int, str | None], level: str) -> None:
    def key(name: str) -> str:
        return " ".join(name.casefold().split())

    owners = {key(name): number for number, name in current.items() if number not in new}
    for number, name in new.items():
        if name is not None and (owner := owners.setdefault(key(name), number)) != number:
            raise ValueError(
                f"The {level}s {owner} and {number} would both be named {name!r}. "
                "Give them different names, or merge them."
            )


def _top_parts(linkage: Any, inside: Any, units: Ints, n_parts: int) -> Ints:
    """Number the leaves of the subtree `inside` by undoing its top merges, but none in a unit."""
    unit, within, joins = units.tolist(), inside.tolist(), []
    for left, right in tree.children(linkage).tolist():
        unit.append(unit[left] if unit[left] == unit[right] else NOISE)
        within.append(within[left] and within[right])
        if within[-1] and unit[-1] == NOISE:
            joins.append(right)
    (starts, sizes), order = tree.spans(linkage), tree.leaf_order(linkage)
    parts = np.zeros(len(units), np.int32)
    for part, node in enumerate(joins[::-1][: n_parts - 1], 1):
        parts[order[starts[node] : starts[node] + sizes[node]]] = part
    return parts
