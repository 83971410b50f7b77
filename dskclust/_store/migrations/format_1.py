"""From format 1 to format 3. Format 2 was never released."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy.sparse as sp

from dskclust._numeric import tree
from dskclust._numeric.levels import Levels
from dskclust._numeric.matrix import Floats, Ints
from dskclust._store.schema.result import mark_for

Record = dict[str, Any]

_METHOD_NAMES = {
    "DSNN": "dsnn",
    "RACHET": "rachet",
    "SNN": "snn",
    "KMeans": "kmeans",
    "GraphBisection": "bisection",
}


def retagged(node: Any) -> Any:
    """A tree of format 1 in today's notation. An instance becomes a plain record with a `type`."""
    if isinstance(node, list):
        return [retagged(item) for item in node]
    if not isinstance(node, dict):
        return node
    ((tag, body),) = node.items()
    if tag != "instance":
        return {f"${tag}": retagged(body)}
    items = body["fields"] | body["fitted"]
    return {"type": body["type"]} | {key: retagged(item) for key, item in items.items()}


def migrate(old: Record) -> tuple[str, Record]:
    """The type and the record of a saved object, once it is `retagged` and decoded."""
    kind = old["type"]
    if kind == "TopicModel":
        return "Result", _result(old)
    return kind, _estimator(old) if kind in _METHOD_NAMES else _text_model(old)


def _same(old: Record, *names: str) -> Record:
    """The fields that did not change."""
    return {name: old[name] for name in names}


def _result(old: Record) -> Any:
    """Format 1 had no themes, names or digest, and a cut beside its estimator."""
    estimator, described = _estimator(old["estimator"]), old["summary"]
    linkage = np.asarray(old["linkage"], np.float64).reshape(-1, 4)
    levels = _tree_levels(linkage, old["leaf_clusters"].astype(np.int32), described["sizes"])
    model = estimator["model"] | {"levels": levels}
    mark = mark_for(None, described["sizes"], described["leaf_totals"])
    return {
        "featurizer": _featurizer(old, model["n_features"]),
        "method": estimator["method"],
        "model": model,
        "topics": {
            "summary": _summary(described),
            "names": {"given": [], "hidden": []},
            "kept": {"given": []},
            "n_issued": {},
        },
        "origin": _same(old, "name", "columns", "keep_text") | {"marks": [mark], "digest": None},
    }


def _featurizer(old: Record, n_features: int) -> Record:
    part: Any = old["vectorizer"] and _text_model(old["vectorizer"])
    if not old["columns"]:
        return {"kind": "matrix", "transformer": part, "terms": old["terms"], "zero_based": None}
    if old["columns"]["vector_column"]:
        return {"kind": "vectors", "vectorizer": part, "dimension": n_features}
    return {"kind": "text", "vectorizer": part}


def _estimator(old: Record) -> Record:
    """The record of an estimator, which format 1 saved as its parameters and attributes."""
    parameters = {key: old[key] for key in old if key != "type" and not key.endswith("_")}
    rows: Record | None = None
    if "leaf_labels_" in old:
        rows = {
            "leaves": old["leaf_labels_"],
            "confidence": old["confidence_"],
            "core_sample_indices": old.get("core_sample_indices_"),
        }
    model = _model(old)
    return {
        "method": {"name": _METHOD_NAMES[old["type"]], "parameters": parameters},
        "model": model and model | {"n_features": old["n_features_in_"]},
        "rows": rows,
        "feature_names": list(old["feature_names_in_"]) if "feature_names_in_" in old else None,
    }


