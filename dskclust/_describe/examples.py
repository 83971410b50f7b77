"""What a sample of each leaf's documents tells: its cohesion, and which of them to show."""

from dataclasses import replace

import numpy as np

from dskclust._describe.excerpts import N_EXAMPLES, Excerpts
from dskclust._describe.map import likeness_to_leaves, places_by_likeness
from dskclust._describe.rows import empty, grouping, norms, padded, products_with, ranks_by
from dskclust._describe.sample import Sample
from dskclust._numeric.matrix import Block, Floats, Ints
from dskclust._numeric.rows import group_sums, unit_rows

_TOO_ALIKE = 0.6


def estimate_centers(sample: Sample, directions: Block, sizes: Ints) -> Block:
    """The sum of each leaf's unit vectors: its direction, times its size and its cohesion.

    The sample's own mean would be too long, so cohesion goes by the mean cosine of two documents.
    """
    leaves, copies = sample.picks["leaf"], sample.picks["copies"]
    lengths = norms(sample.vectors)
    n, selves = (
        np.bincount(leaves + 1, w, len(sizes) + 1)[1:] for w in (copies, copies * lengths**2)
    )
    squares = norms(group_sums(unit_rows(sample.vectors, lengths=copies), leaves, len(sizes))) ** 2
    between = np.clip((squares - selves) / np.maximum(n * (n - 1), 1), 0, 1)
    cohesion = np.sqrt(between + (1 - between) / np.maximum(sizes, 1))
    return unit_rows(directions, lengths=sizes * cohesion)


def choose_excerpts(
    sample: Sample, directions: Block, keep_text: bool, draws_map: bool
) -> Excerpts:
    """Each leaf's examples, the points of the map, and as many others as there is room for."""
    leaves, n_leaves = sample.picks["leaf"].copy(), directions.shape[0]
    with_noise = padded(directions, (n_leaves + 1, directions.shape[1]))
    cosines = products_with(sample.vectors, leaves % (n_leaves + 1), with_noise)
    typicality = (cosines * (1 + sample.picks["confidence"]) / 2).astype(np.float32)
    n_examples = int(np.clip(10_000 // max(n_leaves, 1), 2, N_EXAMPLES))
    documents = sample.documents
    if not keep_text:
        documents = documents.copy()
        documents[["id", "text", "before", "after"]] = ""
    excerpts = Excerpts(
        leaves=leaves,
        keys=sample.picks["key"].copy(),
        typicality=typicality,
        ranks=_rank_examples(sample.vectors, leaves, cosines, typicality, n_examples),
        likeness=empty(len(leaves), n_leaves),
        places=np.full((len(leaves), 2), np.nan, np.float32),
        documents=documents,
    )
    points = np.flatnonzero(excerpts.on_map() & (np.diff(sample.vectors.indptr) > 0))
    vectors = sample.vectors[points]
    likeness = likeness_to_leaves(vectors, leaves[points], directions)
    excerpts.places[points] = (
        places_by_likeness(likeness, directions, vectors) if draws_map else 0.5
    )
    return replace(excerpts, likeness=grouping(points, len(leaves)) @ likeness).within_budget()


def _rank_examples(vectors: Block, leaves: Ints, cosines: Floats, scores: Floats, n: int) -> Ints:
    """Rank `n` examples in all leaves at once, and give other documents -1.

    This is herding: each is the document that brings the examples' mean nearest to the leaf's,
    so a part of the leaf that has no example yet comes next. Near-duplicates are skipped.
    """
    groups = leaves + 1
    means = np.bincount(groups, cosines)[groups] / np.bincount(groups)[groups]
    # Embeddings are all fairly alike, so "too alike" is measured up from the leaf's own level.
    limits = np.maximum(_TOO_ALIKE, (1 + means**2) / 2)
    ranks, shown = np.full(len(leaves), -1, np.int8), np.zeros(len(leaves))
    is_left = (leaves >= 0) & (cosines >= means - np.abs(means) / 2)
    for rank in range(n):
        left = np.flatnonzero(is_left)
        gains = (means * scores - shown / (rank + 1))[left]
        chosen = left[ranks_by(leaves[left], -gains) == 0]
        if not len(chosen):
            break
        ranks[chosen] = rank
        own = np.searchsorted(leaves[chosen], leaves).clip(max=len(chosen) - 1)
        alike = products_with(vectors, own, vectors[chosen])
        shown += alike
        is_left &= (alike < limits) & (ranks < 0)
    return ranks
