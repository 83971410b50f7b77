"""A description as the plain values that the page's scripts read. Tables are columns."""

from collections import defaultdict
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from dskclust._describe.trends import in_words
from dskclust._numeric.matrix import Block, Floats
from dskclust.report._summary import distinct_levels

if TYPE_CHECKING:
    from dskclust._describe import Description

# The search knows each leaf's frequent terms: fewer of them where there are very many leaves.
_TERMS_PER_LEAF, _TERMS_IN_ALL = 30, 100_000


def page_data(description: "Description") -> dict[str, Any]:
    levels, timeline, groups = description.levels, description.timeline, description.summary.groups
    tables = {level: _topics(description, level) for level in distinct_levels(description)}
    data: dict[str, Any] = {
        "size": description.n_documents,
        "noise": description.n_noise,
        "tables": tables,
        "leaves": {
            "theme": levels.themes.tolist(),
            "cluster": levels.clusters.tolist(),
            "terms": _leaf_terms(description),
        },
        "documents": _documents(description.documents),
    }
    if timeline is not None:
        data["periods"] = _counts(_times(timeline.starts), timeline.counts)
        data["periods"]["unit"] = timeline.unit
        data["periods"]["known_from"] = description.known_from.tolist()
        data["periods"]["groups"] = [
            {"group": in_words(group), **_counts([], own.counts)}
            for group, own in description.group_timelines.items()
        ]
        data["rising"] = _rising(description.rises)
    if groups is not None:
        data["groups"] = _counts(list(map(in_words, groups.names)), groups.counts)
        data["groups"]["marks"] = {level: _marks(description, level) for level in tables}
    return data


def _marks(description: "Description", level: str) -> dict[int, list[str]]:
    """The labels of the groups in which each topic stands out."""
    table, marks = description.groups_at(level), defaultdict(list)
    for row in table[table["stands_out"]].to_dict("records"):
        marks[row[level]].append(
            f"{row['column']}: {row['group']}" if row.get("column") else row["group"]
        )
    return dict(marks)


def _topics(description: "Description", level: str) -> dict[str, Any]:
    table, sentences = description.table(level), description.sentences(level)
    described = [sentences.get(number, "") for number in table[level].tolist()]
    return {
        **({"description": described} if sentences else {}),
        "id": table[level].tolist(),
        "size": table["size"].tolist(),
        "stability": _rounded(table["stability"], 2),
        "cohesion": _rounded(table["cohesion"], 2),
        "copies": _rounded(table["copies"], 3),
        **{name: table[name] for name in ("name", "keywords", "nearest")},
        **({"found": table["found"].tolist()} if "found" in table else {}),
    }


def _leaf_terms(description: "Description") -> list[str]:
    n_terms = min(_TERMS_PER_LEAF, max(_TERMS_IN_ALL // description.levels.n_leaves, 1))
    terms, counts = description.leaf_terms(n_terms)
    words = [terms[column] for column in counts.indices.tolist()]
    return ["|".join(words[start:stop]) for start, stop in pairwise(counts.indptr.tolist())]


def _documents(documents: dict[str, Any]) -> dict[str, Any]:
    of_passages = ("start", "end", "before", "after") if "start" in documents else ()
    return {
        **{name: documents[name] for name in of_passages},
        "id": documents["id"],
        "leaf": documents["subtopic"].tolist(),
        "text": documents["text"],
        "typical": documents["is_example"].astype(int).tolist(),
        "time": _times(documents["time"]),
        "group": documents["group"],
        "x": _rounded(documents["x"], 4),
        "y": _rounded(documents["y"], 4),
    }


def _counts(labels: list[str], counts: Block) -> dict[str, Any]:
    """A sparse row of documents for each leaf, and a last one for those in no cluster."""
    return {
        "labels": labels,
        "starts": counts.indptr.tolist(),
        "columns": counts.indices.tolist(),
        "sizes": counts.data.round(5).tolist(),
    }


def _rising(table: Any) -> dict[str, Any]:
    return {
        **{name: table[name].tolist() for name in ("level", "id", "size", "is_new")},
        "expected": _rounded(table["expected"], 1),
        "from": _times(table["period"]),
        "until": _times(table["until"]),
    }


def _times(times: Any) -> list[str]:
    """Such as ``2013-06-09T14:30``, or empty where the time is unknown."""
    minutes = np.asarray(times, dtype="datetime64[m]")
    return np.where(np.isnat(minutes), "", np.datetime_as_string(minutes)).tolist()


def _rounded(values: Floats, digits: int) -> list[float | None]:
    """JSON has no NaN, so it becomes null."""
    rounded = np.asarray(values, dtype=np.float64).round(digits)
    return np.where(np.isnan(rounded), np.array(None), rounded).tolist()