def _model(old: Record) -> Any:
    if model := old.get("model_"):
        if model["type"] == "ShapeModel":
            return _shapes(model)
        return _profiles(model) | {"bytes_sent": old.get("bytes_sent_", 0)}
    if "classic_" in old:
        return _classic_dsnn(old["classic_"])
    if "labels_" not in old:
        return None
    flat = {"labels": old["labels_"], "levels": _flat_levels(old["labels_"].max() + 1)}
    if old["type"] == "SNN":
        names = "core_sample_indices", "n_neighbors", "min_shared", "min_samples"
        return flat | {"kind": "snn"} | {name: old[f"{name}_"] for name in names}
    if old["type"] == "KMeans":
        return flat | {
            "kind": "kmeans",
            "centers": old["cluster_centers_"],
            "spherical": old["metric"] == "cosine",
            "inertia": old["inertia_"],
            "n_steps": old["n_iter_"],
        }
    return flat | {"kind": "bisection"}


def _profiles(old: Record) -> Record:
    weighting, sums = old["weighting"], old["sums"]
    sizes, offsets, own = sums["sizes"], old["offsets"], np.arange(len(old["offsets"]), dtype="i4")
    space: Record = dict.fromkeys(["smoothing", "many_groups", "prior_mass", "center"])
    space["name"] = "directions"
    if weighting["terms"]:
        # Format 1 left unsaid its smoothing, and a slight prior for large clusters.
        space |= {"name": "terms", "smoothing": 0.35, "prior_mass": 10.0}
        offsets = offsets + 0.02 * np.log(np.maximum(sizes, 1) / max(sizes.mean(), 1))
    return {
        "kind": "profiles",
        "levels": _tree_levels(old["linkage"], old["leaf_clusters"], sizes),
        "space": space,
        "idf": weighting["idf"] if len(weighting["idf"]) else None,
        "column_weights": weighting["columns"],
        "sums": sums["vectors"],
        "sizes": sizes,
        "masses": sums["masses"],
        "offsets": offsets,
        "leaves": own,
        "branches": np.zeros_like(own),
        "families": own,
        "pins": None,
        "weak_evidence": None,
        "sure_score": None,
        **_same(old["calibration"], "threshold", "typical_score", "typical_margin"),
    }


def _shapes(old: Record) -> Record:
    return _same(old, "prototypes", "leaves", "reach") | {
        "kind": "shapes",
        "levels": _tree_levels(old["linkage"], old["leaf_clusters"], np.bincount(old["leaves"])),
        "groups": old["leaf_clusters"][old["leaves"]],
    }


def _classic_dsnn(old: Record) -> Record:
    merged = old["model"] | old
    record = {key: merged[key] for key in merged if key not in ("type", "model")}
    levels = _flat_levels(record["core_labels"].max(initial=-1) + 1)
    return record | {"kind": "classic-dsnn", "levels": levels}


def _tree_levels(linkage: Floats, clusters: Ints, sizes: Ints | Floats) -> Record:
    themes = Levels.above(linkage, clusters, sizes).themes
    return {"linkage": linkage, "clusters": clusters, "themes": themes, "repeats": None}


def _flat_levels(n_leaves: int) -> Record:
    leaves = np.arange(n_leaves, dtype=np.int32)
    return {"linkage": tree.flat(n_leaves), "clusters": leaves, "themes": leaves, "repeats": None}


def _summary(old: Record) -> Record:
    """Format 1 knew nothing of negations, word forms, times or groups."""
    counts, terms = old["counts"], _same(old["vocabulary"], "columns", "names", "weights")
    return _same(old, "sizes", "n_noise", "counts", "leaf_totals", "term_totals", "centers") | {
        "negated": sp.csr_array(counts.shape, dtype=np.float32),
        "families": None,
        "vocabulary": terms | {"negated": [""] * len(terms["names"])},
        "phrases": _phrases(old["phrases"], counts.shape[1]),
        "excerpts": _excerpts(old["examples"], old["points"], counts.shape[0]),
        "timeline": None,
        "groups": None,
    }


