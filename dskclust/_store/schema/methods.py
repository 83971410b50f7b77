"""The saved records of methods, their models and their estimators."""

from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np
import scipy.sparse as sp

from dskclust._numeric import tree
from dskclust._numeric.levels import Levels
from dskclust._numeric.matrix import Block, Floats, Ints


class MethodRecord(TypedDict):
    """`name` is a value of ``method=``, and `parameters` have their documented names."""

    name: str
    parameters: dict[str, Any]


class RepeatsRecord(TypedDict):
    """The documents in each leaf and, for each repeat of the fit, in each leaf and group of it."""

    sizes: Floats
    overlaps: list[sp.csr_array]


class LevelsRecord(TypedDict):
    """A SciPy linkage over the leaves, and each leaf's ids."""

    linkage: Floats
    clusters: Ints
    themes: Ints
    repeats: RepeatsRecord | None


class _AnyModel(TypedDict):
    levels: LevelsRecord
    n_features: int


class SpaceRecord(TypedDict):
    """`name` is "terms", "directions" or "joint", whose rows hold a vector and then terms.

    `smoothing` is the corpus's share in a term profile, and grows among over `many_groups`.
    `prior_mass` is further corpus mass in each.
    `center` is taken from each unit vector.
    """

    name: str
    smoothing: float | None
    many_groups: int | None
    prior_mass: float | None
    center: Floats | None


class PinsRecord(TypedDict):
    """Sorted hashes of rows under `seed`, and the profile that each of those rows is given."""

    seed: int
    keys: Ints
    profiles: Ints


class ProfilesRecord(_AnyModel):
    """Each array from `sums` to `families` has a row for each profile.

    A profile gives its rows to one of `leaves`, is reached through one of `branches`, and has
    no rival within its own of `families`.
    """

    kind: Literal["profiles"]
    space: SpaceRecord
    idf: Floats | None
    column_weights: Floats
    sums: sp.csr_array
    sizes: Floats
    masses: Floats
    offsets: Floats
    leaves: Ints
    branches: Ints
    families: Ints
    pins: PinsRecord | None
    threshold: float
    typical_score: float
    typical_margin: float
    weak_evidence: float | None
    sure_score: float | None
    bytes_sent: int


class ShapesRecord(_AnyModel):
    """For each prototype: its leaf, the cluster that the fit gave it, and its reach."""

    kind: Literal["shapes"]
    prototypes: Block
    leaves: Ints
    groups: Ints
    reach: Floats


class ClassicDSNNRecord(_AnyModel):
    """The master's core points, what it made of its sample, and the values used."""

    kind: Literal["classic-dsnn"]
    core_rows: Block
    core_labels: Ints
    metric: str
    mutual: bool
    labels: Ints
    core_sample_indices: Ints
    sample_indices: Ints
    sample_labels: Ints
    n_partitions: int
    n_neighbors: int
    min_shared: int
    min_samples: int
    master_n_neighbors: int
    master_min_shared: int
    master_min_samples: int


class SNNRecord(_AnyModel):
    kind: Literal["snn"]
    labels: Ints
    core_sample_indices: Ints
    n_neighbors: int
    min_shared: int
    min_samples: int


class KMeansRecord(_AnyModel):
    kind: Literal["kmeans"]
    centers: Floats
    spherical: bool
    labels: Ints
    inertia: float
    n_steps: int


class BisectionRecord(_AnyModel):
    kind: Literal["bisection"]
    labels: Ints


ModelRecord: TypeAlias = (
    ProfilesRecord | ShapesRecord | ClassicDSNNRecord | SNNRecord | KMeansRecord | BisectionRecord
)


class RowsRecord(TypedDict):
    """What `DSNN.fit` and `RACHET.fit` keep of each row."""

    leaves: Ints
    confidence: Floats
    core_sample_indices: Ints | None


class EstimatorRecord(TypedDict):
    """`model` is None before a fit."""

    method: MethodRecord
    model: ModelRecord | None
    rows: RowsRecord | None
    feature_names: list[str] | None


