"""From format 3 to format 4."""

from typing import Any

import numpy as np


def migrate(kind: str, record: Any) -> Any:
    """Add the fields of format 4 to the record of a saved object of type `kind`, in place."""
    if (record.get("model") or {}).get("kind") == "profiles":
        record["model"] |= {"adjustments": [], "assigns_all": False, "waiting": None}
    if kind == "TfidfVectorizer":
        _vectorizer(record)
    if kind == "Result":
        _featurizer(record["featurizer"])
        _topics(record["topics"])
        origin = record["origin"]
        origin["contents"] = [None] * (len(origin["marks"]) - 1) + [origin["digest"]]
        origin["cuts_passages"] = False
        record["pins"] = {"keys": np.empty(0, np.uint64), "leaves": np.empty(0, np.int32)}
    return record


def _featurizer(record: Any) -> None:
    if record.get("vectorizer"):
        _vectorizer(record["vectorizer"])
    if record["kind"] == "text":
        record["doubts_unknown_words"] = False
    if "embedder" in record:
        record["embedder"] |= {"backend": "pytorch", "document_prompt": None, "query_prompt": None}


def _topics(record: Any) -> None:
    # Only the automatic names that had outlasted an edit or an update were saved.
    record["captions"] = [entry | {"keywords": None} for entry in record.pop("kept")["given"]]
    record["notes"] = []
    record["names"] |= {"listed": [], "titles": []}
    summary = record["summary"]
    summary |= dict.fromkeys(["spellings", "period", "title", "n_passages", "repeats"])
    summary["found_after"] = np.empty((0, 2), np.int64)
    summary["excerpts"]["passages"] = None
    if timeline := summary["timeline"]:
        timeline["groups"] = [""] * len(timeline["starts"])


def _vectorizer(record: Any) -> None:
    """It goes on reading text as it did."""
    if record["learnt"]:
        none = {"texts": [], "documents": np.zeros(0, np.int64)}
        record["learnt"] |= {
            "unstemmed_scripts": ["HEBREW"],
            "drops_contacts": False,
            "keeps_boilerplate": False,
            "left_out": none | {"is_estimate": False, "keeps_text": False},
        }
