"""What a sample of each leaf's documents tells: its cohesion, its examples, its map points."""

import numpy as np

from dskclust._describe.rows import (
    first_of_groups,
    grouping,
    highest,
    norms,
    product_bands,
    row_products,
)
from dskclust._describe.sample import Sample
from dskclust._describe.summary import N_EXAMPLES, Excerpts, map_sample, shortened
from dskclust._numeric.matrix import Block, Floats, Ints

_N_CANDIDATES = 24
_TOO_ALIKE = 0.6
_EXAMPLE_LENGTH, _POINT_LENGTH = 260, 110


def measure_cohesion(sample: Sample, sizes: Ints) -> Floats:
    """Estimate the length of each leaf's mean unit vector: the mean cosine with its centre.

    The sample's own mean would be too long, so go by the mean cosine between two documents.
    """
    leaves, copies = sample.picks["leaf"], sample.picks["copies"]
    n = np.bincount(leaves, copies, len(sizes))
    squares = norms(grouping(leaves, len(sizes), copies) @ sample.vectors) ** 2
    selves = np.bincount(leaves, copies * norms(sample.vectors) ** 2, len(sizes))
    between = np.clip((squares - selves) / np.maximum(n * (n - 1), 1), 0, 1)
    return np.sqrt(between + (1 - between) / np.maximum(sizes, 1))


def choose_examples(sample: Sample, directions: Block, keep_text: bool) -> tuple[Excerpts, ...]:
    """Each leaf's examples, and the points of the map."""
    leaves, keys = sample.picks["leaf"].copy(), sample.picks["key"].copy()
    cosines = row_products(sample.vectors, directions[leaves])
    scores = (cosines * (1 + sample.picks["confidence"]) / 2).astype(np.float32)

    def excerpts(rows: Ints, neighbors: Ints, length: int) -> Excerpts:
        texts = [_snippet(sample.texts[i], length) if keep_text else "" for i in rows]
        ids = [sample.ids[i] for i in rows]
        return Excerpts(leaves[rows], keys[rows], scores[rows], neighbors, ids, texts)

    # Embeddings are all fairly alike, so "too alike" is measured up from the leaf's own level.
    levels = np.bincount(leaves, cosines)[leaves] / np.bincount(leaves)[leaves]
    limits = np.maximum(_TOO_ALIKE, (1 + levels**2) / 2)
    examples = _typical_and_distinct(sample.vectors, leaves, scores, limits)
    points = map_sample(leaves, keys)
    neighbors = _other_leaves(sample.vectors[points], leaves[points], directions)
    return (
        excerpts(examples, np.full(len(examples), -1, dtype=np.int32), _EXAMPLE_LENGTH),
        excerpts(points, neighbors, _POINT_LENGTH),
    )


def _typical_and_distinct(vectors: Block, leaves: Ints, scores: Floats, limits: Floats) -> Ints:
    """In all leaves at once, take the best document left and strike out those too like it."""
    left = first_of_groups(leaves, -scores, _N_CANDIDATES)
    chosen = []
    for _ in range(N_EXAMPLES):
        _, first, group = np.unique(leaves[left], return_index=True, return_inverse=True)
        chosen.append(left[first])
        rivals = left[first][group]
        is_distinct = row_products(vectors[left], vectors[rivals]) < limits[left]
        left = left[is_distinct & (left != rivals)]
    rows = np.concatenate(chosen)
    return rows[np.argsort(leaves[rows], kind="stable")]


def _other_leaves(vectors: Block, leaves: Ints, directions: Block) -> Ints:
    neighbors = np.full(len(leaves), -1, dtype=np.int32)
    for rows, band in product_bands(vectors, shortened(directions, 40)):
        band[np.arange(len(band)), leaves[rows]] = 0
        neighbors[rows] = highest(band, 1)[0][:, 0]
    return neighbors


def _snippet(text: str, length: int) -> str:
    """One line of at most `length` characters, cut at a space if there is one near."""
    line = " ".join(text[: length + 80].split())
    if not line.isprintable():
        # Control characters go; format characters, such as the joiners of Persian, stay.
        line = "".join(c for c in line if c >= " " and not "\x7f" <= c <= "\x9f")
    if len(line) <= length and len(text) <= length + 80:
        return line
    space = line.rfind(" ", length - 25, length)
    return line[: space if space > 0 else length - 1] + "…"
