"""Addresses and the numbers of cards, accounts and phones give no terms."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dskclust as dc
from dskclust._store.migrations import format_3
from dskclust.text import Settings, Vectorizer
from dskclust.text._tokens import contacts
from dskclust.text._tokens.strings import strings

words_of = dc.TfidfVectorizer(stop_words=None, symbols=True).build_analyzer()
CARD = "4539 1488 0343 6467"


def in_digits(zero, text):
    return text.translate({ord("0") + n: ord(zero) + n for n in range(10)})


@pytest.mark.parametrize(
    "contact",
    [
        *(CARD.replace(" ", gap) for gap in ["", " ", "  ", "-", " - ", " – ", ".", "_", "\n"]),
        *(CARD.replace(" ", gap) for gap in ["\u00a0", "\u202f", "\u3000", "\u200b", "&nbsp;"]),
        *(in_digits(zero, CARD) for zero in "٠۰०০๐၀０𝟎"),
        *(in_digits(zero, "0501234567") for zero in "0٠０"),
        *("3782 822463 10005", "**** **** **** 6467", "4539-14XX-XXXX-6467", "•••• 6467"),
        *("DE89 3704 0044 0532 0130 00", "de89370400440532013000", "GB29 NWBK 6016 1331 9268 19"),
        *("FR14 2004 1010 0505 0001 3M02 606", "nl91 abna 0417 1643 00"),
        *("IT60 X054 2811 1010 0000 0123 456", "MT84 MALT 0110 0001 2345 MTLC AST0 01S"),
        *("+1 (415) 555-0134", "(415) 555 0134x12", "555 0134", "9123 4567", "030 / 123 456"),
        *("+44 (0) 20 7946 0958", "０３ー１２３４ー５６７８", "12345678", "ACC12345678"),
        *("jörg.müller@firma.de", "jo\u0308rg@bücher.example", "o'brien@example.ie"),
        *("иван.петров@почта.рф", "राम@डाटामेल.भारत", "张三@例子.中国", "홍길동@회사.한국"),
        *("ｔａｒｏ＠ｅｘａｍｐｌｅ．ｊｐ", "ana.alves @ firma.de", "ana [at] firma [dot] de"),
        *("ana(at)firma.de", "j&ouml;rg&#64;firma.de"),
    ],
)
def test_a_contact_gives_no_terms(contact):
    assert words_of(f"please use {contact} from now") == ["please", "use", "from", "now"]
    assert words_of(contact) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("error 404, 500 or 503", "error 404 500 or 503"),
        ("error 80070005 and error code: -2147024891", "error 80070005 and error code 2147024891"),
        ("0x80070005 C0000005 KB5034441 80072EE2", "0x80070005 c0000005 kb5034441 80072ee2"),
        ("HTTP 404 1234 bytes", "http 404 1234 bytes"),
        ("2024-01-05 503 then 404 2024-01-06", "503 then 404"),
        ("Peugeot 308 2019, 2021 1080p", "peugeot 308 1080p"),
        ("error 503 call 415 555 0134", "error 503 call"),
        ("thanks @ana.alves", "thanks ana alves"),
        ("see https://a.io/12345678/page now", "see now"),
    ],
)
def test_codes_and_the_words_around_stay(text, expected):
    assert words_of(text) == expected.split()


def test_a_sentence_without_spaces_loses_only_the_contact():
    assert words_of("请联系zhang@example.cn或拨打13812345678退款") == words_of("请联系 或拨打 退款")


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.lists(st.sampled_from([*" -a.,٣３–", "12", "345", "****"])).map("".join)))
def test_no_number_escapes_the_quick_check(texts):
    quick, full = contacts.without_numbers(strings(texts)), contacts.strip_numbers(strings(texts))
    assert [text.split() for text in quick.to_pylist()] == [t.split() for t in full.to_pylist()]


def test_no_keyword_or_name_holds_a_contact():
    texts = [f"card {CARD} was declined at shop{i % 3}" for i in range(20)]
    texts += [f"jörg.müller@firma.de forgot the password of app{i % 3}" for i in range(20)]
    clusters = dc.cluster(texts).clusters
    shown = clusters[["name", "keywords"]].to_csv()
    assert "declined" in shown
    assert not [part for part in [*CARD.split(), "jörg", "mü"] if part in shown]


def test_an_earlier_model_reads_text_as_it_did_until_it_is_updated():
    given_terms = Settings(symbols=True, vocabulary=["1488", "jörg"], use_idf=False, norm=None)
    record = Vectorizer.fit(given_terms, ["text"])[0].to_record()
    old, texts = (
        Vectorizer.from_record(format_3.migrate("TfidfVectorizer", record)),
        [f"{CARD} jörg.müller@firma.de"],
    )
    assert Vectorizer.from_record(old.to_record()).transform_block(texts).sum() == 2
    assert old.extended(texts)[0].transform_block(texts).sum() == 0
