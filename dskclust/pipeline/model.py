"""Everything that a fit leaves behind, apart from the labels: what `model/` holds."""

from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dskclust._describe import Summary, Words, merge_summaries, summarize, tally_blocks
from dskclust._methods import Fit, Method
from dskclust._numeric import tree
from dskclust._numeric.levels import Levels, by_size
from dskclust._numeric.matrix import NOISE, Floats, Ints, as_block
from dskclust._parameters import check_count
from dskclust._runtime.matrices import as_row_blocks
from dskclust.estimators.vectorizer import TfidfVectorizer
from dskclust.io import column_names, read_documents
from dskclust.pipeline import methods
from dskclust.pipeline.inputs import (
    Features,
    Source,
    apply_features,
    fit_features,
    is_paths,
    matrix_file,
    read_vectors,
)
from dskclust.pipeline.labels import Labels, join_ids

_UPDATED = " and later documents"


@dataclass(frozen=True, eq=False)
class TopicModel:
    """`columns` are the input's, and empty if it was a matrix; `terms` name a matrix's columns."""

    vectorizer: Any
    estimator: Any
    summary: Summary
    linkage: Floats
    leaf_clusters: Ints
    name: str
    columns: dict[str, Any]
    terms: list[str] | None
    keep_text: bool

    @classmethod
    def fit(
        cls, source: Source, vectorizer: Any, method: Method, keep_text: bool, like: Any
    ) -> tuple["TopicModel", Labels]:
        vectorizer, features = fit_features(source, vectorizer, method)
        if source.documents is not None:
            method = replace(
                method, holds="vectors" if source.documents.vector_column else "counts"
            )
        found = method.fit(as_row_blocks(features.X))
        estimator = methods.as_estimator(method, found.model, like)
        summary = _summary(features, found, vectorizer, source.terms, keep_text)
        if found.model.has_tree:
            linkage, leaf_clusters = estimator.linkage_matrix_, found.model.levels.clusters
        else:
            linkage, leaf_clusters = _flat_tree(summary)
        described = source.name, source.columns, source.terms, keep_text
        model = cls(vectorizer, estimator, summary, linkage, leaf_clusters, *described)
        return model, Labels.join(features, found.parts, leaf_clusters)

    def usual_columns(self, found: Any, columns: dict[str, Any]) -> dict[str, Any]:
        """Fill in the fit's columns, where the input has them and no others were asked for."""
        usual = {
            option: names
            for option, names in self.columns.items()
            if columns.get(option) is None and names and set(np.atleast_1d(names)) <= set(found)
        }
        return columns | usual

    def read(self, paths: Any, **columns: Any) -> Source:
        if (file := matrix_file(paths)) is not None:
            return Source.open(file, self.estimator.n_features_in_, **columns)
        found = column_names(paths, encoding=columns.get("encoding"))
        return Source.open(read_documents(paths, **self.usual_columns(found, columns)))

    def open(self, source: Any, **columns: Any) -> Source:
        if isinstance(source, Source):
            opened = source
        elif is_paths(source):
            opened = self.read(source, **columns)
        else:
            found = getattr(source, "column_names", getattr(source, "columns", []))
            opened = Source.open(source, **self.usual_columns(found, columns))
        expected = _kind(self.columns, self.estimator.n_features_in_)
        given = _kind(opened.columns, opened.documents.dimension if opened.documents else 0)
        if given != expected:
            raise ValueError(f"This model was fitted on {expected}, and cannot take {given}.")
        return opened

    def assign(self, source: Source, assign_all: bool) -> Labels:
        self.estimator.model_.check_can_predict(assign_all)
        # A text with no known word resembles nothing. The largest leaf is the best guess.
        sizes = self.summary.sizes
        fallback = int(sizes.argmax()) if assign_all and len(sizes) else NOISE
        table = source.documents.only_table if source.documents else None
        if table is not None:
            by_vector = self.columns["vector_column"]
            rows = (
                read_vectors(table) if by_vector else self.vectorizer.transform_block(table["text"])
            )
            found = self.estimator.model_.assign(as_block(rows), assign_all)
            return Labels.held(join_ids(table, found, 0, fallback), self.leaf_clusters)
        features = apply_features(source, self.vectorizer)
        parts = self.estimator.model_.assign_blocks(as_row_blocks(features.X), assign_all)
        return Labels.join(features, parts, self.leaf_clusters, fallback)

    def check_can_update(self) -> None:
        if not self.estimator.to_method().can_update:
            raise ValueError("Only adaptive dsnn and rachet models, by cosine, can be updated.")

    def updated(self, source: Source) -> tuple["TopicModel", Labels]:
        vectorizer, counts = self.vectorizer, source.matrix
        if source.documents is not None:
            vectorizer, counts = vectorizer.extended(source.documents)
        features = Features.of(source, counts)
        estimator = copy(self.estimator)
        method, blocks = estimator.to_method(), as_row_blocks(features.X)
        levels = Levels.above(self.linkage, self.leaf_clusters, self.summary.sizes)
        old = estimator.model_.with_levels(levels)
        if features.X is counts and vectorizer and _n_uses(vectorizer) == _n_uses(self.vectorizer):
            # No document has a term, so there is nothing to learn from, and each gets -1.
            found = Fit(old, old.assign_blocks(blocks))
        else:
            found = method.update(old, blocks)
        estimator.with_fit(method, found.model)
        terms = source.terms or self.terms
        summary = _summary(features, found, vectorizer, terms, self.keep_text)
        model = replace(
            self,
            vectorizer=vectorizer,
            estimator=estimator,
            summary=merge_summaries(self.summary, summary),
            linkage=estimator.linkage_matrix_,
            leaf_clusters=found.model.levels.clusters,
            name=self.name.removesuffix(_UPDATED) + _UPDATED,
            terms=terms,
        )
        return model, Labels.join(features, found.parts, found.model.levels.clusters)

    def cut(self, n_clusters: int | None, height: float | None) -> "TopicModel":
        check_count("n_clusters", n_clusters, also=(None,))
        n_leaves = len(self.leaf_clusters)
        if n_leaves < (n_clusters or 1):
            raise ValueError(
                f"This tree has {n_leaves} leaves, too few to cut into {n_clusters or 'any'}. "
                "Fit again with more clusters."
            )
        leaf_clusters = tree.cut(self.linkage, n_clusters=n_clusters, height=height)
        return replace(self, leaf_clusters=by_size(leaf_clusters, self.summary.sizes))


