"""Everything that a fit leaves behind, apart from the labels: what `model/` holds."""

import logging
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from typing import Any, cast

import numpy as np

from dskclust._describe import Summary, merge_summaries, without_text
from dskclust._describe.summarize import summarize
from dskclust._embedding import Embedder
from dskclust._methods import Fit, Method, Model, method_from_record, model_from_record
from dskclust._numeric import tree
from dskclust._numeric.levels import Levels, by_size
from dskclust._numeric.matrix import NOISE, Floats
from dskclust._parameters import option
from dskclust._store.schema.result import OriginRecord, ResultRecord, mark_for
from dskclust.io import column_names, read_documents
from dskclust.pipeline import labelling
from dskclust.pipeline.features import (
    EmbeddingFeaturizer,
    Features,
    Featurizer,
    MatrixFeaturizer,
    TextFeaturizer,
    TextOptions,
    VectorFeaturizer,
    featurizer_from_record,
    fit_featurizer,
)
from dskclust.pipeline.history import History
from dskclust.pipeline.labels import Labels, Reader
from dskclust.pipeline.sampled import label_all, sample_of
from dskclust.pipeline.sources import Source, columns_in, is_matrix, is_paths, with_usual_columns
from dskclust.pipeline.topics import Topics

logger = logging.getLogger("dskclust")
_EMBEDDED_AT_ONCE = 64
"""So few texts are embedded here and now, with no stage."""
_UPDATED = " and later documents"


@dataclass(frozen=True)
class Origin:
    """What a model has learnt from. `schema.result.OriginRecord` explains the fields."""

    name: str
    columns: dict[str, Any]
    keep_text: bool
    marks: list[str] = field(default_factory=list)
    digest: str | None = None
    contents: list[str | None] = field(default_factory=list)

    def after(self, source: Source, summary: Summary) -> "Origin":
        """With what one more input tells."""
        columns, digest = self.columns, source.digest
        # A later week may have no date that shows whether the day or the month comes first.
        if source.documents is not None and not columns.get("time_format"):
            columns = columns | {"time_format": source.documents.blocks().date_order}
        mark = mark_for(f"{self.marks} {digest}", summary.sizes, summary.leaf_totals)
        name = self.name.removesuffix(_UPDATED) + _UPDATED if self.marks else self.name
        marks, contents = [*self.marks, mark], [*self.contents, source.content]
        return Origin(name, columns, self.keep_text, marks, digest, contents)


