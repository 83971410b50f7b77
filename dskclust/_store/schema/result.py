"""The record in the `model/` of a fit's output."""

import hashlib
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np
from numpy.typing import NDArray

from dskclust._numeric.matrix import Floats, Ints
from dskclust._store.schema import methods, summary, text


class TextFeaturizerRecord(TypedDict):
    kind: Literal["text"]
    vectorizer: text.VectorizerRecord
    doubts_unknown_words: bool


class VectorFeaturizerRecord(TypedDict):
    """The vectors of a column are clustered. The vectorizer counts words for the keywords."""

    kind: Literal["vectors"]
    vectorizer: text.VectorizerRecord
    dimension: int


Backend: TypeAlias = Literal["openvino-int8", "pytorch"]
"""What makes the vectors: OpenVINO in 8 bits, or the model as it is, which any object is."""


class EmbedderRecord(TypedDict):
    """`name` is a model's on the hub, with its `revision`; or a folder; or an object's class.

    `probe` is the model's unquantised vector for a fixed sentence, which tells it from others.
    Texts are cut to `max_characters`. A prompt goes before each text. None stands for the model's
    default prompt, if it has one.
    """

    name: str
    revision: str | None
    is_object: bool
    backend: Backend
    probe: Floats
    max_characters: int | None
    document_prompt: str | None
    query_prompt: str | None


class EmbeddingFeaturizerRecord(TypedDict):
    """A row is the embedder's vector, followed by the term counts if `with_terms`."""

    kind: Literal["embedding"]
    vectorizer: text.VectorizerRecord
    embedder: EmbedderRecord
    with_terms: bool


class MatrixFeaturizerRecord(TypedDict):
    """`terms` name the columns. `zero_based` is the index base of an svmlight file."""

    kind: Literal["matrix"]
    transformer: text.TransformerRecord | None
    terms: list[str] | None
    zero_based: bool | None


FeaturizerRecord: TypeAlias = (
    TextFeaturizerRecord
    | EmbeddingFeaturizerRecord
    | VectorFeaturizerRecord
    | MatrixFeaturizerRecord
)


class CaptionRecord(TypedDict):
    """The automatic name and the keywords of a topic, or with the level "node" of a node."""

    level: str
    id: int
    name: str
    keywords: list[str] | None


class NoteRecord(TypedDict):
    """A cell of a column that a person added to a table of topics."""

    level: str
    id: int
    column: str
    text: str


class TopicsRecord(TypedDict):
    """The levels are in the model's record.

    `names` are a person's. `n_issued` tells, for themes and clusters, how many ids have ever been
    used.
    """

    summary: summary.SummaryRecord
    names: summary.NamesRecord
    captions: list[CaptionRecord]
    notes: list[NoteRecord]
    n_issued: dict[str, int]


class OriginRecord(TypedDict):
    """What the model has learnt from.

    `columns` holds options such as `text_column`, and nothing for a matrix. `marks` has an id for
    the fit and one for each update, which is also in the footer of its labels. `digest` is a hash
    of the last input's texts, in their order. `contents` has a hash of each input's texts that
    ignores their order, or None where it is unknown. A model that `cuts_passages` has learnt from
    passages, and cuts every document that it labels.
    """

    name: str
    columns: dict[str, Any]
    keep_text: bool
    marks: list[str]
    digest: str | None
    contents: list[str | None]
    cuts_passages: bool


class PinsRecord(TypedDict):
    """The leaves of the documents that a person has labelled, by sorted hashes of their texts."""

    keys: NDArray[np.uint64]
    leaves: Ints


class ResultRecord(TypedDict):
    featurizer: FeaturizerRecord
    method: methods.MethodRecord
    model: methods.ModelRecord
    topics: TopicsRecord
    origin: OriginRecord
    pins: PinsRecord


def mark_for(digest: str | None, sizes: Any, leaf_totals: Any) -> str:
    """Tell fits apart by their input and by what each of their leaves holds."""
    parts = (str(digest).encode(), sizes.tobytes(), leaf_totals.tobytes())
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]
