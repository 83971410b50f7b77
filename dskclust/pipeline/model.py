"""Everything that a fit leaves behind, apart from the labels: what `model/` holds."""

from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dskclust._core import tree
from dskclust._core.matrix import NOISE, Floats, Ints
from dskclust._core.model import by_size
from dskclust._describe import Summary, merge_summaries, summarize
from dskclust.estimators._refining import Assignments
from dskclust.io import column_names, read_documents
from dskclust.pipeline import methods
from dskclust.pipeline.inputs import Features, Source, apply_features, fit_features, is_paths
from dskclust.pipeline.labels import Labels
from dskclust.text import TfidfVectorizer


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
        cls, source: Source, vectorizer: Any, estimator: Any, keep_text: bool
    ) -> tuple["TopicModel", Labels]:
        vectorizer, features = fit_features(source, vectorizer, methods.takes_counts(estimator))
        found = methods.fit_leaves(estimator, features.X, features.counts)
        summary = _summary(features, found, vectorizer, source.terms, keep_text)
        if getattr(estimator, "model_", None) is not None:
            linkage, leaf_clusters = estimator.linkage_matrix_, found.leaf_clusters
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

    def read(self, paths: Any, **columns: Any) -> Any:
        if not self.columns:
            return paths[0] if isinstance(paths, list) and len(paths) == 1 else paths
        found = column_names(paths, encoding=columns.get("encoding"))
        return read_documents(paths, **self.usual_columns(found, columns))

    def open(self, source: Any, **columns: Any) -> Source:
        if is_paths(source):
            source = self.read(source, **columns)
        columns = self.usual_columns(getattr(source, "columns", []), columns)
        opened = Source.open(source, **columns)
        expected, given = _kind(self.columns), _kind(opened.columns)
        if given != expected:
            raise ValueError(f"This model was fitted on {expected}, and cannot take {given}.")
        return opened

    def assign(self, source: Source, assign_all: bool) -> Labels:
        methods.check_can_predict(self.estimator)
        features = apply_features(source, self.vectorizer)
        parts = methods.predict_leaves(self.estimator, features.X, features.counts, assign_all)
        # A text with no known word resembles nothing. The largest leaf is the best guess.
        fallback = int(self.summary.sizes.argmax()) if assign_all else NOISE
        return Labels.join(features, parts, self.leaf_clusters, fallback)

    def check_can_update(self) -> None:
        if not methods.takes_counts(self.estimator):
            raise ValueError("Only adaptive dsnn and rachet models, by cosine, can be updated.")

    def updated(self, source: Source) -> tuple["TopicModel", Labels]:
        vectorizer, counts = self.vectorizer, source.matrix
        if source.documents is not None:
            vectorizer, counts = vectorizer.extended(source.documents)
        features = Features.of(source, counts)
        estimator = copy(self.estimator)
        estimator.model_ = replace(estimator.model_, leaf_clusters=self.leaf_clusters)
        found = estimator.update_assign(features.X)
        terms = source.terms or self.terms
        summary = _summary(features, found, vectorizer, terms, self.keep_text)
        model = replace(
            self,
            vectorizer=vectorizer,
            estimator=estimator,
            summary=merge_summaries(self.summary, summary),
            linkage=estimator.linkage_matrix_,
            leaf_clusters=found.leaf_clusters,
            terms=terms,
        )
        return model, Labels.join(features, found.parts, found.leaf_clusters)

    def cut(self, n_clusters: int | None, height: float | None) -> "TopicModel":
        leaf_clusters = tree.cut(self.linkage, n_clusters=n_clusters, height=height)
        return replace(self, leaf_clusters=by_size(leaf_clusters, self.summary.sizes))


def _kind(columns: dict[str, Any]) -> str:
    if not columns:
        return "a matrix"
    return "documents with a vector column" if columns["vector_column"] else "plain documents"


def _summary(
    features: Features, found: Assignments, vectorizer: Any, terms: Any, keep_text: bool
) -> Summary:
    mask = None
    if isinstance(vectorizer, TfidfVectorizer):
        terms, mask = vectorizer.get_feature_names_out(), vectorizer.keyword_mask()
    return summarize(
        features.counts,
        found.parts,
        len(found.leaf_clusters),
        documents=features.documents,
        terms=terms,
        keyword_mask=mask,
        keep_text=keep_text,
    )


def _flat_tree(summary: Summary) -> tuple[Floats, Ints]:
    """A tree and size-ordered ids for the clusters of a method that gives neither."""
    sizes = summary.sizes
    if not len(sizes):
        return np.empty((0, 4)), np.empty(0, np.int32)
    weights = np.maximum(sizes, 1)
    means = summary.centers.multiply(1 / weights[:, None]).tocsr()
    return tree.agglomerate(means, weights, "ward"), by_size(np.arange(len(sizes)), sizes)
