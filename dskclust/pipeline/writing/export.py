"""Documents beside their labels, streamed through this process."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from dskclust._numeric.levels import LEVELS
from dskclust._numeric.matrix import NOISE
from dskclust._parameters import option
from dskclust._store import StrPath, check_target, replacing
from dskclust.io import strings
from dskclust.pipeline.editing.sheets import sheet_columns
from dskclust.pipeline.editing.topics import Topics
from dskclust.pipeline.labelling.counted import Choice, LabelledInput
from dskclust.pipeline.labelling.labels import named
from dskclust.pipeline.labelling.lookup import COUNTED, REPEATED, UNSEEN
from dskclust.pipeline.labelling.mixes import PASSAGES, Mixes
from dskclust.pipeline.model import TopicModel
from dskclust.pipeline.writing.tables import SHEET_ROWS, writer_for

logger = logging.getLogger("dskclust")
_ENDINGS = (".xlsx", ".csv", ".parquet")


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


def check_export_target(path: StrPath, overwrite: bool) -> None:
    writer_for(path, _ENDINGS)
    check_target(path, overwrite)


def export(
    source: LabelledInput, topic: Choice, path: StrPath, overwrite: bool, drop_repeats: bool
) -> int:
    """Write the user's rows, each followed by its topics. Return their number."""
    model, is_sheet = source.model, Path(path).suffix.lower() == ".xlsx"
    n_repeats = source.count(REPEATED, topic)
    if is_sheet:
        n_unseen = source.count(UNSEEN) if topic is None else 0
        _check_fits_a_sheet(
            source.count(COUNTED, topic) + n_unseen + n_repeats * (not drop_repeats)
        )
    names = topic_names(model.topics)
    n_rows = 0

    def tables() -> Iterator[pa.Table]:
        nonlocal n_rows
        for own, _, found in source.stream(topic, drop_repeats):
            n_rows += len(own)
            if is_sheet:
                _check_fits_a_sheet(n_rows)
            yield with_topics(own, found, names, model.topics)

    with replacing(path, overwrite) as draft:
        if is_sheet:
            from dskclust.pipeline.writing.workbook import write_workbook

            write_workbook(tables(), draft, clusters=_clusters_of(model, topic))
        else:
            writer_for(path, _ENDINGS)(tables(), draft)
    source.tell_of_unseen()
    if n_repeats and not drop_repeats:
        logger.warning(
            "%s rows repeat the id and text of another, and the report counts them once. "
            "To leave them out, give %s.",
            *(f"{n_repeats:,}", option("drop_repeats")),
        )
    return n_rows


def _check_fits_a_sheet(n_rows: int) -> None:
    if n_rows > SHEET_ROWS:
        raise ValueError(
            f"A sheet holds {SHEET_ROWS:,} rows, and this export has {n_rows:,} or more. "
            f"Write .csv or .parquet, or one topic with {option('cluster')}."
        )


def _clusters_of(model: TopicModel, topic: Choice) -> pa.Table:
    """The rows of `clusters.csv` for the clusters that the export may hold."""
    table = pa.table(sheet_columns(model, "cluster")).drop_columns("check")
    if topic is None:
        return table
    levels = model.topics.levels
    wanted = levels.clusters[np.isin(levels.groups(topic[0]), topic[1])]
    return table.take(np.flatnonzero(np.isin(table["cluster"].to_numpy(), wanted)))


def topic_names(topics: Topics) -> dict[str, pa.Array]:
    return {level: strings(topics.description.names(level)) for level in LEVELS}


def with_topics(
    own: pa.Table, found: pa.Table, names: dict[str, pa.Array], topics: Topics
) -> pa.Table:
    """The user's rows, followed by the ids and names of the topics that were `found`."""
    added = {
        "cluster": found["cluster"],
        "name": named(found["cluster"].to_numpy(), names["cluster"]).cast(pa.string()),
        "confidence": found["confidence"],
    }
    for level in ("theme", "subtopic"):
        added[level] = found[level]
        added[f"{level}_name"] = named(found[level].to_numpy(), names[level]).cast(pa.string())
    if PASSAGES in found.column_names:
        added["mix"] = _mixes_in_words(found, topics)
    return with_columns(own, added)


def with_columns(own: pa.Table, added: dict[str, pa.Array]) -> pa.Table:
    """The user's columns keep their names. One of ours gets a prefix if its name is taken."""
    taken = {name.casefold() for name in own.column_names}
    for name, column in added.items():
        while name in taken:
            name = f"topic_{name}"
        own = own.append_column(name, column)
    return own


def _mixes_in_words(found: pa.Table, topics: Topics) -> pa.Array:
    """Each document's shares, such as "Refunds: 60%; Lost card: 40%"."""
    names = [*topics.description.names("cluster"), "(none)"]
    parts: list[list[str]] = [[] for _ in range(len(found))]
    for row, cluster, share in zip(*Mixes.of(found).shares(topics.levels), strict=True):
        parts[row].append(f"{names[cluster]}: {f'{share:.0%}' if share >= 0.01 else '<1%'}")
    return pa.array(["; ".join(own) for own in parts], pa.string())
