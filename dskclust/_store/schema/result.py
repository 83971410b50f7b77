"""The record in the `model/` of a fit's output."""

import hashlib
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np

from dskclust._numeric.levels import Levels
from dskclust._numeric.matrix import Floats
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


class EmbedderRecord(TypedDict):
    """`name` is a model's on the hub, with its `revision`; or a folder; or an object's class.

    `probe` is the model's vector for a fixed sentence, by which another model is told from it.
    Texts are cut to `max_characters`. A prompt goes before each text. None stands for the model's
    default prompt, if it has one.
    """

    name: str
    revision: str | None
    is_object: bool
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

    `columns` holds options such as `text_column`, and nothing for a matrix. There is one of the
    `marks` for the fit and for each update, which is also in the footer of its labels. `digest`
    stands for the texts of the last of those inputs in their order. `contents` stand for those of
    each in any order, where they are known.
    """

    name: str
    columns: dict[str, Any]
    keep_text: bool
    marks: list[str]
    digest: str | None
    contents: list[str | None]


class ResultRecord(TypedDict):
    featurizer: FeaturizerRecord
    method: methods.MethodRecord
    model: methods.ModelRecord
    topics: TopicsRecord
    origin: OriginRecord


def mark_for(digest: str | None, sizes: Any, leaf_totals: Any) -> str:
    """Tell fits apart by their input and by what each of their leaves holds."""
    parts = (str(digest).encode(), sizes.tobytes(), leaf_totals.tobytes())
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]


def from_format_3(old: Any) -> Any:
    """Convert the record of a result, each part by its own schema."""
    featurizer, topics = dict(old["featurizer"]), dict(old["topics"])
    for part in ("vectorizer", "transformer"):
        if featurizer.get(part):
            featurizer[part] = text.from_format_3(featurizer[part])
    if featurizer["kind"] == "text":
        featurizer["doubts_unknown_words"] = False
    if "embedder" in featurizer:
        featurizer["embedder"] |= {"document_prompt": None, "query_prompt": None}
    topics["summary"] = summary.from_format_3(topics["summary"])
    # Only the automatic names that had outlasted an edit or an update were saved.
    topics["captions"] = [entry | {"keywords": None} for entry in topics.pop("kept")["given"]]
    topics["notes"] = []
    origin = old["origin"]
    origin = origin | {"contents": [None] * (len(origin["marks"]) - 1) + [origin["digest"]]}
    parts = {"featurizer": featurizer, "topics": topics, "origin": origin}
    return methods.from_format_3(old) | parts


def from_format_1(old: dict[str, Any]) -> Any:
    """Give format 3. Format 1 had no themes, names or digest, and a cut beside its estimator."""
    estimator, described = methods.from_format_1(old["estimator"]), old["summary"]
    linkage = np.asarray(old["linkage"], np.float64).reshape(-1, 4)
    levels = Levels.above(linkage, old["leaf_clusters"].astype(np.int32), described["sizes"])
    model: Any = estimator["model"]
    model["levels"] = methods.LevelsRecord(
        linkage=linkage, clusters=levels.clusters, themes=levels.themes, repeats=None
    )
    no_names = summary.NamesRecord(given=[], hidden=[])
    return {
        "featurizer": _featurizer_1(old, model["n_features"]),
        "method": estimator["method"],
        "model": model,
        "topics": {
            "summary": summary.from_format_1(described),
            "names": no_names,
            "kept": no_names,
            "n_issued": {},
        },
        "origin": {
            "name": old["name"],
            "columns": old["columns"],
            "keep_text": old["keep_text"],
            "marks": [mark_for(None, described["sizes"], described["leaf_totals"])],
            "digest": None,
        },
    }


def _featurizer_1(old: dict[str, Any], n_features: int) -> FeaturizerRecord:
    part: Any = old["vectorizer"] and text.from_format_1(old["vectorizer"])
    if not old["columns"]:
        return {"kind": "matrix", "transformer": part, "terms": old["terms"], "zero_based": None}
    if old["columns"]["vector_column"]:
        return {"kind": "vectors", "vectorizer": part, "dimension": n_features}
    return {"kind": "text", "vectorizer": part}
