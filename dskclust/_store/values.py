"""Records as JSON, with their arrays set aside.

What JSON lacks is written as an object whose one key starts with "$".
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import scipy.sparse as sp

_FUNCTION_KEYS = ("tokenizer", "preprocessor", "analyzer", "strip_accents")


def encode(value: Any, arrays: dict[str, Any], key: str = "the object") -> Any:
    """Return JSON values, and add to `arrays`. `key` is the name under which `value` stands."""

    def each(items: Any) -> list[Any]:
        return [item if type(item) is str else encode(item, arrays, key) for item in items]

    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"$float": str(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return each(value)
    if isinstance(value, tuple):
        return {"$tuple": each(value)}
    if isinstance(value, Mapping) and all(isinstance(name, str) for name in value):
        return {name: encode(item, arrays, name) for name, item in value.items()}
    if isinstance(value, np.ndarray) and value.dtype != object:
        arrays[name := f"a{len(arrays)}"] = value
        return {"$array": name}
    if sp.issparse(value):
        value = value.tocsr()
        return {"$csr": each([value.data, value.indices, value.indptr, value.shape[1]])}
    if isinstance(value, np.random.RandomState):
        return {"$random": each(value.get_state())}
    if callable(value) and key in _FUNCTION_KEYS:
        return {"$function": key}
    raise ValueError(f"Cannot save {key}, which is a {type(value).__name__}.")


def decode(node: Any, arrays: Mapping[str, Any], function: Callable[[str], Any]) -> Any:
    """Undo `encode`. `function` gives the user's function for a parameter's name."""
    builders: dict[str, Callable[[Any], Any]] = {
        "$array": lambda name: arrays[name],
        "$csr": _checked_csr,
        "$float": float,
        "$function": function,
        "$random": _random_state,
        "$tuple": tuple,
        # Only format 1 has these.
        "$dict": dict,
        "$dtype": lambda name: np.dtype(name).type,
        "$objects": lambda items: np.array(items, dtype=object),
        "$set": frozenset,
    }

    def built(node: Any) -> Any:
        if isinstance(node, list):
            return [item if type(item) is str else built(item) for item in node]
        if not isinstance(node, dict):
            return node
        if (tag := next(iter(node), "")).startswith("$"):
            return builders[tag](built(node[tag]))
        return {key: built(item) for key, item in node.items()}

    return built(node)


def _checked_csr(parts: list[Any]) -> sp.csr_array:
    data, indices, indptr, n_columns = parts
    matrix = sp.csr_array((data, indices, indptr), shape=(len(indptr) - 1, n_columns))
    matrix.check_format(full_check=True)
    return matrix


def _random_state(state: list[Any]) -> np.random.RandomState:
    generator = np.random.RandomState()
    generator.set_state(tuple(state))
    return generator