_NAMES_1 = {
    "DSNN": "dsnn",
    "RACHET": "rachet",
    "SNN": "snn",
    "KMeans": "kmeans",
    "GraphBisection": "bisection",
}


def from_format_3(record: Any) -> Any:
    """Convert the `method` and `model` of an estimator's record, or of a result's."""
    return record


def from_format_1(old: dict[str, Any]) -> EstimatorRecord:
    """The record of an estimator, which format 1 saved as its parameters and attributes."""
    parameters = {key: old[key] for key in old if key != "type" and not key.endswith("_")}
    rows: RowsRecord | None = None
    if "leaf_labels_" in old:
        rows = {
            "leaves": old["leaf_labels_"],
            "confidence": old["confidence_"],
            "core_sample_indices": old.get("core_sample_indices_"),
        }
    model = _model_1(old)
    return {
        "method": {"name": _NAMES_1[old["type"]], "parameters": parameters},
        "model": model and model | {"n_features": old["n_features_in_"]},
        "rows": rows,
        "feature_names": list(old["feature_names_in_"]) if "feature_names_in_" in old else None,
    }


def _model_1(old: dict[str, Any]) -> Any:
    if model := old.get("model_"):
        if model["type"] == "ShapeModel":
            return _shapes_1(model)
        return _profiles_1(model) | {"bytes_sent": old.get("bytes_sent_", 0)}
    if "classic_" in old:
        return _classic_dsnn_1(old["classic_"])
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


def _profiles_1(old: dict[str, Any]) -> dict[str, Any]:
    weighting, sums, calibration = old["weighting"], old["sums"], old["calibration"]
    sizes, offsets, own = sums["sizes"], old["offsets"], np.arange(len(old["offsets"]), dtype="i4")
    space: dict[str, Any] = {
        "name": "directions",
        "smoothing": None,
        "many_groups": None,
        "prior_mass": None,
        "center": None,
    }
    if weighting["terms"]:
        # Format 1 left unsaid its smoothing, and a slight prior for large clusters.
        space |= {"name": "terms", "smoothing": 0.35, "prior_mass": 10.0}
        offsets = offsets + 0.02 * np.log(np.maximum(sizes, 1) / max(sizes.mean(), 1))
    return {
        "kind": "profiles",
        "levels": _tree_levels(old, sums["sizes"]),
        "space": space,
        "idf": weighting["idf"] if len(weighting["idf"]) else None,
        "column_weights": weighting["columns"],
        "sums": sums["vectors"],
        "sizes": sums["sizes"],
        "masses": sums["masses"],
        "offsets": offsets,
        "leaves": own,
        "branches": np.zeros_like(own),
        "families": own,
        "pins": None,
        "weak_evidence": None,
        "sure_score": None,
        "threshold": calibration["threshold"],
        "typical_score": calibration["typical_score"],
        "typical_margin": calibration["typical_margin"],
    }


def _shapes_1(old: dict[str, Any]) -> dict[str, Any]:
    return {
        "kind": "shapes",
        "levels": _tree_levels(old, np.bincount(old["leaves"])),
        "prototypes": old["prototypes"],
        "leaves": old["leaves"],
        "groups": old["leaf_clusters"][old["leaves"]],
        "reach": old["reach"],
    }


def _classic_dsnn_1(old: dict[str, Any]) -> dict[str, Any]:
    merged = old["model"] | old
    record = {key: merged[key] for key in merged if key not in ("type", "model")}
    levels = _flat_levels(record["core_labels"].max(initial=-1) + 1)
    return record | {"kind": "classic-dsnn", "levels": levels}


def _tree_levels(old: dict[str, Any], sizes: Ints | Floats) -> LevelsRecord:
    linkage, clusters = old["linkage"], old["leaf_clusters"]
    themes = Levels.above(linkage, clusters, sizes).themes
    return {"linkage": linkage, "clusters": clusters, "themes": themes, "repeats": None}


def _flat_levels(n_leaves: int) -> LevelsRecord:
    leaves = np.arange(n_leaves, dtype=np.int32)
    return {"linkage": tree.flat(n_leaves), "clusters": leaves, "themes": leaves, "repeats": None}
