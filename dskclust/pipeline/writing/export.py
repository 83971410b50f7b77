"""The fitted documents beside their labels, streamed through this process."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
import pyarrow as pa

from dskclust._numeric.levels import LEVELS
from dskclust._numeric.matrix import NOISE
from dskclust._parameters import option
from dskclust._store import StrPath, check_target, replacing
from dskclust.io import Digest, Documents, ids_of, strings
from dskclust.pipeline.editing.topics import Topics
from dskclust.pipeline.labelling.labels import Labels, named
from dskclust.pipeline.model import TopicModel
from dskclust.pipeline.writing.tables import SHEET_ROWS, writer_for

Choice = tuple[str, list[int]] | None
"""A level and the ids of some topics there, or None for all documents."""

_TRIED_ROWS = 50


def chosen_topic(topics: Topics, **ids: int | Iterable[int] | None) -> Choice:
    """Check that at most one of `theme`, `cluster` and `subtopic` is given, and its ids exist."""
    given = [
        (level, list(own) if isinstance(own, Iterable) else [own])
        for level, own in ids.items()
        if own is not None
    ]
    if len(given) > 1:
        raise ValueError(f"Give only one of {', '.join(map(option, LEVELS))}.")
    for level, own in given:
        topics.check([number for number in own if number != NOISE], level)
    return given[0] if given else None


def export(
    model: TopicModel,
    labels: Labels,
    documents: Documents,
    topic: Choice,
    path: StrPath,
    overwrite: bool,
) -> int:
    """Write the user's rows, each followed by its topics. Return their number."""
    write = writer_for(path, (".xlsx", ".csv", ".parquet"))
    target = check_target(path, overwrite)
    level, chosen = topic or ("cluster", [])
    n_rows = sum(
        len(ids) if topic is None else np.isin(ids, chosen).sum() for ids in labels.ids_at(level)
    )
    if target.suffix.lower() == ".xlsx" and n_rows > SHEET_ROWS:
        raise ValueError(
            f"A sheet holds {SHEET_ROWS:,} rows, and this export has {n_rows:,}. "
            f"Write .csv or .parquet, or one topic with {option('cluster')}."
        )
    names = {level: strings(model.topics.description.names(level)) for level in LEVELS}
    rows = labelled_rows(model, labels, documents, topic)
    with replacing(path, overwrite) as draft:
        write((_with_topics(own, found, names) for own, _, found in rows), draft)
    return int(n_rows)


def labelled_rows(
    model: TopicModel, labels: Labels, documents: Documents, topic: Choice
) -> Iterator[tuple[pa.Table, pa.Table, pa.Table]]:
    """The same rows three times: as the user wrote them, as documents, and their labels.

    Rows match by position. Whether the texts are the fitted ones is known only at the end, so
    keep nothing unless the stream ends without an error.
    """
    batches, digest = labels.batches(), Digest()
    waiting = next(batches)
    for own, table in documents.rows():
        while len(waiting) < len(table) and (more := next(batches, None)) is not None:
            waiting = pa.concat_tables([waiting, more])
        found, waiting = waiting[: len(table)], waiting[len(table) :]
        if len(found) < len(table):
            raise _other_source(model, documents, "it has more rows")
        # The fit may have numbered rows that now turn out to have a column of ids.
        ids = (ids_of(part, digest.n_rows) for part in (table, table.select(["text"])))
        if not any(_same_ids(each, found["id"].combine_chunks()) for each in ids):
            raise _other_source(model, documents, "its ids differ, or their order")
        if model.origin.digest is None and not _gets_its_labels(model, table, found):
            raise _other_source(model, documents, "its texts differ, or their order")
        digest += Digest.of(table)
        if topic is not None:
            rows = np.flatnonzero(np.isin(found[topic[0]].to_numpy(), topic[1]))
            own, table, found = (part.take(rows) for part in (own, table, found))
        yield own, table, found
    if any(map(len, chain([waiting], batches))):
        raise _other_source(model, documents, "it has fewer rows")
    if model.origin.digest not in (None, str(digest)):
        raise _other_source(model, documents, "its texts differ, or their order")


def _same_ids(first: pa.Array, second: pa.Array) -> bool:
    """A CSV file gives as text the ids that a Parquet file gives as numbers."""
    if first.type != second.type:
        first, second = (ids.cast(pa.large_string()) for ids in (first, second))
    return first.equals(second)


def _gets_its_labels(model: TopicModel, documents: pa.Table, found: pa.Table) -> bool:
    """Format 1 kept no digest, so predict a few rows. Classic variants get some of them wrong."""
    if not model.leaves.can_predict or len(documents) < _TRIED_ROWS:
        return True
    again = model.topics.levels.labels(model.labeller().assign(documents[:_TRIED_ROWS]).leaves)
    return bool((again == found["cluster"][:_TRIED_ROWS].to_numpy()).mean() >= 0.5)


def _other_source(model: TopicModel, documents: Documents, why: str) -> ValueError:
    step = "last update" if len(model.origin.marks) > 1 else "fit"
    return ValueError(
        f"{documents.name} is not the input of the {step}: {why}. "
        "To label other documents, use predict."
    )


def _with_topics(own: pa.Table, found: pa.Table, names: dict[str, pa.Array]) -> pa.Table:
    """The user's columns keep their names. One of ours gets a prefix if its name is taken."""
    added = {name: found[name] for name in ("cluster", "name", "confidence")}
    for level in ("theme", "subtopic"):
        added[level] = found[level]
        added[f"{level}_name"] = named(found[level].to_numpy(), names[level]).cast(pa.string())
    taken = {name.casefold() for name in own.column_names}
    for name, column in added.items():
        while name in taken:
            name = f"topic_{name}"
        own = own.append_column(name, column)
    return own
