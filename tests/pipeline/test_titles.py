"""Titles from a language model, through the real client and a small local server."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest
from click.testing import CliRunner

import dskclust as dc
from dskclust._cli.commands import commands

pytest.importorskip("openai")

TROUBLES = ["I cannot log in", "The heater is not working", "My refund was never received"]
ENDINGS = ["", " today", " since Monday", ", please help", " on my laptop", " again"]
TEXTS = [trouble + ending for trouble in TROUBLES for ending in ENDINGS]


def main(arguments):
    return CliRunner().invoke(commands, arguments).exit_code


def titled(title):
    return 200, json.dumps({"title": title, "description": "People write about it."})


def by_keywords(question):
    return titled("About " + " ".join(question["keywords"][:3]))


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        question = json.loads(request["messages"][-1]["content"])
        self.server.questions.append(question)
        self.server.key = self.headers["Authorization"]
        status, content = self.server.answer(question)
        self.send_response(status)
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": content}}]}).encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.questions, server.answer = [], by_keywords
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def result():
    return dc.cluster(TEXTS, n_clusters=3)


def test_titles_are_saved_without_the_key_and_a_rerun_is_free(
    result, server, tmp_path, monkeypatch, caplog
):
    monkeypatch.setenv("OPENAI_API_KEY", "secret-key")
    result.rename({0: "Mine"}).name_with("m", api_base=server.url, output=tmp_path / "out")
    n_calls = len(server.questions)
    assert f"example texts to m at {server.url}. Calls: {n_calls}," in caplog.text
    assert server.key == "Bearer secret-key"
    assert not any(b"secret-key" in f.read_bytes() for f in tmp_path.rglob("*") if f.is_file())
    table = pd.read_csv(tmp_path / "out/clusters.csv")
    assert table["name"].str[:5].tolist() == ["Mine", "About", "About"]
    assert table["description"][1] == "People write about it."
    again = dc.load(tmp_path / "out").name_with("m", api_base=server.url)
    assert len(server.questions) == n_calls
    server.answer = lambda question: titled("Other")
    names = again.name_with("another", api_base=server.url).clusters["name"]
    assert names.str[:5].tolist() == ["Mine", "Other", "Other"]
    assert names.is_unique


def test_a_merge_costs_only_what_changed_and_shows_the_parts(result, server):
    # Clusters of two themes, since the union of a whole theme has its title already.
    apart = result.clusters.drop_duplicates("theme").index[:2].tolist()
    merged = result.name_with("m", api_base=server.url).merge(apart)
    assert merged.clusters["description"].tolist() == ["", "People write about it."]
    server.questions.clear()
    merged.name_with("m", api_base=server.url)
    assert server.questions
    for question in server.questions:
        assert all(part["name"].startswith("About") for part in question["parts"])


def test_titles_outlast_an_update(result, server):
    named = result.name_with("m", api_base=server.url)
    n_calls = len(server.questions)
    updated = named.update(["The heater is not working at night"])
    assert updated.clusters["name"].tolist() == named.clusters["name"].tolist()
    updated.name_with("m", api_base=server.url)
    assert len(server.questions) - n_calls < n_calls


@pytest.mark.parametrize(
    "answer",
    [
        *map(titled, ["=SUM(A1)", "<b>Bold</b>", "[a](b)", "", "long " * 30, 7]),
        *[(200, "Sure!"), (200, None), (500, ""), (401, "")],
    ],
)
def test_a_bad_reply_keeps_the_name_and_is_counted(result, server, caplog, answer):
    server.answer = lambda question: answer
    named = result.name_with("m", api_base=server.url)
    assert named.clusters["name"].tolist() == result.clusters["name"].tolist()
    assert "topics got no title" in caplog.text


def test_a_busy_server_is_asked_again(result, server):
    server.answer = lambda q: (429, "") if server.questions.count(q) < 3 else by_keywords(q)
    assert result.name_with("m", api_base=server.url).clusters["name"].str.match("About").all()


def test_the_command_sends_keywords_only_and_checks_its_output_first(result, server, tmp_path):
    result.save(tmp_path / "out")
    (tmp_path / "notes.txt").write_text("Mine")
    command = ["edit", str(tmp_path / "out"), "--name-with", "m", "--no-text", "-o"]
    assert main([*command, str(tmp_path / "new")]) == 2
    assert main([*command, str(tmp_path / "notes.txt"), "--api-base", server.url]) != 0
    assert not server.questions
    assert main([*command, str(tmp_path / "new"), "--api-base", server.url]) == 0
    assert {key for each in server.questions for key in each} <= {"keywords", "parts", "siblings"}
    assert dc.load(tmp_path / "new").clusters["name"].str.match("About").all()
