"""The tables that describe a clustering, drawn from its summary."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dskclust._describe.disclosure import disclosed
from dskclust._describe.rows import best_columns, truncated, used_columns
from dskclust._describe.sizes import rounded
from dskclust._describe.summary import Summary
from dskclust._describe.tables.nodes import inner_nodes, node_table
from dskclust._describe.tables.shares import SHARE_DIGITS, Breakdowns
from dskclust._describe.tables.topics import N_NEAREST, Columns, Describer, Level
from dskclust._describe.trends import in_words
from dskclust._describe.wording.names import NODE, Caption, Captions, Names, name_level
from dskclust._numeric.levels import LEVELS, Levels
from dskclust._numeric.matrix import Block

CSV_FILES = (
    *("themes.csv", "clusters.csv", "subtopics.csv", "tree.csv"),
    *("trends.csv", "rising.csv", "groups.csv", "group_trends.csv"),
)
# Clusters are what labels are named by, so they get their first choice.
_NAMING_ORDER = ("cluster", "theme", "subtopic")


def describe(
    summary: Summary, levels: Levels, names: Names | None = None, kept: Captions | None = None
) -> "Description":
    """Describe the topics that `levels` makes of the summary's leaves.

    What is `kept` is shown as it is, and all else is worded from the summary.
    """
    return Description(disclosed(summary), levels, names or Names(), kept or {})


class Description(Breakdowns):
    """Tables about the topics, each computed when first read.

    docs/results.md explains the columns.
    """

    def __init__(self, summary: Summary, levels: Levels, given: Names, kept: Captions) -> None:
        super().__init__(summary, levels)
        self._given, self._kept = given, kept
        self._names: dict[str, list[str]] = {}
        self._tables: dict[str, Columns] = {}

    def keeping(self, kept: Captions) -> "Description":
        """The same topics with other captions kept. Their keywords are not computed again."""
        other = Description(self.summary, self.levels, self._given, kept)
        vars(other).update(_describer=self._describer, _levels=self._levels)
        return other

    @property
    def n_documents(self) -> int:
        """All documents, those in no cluster included."""
        return round(self.summary.sizes.sum() + self.summary.n_noise)

    @property
    def n_noise(self) -> float:
        """The documents in no cluster: a whole number, unless they were cut into passages."""
        return rounded(self.summary.n_noise).item()

    @property
    def n_clusters(self) -> int:
        return len(np.unique(self.levels.clusters))

    def names(self, level: str = "cluster") -> list[str]:
        """The name of each id at a level, or "" for an id that a merge left unused."""
        if level not in self._names:
            named = {at: self.names(at) for at in _NAMING_ORDER[: _NAMING_ORDER.index(level)]}
            self._names[level] = name_level(
                level,
                self.levels,
                lambda: self._levels[level].wordings,
                self._given,
                self._kept,
                named,
            )
        return self._names[level]

    def keywords(self, level: str) -> dict[int, list[str]]:
        """The keywords of each topic of a level, in order of id."""
        kept = {i: k for i, (_, k) in self._kept.get(level, {}).items() if k is not None}
        return {
            number: kept[number]
            if number in kept
            else self._levels[level].wordings[number].keywords
            for number in np.unique(self.levels.groups(level)).tolist()
        }

    def captions(self, level: str) -> dict[int, Caption]:
        """What to keep for a level, or for `NODE`, so that it is shown again as it is now."""
        if level == NODE:
            nodes = self._inner_nodes
            captions = map(Caption, nodes["name"], nodes["keywords"])
            return dict(zip(nodes["node"].tolist(), captions, strict=True))
        names, given = self.names(level), self._given.all_given
        # The automatic name behind a given one comes back if that is taken away.
        behind = {number: caption.name for number, caption in self._kept.get(level, {}).items()}
        return {
            i: Caption(behind.get(i, "") if names[i] in given else names[i], keywords)
            for i, keywords in self.keywords(level).items()
        }

    def sentences(self, level: str) -> dict[int, str]:
        """What a language model wrote about the topics of a level that it named."""
        titles, kept = self._given.titles, self._kept.get(level, {})
        return {i: titles[name].description for i, (name, _) in kept.items() if name in titles}

    def table(self, level: str = "cluster") -> Columns:
        """A row for each topic of a level, in order of id."""
        if level not in self._tables:
            topics, names = self._levels[level], self.names(level)
            own_and_higher = LEVELS[LEVELS.index(level) :: -1]
            nearest = best_columns(topics.similarities, N_NEAREST)
            ids = topics.ids.tolist()
            self._tables[level] = {
                **{name: self.levels.groups(name)[topics.first_leaves] for name in own_and_higher},
                "size": rounded(topics.sizes),
                "share": (topics.sizes / max(self.n_documents, 1)).round(SHARE_DIGITS),
                "name": [names[number] for number in ids],
                "keywords": list(self.keywords(level).values()),
                "stability": self.levels.stability(level)[topics.ids].round(3),
                "cohesion": self._describer.cohesion(topics.members),
                "nearest": [[ids[row] for row in rows] for rows in nearest],
                **self._describer.examples(topics.members),
            }
            if level == "cluster" and self._given.listed:
                self._tables[level]["found"] = ~np.isin(ids, list(self._given.listed))
            self._tables[level]["copies"] = self._describer.copies(topics.members)
        return self._tables[level]

    def files(self) -> dict[str, Any]:
        """The content of each of the `CSV_FILES` that there is anything to say in."""
        files: dict[str, Any] = {f"{level}s.csv": self.table(level) for level in LEVELS}
        files["tree.csv"] = self._node_table
        if self.timeline is not None:
            files |= {"trends.csv": self.trends_at("cluster"), "rising.csv": self.rises}
        if self.summary.groups is not None:
            files["groups.csv"] = self.groups_at("cluster")
        if self.group_timelines:
            files["group_trends.csv"] = self.group_trends_at("cluster")
        return files

    @cached_property
    def themes(self) -> pd.DataFrame:
        return self._frame("theme")

    @cached_property
    def clusters(self) -> pd.DataFrame:
        return self._frame("cluster")

    @cached_property
    def subtopics(self) -> pd.DataFrame:
        return self._frame("subtopic")

    @cached_property
    def tree(self) -> pd.DataFrame:
        """A row for each node, numbered as in the linkage. Above the cut, ``cluster`` is -1."""
        return pd.DataFrame(self._node_table)

    @cached_property
    def documents(self) -> Columns:
        """The documents that were kept, by subtopic: its examples, then the most typical first."""
        kept = self.summary.excerpts
        is_example = kept.ranks >= 0
        kept = kept.take(np.lexsort((-kept.typicality, kept.ranks, ~is_example, kept.leaves)))
        documents = {
            **{name: kept.documents[name].tolist() for name in ("id", "text")},
            "subtopic": kept.leaves,
            "is_example": kept.ranks >= 0,
            "time": kept.documents["time"],
            "group": list(map(in_words, kept.documents["group"])),
            "x": kept.places[:, 0],
            "y": kept.places[:, 1],
        }
        if self.summary.n_passages is not None:
            documents |= {
                name: kept.documents[name].tolist() for name in ("start", "end", "before", "after")
            }
        return documents

    @cached_property
    def map(self) -> pd.DataFrame:
        """A sample of the documents in the unit square, each near those that it resembles."""
        documents = self.documents
        labels = {level: self.levels.labels(documents["subtopic"], level) for level in LEVELS}
        columns = ["x", "y", "cluster", "id", "text", "theme", "subtopic"]
        columns += [name for name in ("start", "end") if name in documents]
        return pd.DataFrame(documents | labels)[columns].dropna(subset="x").reset_index(drop=True)

    @cached_property
    def trends(self) -> pd.DataFrame:
        return self.trends_at("cluster")

    @cached_property
    def groups(self) -> pd.DataFrame:
        return self.groups_at("cluster")

    @cached_property
    def group_trends(self) -> pd.DataFrame:
        return self.group_trends_at("cluster")

    @cached_property
    def rises(self) -> pd.DataFrame:
        """The topics, at any level, that are new or rose beyond chance. The clearest come first."""
        return self._rises({level: self.names(level) for level in LEVELS})

    @cached_property
    def rising(self) -> pd.DataFrame:
        """A copy of `rises` for the user, who may change it."""
        return self.rises.copy()

    def leaf_terms(self, n_terms: int) -> tuple[list[str], Block]:
        """Terms, and leaves x those terms: the documents that hold each of a leaf's heaviest."""
        summary = self.summary
        counts = summary.counts[:, summary.vocabulary.columns]
        idf = summary.idf()[summary.vocabulary.columns]
        weights = idf * self._describer.finder.shown_terms
        counts = truncated(counts, n_terms, counts.data * weights[counts.indices])
        used = used_columns(counts)
        return [summary.vocabulary.names[term] for term in used.tolist()], counts[:, used]

    def __repr__(self) -> str:
        return f"<Description of {self.n_clusters:,} clusters, {self.n_documents:,} documents>"

    @cached_property
    def _describer(self) -> Describer:
        return Describer(self.summary, self._given.hidden)

    @cached_property
    def _levels(self) -> dict[str, Level]:
        clusters = Level(self._describer, self.levels, "cluster")
        return {
            "theme": Level(self._describer, self.levels, "theme", parts=clusters),
            "cluster": clusters,
            "subtopic": Level(self._describer, self.levels, "subtopic"),
        }

    @cached_property
    def _node_table(self) -> Columns:
        tables = {level: self.table(level) for level in LEVELS} | {NODE: self._inner_nodes}
        return node_table(self.summary.sizes, self.levels, tables, self._levels["cluster"])

    @cached_property
    def _inner_nodes(self) -> Columns:
        return inner_nodes(self._describer, self.levels, self._kept.get(NODE, {}))

    def _frame(self, level: str) -> pd.DataFrame:
        return pd.DataFrame(self.table(level), index=self.table(level)[level])