@dataclass(frozen=True, eq=False)
class TopicModel:
    """`featurizer` makes a document's row, `leaves` gives its leaf, and `topics` the rest."""

    featurizer: Featurizer
    method: Method
    leaves: Model
    topics: Topics
    origin: Origin

    @classmethod
    def fit(
        cls, source: Source, method: Method, text: TextOptions, keep_text: bool
    ) -> tuple["TopicModel", Labels, History]:
        sample = sample_of(source, method, text)
        featurizer, features = fit_featurizer(sample or source, method, text)
        method = featurizer.adapt(method)
        documents = None if source.documents is None else source.documents.blocks()
        learn = partial(method.fit, features.rows)
        describe = partial(_described, features, featurizer, keep_text)
        if sample is None:
            fit = learn()
            leaves, (summary, read) = fit.model, describe(fit)
        else:
            assert documents is not None
            assert isinstance(featurizer, TextFeaturizer)
            leaves, summary, read = label_all(documents, featurizer, learn, describe)
            featurizer = featurizer.standing_for(documents.n_rows)
        summary = _marked(summary, featurizer, keep_text)
        topics = Topics(summary, leaves.levels if leaves.has_tree else _levels_over(summary))
        origin = Origin(source.name, source.columns, keep_text).after(source, summary)
        source.release()
        history = History().with_batch(origin.marks[-1], source, read)
        return cls(featurizer, method, leaves, topics, origin), Labels(read, topics), history

    def updated(self, source: Source, history: History) -> tuple["TopicModel", Labels, History]:
        """Learn from the documents that `history` lacks, and label all of them."""
        if self.embedder is not None and source.documents is not None:
            self.embedder.prepare(source.documents)
        origin = self.origin
        contents = dict(zip(origin.marks, origin.contents, strict=True))
        unseen = history.unseen(source, contents, partial(self.assign, source, assign_all=False))
        later, read = (self, None) if unseen is None else self._grown(unseen)
        # The last batch once more, as after an interruption, is no further step.
        if read is not None or source.digest != origin.digest:
            later = replace(later, origin=origin.after(source, later.topics.summary))
        if read is not None:
            _warn_of_missing_columns(origin, source)
            history = history.with_batch(later.origin.marks[-1], source, read)
        if read is not None and unseen is source:
            labels = Labels(read, later.topics)
        else:
            labels = later.assign(source, assign_all=False)
        source.release()
        return later, labels, history

    def _grown(self, source: Source) -> tuple["TopicModel", Reader]:
        featurizer, features = self.featurizer.extended(source)
        if _has_no_terms(features, self.featurizer, featurizer):
            fit = Fit(self.model, self.model.assign_blocks(features.rows))
        else:
            fit = self.method.update(self.model, features.rows)
        added, read = _described(features, featurizer, self.origin.keep_text, fit)
        summary = merge_summaries(self.topics.summary, added)
        summary = _marked(summary, featurizer, self.origin.keep_text)
        topics = self.topics.grown(summary, fit.model.levels)
        return replace(self, featurizer=featurizer, leaves=fit.model, topics=topics), read

    def assign(self, source: Source, assign_all: bool) -> Labels:
        if isinstance(self.featurizer, MatrixFeaturizer):
            rows = self.featurizer.rows_of(source.matrix)
            return Labels(labelling.label_rows(rows, self.leaves, assign_all), self.topics)
        assert source.documents is not None
        table = source.documents.only_table
        if self.embedder is not None and (table is None or len(table) > _EMBEDDED_AT_ONCE):
            self.leaves.check_can_predict(assign_all)
            self.embedder.prepare(source.documents)
            counts = self.text.vectorizer.transform(source.documents)
            features = self.text.features(source.documents.blocks(), counts)
            return Labels(labelling.label_features(features, self.leaves, assign_all), self.topics)
        read = labelling.label_documents(source.documents, self.labeller(assign_all))
        return Labels(read, self.topics)

    def labeller(self, assign_all: bool = False) -> labelling.Labeller:
        self.leaves.check_can_predict(assign_all)
        # A text with no known word resembles nothing. The largest leaf is the best guess.
        sizes = self.topics.summary.sizes
        fallback = int(sizes.argmax()) if len(sizes) else NOISE
        return labelling.Labeller(self.text, self.leaves.for_workers(), assign_all, fallback)

    @cached_property
    def model(self) -> Model:
        """The method's model, under the levels as they have been cut and edited."""
        return self.leaves.with_levels(self.topics.levels)

    @property
    def text(self) -> TextFeaturizer:
        self.check_has_text()
        return cast(TextFeaturizer, self.featurizer)

    @property
    def embedder(self) -> Embedder | None:
        featurizer = self.featurizer
        return featurizer.embedder if isinstance(featurizer, EmbeddingFeaturizer) else None

    def with_embedder(self, model: Any) -> "TopicModel":
        """Take the fit's embedding model from another place."""
        if not isinstance(self.featurizer, EmbeddingFeaturizer):
            raise ValueError(f"This model was fitted without {option('embed')}. Leave it out.")
        embedder = self.featurizer.embedder.replaced_by(model)
        return replace(self, featurizer=replace(self.featurizer, embedder=embedder))

    def check_has_text(self) -> None:
        if not isinstance(self.featurizer, TextFeaturizer):
            raise ValueError("This model was fitted on a matrix, so it knows no documents.")

    def open(self, source: Any, columns: dict[str, Any], *, dated: bool = False) -> Source:
        """Open new input like the fit's. Its times and groups are read only if `dated`."""
        if isinstance(source, Source):
            opened = source
        elif is_matrix(source):
            zero_based = getattr(self.featurizer, "zero_based", None)
            opened = Source.open(source, columns, self.leaves.n_features, zero_based)
        elif is_paths(source):
            return self.read(source, columns, dated=dated)
        else:
            found = columns_in(source)
            columns = with_usual_columns(columns, self.origin.columns, found, dated=dated)
            opened = Source.open(source, columns)
        if opened.kind != self.featurizer.kind:
            raise ValueError(
                f"This model was fitted on {self.featurizer.kind}, and cannot take {opened.kind}."
            )
        return opened

    def read(self, paths: Any, columns: dict[str, Any], *, dated: bool = False) -> Source:
        """As `open`, but a list of `str` is paths too."""
        alone = paths[0] if isinstance(paths, list | tuple) and len(paths) == 1 else paths
        if is_matrix(alone):
            return self.open(alone, columns)
        found = [*column_names(paths, encoding=columns.get("encoding")), "(file)", "(folder)"]
        columns = with_usual_columns(columns, self.origin.columns, found, dated=dated)
        return self.open(read_documents(paths, **columns), {})

    def to_record(self) -> ResultRecord:
        return {
            "featurizer": self.featurizer.to_record(),
            "method": self.method.to_record(),
            "model": self.model.to_record(),
            "topics": self.topics.to_record(),
            "origin": cast(OriginRecord, asdict(self.origin)),
        }

    @classmethod
    def from_record(cls, record: ResultRecord) -> "TopicModel":
        model, saved = model_from_record(record["model"]), record["origin"]
        featurizer = featurizer_from_record(record["featurizer"])
        topics = Topics.from_record(record["topics"], model.levels)
        topics = replace(topics, summary=_marked(topics.summary, featurizer, saved["keep_text"]))
        return cls(featurizer, method_from_record(record["method"]), model, topics, Origin(**saved))


