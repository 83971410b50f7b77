"""Choosing and fitting the `Featurizer` that suits an input and a method."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import dskclust
from dskclust._embedding import Embedder
from dskclust._methods import Method, holds_counts
from dskclust._runtime.blocks import RowBlocks
from dskclust.io import Documents
from dskclust.pipeline.inputs.features import (
    PLAIN_COUNTS,
    EmbeddingFeaturizer,
    Features,
    Featurizer,
    MatrixFeaturizer,
    TextFeaturizer,
    VectorFeaturizer,
)
from dskclust.pipeline.inputs.sources import Source
from dskclust.text import EmptyVocabularyError, Settings, Vectorizer

_FEW_DOCUMENTS = 100


@dataclass(frozen=True)
class TextOptions:
    """The settings of a vectorizer of the user's own, if any, and further words to leave out.

    With an `embedder`, texts are also embedded, and their vectors are kept in any `cache`.
    `keep_boilerplate`, `keep_text` and `passages` are as for `cluster`.
    """

    settings: Settings | None = None
    extra_stop_words: Sequence[str] = ()
    embedder: Embedder | None = None
    cache: str | None = None
    keep_boilerplate: bool = False
    keep_text: bool = True
    passages: bool = False


def fit_featurizer(
    source: Source, whole: Source, method: Method, text: TextOptions
) -> tuple[Featurizer, Features]:
    """Learn the features that suit the method from `source`: the `whole` input, or a sample."""
    documents = source.documents
    if documents is None:
        return _fit_matrix(source, method)
    plain = method.takes == "counts" or _has_vectors(documents, text)
    vectorizer, counts = _fit_vectorizer(documents, text, PLAIN_COUNTS if plain else {})
    if text.embedder is not None:
        # A multilingual model joins a topic across languages, and terms would split it again.
        is_mixed = text.embedder.is_multilingual() and vectorizer.finds_two_languages(documents)
        with_terms = method.takes == "counts" and not is_mixed
        embedding = EmbeddingFeaturizer(vectorizer, text.embedder, with_terms)
        blocks = documents.blocks()
        if source is whole:
            return embedding, embedding.features(blocks, counts, text.cache)
        assert whole.documents is not None
        return embedding, embedding.features_of_sample(blocks, counts, whole.documents, text.cache)
    # A vectorizer of the user's own may leave out most words on purpose.
    featurizer = TextFeaturizer(vectorizer, doubts_unknown_words=plain and text.settings is None)
    if documents.vector_column is not None:
        featurizer = VectorFeaturizer(vectorizer, documents.dimension)
    return featurizer, featurizer.features(documents.blocks(), counts)


def _has_vectors(documents: Documents, text: TextOptions) -> bool:
    return documents.vector_column is not None or text.embedder is not None


def _fit_matrix(source: Source, method: Method) -> tuple[Featurizer, Features]:
    featurizer = MatrixFeaturizer(None, source.terms, source.zero_based)
    rows = featurizer.rows_of(source.matrix)
    # Coordinates, embeddings and weights that are finished must stay as they are.
    if method.takes == "tfidf" and holds_counts(rows, method.holds):
        featurizer = replace(featurizer, transformer=dskclust.TfidfTransformer().fit(source.matrix))
        rows = featurizer.rows_of(source.matrix)
    return featurizer, Features(rows, rows)


def _fit_vectorizer(
    documents: Documents, text: TextOptions, weights: dict[str, Any]
) -> tuple[Vectorizer, RowBlocks]:
    def fit(settings: Settings) -> tuple[Vectorizer, RowBlocks]:
        words = [*(settings.extra_stop_words or ()), *text.extra_stop_words] or None
        return Vectorizer.fit(
            replace(settings, extra_stop_words=words, **weights),
            documents,
            keep_boilerplate=text.keep_boilerplate,
            keep_text=text.keep_text,
        )

    if text.settings is not None:
        return fit(text.settings)
    # Words of only one document are dropped, unless documents are few or no word would be left.
    tries = [] if documents.blocks().n_rows < _FEW_DOCUMENTS else [Settings.for_topics()]
    tries.append(Settings.for_topics(min_df=1))
    if _has_vectors(documents, text):
        # Vectors may come with no text at all, but the description needs at least one term.
        tries.append(Settings(vocabulary=[" "]))
    for settings in tries:
        try:
            return fit(settings)
        except EmptyVocabularyError:
            continue
    raise ValueError(
        f"The {documents.text_column!r} of {documents.name} is empty, or only stop words and "
        "numbers."
    )
