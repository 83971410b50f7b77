"""All that is kept of the documents, leaf by leaf, to describe any node of the tree later."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from dskclust._describe.rows import (
    first_of_groups,
    norms,
    padded,
    rank_in_group,
    truncated,
    with_norms,
)
from dskclust._numeric.matrix import Block, Floats, Ints

N_EXAMPLES = 4
N_PHRASES = 48
_MAP_POINTS = 3000


@dataclass(frozen=True)
class Excerpts:
    """Some documents, sorted by leaf. `texts` are snippets, or all empty.

    `scores` tell how typical each is of its leaf, `neighbors` the most similar other leaves
    (-1 for none), and `keys` hashes of the content.
    """

    leaves: Ints
    keys: Ints
    scores: Floats
    neighbors: Ints
    ids: list[str]
    texts: list[str]

    def take(self, rows: Ints) -> "Excerpts":
        arrays = (self.leaves[rows], self.keys[rows], self.scores[rows], self.neighbors[rows])
        return Excerpts(*arrays, [self.ids[i] for i in rows], [self.texts[i] for i in rows])

    def union(self, other: "Excerpts") -> "Excerpts":
        """Both sets, with each content once in a leaf."""
        both = Excerpts(
            np.concatenate([self.leaves, other.leaves]),
            np.concatenate([self.keys, other.keys]),
            np.concatenate([self.scores, other.scores]),
            np.concatenate([self.neighbors, other.neighbors]),
            self.ids + other.ids,
            self.texts + other.texts,
        )
        pairs = np.rec.fromarrays([both.leaves, both.keys])
        return both.take(np.unique(pairs, return_index=True)[1])


@dataclass(frozen=True)
class Vocabulary:
    """The terms that can become keywords, by sorted column. Boilerplate has a weight under 1."""

    columns: Ints
    names: list[str]
    weights: Floats


@dataclass(frozen=True)
class Phrases:
    """Column j of `counts` estimates each leaf's documents with ``terms[j]`` in ``names[j]``."""

    names: list[str]
    terms: Ints
    counts: Block


@dataclass(frozen=True)
class Summary:
    """Statistics that add up from leaves to nodes, and samples. The size follows the leaf count.

    Attributes
    ----------
    sizes, n_noise
        The documents in each leaf, and in none.
    counts
        Leaves x terms: the documents that hold each term, for a leaf's heaviest terms only.
    leaf_totals, term_totals
        The row and column sums of `counts` before it was truncated.
    centers
        Leaves x terms: the sum of the documents' unit vectors, truncated but of full length.
    examples, points
        Each leaf's typical documents, best first, and a uniform sample for the map.
    """

    sizes: Ints
    n_noise: int
    counts: Block
    leaf_totals: Floats
    term_totals: Floats
    centers: Block
    vocabulary: Vocabulary
    phrases: Phrases
    examples: Excerpts
    points: Excerpts


