"""The topics of a model, and every way to change them that needs no documents.

An edit regroups leaves or names them. It never changes which leaf a document gets.
"""

import logging
import re
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from dskclust._describe import Description, Names, Summary, describe
from dskclust._describe.sizes import rounded, sizes_by
from dskclust._describe.style import styled
from dskclust._describe.wording.names import ID_IN_NAME, NODE, Caption, Captions
from dskclust._numeric.levels import LEVELS, Levels
from dskclust._parameters import check_choice, check_count, option
from dskclust._store.schema.result import NoteRecord, TopicsRecord
from dskclust.pipeline.editing.regrouping import ByTopic, carried, inherited, top_parts

logger = logging.getLogger("dskclust")
_GROUPED = ("theme", "cluster")


@dataclass(frozen=True, eq=False)
class Topics:
    """Leaves with their summary, grouped in `levels` and named.

    `names` and `notes` hold what a person typed. A topic has a note for each added column. `kept`
    holds captions: the automatic names and keywords that were shown before, which stay until
    their topic changes. Ids below `n_issued` have been used, and go to no other topic.
    """

    summary: Summary
    levels: Levels
    names: Names = field(default_factory=Names)
    kept: Captions = field(default_factory=dict)
    notes: ByTopic[Mapping[str, str]] = field(default_factory=dict)
    n_issued: dict[str, int] = field(default_factory=dict)

    @cached_property
    def description(self) -> Description:
        return describe(self.summary, self.levels, self.names, self.kept)

    def ids(self, level: str) -> list[int]:
        check_choice("level", level, LEVELS)
        return np.unique(self.levels.groups(level)).tolist()

    def sizes(self, level: str) -> dict[int, float]:
        sizes = rounded(sizes_by(self.levels.groups(level), self.summary.sizes))
        return {number: sizes[number].item() for number in self.ids(level)}

    def parents(self, level: str, above: str) -> dict[int, int]:
        """For each topic of a level, the id of the one that holds it."""
        own, higher = (self.levels.groups(at).tolist() for at in (level, above))
        return dict(zip(own, higher, strict=True))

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
        return replace(self, names=given, kept={**self.kept, **self._captions()})

    def noted(self, level: str, number: int, column: str, text: str) -> "Topics":
        """A blank text removes the note."""
        own = self.notes.get(level, {})
        row = {name: each for name, each in {**own.get(number, {}), column: text}.items() if each}
        return replace(self, notes={**self.notes, level: {**own, number: row}})

    def shown_notes(self, level: str) -> dict[int, dict[str, str]]:
        """Each topic's notes, with a language model's description unless a person wrote one."""
        rows = {i: dict(self.notes.get(level, {}).get(i, {})) for i in self.ids(level)}
        for number, sentence in self.description.sentences(level).items():
            rows[number] = {"description": sentence, **rows[number]}
        return rows

    def note_columns(self, level: str) -> dict[str, list[str]]:
        rows = self.shown_notes(level).values()
        return {column: [row.get(column, "") for row in rows] for column in _joined_notes(rows)}

    def restyled(self, period: str | None, title: str | None) -> "Topics":
        return replace(self, summary=styled(self.summary, period, title))

    def hiding(self, words: Iterable[str]) -> "Topics":
        """Only the topics that show one of the words get new keywords and names."""
        hiding = replace(self, names=self.names.hiding(words), kept={})
        hidden = [words_of(word) for word in hiding.names.hidden]
        before, after = (
            {level: topics.description.keywords(level) for level in LEVELS}
            for topics in (replace(self, kept={}), hiding)
        )

        def is_unchanged(level: str, number: int, caption: Caption) -> bool:
            shown = words_of(" ".join([caption.name, *(caption.keywords or [])]))
            is_clear = not any(each <= shown for each in hidden)
            return is_clear and before[level][number] == after[level][number]

        return hiding._keeping_captions_of(self, is_unchanged)

    def merged(self, merges: Iterable[Iterable[int]], level: str) -> "Topics":
        """Each union takes the lowest id, the first name given, and its largest part's theme.

        The merges apply in turn, but the tree is bent and the topics are described only once.
        """
        merged = self
        for ids in merges:
            merged = merged._joined(list(ids) if isinstance(ids, Iterable) else [ids], level)
        levels = self.levels.regrouped(merged.levels.clusters, merged.levels.themes)
        return self._regrouped(levels, merged.names, merged.notes, "merge")

    def _joined(self, ids: list[int], level: str) -> "Topics":
        """One merge of the ids, names and notes. The tree and the captions are left as they are."""
        self._check_grouped(ids, level, "merged")
        if len(set(ids)) < 2:
            raise ValueError(f"A merge needs two different {level}s or more.")
        groups, lowest = {at: self.levels.groups(at).copy() for at in _GROUPED}, int(min(ids))
        inside = np.isin(groups[level], ids)
        if level == "cluster":
            largest = np.bincount(groups["theme"][inside], self.summary.sizes[inside] + 1).argmax()
            groups["theme"][inside] = largest
        groups[level][inside] = lowest
        given, notes = self.names.given.get(level, {}), self.notes.get(level, {})
        named = [number for number in ids if number in given]
        first = {lowest: given[min(named)]} if named else {}
        others = {number: row for number, row in notes.items() if number not in ids}
        joined = {lowest: _joined_notes(notes.get(number, {}) for number in sorted(ids))}
        return replace(
            self,
            levels=replace(self.levels, clusters=groups["cluster"], themes=groups["theme"]),
            names=self.names.without(level, ids).renamed(level, first),
            notes={**self.notes, level: others | joined},
        )

    def moved(self, moves: Mapping[int, int], level: str) -> "Topics":
        """Each topic goes into one of the level above. A topic that is left empty is gone."""
        check_choice("level", level, ("cluster", "subtopic"))
        above = LEVELS[LEVELS.index(level) - 1]
        self.check(moves.keys(), level)
        self.check(moves.values(), above)
        groups = {at: self.levels.groups(at).copy() for at in _GROUPED}
        themes = self.parents(above, "theme")
        for number, target in moves.items():
            inside = self.levels.groups(level) == number
            groups[above][inside], groups["theme"][inside] = target, themes[target]
        levels = self.levels.regrouped(groups["cluster"], groups["theme"])
        return self._regrouped(levels, self.names, self.notes, "move")

    def split(self, number: int, n_parts: int, level: str) -> "Topics":
        """The largest part keeps the id, and a name that was given. The others get new ids."""
        self._check_grouped([number], level, "split")
        check_count("into", n_parts, least=2)
        groups = {at: self.levels.groups(at).copy() for at in _GROUPED}
        inside, finer = groups[level] == number, LEVELS[LEVELS.index(level) + 1]
        if (most := len(np.unique(self.levels.groups(finer)[inside]))) < n_parts:
            holds = f"one {finer}" if most == 1 else f"{most} {finer}s"
            raise ValueError(f"The {level} {number} holds {holds}, too few to split in {n_parts}.")
        parts = top_parts(self.levels.linkage, inside, self.levels.groups(finer), n_parts)[inside]
        order = np.argsort(-np.bincount(parts, self.summary.sizes[inside]), stable=True)
        new_ids = np.r_[number, self.issued(level) + np.arange(n_parts - 1)]
        groups[level][inside] = new_ids[np.argsort(order)][parts]
        levels = replace(self.levels, clusters=groups["cluster"], themes=groups["theme"])
        return self._regrouped(levels, self.names, self.notes, "split")

    def cut(self, n_clusters: int | None, height: float | None) -> "Topics":
        """Ids are new. A name that was given stays with the topic of the same documents."""
        check_count("n_clusters", n_clusters, also=(None,))
        if self.levels.n_leaves < (n_clusters or 1):
            raise ValueError(
                f"This tree has {self.levels.n_leaves} leaves, too few to cut into "
                f"{n_clusters or 'any'}. Fit again with a higher {option('n_clusters')}."
            )
        levels = self.levels.cut(self.summary.sizes, n_clusters, height)
        given = carried(self.names.given, self.levels, levels)
        notes = carried(self.notes, self.levels, levels)
        kept = {**self.kept, **self._captions_under(levels)}
        marked = {"cluster": dict.fromkeys(self.names.listed.intersection(self.ids("cluster")), 1)}
        listed = frozenset(carried(marked, self.levels, levels)["cluster"])
        cut = Topics(
            self.summary, levels, replace(self.names, given=given, listed=listed), kept, notes
        )
        self.warn_of_losses(cut, "cut")
        return cut

    def grown(self, summary: Summary, levels: Levels) -> "Topics":
        """The topics after an update. New ones get ids that no topic has had, even a merged one."""
        groups = {}
        for level in _GROUPED:
            ids, first_new = levels.groups(level), max(self.ids(level)) + 1
            unused = ids + self.issued(level) - first_new
            groups[level] = np.where(ids < first_new, ids, unused).astype(np.int32)
        levels = replace(levels, clusters=groups["cluster"], themes=groups["theme"])
        grown = replace(self, summary=summary, levels=levels, kept={})
        before, after = ({at: each.sizes(at) for at in LEVELS} for each in (self, grown))
        return grown._keeping_captions_of(
            self, lambda at, i, _: before[at][i] == after[at][i], titles=self.names.titles
        )

    def note_records(self) -> list[NoteRecord]:
        return [
            {"level": level, "id": number, "column": column, "text": text}
            for level in LEVELS
            for number, row in sorted(self.notes.get(level, {}).items())
            for column, text in row.items()
        ]

    def to_record(self) -> TopicsRecord:
        return {
            "summary": self.summary.to_record(),
            "names": self.names.to_record(),
            "captions": [
                {"level": level, "id": number, "name": name, "keywords": keywords}
                for level in (*LEVELS, NODE)
                for number, (name, keywords) in self.description.captions(level).items()
            ],
            "notes": self.note_records(),
            "n_issued": self.n_issued,
        }

    @classmethod
    def from_record(cls, record: TopicsRecord, levels: Levels) -> "Topics":
        kept: dict[str, dict[int, Caption]] = {}
        for each in record["captions"]:
            kept.setdefault(each["level"], {})[each["id"]] = Caption(each["name"], each["keywords"])
        notes: dict[str, dict[int, dict[str, str]]] = {}
        for note in record["notes"]:
            row = notes.setdefault(note["level"], {}).setdefault(note["id"], {})
            row[note["column"]] = note["text"]
        summary, names = Summary.from_record(record["summary"]), Names.from_record(record["names"])
        return cls(summary, levels, names, kept, notes, record["n_issued"])

    def _check_grouped(self, ids: list[int], level: str, done: str) -> None:
        self.check(ids, level)
        if level == "subtopic":
            raise ValueError(f"Subtopics are the finest level, and cannot be {done}.")

    def issued(self, level: str) -> int:
        """How many ids have been used. The next is free."""
        return max(self.n_issued.get(level, 0), max(self.ids(level)) + 1)

    def _captions(self) -> Captions:
        return {level: self.description.captions(level) for level in LEVELS}

    def _captions_under(self, levels: Levels) -> Captions:
        """The captions of the topics that `levels` has too. Names that hold an id are dropped."""
        return {
            level: {i: c.unnamed() if ID_IN_NAME.search(c.name) else c for i, c in own.items()}
            for level, own in inherited(self._captions(), self.levels, levels).items()
        }

    def _regrouped(
        self, levels: Levels, names: Names, notes: ByTopic[Mapping[str, str]], edit: str
    ) -> "Topics":
        """After an edit that keeps ids. A topic whose leaves changed is described anew."""
        for level in _GROUPED:
            gone = set(self.ids(level)).difference(levels.groups(level).tolist())
            names = names.without(level, gone)
            left = {i: row for i, row in notes.get(level, {}).items() if i not in gone}
            notes = {**notes, level: left}
        n_issued = {level: self.issued(level) for level in _GROUPED}
        kept = self._captions_under(levels)
        regrouped = Topics(self.summary, levels, names, kept, notes, n_issued)
        self.warn_of_losses(regrouped, edit)
        return regrouped._keeping_captions_of(self, lambda *_: False)

    def _keeping_captions_of(
        self,
        old: "Topics",
        is_unchanged: Callable[[str, int, Caption], bool],
        titles: Container[str] = (),
    ) -> "Topics":
        """A changed topic keeps an automatic name that is made of its keywords, or in `titles`."""
        kept = {level: dict(self.kept.get(level, {})) for level in LEVELS}
        in_use = {caption.name for own in kept.values() for caption in own.values()}
        for level, captions in old._captions().items():
            keywords = self.description.keywords(level)
            for number in captions.keys() & keywords.keys() - kept[level].keys():
                caption = captions[number]
                if is_unchanged(level, number, caption):
                    kept[level][number] = caption
                elif caption.name not in in_use and (
                    caption.name in titles or _is_made_of(caption.name, keywords[number])
                ):
                    kept[level][number] = Caption(caption.name, keywords[number])
        topics = replace(self, kept=kept)
        vars(topics)["description"] = self.description.keeping(kept)
        return topics

    def warn_of_losses(self, later: "Topics", edit: str) -> None:
        if names := sorted(self.names.all_given - later.names.all_given):
            listed = ", ".join(map(repr, names))
            logger.warning(
                "The %s regroups these topics, so it drops their names: %s.", edit, listed
            )
        left = "\n".join(note["text"] for note in later.note_records())
        if notes := [note["text"] for note in self.note_records() if note["text"] not in left]:
            listed = ", ".join(map(repr, notes))
            logger.warning("The %s regroups topics, so it drops these notes: %s.", edit, listed)


def words_of(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _is_made_of(name: str, keywords: list[str]) -> bool:
    return bool(words := words_of(name)) and words <= words_of(" ".join(keywords))


def _joined_notes(rows: Iterable[Mapping[str, str]]) -> dict[str, str]:
    texts: dict[str, list[str]] = {}
    for row in rows:
        for column, text in row.items():
            texts.setdefault(column, []).append(text)
    return {column: "; ".join(dict.fromkeys(own)) for column, own in texts.items()}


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