def _n_uses(vectorizer: TfidfVectorizer) -> int:
    return int(vectorizer.document_frequency_.sum())


def _kind(columns: dict[str, Any], dimension: int) -> str:
    if not columns:
        return "a matrix"
    return f"vectors of {dimension} numbers" if columns["vector_column"] else "text alone"


def _summary(
    features: Features, found: Fit, vectorizer: Any, terms: Any, keep_text: bool
) -> Summary:
    words = None if terms is None else Words(terms)
    if isinstance(vectorizer, TfidfVectorizer):
        words = Words.of(vectorizer.core_)
    counts, documents = features.counts, features.documents
    tally = tally_blocks(counts, found.parts, len(found.model.levels.clusters), documents)
    return summarize(tally, counts, documents=documents, words=words, keep_text=keep_text)


def _flat_tree(summary: Summary) -> tuple[Floats, Ints]:
    """A tree and size-ordered ids for the clusters of a method that gives neither."""
    sizes = summary.sizes
    if not len(sizes):
        return np.empty((0, 4)), np.empty(0, np.int32)
    weights = np.maximum(sizes, 1)
    means = summary.centers.multiply(1 / weights[:, None]).tocsr()
    return tree.agglomerate(means, weights, "ward"), by_size(np.arange(len(sizes)), sizes)
