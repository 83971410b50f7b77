"""Methods by the names that users give, and models by the kinds that are saved.

Each is imported when it is asked for, so that a fit loads only its own.
"""

from collections.abc import Mapping
from dataclasses import fields
from pkgutil import resolve_name
from typing import Any

from dskclust._methods.method import Method
from dskclust._methods.model import Model
from dskclust._parameters import check_choice, option
from dskclust._store.schema.methods import MethodRecord, ModelRecord

ESTIMATORS = {
    "dsnn": "DSNN",
    "rachet": "RACHET",
    "snn": "SNN",
    "kmeans": "KMeans",
    "bisection": "GraphBisection",
}
_MODELS = {
    "profiles": "topics.model:ProfileModel",
    "shapes": "shapes.model:ShapeModel",
    "classic-dsnn": "papers.dsnn_tasks:ClassicModel",
    "snn": "papers.snn:SNNModel",
    "kmeans": "baselines.kmeans:CenterModel",
    "bisection": "baselines.bisection:BisectionModel",
}
# The parameters that only one variant of D-SNN has: that variant, and the value for "not set".
_ONE_DSNN_VARIANT = {
    "n_clusters": ("adaptive", None),
    "granularity": ("adaptive", 1),
    "min_shared": ("classic", "auto"),
    "min_samples": ("classic", "auto"),
    "master_min_shared": ("classic", "auto"),
    "master_min_samples": ("classic", "auto"),
    "sample_fraction": ("classic", 0.3),
    "mutual": ("classic", False),
}


def build_method(name: str, parameters: Mapping[str, Any]) -> Method:
    """The checked settings that a method's name and its estimator's parameters stand for."""
    check_choice("method", name, tuple(ESTIMATORS))
    check_choice("variant", parameters.get("variant", "adaptive"), ("adaptive", "classic"))
    kind = resolve_name(f"dskclust._methods.{_home(name, parameters)}")
    own = [field.name for field in fields(kind)]
    others = _ONE_DSNN_VARIANT if name == "dsnn" else {}
    for key in (key for key in parameters if key not in own):
        if key not in others:
            known = ", ".join(map(option, sorted({*own, *others})))
            raise ValueError(f"{ESTIMATORS[name]} has no option {option(key)}. It has: {known}.")
        variant, unset = others[key]
        if parameters[key] != unset:
            raise ValueError(f"{option(key)} has a meaning only with {option('variant', variant)}.")
    return kind(**{key: parameters[key] for key in own if key in parameters})


def _home(name: str, parameters: Mapping[str, Any]) -> str:
    match name, parameters.get("variant"), parameters.get("metric"):
        case "dsnn", "classic", _:
            return "papers.dsnn:ClassicDSNN"
        case "dsnn", _, "euclidean":
            return "shapes.dsnn:EuclideanDSNN"
        case "dsnn", _, _:
            return "topics.method:AdaptiveDSNN"
        case "rachet", "classic", _:
            return "papers.rachet:ClassicRACHET"
        case "rachet", _, _:
            return "topics.method:AdaptiveRACHET"
        case "snn", _, _:
            return "papers.snn:CentralSNN"
        case "kmeans", _, _:
            return "baselines.kmeans:ParallelKMeans"
    return "baselines.bisection:Bisection"


def method_from_record(record: MethodRecord) -> Method:
    return build_method(record["name"], record["parameters"])


def model_from_record(record: ModelRecord) -> Model:
    return resolve_name(f"dskclust._methods.{_MODELS[record['kind']]}").from_record(record)
