"""From format 3 to format 4."""

from typing import Any

import numpy as np


def migrate(kind: str, old: Any) -> Any:
    """The record of a saved object of type `kind`."""
    if (old.get("model") or {}).get("kind") == "profiles":
        old = old | {
            "model": old["model"] | {"adjustments": [], "assigns_all": False, "waiting": None}
        }
    if kind == "Result":
        return _result(old)
    return _text_model(old) if kind in ("TfidfTransformer", "TfidfVectorizer") else old


def _result(old: Any) -> Any:
    featurizer, topics = dict(old["featurizer"]), dict(old["topics"])
    for part in ("vectorizer", "transformer"):
        if featurizer.get(part):
            featurizer[part] = _text_model(featurizer[part])
    if featurizer["kind"] == "text":
        featurizer["doubts_unknown_words"] = False
    if "embedder" in featurizer:
        featurizer["embedder"] |= {
            "backend": "pytorch",
            "document_prompt": None,
            "query_prompt": None,
        }
    topics["summary"] = _summary(topics["summary"])
    # Only the automatic names that had outlasted an edit or an update were saved.
    topics["captions"] = [entry | {"keywords": None} for entry in topics.pop("kept")["given"]]
    topics["notes"] = []
    topics["names"] |= {"listed": [], "titles": []}
    origin = old["origin"]
    origin = origin | {"contents": [None] * (len(origin["marks"]) - 1) + [origin["digest"]]}
    origin |= {"cuts_passages": False}
    pins = {"keys": np.empty(0, np.uint64), "leaves": np.empty(0, np.int32)}
    parts = {"featurizer": featurizer, "topics": topics, "origin": origin, "pins": pins}
    return old | parts


def _summary(record: Any) -> Any:
    if timeline := record["timeline"]:
        record = record | {"timeline": timeline | {"groups": [""] * len(timeline["starts"])}}
    added = {"spellings": None, "period": None, "title": None, "n_passages": None, "repeats": None}
    added |= {"excerpts": record["excerpts"] | {"passages": None}}
    return record | added | {"found_after": np.empty((0, 2), np.int64)}


def _text_model(record: Any) -> Any:
    """A vectorizer or a transformer, which goes on reading text as it did."""
    if not record.get("learnt"):
        return record
    unlisted = {
        "texts": [],
        "documents": np.zeros(0, np.int64),
        "is_estimate": False,
        "keeps_text": False,
    }
    added = {
        "unstemmed_scripts": ["HEBREW"],
        "drops_contacts": False,
        "keeps_boilerplate": False,
        "left_out": unlisted,
    }
    return record | {"learnt": record["learnt"] | added}
