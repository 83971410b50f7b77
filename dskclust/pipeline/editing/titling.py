"""Titles and descriptions from a language model, from the leaves up.

A title takes the place of a topic's automatic name, so it never counts as one that a person gave.
Each call is about one topic, and its reply can name no other.
"""

import hashlib
import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from dskclust._describe.wording.names import Caption, Title
from dskclust._numeric.levels import LEVELS
from dskclust.pipeline.editing.chat import INSTRUCTIONS, Chat, Reply
from dskclust.pipeline.editing.regrouping import leaves_by_id
from dskclust.pipeline.editing.topics import Topics, words_of

logger = logging.getLogger("dskclust")
_N_PARTS = 12
_N_SIBLINGS = 4
_N_KEYWORDS_OF_OTHERS = 5


@dataclass(eq=False)
class _Topic:
    """One set of leaves, which may be a topic at several levels. `level` is the finest."""

    level: str
    size: float
    keywords: list[str]
    examples: list[str]
    name: str
    is_named_by_person: bool
    parts: list["_Topic"]
    siblings: list["_Topic"]

    def digest(self, model: str) -> str:
        """What a title rests on. Siblings are left out, or one change would cost many calls."""
        parts = sorted(part.keywords for part in self.parts)
        content = model, INSTRUCTIONS, self.keywords, self.examples, parts
        return hashlib.sha256(ascii(content).encode()).hexdigest()[:24]

    def question(self) -> dict[str, Any]:
        largest = sorted(self.parts, key=lambda part: -part.size)[:_N_PARTS]
        question = {
            "siblings": [each.in_brief() for each in self.siblings[:_N_SIBLINGS]],
            "parts": [each.in_brief() for each in largest],
            "examples": self.examples,
            "keywords": self.keywords,
        }
        return {key: value for key, value in question.items() if value}

    def in_brief(self) -> dict[str, Any]:
        return {"name": self.name, "keywords": self.keywords[:_N_KEYWORDS_OF_OTHERS]}


def titled(topics: Topics, chat: Chat, send_text: bool) -> Topics:
    """Give a title to each topic that no person has named, asking only for those that changed."""
    places = _topics_by_place(topics, send_text)
    everything = list(dict.fromkeys(places.values()))
    wanted = [each for each in everything if not each.is_named_by_person and each.keywords]
    titles = dict(topics.names.titles)
    pending = [each for each in wanted if not _is_current(each, titles, chat.model)]
    _announce(pending, len(wanted), chat)
    taken = {name.casefold() for name in (*topics.names.all_given, *(t.name for t in everything))}
    for level in reversed(LEVELS):
        asked = [each for each in pending if each.level == level]
        for topic, reply in zip(asked, chat.ask([each.question() for each in asked]), strict=True):
            if reply is None:
                continue
            if name := _free_name(topic, reply, taken, topics.names.hidden):
                topic.name, titles[name] = name, Title(reply.description, topic.digest(chat.model))
                taken.add(name.casefold())
            else:
                chat.failures["title in use, or with a hidden word"] += 1
    _report(len(pending), chat)
    kept = {level: dict(topics.description.captions(level)) for level in LEVELS}
    for (level, number), topic in places.items():
        kept[level][number] = Caption(topic.name, kept[level][number].keywords)
    shown = {each.name: titles[each.name] for each in everything if each.name in titles}
    return replace(topics, names=replace(topics.names, titles=shown), kept={**topics.kept, **kept})


def _is_current(topic: _Topic, titles: Mapping[str, Title], model: str) -> bool:
    return topic.name in titles and titles[topic.name].digest == topic.digest(model)


def _topics_by_place(topics: Topics, send_text: bool) -> dict[tuple[str, int], _Topic]:
    """By level and id, from the leaves up."""
    places: dict[tuple[str, int], _Topic] = {}
    by_leaves: dict[tuple[int, ...], _Topic] = {}
    given = topics.names.all_given
    for level in reversed(LEVELS):
        table, captions = topics.description.table(level), topics.description.captions(level)
        for row, (number, leaves) in enumerate(leaves_by_id(topics.levels, level).items()):
            topic = _Topic(
                level=level,
                size=table["size"][row],
                keywords=table["keywords"][row],
                examples=table["examples"][row] if send_text else [],
                name=captions[number].name,
                is_named_by_person=table["name"][row] in given,
                parts=[],
                siblings=[],
            )
            places[level, number] = by_leaves.setdefault(leaves, topic)
    for level in reversed(LEVELS):
        _link(topics, level, places)
    return places


def _link(topics: Topics, level: str, places: Mapping[tuple[str, int], _Topic]) -> None:
    """Tell a level's topics their siblings, and their parents their parts."""
    above = LEVELS[LEVELS.index(level) - 1] if level != LEVELS[0] else None
    parents = topics.parents(level, above) if above else dict.fromkeys(topics.ids(level), 0)
    families: dict[int, list[int]] = {}
    for number in topics.ids(level):
        families.setdefault(parents[number], []).append(number)
    nearest = topics.description.table(level)["nearest"]
    for number, near in zip(topics.ids(level), nearest, strict=True):
        topic, family = places[level, number], families[parents[number]]
        if len(family) > 1:
            ids = dict.fromkeys([*(i for i in near if i in family), *family[: _N_SIBLINGS + 1]])
            topic.siblings = [places[level, i] for i in ids if i != number]
            if above:
                places[above, parents[number]].parts.append(topic)


def _free_name(topic: _Topic, reply: Reply, taken: set[str], hidden: Iterable[str]) -> str | None:
    """The title, with a keyword added if another topic has that name."""
    words = words_of(reply.title)
    if any(words_of(word) <= words for word in hidden):
        return None
    added = [f"{reply.title} ({word})" for word in topic.keywords if not words_of(word) <= words]
    for name in (reply.title, *added):
        if name.casefold() == topic.name.casefold() or name.casefold() not in taken:
            return name
    return None


def _announce(pending: list[_Topic], n_wanted: int, chat: Chat) -> None:
    if not pending:
        logger.info("No call is needed: no topic has changed since it was named.")
        return
    # A warning, so that it is also seen in Python and with --quiet.
    logger.warning(
        "Sending %s to %s at %s. Calls: %d, one for each topic. Named already: %d.",
        "keywords and example texts" if any(t.examples for t in pending) else "keywords only",
        *(chat.model, chat.api_base, len(pending), n_wanted - len(pending)),
    )


def _report(n_asked: int, chat: Chat) -> None:
    if chat.failures:
        logger.warning(
            "%d of %d topics got no title, and keep their names (%s). Run again to retry them.",
            *(chat.failures.total(), n_asked),
            "; ".join(f"{reason}: {n}" for reason, n in chat.failures.most_common()),
        )
