"""A search reads all of a document, and the names that a person gave."""

from pathlib import Path

import pytest

import dskclust as dc
from tests.topics import topic_corpus

CASES = Path(__file__).parents[1] / "cases"
SIGNATURE = "\n\nThis message is confidential and meant only for the person whom it names."
ODD = [
    "Order #88412075, again",
    "Order 188412075 and AB-77/x",
    "Write to Jörg.Müller@firma.de or see https://shop.example/returns?id=4",
    "A single zeppelin at the café in Łódź",
    "The Who",
    "订单55120034没有收到",
    "Card 4539 1488 0343 6467",
    "<p>cr&egrave;me br&ucirc;l&eacute;e</p>",
]


@pytest.fixture(scope="module")
def signed():
    return dc.cluster(ODD + [text + SIGNATURE for text in topic_corpus(300, 3)[0]], n_clusters=3)


@pytest.mark.parametrize(
    ("query", "row"),
    [
        *(("88412075", 0), ("#88412075?", 0), ("ab-77/X", 1), ("55120034", 5)),
        *(("jörg.müller@firma.de", 2), ("muller", 2), ("https://shop.example/returns?id=4", 2)),
        *(("zeppelins", 3), ("cafe", 3), ("lodz", 3), ("the who", 4), ("没有收到", 5)),
        *(("4539 1488 0343 6467", 6), ("creme", 7)),
    ],
)
def test_what_one_document_holds_is_found(signed, query, row):
    assert signed.search(query)["id"].tolist() == [row]


def test_boilerplate_is_searched(signed):
    assert "confidential" not in signed.vectorizer.vocabulary_
    assert len(signed.search("confidential", 1000)) == 300


def test_a_common_number_counts_for_less_than_a_rare_word():
    texts = [f"{text} room 12" for text in topic_corpus(100, 2, length=8)[0]]
    rare = [f"{text} zeppelin" for text in topic_corpus(3, 2, length=8, seed=1)[0]]
    assert sorted(dc.cluster(texts + rare).search("12 zeppelin", 3)["id"]) == [100, 101, 102]


def test_an_order_number_is_found():
    result = dc.cluster(CASES / "search-order-number.csv")
    assert sorted(result.search("88412075")["id"]) == ["T11", "T8"]
    assert result.search("8841").empty


@pytest.mark.parametrize("query", ["pociąg", "pociag", "POCIĄGIEM"])
def test_accents_do_not_matter(query):
    result = dc.cluster(CASES / "polish.csv")
    found = result.search(query, 100)
    assert len(found) == found["text"].str.contains("poci").sum() == 18


@pytest.mark.parametrize("query", ["Späte Invoices", "invoice", "spate", "Q3", "Other"])
def test_a_topic_is_found_by_its_given_name(signed, query):
    renamed = signed.rename({1: "Späte Invoices Q3", 2: "Other"})
    best = renamed.search_topics(query).iloc[0]
    assert (best["level"], best["id"]) == ("cluster", 2 if query == "Other" else 1)