def terms_per_leaf(n_leaves: int) -> int:
    return int(np.clip(80_000 // max(n_leaves, 1), 100, 1000))


def shortened(centers: Block, n_terms: int | None = None) -> Block:
    """Cut sparse centres to their heaviest terms, keeping their lengths. Embeddings stay whole."""
    if centers.shape[1] <= 4096 and (centers.data < 0).any():
        return centers.sorted_indices()
    n_terms = n_terms or min(terms_per_leaf(centers.shape[0]), 200)
    return with_norms(truncated(centers, n_terms), norms(centers))


def map_sample(leaves: Ints, keys: Ints, per_leaf: int = 1) -> Ints:
    """Of entries sorted by leaf and key, those of lowest key overall or within their leaf.

    Keys are hashes, so this is a uniform sample, and the sample of samples is the same one.
    """
    limit = np.partition(keys, _MAP_POINTS)[_MAP_POINTS] if len(keys) > _MAP_POINTS else np.inf
    return np.flatnonzero((keys < limit) | (rank_in_group(leaves) < per_leaf))


def merge_summaries(old: Summary, new: Summary) -> Summary:
    """The summary of two sets of documents. `new` may have further leaves and terms."""
    shape = new.counts.shape
    sizes = _added(old.sizes, new.sizes)
    counts = truncated(padded(old.counts, shape) + new.counts, terms_per_leaf(len(sizes)))
    examples = old.examples.union(new.examples)
    points = old.points.union(new.points)
    used = np.unique(counts.indices)
    return Summary(
        sizes=sizes,
        n_noise=old.n_noise + new.n_noise,
        counts=counts,
        leaf_totals=_added(old.leaf_totals, new.leaf_totals),
        term_totals=_added(old.term_totals, new.term_totals),
        centers=shortened(padded(old.centers, shape) + new.centers),
        vocabulary=_merged_vocabulary(old, new, used),
        phrases=_merged_phrases(old.phrases, new.phrases, used),
        examples=examples.take(
            first_of_groups(examples.leaves, _example_order(examples, old, new), N_EXAMPLES)
        ),
        points=points.take(map_sample(points.leaves, points.keys)),
    )


def _added(old: Floats | Ints, new: Floats | Ints) -> np.ndarray:
    return np.pad(old, (0, len(new) - len(old))) + new


def _example_order(examples: Excerpts, old: Summary, new: Summary) -> Floats:
    """Put first the examples of whichever summary saw more of the leaf."""
    old_is_larger = _added(old.sizes, -new.sizes) >= 0
    preferred = np.where(
        old_is_larger[examples.leaves],
        np.isin(examples.keys, old.examples.keys),
        np.isin(examples.keys, new.examples.keys),
    )
    return -examples.scores - 2 * preferred


def _merged_vocabulary(old: Summary, new: Summary, used: Ints) -> Vocabulary:
    parts = (old.vocabulary, new.vocabulary)
    names = parts[0].names + parts[1].names
    columns = np.concatenate([part.columns for part in parts])
    # Each side has a say in a term's weight in proportion to how often it saw the term.
    seen = np.concatenate([old.term_totals[parts[0].columns], new.term_totals[parts[1].columns]])
    weights = np.concatenate([part.weights for part in parts])
    merged = np.bincount(columns, seen * weights)[used] / np.bincount(columns, seen)[used]
    distinct, first = np.unique(columns, return_index=True)
    first = first[np.searchsorted(distinct, used)]
    return Vocabulary(used, [names[i] for i in first], merged.astype(np.float32))


def _merged_phrases(old: Phrases, new: Phrases, used: Ints) -> Phrases:
    """A phrase stands in for a term, so it leaves the summary when that term does."""
    n_leaves = new.counts.shape[0]
    both = sp.hstack([padded(old.counts, (n_leaves, len(old.names))), new.counts]).tocoo()
    names, terms = old.names + new.names, np.concatenate([old.terms, new.terms])
    counts = both.data * np.isin(terms, used)[both.col]
    return phrase_table(names, terms, both.row, both.col, counts, n_leaves)


def phrase_table(
    names: list[str], terms: Ints, leaves: Ints, pairs: Ints, counts: Floats, n_leaves: int
) -> Phrases:
    """Sum entries (leaf, index of a name and its term, count), and keep each leaf's largest."""
    listed = list(zip(terms.tolist(), names, strict=True))
    distinct = sorted(set(listed))
    numbers = {pair: i for i, pair in enumerate(distinct)}
    columns = np.array([numbers[pair] for pair in listed], dtype=np.int32)[pairs]
    table = sp.csr_array((counts, (leaves, columns)), shape=(n_leaves, len(distinct)))
    table = truncated(table, max(N_PHRASES, terms_per_leaf(n_leaves) // 4))
    used = np.unique(table.indices)
    return Phrases(
        [distinct[i][1] for i in used],
        np.array([distinct[i][0] for i in used], dtype=np.int32),
        table[:, used],
    )
