"""Formats 1 and 3 saved no automatic names or keywords, so those are read from the tables."""

import logging
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from dskclust._describe import may_show
from dskclust._describe.wording.names import ID_IN_NAME, NODE, Caption, Captions, Names
from dskclust._numeric import tree
from dskclust._numeric.levels import LEVELS
from dskclust.io import read_columns
from dskclust.pipeline.changes import Changes
from dskclust.pipeline.editing.sheets import as_typed
from dskclust.pipeline.editing.topics import Topics

logger = logging.getLogger("dskclust")


def with_captions_of(folder: Path, topics: Topics) -> Topics:
    """Give the topics the names and keywords that the folder shows for them."""
    n_leaves, sizes = topics.levels.n_leaves, topics.summary.sizes
    node_sizes = tree.node_sums(topics.levels.linkage, sizes).tolist() if n_leaves else []
    nodes = _captions(folder / "tree.csv", NODE, dict(enumerate(node_sizes)))
    # Format 1 described its leaves only among the nodes, and gave some of them one name.
    leaves = _distinct({i: caption for i, caption in nodes.items() if i < n_leaves})
    kept = {NODE: {i: caption for i, caption in nodes.items() if i >= n_leaves}}
    for level in LEVELS:
        found = _captions(folder / f"{level}s.csv", level, topics.sizes(level))
        kept[level] = {**topics.kept.get(level, {}), **found}
    if not (folder / "subtopics.csv").exists():
        kept["subtopic"] = leaves | kept["subtopic"]
    names = _with_typed(topics.names, kept)
    is_allowed = may_show(topics.summary)
    kept = {at: {i: _shown(c, is_allowed) for i, c in own.items()} for at, own in kept.items()}
    return replace(topics, names=names, kept=kept)


def without_rare_words(changes: Changes, topics: Topics) -> Changes:
    is_allowed = may_show(topics.summary)
    return {i: c if is_allowed(c.old_name) else c._replace(old_name="") for i, c in changes.items()}


def _with_typed(names: Names, kept: Captions) -> Names:
    """A name that is not made of keywords was typed into the table, so a person gave it."""
    listed = (caption.keywords or [] for own in kept.values() for caption in own.values())
    words = set(re.findall(r"\w+", " ".join(map(" ".join, listed))))
    given = set(map(str.casefold, names.all_given))
    for level in LEVELS:
        typed = {
            number: caption.name
            for number, caption in _distinct(kept[level]).items()
            if caption.name.casefold() not in given and not _is_automatic(caption, words)
        }
        names = names.renamed(level, typed)
    return names


def _shown(caption: Caption, is_allowed: Callable[[str], bool]) -> Caption:
    """Drop rare words, which earlier formats showed even if no text was kept."""
    keywords = caption.keywords and list(filter(is_allowed, caption.keywords))
    return Caption(caption.name if is_allowed(caption.name) else "", keywords)


def _captions(file: Path, key: str, sizes: dict[int, float]) -> dict[int, Caption]:
    """The rows of a table that have a topic's id and size."""
    if not file.exists():
        return {}
    try:
        table = read_columns(file, [key, "size", "name", "keywords"]).fillna("")
    except ValueError as error:
        logger.warning("%s cannot be read, so its topics are named anew. %s", file, error)
        return {}
    ids = {(str(number), str(size)): number for number, size in sizes.items()}
    return {
        ids[number, size]: Caption(as_typed(name), _listed(as_typed(keywords)))
        for number, size, name, keywords in table.to_numpy()
        if (number, size) in ids
    }


def _listed(cell: str) -> list[str]:
    """Format 1 separated keywords by commas, unless one held a comma."""
    return cell.split(" | " if " | " in cell else ", ") if cell else []


def _distinct(captions: Mapping[int, Caption]) -> dict[int, Caption]:
    """Only the first topic with a name keeps it."""
    owners: dict[str, int] = {}
    return {
        i: caption if owners.setdefault(caption.name.casefold(), i) == i else caption.unnamed()
        for i, caption in captions.items()
    }


def _is_automatic(caption: Caption, words: set[str]) -> bool:
    """An automatic name is made of keywords, perhaps with its topic's level and id."""
    name = ID_IN_NAME.sub("", caption.name)
    return caption.keywords is None or set(re.findall(r"\w+", name)) <= words