def _phrases(old: Record, n_terms: int) -> Record:
    """A phrase had a column for each of its terms, with much the same counts."""
    names, first, numbers = np.unique(
        np.array(old["names"], dtype=object), return_index=True, return_inverse=True
    )
    ones = np.ones(len(numbers), np.float32)
    return {
        "names": names.tolist(),
        "is_form": np.zeros(len(names), bool),
        "is_negative": np.zeros(len(names), bool),
        "terms": sp.csr_array((ones, (numbers, old["terms"])), shape=(len(names), n_terms)),
        "counts": old["counts"][:, first],
    }


def _excerpts(examples: Record, points: Record, n_leaves: int) -> Record:
    """Examples and points of the map were two lists. A point knew its most similar other leaf."""
    leaves, keys, scores, neighbors = (
        np.concatenate([examples[name], points[name]])
        for name in ("leaves", "keys", "scores", "neighbors")
    )
    ids, texts = examples["ids"] + points["ids"], examples["texts"] + points["texts"]
    ranks = np.full(len(leaves), -1, np.int8)
    own = examples["leaves"]
    ranks[: len(own)] = np.arange(len(own)) - np.searchsorted(own, own)
    rows, others = np.arange(len(leaves)), np.flatnonzero(neighbors >= 0)
    likeness = sp.csr_array(
        (
            np.concatenate([scores.clip(0.01), np.full(len(others), 0.05)]).astype(np.float32),
            (np.concatenate([rows, others]), np.concatenate([leaves, neighbors[others]])),
        ),
        shape=(len(leaves), n_leaves),
    )
    kept = np.unique(np.rec.fromarrays([leaves, keys]), return_index=True)[1]
    return {
        "leaves": leaves[kept],
        "keys": keys[kept],
        "typicality": scores[kept],
        "ranks": ranks[kept],
        "ids": [ids[i] for i in kept],
        "texts": [texts[i] for i in kept],
        "times": np.full(len(kept), "NaT", "datetime64[s]").astype(np.int64),
        "groups": [""] * len(kept),
        "likeness": likeness[kept],
        "places": None,
    }


def _text_model(old: Record) -> Any:
    if old["type"] == "TfidfVectorizer":
        learnt = _learnt(old) if "terms_" in old else None
        return {"settings": _settings(old), "learnt": learnt}
    names = old.get("feature_names_in_")
    return {
        "weights": _weights(old),
        "document_frequency": old.get("document_frequency_"),
        "n_documents": old.get("n_documents_", 0),
        "feature_names": None if names is None else list(names),
    }


def _weights(old: Record) -> Record:
    same = _same(old, "norm", "use_idf", "smooth_idf", "sublinear_tf", "weighting", "block_format")
    return same | {"dtype": np.dtype(old["dtype"]).name, "lazy": True}


def _settings(old: Record) -> Record:
    stop_words, vocabulary = old["stop_words"], old["vocabulary"]
    if isinstance(vocabulary, Mapping):
        vocabulary = sorted(vocabulary, key=vocabulary.__getitem__)
    return {
        **_same(old, "lowercase", "strip_accents", "preprocessor", "tokenizer", "analyzer"),
        **_same(old, "token_pattern", "min_df", "max_df", "max_features", "binary"),
        "stop_words": stop_words if isinstance(stop_words, str | None) else _listed(stop_words),
        "extra_stop_words": None,
        "stem": False,
        "symbols": False,
        "drop_boilerplate": False,
        "ngram_range": list(old["ngram_range"]),
        "vocabulary": None if vocabulary is None else _listed(vocabulary),
        "weights": _weights(old),
    }


def _learnt(old: Record) -> Record:
    return {
        "languages": old["languages_"],
        "main_languages": [],
        "drops_quotes": False,
        "boilerplate": np.zeros(0, np.uint64),
        "terms": _same(old["terms_"], "data", "offsets"),
        "words": None,
        "document_frequency": old["document_frequency_"],
        "n_documents": old["n_documents_"],
    }


def _listed(words: Any) -> list[str]:
    return sorted(words) if isinstance(words, frozenset) else [str(word) for word in words]
