"""The table of the tree's nodes. Those that are topics repeat the topics' rows."""

from collections.abc import Mapping

import numpy as np

from dskclust._describe.rows import best_columns, entry_rows, rank_in_group, with_data
from dskclust._describe.sizes import Sizes, rounded
from dskclust._describe.tables.topics import N_NEAREST, Columns, Describer, Level
from dskclust._describe.wording.names import NODE, Caption
from dskclust._numeric import tree
from dskclust._numeric.levels import LEVELS, Levels
from dskclust._numeric.matrix import Block, Floats, Ints, csr

_DESCRIBED = ("name", "keywords", "cohesion", "nearest", "examples", "example_ids")
# Listing the leaves under every node of a lopsided tree takes quadratic time. Beyond this many
# leaves to a node on average, the largest nodes are described from a sample of theirs.
_LEAVES_PER_NODE = 8


def node_table(
    sizes: Sizes, levels: Levels, tables: Mapping[str, Columns], clusters: Level
) -> Columns:
    """`tables` has that of each level, and under `NODE` that of the `inner_nodes`."""
    n, linkage = levels.n_leaves, levels.linkage
    nodes = np.arange(max(2 * n - 1, 0))
    names = ("node", "parent", "size", "height", "cluster", *_DESCRIBED, "theme")
    if not n:
        return dict.fromkeys(names, nodes)
    within = {level: _topics_of_nodes(linkage, levels.groups(level)) for level in LEVELS}
    # For each node, the table and the row that describe it.
    places = {node: (NODE, row) for row, node in enumerate(tables[NODE]["node"].tolist())}
    sources = [place for _, place in sorted((places | _topic_nodes(levels)).items())]
    columns = {
        "node": nodes,
        "parent": tree.parents(linkage),
        "size": rounded(tree.node_sums(linkage, sizes)),
        "height": np.concatenate([np.zeros(n), linkage[:, 2]]),
        **within,
        **{
            name: [tables[at][name][row] for at, row in sources]
            for name in _DESCRIBED
            if name != "nearest"
        },
        "nearest": _nearest(linkage, within["cluster"], clusters),
    }
    return {name: columns[name] for name in names}


def _topics_of_nodes(linkage: Floats, groups: Ints) -> Ints:
    """The topic that holds each node, or -1 above the topics."""
    topics = groups.tolist()
    for left, right in tree.children(linkage).tolist():
        topics.append(topics[left] if topics[left] == topics[right] else -1)
    return np.array(topics, np.int64)


def _topic_nodes(levels: Levels) -> dict[int, tuple[str, int]]:
    """The nodes that are topics, each with a level and its row in that level's table."""
    nodes: dict[int, tuple[str, int]] = {}
    for level in ("subtopic", "theme", "cluster"):
        topics = _topics_of_nodes(levels.linkage, levels.groups(level)).tolist()
        last = {topic: node for node, topic in enumerate(topics) if topic >= 0}
        nodes |= {last[topic]: (level, row) for row, topic in enumerate(sorted(last))}
    return nodes


def inner_nodes(describer: Describer, levels: Levels, kept: Mapping[int, Caption]) -> Columns:
    """The rows of the nodes that are no topic at any level."""
    linkage, n = levels.linkage, levels.n_leaves
    nodes = np.setdiff1d(np.arange(n, 2 * n - 1), list(_topic_nodes(levels)))
    if not n:
        return {"node": nodes, "name": [], "keywords": []}
    members, captions = _members(linkage, nodes), dict(kept)
    rows = np.flatnonzero(~np.isin(nodes, list(kept)))
    wordings = describer.wordings(members[rows], are_disjoint=False)
    for node, (keywords, n_in_name) in zip(nodes[rows].tolist(), wordings, strict=True):
        captions[node] = Caption(", ".join(keywords[:n_in_name]), keywords)
    return {
        "node": nodes,
        "name": [captions[node].name or f"node {node}" for node in nodes.tolist()],
        "keywords": [captions[node].keywords for node in nodes.tolist()],
        "cohesion": describer.cohesion(members),
        **describer.examples(members),
    }


def _nearest(linkage: Floats, within: Ints, clusters: Level) -> list[list[int]]:
    """Each node's nearest clusters: those of its own cluster, or of all that it holds together."""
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
