"""Everything that a fit leaves behind, apart from the labels: what `model/` holds."""

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, cast

from dskclust._describe import Summary, without_text
from dskclust._embedding import Embedder
from dskclust._methods import Method, Model, method_from_record, model_from_record
from dskclust._numeric.matrix import NOISE
from dskclust._parameters import option
from dskclust._store.schema.result import OriginRecord, ResultRecord, mark_for
from dskclust.io import Documents, column_names, read_documents
from dskclust.pipeline.editing.topics import Topics
from dskclust.pipeline.inputs.features import (
    EmbeddingFeaturizer,
    Features,
    Featurizer,
    MatrixFeaturizer,
    TextFeaturizer,
    featurizer_from_record,
)
from dskclust.pipeline.inputs.sources import (
    Source,
    columns_in,
    is_matrix,
    is_paths,
    with_usual_columns,
)
from dskclust.pipeline.labelling.labeller import Labeller, by_document, label
from dskclust.pipeline.labelling.labels import Labels
from dskclust.pipeline.labelling.passages import assign_rows
from dskclust.pipeline.labelling.pins import Pins

_EMBEDDED_AT_ONCE = 64
"""Up to this many texts are embedded in the calling thread, with no stage."""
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
    cuts_passages: bool = False

    def after(self, source: Source, summary: Summary) -> "Origin":
        """The origin of a model that has learnt from `source` too."""
        columns, digest = self.columns, source.digest
        # Remember whether the day or the month comes first, as a later batch may not show it.
        if source.documents is not None and not columns.get("time_format"):
            columns = columns | {"time_format": source.documents.blocks().date_order}
        mark = mark_for(f"{self.marks} {digest}", summary.sizes, summary.leaf_totals)
        name = self.name.removesuffix(_UPDATED) + _UPDATED if self.marks else self.name
        marks, contents = [*self.marks, mark], [*self.contents, source.content]
        return replace(
            self, name=name, columns=columns, marks=marks, digest=digest, contents=contents
        )


@dataclass(frozen=True, eq=False)
class TopicModel:
    """`featurizer` makes a document's row, `leaves` assigns it, and `topics` groups the leaves."""

    featurizer: Featurizer
    method: Method
    leaves: Model
    topics: Topics
    origin: Origin
    pins: Pins = field(default_factory=Pins)
    """The documents whose leaves a person has decided, which `leaves` have no say in."""

    @property
    def labels_mark(self) -> str:
        """Ties saved labels to this model: the latest input's mark, then "+" and any pins'."""
        return self.origin.marks[-1] + (f"+{self.pins.token}" if self.pins else "")

    def assign(self, source: Source, assign_all: bool = False) -> Labels:
        """Label any input that `open` has accepted."""
        self.leaves.check_can_predict(assign_all)
        documents = source.documents
        table = None if documents is None else documents.only_table
        if table is not None and (self.embedder is None or len(table) <= _EMBEDDED_AT_ONCE):
            return Labels(self.labeller(assign_all).label(table), self.topics)
        if documents is not None and self.embedder is None:
            return Labels(label(source, self.labeller(assign_all)), self.topics)
        units = self.units_of(source)
        assigned = assign_rows(self.leaves, units, self.features_of(units).rows, assign_all)
        labels = label(units, self.pins.apply_blocks(units, assigned))
        return Labels(by_document(units, labels, self.topics.levels), self.topics)

    def units_of(self, source: Source) -> Source:
        """What the leaves assign: the source, or its passages."""
        return source.in_passages() if self.origin.cuts_passages else source

    def features_of(self, source: Source) -> Features:
        """Stage the features of a source, and learn nothing from it."""
        if isinstance(self.featurizer, MatrixFeaturizer):
            rows, expected = self.featurizer.rows_of(source.matrix), self.leaves.n_features
            if rows.n_features != expected:
                raise ValueError(f"X has {rows.n_features} features, but the model has {expected}.")
            return Features(rows, rows)
        assert source.documents is not None
        if self.embedder is not None:
            self.embedder.prepare(source.documents)
        return self.text.features(source.documents.blocks(), self.text.staged_counts(source))

    def labeller(self, assign_all: bool = False) -> Labeller:
        self.leaves.check_can_predict(assign_all)
        # A text with no known word resembles nothing. The largest leaf is the best guess.
        sizes = self.topics.summary.sizes
        fallback = int(sizes.argmax()) if len(sizes) else NOISE
        cuts = self.leaves if self.origin.cuts_passages else None
        return Labeller(self.text, self.leaves.for_workers(), assign_all, fallback, self.pins, cuts)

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

    def check_can_be_corrected(self) -> None:
        self.check_has_text()
        self.method.check_can_be_taught()
        if self.origin.cuts_passages:
            raise ValueError(
                f"A model that was fitted with {option('passages')} cannot be reviewed or "
                "corrected, as a document has several topics. To teach it, fit again with "
                f"{option('like')} and {option('label_column')}, and label documents of one topic."
            )

    def check_has_columns(self, documents: Documents) -> None:
        """Counting the fit's documents again without their times or groups would lose those."""
        for key in ("time_column", "group_column"):
            name = self.origin.columns.get(key)
            if name and len(self.origin.marks) == 1 and not getattr(documents, key):
                raise ValueError(f"{documents.name} lacks the fit's column {name!r}. Add it.")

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
            "pins": self.pins.to_record(),
        }

    @classmethod
    def from_record(cls, record: ResultRecord) -> "TopicModel":
        model, saved = model_from_record(record["model"]), record["origin"]
        featurizer = featurizer_from_record(record["featurizer"])
        topics = Topics.from_record(record["topics"], model.levels)
        topics = replace(
            topics, summary=with_text_policy(topics.summary, featurizer, saved["keep_text"])
        )
        method, pins = method_from_record(record["method"]), Pins(**record["pins"])
        return cls(featurizer, method, model, topics, Origin(**saved), pins)


def with_text_policy(summary: Summary, featurizer: Featurizer, keep_text: bool) -> Summary:
    """Unless text is kept, the summary must hide rare words and groups."""
    return summary if keep_text else without_text(summary, featurizer.words)
