"""Generated documents with known topics."""

from itertools import product

import numpy as np
import scipy.sparse as sp

_SYLLABLES = ["".join(pair) for pair in product("bdfgklmnprtvz", "aeiou")]
WORDS = np.array(["".join(parts) for parts in product(_SYLLABLES, repeat=3)][::7])
_COMMON, _PER_TOPIC = 400, 120


def topic_counts(n_documents, n_topics, *, length=40, seed=0, topics=None):
    """Term counts, half from a topic's own words and half from words common to all."""
    rng = np.random.default_rng(seed)
    topics = rng.integers(n_topics, size=n_documents) if topics is None else np.asarray(topics)
    shape = len(topics), length

    def zipf(size):
        weights = 1 / (np.arange(size) + 5)
        return rng.choice(size, shape, p=weights / weights.sum())

    own = _COMMON + _PER_TOPIC * topics[:, None] + zipf(_PER_TOPIC)
    terms = np.where(rng.random(shape) < 0.5, own, zipf(_COMMON))
    rows = np.repeat(np.arange(len(topics)), length)
    counts = sp.coo_array(
        (np.ones(terms.size), (rows, terms.ravel())),
        shape=(len(topics), _COMMON + _PER_TOPIC * n_topics),
    )
    return counts.tocsr(), topics


def topic_corpus(n_documents, n_topics, **options):
    """The same as texts. A topic has the same words under every seed."""
    counts, topics = topic_counts(n_documents, n_topics, **options)
    rng = np.random.default_rng(0)
    rows = zip(counts.indptr, counts.indptr[1:], strict=False)
    terms = (np.repeat(counts.indices[a:b], counts.data[a:b].astype(int)) for a, b in rows)
    return [" ".join(WORDS[rng.permutation(row)]) for row in terms], topics


def topic_vectors(n_rows, n_topics, shift=0.0):
    """Embeddings that scatter around the centre of their topic."""
    rng = np.random.default_rng(0)
    topics = rng.integers(n_topics, size=n_rows)
    centers = rng.standard_normal((n_topics, 48))
    return centers[topics] + rng.standard_normal((n_rows, 48)) + shift, topics
