"""The table of the tree's nodes. Those that are topics repeat the topics' rows."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from dskclust._describe.rows import best_columns, entry_rows, rank_in_group, with_data
from dskclust._describe.tables.topics import N_NEAREST, Columns, Describer, Level
from dskclust._numeric import tree
from dskclust._numeric.levels import LEVELS, Levels
from dskclust._numeric.matrix import Block, Floats, Ints, csr

_DESCRIBED = ("name", "keywords", "cohesion", "nearest", "examples", "example_ids")
# A lopsided tree has leaves squared under its nodes. Past this many for each, some stand for all.
_LEAVES_PER_NODE = 8


def node_table(
    describer: Describer, levels: Levels, table_of: Callable[[str], Columns], clusters: Level
) -> Columns:
    n, linkage = levels.n_leaves, levels.linkage
    nodes = np.arange(max(2 * n - 1, 0))
    names = ("node", "parent", "size", "height", "cluster", *_DESCRIBED, "theme")
    if not n:
        return dict.fromkeys(names, nodes)
    within = {level: _topics_of_nodes(linkage, levels.groups(level)) for level in LEVELS}
    tops = {level: _tops(topics) for level, topics in within.items()}
    others = np.setdiff1d(nodes, [node for own in tops.values() for node in own.values()])
    # Inner nodes take as long as all topics, and mostly without the GIL.
    with ThreadPoolExecutor(1) as pool:
        describing = pool.submit(_inner_nodes, describer, linkage, others)
        tables = {level: table_of(level) for level in LEVELS}
        inner = describing.result()
    # For each node, the table and the row that describe it.
    sources = {node: (inner, row) for row, node in enumerate(inner["node"].tolist())}
    for level in ("subtopic", "theme", "cluster"):
        top, table = tops[level], tables[level]
        sources |= {top[topic]: (table, row) for row, topic in enumerate(table[level].tolist())}
    ordered = [sources[node] for node in nodes.tolist()]
    columns = {
        "node": nodes,
        "parent": tree.parents(linkage),
        "size": tree.node_sums(linkage, describer.summary.sizes),
        "height": np.concatenate([np.zeros(n), linkage[:, 2]]),
        **within,
        **{name: [t[name][row] for t, row in ordered] for name in _DESCRIBED if name != "nearest"},
        "nearest": _nearest(linkage, within["cluster"], clusters),
    }
    return {name: columns[name] for name in names}


def _topics_of_nodes(linkage: Floats, groups: Ints) -> Ints:
    """The topic that holds each node, or -1 above the topics."""
    topics = groups.tolist()
    for left, right in tree.children(linkage).tolist():
        topics.append(topics[left] if topics[left] == topics[right] else -1)
    return np.array(topics, np.int64)


def _tops(topics: Ints) -> dict[int, int]:
    """Each topic's last node, which holds all of it, given the topic of each node."""
    return {topic: node for node, topic in enumerate(topics.tolist()) if topic >= 0}


def _inner_nodes(describer: Describer, linkage: Floats, nodes: Ints) -> Columns:
    """The rows of `nodes`, which are no topic at any level."""
    members = _members(linkage, nodes)
    wordings = describer.wordings(members, are_rivals=False)
    names = [", ".join(keywords[:n]) for keywords, n in wordings]
    return {
        "node": nodes,
        "name": [name or f"node {node}" for name, node in zip(names, nodes, strict=True)],
        "keywords": [wording.keywords for wording in wordings],
        "cohesion": describer.cohesion(members),
        **describer.examples(members),
    }


def _nearest(linkage: Floats, within: Ints, clusters: Level) -> list[list[int]]:
    """Within a cluster, its nearest. Above, those outside that its clusters are nearest to."""
    above = np.flatnonzero(within < 0)
    holds = (_members(linkage, above) @ clusters.members.T).sign()
    votes = holds @ clusters.similarities
    starts, lengths = tree.spans(linkage)
    offsets = starts[clusters.first_leaves][votes.indices] - starts[above][entry_rows(votes)]
    is_outside = (offsets < 0) | (offsets >= lengths[above][entry_rows(votes)])
    votes = with_data(votes, votes.data * is_outside)
    ids = clusters.ids.tolist()
    own = dict(zip(ids, best_columns(clusters.similarities, N_NEAREST), strict=True))
    others = iter(best_columns(votes, N_NEAREST))
    found = [next(others) if cluster < 0 else own[cluster] for cluster in within.tolist()]
    return [[ids[row] for row in rows] for rows in found]


def _members(linkage: Floats, nodes: Ints) -> Block:
    """Nodes x leaves. The highest nodes of a large tree get evenly spaced leaves, not all."""
    starts, lengths = (column[nodes] for column in tree.spans(linkage))
    budget, limit = max(_LEAVES_PER_NODE * len(nodes), 20_000), len(linkage) + 1
    while np.minimum(lengths, limit).sum() > budget:
        limit = limit * 3 // 4
    taken = np.minimum(lengths, limit)
    rows = np.repeat(np.arange(len(nodes)), taken)
    places = starts[rows] + rank_in_group(rows) * lengths[rows] // taken[rows]
    leaves = tree.leaf_order(linkage)[places]
    return csr(np.ones(len(rows)), leaves, np.append(0, np.cumsum(taken)), len(linkage) + 1)