def _warn_of_missing_columns(origin: Origin, source: Source) -> None:
    for key, table in (("time_column", "trends"), ("group_column", "groups")):
        if (name := origin.columns.get(key)) and not source.columns.get(key):
            logger.warning(
                "%s has no column %r, so the %s lack its documents. If the column has another "
                "name, give %s.",
                *(source.name, name, table, option(key)),
            )


def _marked(summary: Summary, featurizer: Featurizer, keep_text: bool) -> Summary:
    return summary if keep_text else without_text(summary, featurizer.words)


def _has_no_terms(features: Features, before: Featurizer, after: Featurizer) -> bool:
    """If no document of an update has a term, there is nothing to learn from, and each gets -1."""
    if not (isinstance(before, TextFeaturizer) and isinstance(after, TextFeaturizer)):
        return False
    uses = (part.vectorizer.document_frequency.sum() for part in (before, after))
    return features.rows is features.counts and len(set(uses)) == 1


def _described(
    features: Features, featurizer: Featurizer, keep_text: bool, fit: Fit
) -> tuple[Summary, Reader]:
    dimension = featurizer.dimension if isinstance(featurizer, VectorFeaturizer) else 0
    read, tally = labelling.label_fitted(features, fit, dimension)
    counts, documents, words = features.counts, features.documents, featurizer.words
    return summarize(tally, counts, documents=documents, words=words, keep_text=keep_text), read


def _levels_over(summary: Summary) -> Levels:
    """A tree and ids in order of size, for the clusters of a method that gives neither."""
    sizes = summary.sizes
    linkage: Floats = np.empty((0, 4))
    if len(sizes):
        weights = np.maximum(sizes, 1)
        means = summary.centers.multiply(1 / weights[:, None]).tocsr()
        linkage = tree.agglomerate(means, weights, "ward")
    return Levels.above(linkage, by_size(np.arange(len(sizes)), sizes), sizes)
