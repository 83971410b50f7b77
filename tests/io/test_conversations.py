"""Lists of messages with roles are texts, in which only what was said counts."""

import json
import re
from pathlib import Path

import dask.bag
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import dskclust as dc
from dskclust.io import as_documents

CASES = Path(__file__).parents[1] / "cases"
TURNS = [("system", "Be kind"), ("user", "No ink"), ("assistant", "Buy some"), ("user", "Where?")]
SHAREGPT = {"user": "human", "assistant": "gpt", "system": "system"}
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
SHAPES = {
    "openai": [{"role": role, "content": text} for role, text in TURNS],
    "sharegpt": [{"from": SHAREGPT[role], "value": text} for role, text in TURNS],
    "parts": [{"role": r, "content": [{"type": "text", "text": t}, IMAGE]} for r, t in TURNS],
    "gemini": [{"role": role, "parts": [{"text": text}]} for role, text in TURNS],
}
BOTH, USER = "No ink\n\nBuy some\n\nWhere?", "No ink\n\nWhere?"


def texts(source, **options):
    return as_documents(source, **options).head(100)["text"].tolist()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("form", ["jsonl", "json", "parquet", "csv", "pandas", "arrow", "dicts"])
def test_only_what_was_said_counts(tmp_path, shape, form):
    rows = [{"customer": f"Ann Mary Lee {c}", "log": SHAPES[shape]} for c in ("Ash", "Elm", "Oak")]
    frame, path = pd.DataFrame(rows), tmp_path / f"chats.{form}"
    if form == "parquet":
        frame.to_parquet(path)
    elif form == "csv":
        frame.assign(log=frame["log"].map(json.dumps)).to_csv(path, index=False)
    else:
        frame.to_json(path, orient="records", lines=form == "jsonl")
    source = {"pandas": frame, "arrow": pa.Table.from_pylist(rows), "dicts": rows}.get(form, path)
    assert texts(source) == [BOTH] * 3
    assert texts(source, role="User") == [USER] * 3


@pytest.mark.parametrize(
    "written",
    [
        str,
        lambda chat: str(np.array(chat)),
        lambda chat: f" {json.dumps(chat)} ",
        lambda chat: json.dumps(chat, indent=1),
    ],
)
def test_conversations_as_people_save_them_in_csv(tmp_path, written):
    pd.DataFrame({"text": [written(SHAPES["openai"])]}).to_csv(tmp_path / "a.csv", index=False)
    assert texts(tmp_path / "a.csv") == [BOTH]
    assert texts(tmp_path / "a.csv", role="user") == [USER]


def test_a_conversation_that_was_cut_off_does_not_pass_for_one_side(tmp_path):
    whole = json.dumps(SHAPES["openai"])
    pd.DataFrame({"text": [whole, whole[:-9]]}).to_csv(tmp_path / "a.csv", index=False)
    assert texts(tmp_path / "a.csv") == [BOTH, whole[:-9]]
    with pytest.raises(ValueError, match=r"a\.csv, line 3: this list of messages is not valid"):
        texts(tmp_path / "a.csv", role="user")


def test_mixed_contents_and_missing_conversations(tmp_path):
    tools = [
        {"role": "assistant", "content": None, "tool_calls": [{"name": "look_up"}]},
        {"role": "tool", "content": "42"},
        {"role": "user", "content": [{"type": "tool_result", "content": "42"}]},
    ]
    chats = [SHAPES["openai"] + tools, SHAPES["parts"], [], None]
    path = tmp_path / "chats.jsonl"
    path.write_text("\n".join(json.dumps({"messages": chat}) for chat in chats))
    for source in (path, chats, pd.Series(chats), dask.bag.from_sequence(chats, npartitions=1)):
        assert texts(source) == [BOTH, BOTH, "", ""]
        assert texts(source, role="system") == ["Be kind", "Be kind", "", ""]


def test_a_chat_to_a_file_and_an_array_of_chats(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps({"messages": SHAPES["openai"]}))
    (tmp_path / "b.json").write_text(json.dumps([SHAPES["openai"], SHAPES["parts"]]))
    assert texts(tmp_path, role="user") == [USER] * 3
    assert texts(tmp_path / "a.json", text_column="content") == [text for _, text in TURNS]


def test_a_role_that_is_not_there_is_refused():
    with pytest.raises(ValueError, match=r"'agent'.*'gpt', 'human', 'system'"):
        as_documents([SHAPES["sharegpt"]], role="agent")
    with pytest.raises(ValueError, match="needs lists of messages"):
        as_documents(["[plain] text"], role="user")


def test_roles_and_types_of_parts_are_not_keywords():
    clusters = dc.cluster(CASES / "chat-parts.jsonl").clusters
    assert clusters["size"].tolist() == [20, 20, 20]
    assert not re.search(r"\b(text|user|assistant)\b", " ".join(map(str, clusters["keywords"])))


def test_a_model_remembers_its_role(tmp_path):
    def chat(asked, answered):
        return [{"role": "user", "content": asked}, {"role": "assistant", "content": answered}]

    topics = ["printer toner ink", "login password token"]
    rows = [{"messages": chat(f"{topics[i % 2]} w{i}x", "parcel courier")} for i in range(20)]
    dc.cluster(rows, role="user", output=tmp_path / "out")
    result = dc.load(tmp_path / "out")
    first, second = result.labels[:2]
    assert first != second
    new = [chat("toner", topics[1]), chat("password", topics[0])]
    pd.DataFrame({"other": new}).to_parquet(tmp_path / "new.parquet")
    for source in (new, tmp_path / "new.parquet", topics):
        assert result.predict(source).tolist() == [first, second]
    assert "parcel" not in dc.cluster(rows, like=result).clusters.to_csv()
