import re

import numpy as np
import pytest

from dskclust._describe.wording.units import numbered, split_units
from tests.describe.corpus import FOOD, SKY, SPORT, TOPICS, described, generate, summary_of


def keywords(texts, leaves):
    return described(summary_of(texts, leaves)).clusters["keywords"].tolist()


def test_keywords_are_the_topic_with_its_phrases_and_no_filler():
    for found, topic in zip(keywords(*generate()), TOPICS, strict=True):
        assert set(found[:8]) == set(topic)


def test_a_signature_within_one_cluster_is_passed_over():
    texts, leaves = generate([SKY, FOOD, SPORT])
    signature = " -- Ada Quill, chief penguin wrangler, Tundra Works: waddle boldly onward"
    texts[:30] = [text + signature for text in texts[:30]]
    assert set(keywords(texts, leaves)[0][:8]) == set(SKY)


def test_a_template_still_names_the_cluster_made_of_it():
    texts, leaves = generate([SKY, FOOD])
    texts += [
        f"Parcel {i} left our depot; courier tracking updates follow shortly" for i in range(30)
    ]
    assert "courier" in " ".join(keywords(texts, [*leaves, *[2] * 30])[2])


def test_singular_and_plural_are_one_keyword():
    pairs = [("comet", "comets"), ("galaxy", "galaxies"), ("lens", "lenses"), ("glass", "glasses")]
    found = keywords(*generate([[word for pair in pairs for word in pair], FOOD]))[0]
    assert [len(set(pair) & set(found)) for pair in pairs] == [1, 1, 1, 1]


@pytest.mark.parametrize(
    ("topics", "filler", "separator"),
    [
        (
            [["巴基斯坦", "总统", "选举", "议会"], ["独栋别墅", "公寓", "装修"]],
            ["的", "了", "我们"],
            "，",
        ),
        (
            [["人工知能", "ロボット", "研究"], ["野球", "試合", "監督"]],
            ["です", "これ", "ます"],
            "、",
        ),
        ([["ฟุตบอล", "สนาม", "ประตู"], ["อาหาร", "ข้าว", "น้ำตาล"]], ["และ", "ที่", "ของ"], " "),
        ([["كرة القدم", "ملعب", "هدف"], ["اقتصاد", "نفط", "بنك"]], ["في", "من", "على"], "، "),
        ([["क्रिकेट टीम", "गेंद", "खिलाड़ी"], ["चुनाव", "सरकार", "संसद"]], ["और", "के", "है"], ", "),
        (
            [["équipe de france", "ballon", "stade"], ["santé", "hôpital"]],
            ["le", "et", "dans"],
            ", ",
        ),
    ],
)
def test_keywords_are_whole_words_in_any_script(topics, filler, separator):
    found = keywords(*generate(topics, filler=filler, separator=separator))
    assert [set(words) for words in found] == [set(topic) for topic in topics]


def test_one_cluster_is_described_by_its_common_words():
    (found,) = keywords(*generate([SKY], filler=["the"]))
    assert set(found) == set(SKY)


@pytest.mark.parametrize("seed", range(10))
def test_units_equal_those_of_a_regular_expression(seed):
    rng = np.random.default_rng(seed)
    texts = ["".join(rng.choice(list("abé1中文 -.\0"), rng.integers(30))) for _ in range(8)]
    texts = [" ".join(text.split()) for text in texts]
    expected = []
    for owner, text in enumerate(texts):
        for match in re.finditer("[abé1]+|[中文]", text):
            before = "[中文]$" if match[0] in "中文" else "[abé1][ -]$"
            expected.append((owner, match[0], bool(re.search(before, text[: match.start()]))))
    units = split_units(texts)
    words = [units.spelled(i, 1) for i in range(len(units))]
    assert list(zip(units.owners, words, units.joined, strict=True)) == expected
    assert (
        len(set(zip(words, units.hashes, strict=True))) == len(set(words)) == len(set(units.hashes))
    )


@pytest.mark.parametrize("n", [0, 1, 1000])
def test_numbering_equals_a_search(n):
    hashes = np.random.default_rng(0).integers(300, size=n).astype(np.uint64) << np.uint64(40)
    numbers, firsts = numbered(hashes)
    assert firsts[numbers].tolist() == [hashes.tolist().index(h) for h in hashes.tolist()]
