"""A small collection with three known levels, dates and groups, for the report and the plots."""

from functools import cache

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from dskclust._describe import Words, describe, without_text
from dskclust._describe.disclosure import disclosed
from dskclust._numeric import tree
from dskclust._numeric.levels import Levels, Repeats
from tests.describe.corpus import summary_of, summary_of_matrix

# Theme, cluster, size and words of each leaf. Cluster 3 has one leaf, theme 2 one cluster, and
# there is no cluster 4.
LEAVES = [
    (0, 0, 48, "stolen card thief wallet bank"),
    (0, 0, 36, "pin blocked unlock card bank"),
    (0, 1, 36, "topping balance deposit money bank"),
    (0, 1, 24, "transfer abroad currency money bank"),
    (1, 2, 30, "galaxy quasar nebula telescope orbit"),
    (1, 2, 24, "comet tail perihelion telescope orbit"),
    (1, 3, 42, "rocket booster launch capsule orbit"),
    (2, 5, 18, "flour yeast dough oven kitchen"),
    (2, 5, 12, "garlic olive purée oven kitchen"),
]
COMETS, N_NOISE = 5, 6
MARKUP = "</script><!--<script><img src=x><b>$title & $x$"


@cache
def documents():
    """Comets appear only in the last of twelve months, and only the east writes of rockets."""
    rng, rows = np.random.default_rng(0), []
    for leaf, (_, cluster, size, words) in enumerate(LEAVES):
        for i in range(size):
            text = ", ".join(rng.choice(words.split(), 7)) + ". " + "so it is " * rng.integers(60)
            month = 11 if leaf == COMETS else i % 12
            rows.append((leaf, text.strip(), month, "east" if cluster == 3 or i % 3 else "west"))
    rows += [(-1, f"Stray remark {'x' * (i + 1)}", i, "west") for i in range(N_NOISE)]
    leaves, texts, months, groups = zip(*rows, strict=True)
    times = (np.datetime64("2023-01") + np.array(months)).astype("datetime64[s]")
    ids = [f"train-{i}" for i in range(len(rows))]
    return pa.table({"id": ids, "text": texts, "time": times, "group": groups, "leaf": leaves})


def levels_of(clusters, themes, repeats=None):
    """Over a tree in which each leaf joins those before it, bent to hold the groups."""
    n = len(clusters)
    joins = [[0 if i == 1 else n + i - 2, i, i, i + 1] for i in range(1, n)]
    clusters, themes = np.asarray(clusters, np.int32), np.asarray(themes, np.int32)
    linkage = np.array(joins, float).reshape(-1, 4)
    linkage = tree.constrained(linkage, [clusters, themes]) if n > 1 else linkage
    return Levels(linkage, clusters, themes, repeats)


@cache
def summary(keep_text=True):
    texts, leaves = documents()["text"].to_pylist(), documents()["leaf"].to_numpy()
    columns = {name: documents()[name] for name in ("id", "time", "group")}
    made = summary_of(texts, leaves, columns=columns, keep_text=keep_text)
    return made if keep_text else disclosed(without_text(made, None))


@cache
def three_levels(keep_text=True):
    themes, clusters, sizes, _ = map(np.array, zip(*LEAVES, strict=True))
    overlaps = sizes[:, None] * (0.9 * np.eye(len(LEAVES)) + 0.1 * np.eye(len(LEAVES))[::-1])
    repeats = Repeats(sizes, [sp.csr_array(overlaps)])
    return describe(summary(keep_text), levels_of(clusters, themes, repeats))


def one_level():
    return describe(summary(), levels_of(range(len(LEAVES)), range(len(LEAVES))))


def marked_up():
    table = pa.table({name: [MARKUP] * 3 for name in ("text", "id", "group")})
    made = summary_of_matrix(
        np.eye(2)[[0, 0, 1]], [0, 0, 1], table=table, words=Words([MARKUP, "plain"])
    )
    return describe(made, levels_of([0, 1], [0, 1]))


@cache
def thousands():
    """2,000 subtopics in 100 clusters and 10 themes, of vectors that have no words."""
    X, leaves = np.random.default_rng(0).normal(size=(4000, 8)), np.arange(2000)
    made = summary_of_matrix(X, np.tile(leaves, 2))
    return describe(made, levels_of(leaves // 20, leaves // 200))
