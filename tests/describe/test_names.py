from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dskclust as dc
from dskclust._describe import Names, describe
from dskclust._numeric.levels import LEVELS, Levels
from dskclust.text import function_words, negations
from dskclust.text._languages.word_lists import language_codes
from tests.describe.corpus import FOOD, SKY, described, fitted_vectorizer, generate, summary_of

CASES = Path(__file__).parents[1] / "cases"
TAILS = ["", " today", " since monday", " on my laptop", " after the update", ", please help"]


def clusters_of_case(name, **options):
    table = pd.read_csv(CASES / f"{name}.csv")
    return dc.cluster(table["text"], n_clusters=table["label"].nunique(), **options).clusters


def names_of(*topics, tails=TAILS, **settings):
    """Each topic is a list of sentences, which come with each of the `tails`."""
    texts = [[text + tail for text in topic for tail in tails] for topic in topics]
    leaves = np.repeat(np.arange(len(topics)), [len(topic) for topic in texts])
    texts = [text for topic in texts for text in topic]
    vectorizer = fitted_vectorizer(texts, stem=True, **settings)
    return described(summary_of(texts, leaves, vectorizer=vectorizer)).names()


def test_the_negation_case():
    assert set(clusters_of_case("negation-en")["name"]) == {
        "not recommend the hotel",
        "heater is not working",
        "refund was never received",
    }


def test_without_text_negations_are_hyphened_to_single_words():
    clusters = clusters_of_case("negation-en", keep_text=False)
    assert {frozenset(name.split(", ")) for name in clusters["name"]} == {
        frozenset(["not-recommend", "hotel"]),
        frozenset(["heater", "not-working"]),
        frozenset(["refund", "never-received"]),
    }
    assert not any(" " in word for words in clusters["keywords"] for word in words)


def test_the_case_of_long_documents():
    table = pd.read_csv(CASES / "long-documents.csv")
    uses = pd.Series(" ".join(table["text"]).split()).value_counts()
    for keywords in clusters_of_case("long-documents")["keywords"]:
        assert min(uses[word] for keyword in keywords[:7] for word in keyword.split()) > 100


def test_the_case_of_russian_word_forms():
    keywords = " ".join(clusters_of_case("russian-word-forms")["keywords"].sum())
    assert [keywords.count(stem) for stem in ("принтер", "бумаг", "парол", "почт")] == [1] * 4


def test_the_case_of_arabic_function_words():
    words = set(" ".join(clusters_of_case("arabic-joined-stop-word")["keywords"].sum()).split())
    assert {"الورق", "البريد"} <= words
    assert not words & {"والتي", "وفي", "في", "على", "من", "إلى", "كان"}


@pytest.mark.parametrize(
    ("sentences", "expected"),
    [
        (["I cannot log in", "We cannot log in"], "cannot log in"),
        (["I can’t log in", "We can't log in"], "can't log in"),
        (["I am not able to upload", "She is not able to upload"], "not able to upload"),
        (["The heater stopped working", "My heater stopped working"], "heater stopped working"),
        (
            ["Transfers are not allowed", "My transfers are not allowed"],
            "transfers are not allowed",
        ),
        (["It no longer syncs", "Mine no longer syncs"], "no longer syncs"),
        (["Not bad, the parcel arrived", "No worries. The parcel arrived"], "parcel arrived"),
    ],
)
def test_english_negations(sentences, expected):
    name = names_of(sentences, ["Lovely garden roses", "Garden roses bloom"])[0]
    assert name.split(", ")[0] == expected


def test_varied_negations_still_keep_a_word_from_standing_alone():
    sentences = ["it isn't printing", "won't print", "never prints", "doesn't print", "not printed"]
    name = names_of(sentences, ["Lovely garden roses"])[0]
    assert name.split(", ")[0].split()[0] in negations("en")


def test_opposite_topics_of_the_same_terms_get_opposite_names():
    good, bad = names_of(["I recommend this hotel"], ["I do not recommend this hotel"], ["Roses"])[
        :2
    ]
    assert (good, bad) == ("recommend this hotel", "not recommend this hotel")


@pytest.mark.parametrize(
    ("sentences", "other", "negated"),
    [
        (["Die App startet nicht", "Sie startet nicht"], "Das Paket", "startet nicht"),
        (["Le chauffage ne marche pas", "Ça ne marche pas"], "Le colis", "ne marche pas"),
        (["Le colis n'arrive pas", "Il n'arrive pas"], "Le chauffage", "n'arrive pas"),
        (["La tarjeta no funciona", "Ya no funciona"], "El paquete", "no funciona"),
        (["Приложение не работает", "Оно не работает"], "Посылка пришла", "не работает"),
        (["Oda temiz değil", "Banyo temiz değil"], "Kargo geldi", "temiz değil"),
        (["Uygulama çalışmıyor", "Hiç çalışmıyor"], "Kargo çalışıyor", "çalışmıyor"),
        (["Aplikace nefunguje", "Už nefunguje"], "Balík funguje", "nefunguje"),
        (["التطبيق لا يعمل", "هو لا يعمل"], "وصل الطرد", "لا يعمل"),
        (["कमरा साफ नहीं है", "बिस्तर साफ नहीं है"], "पार्सल आया", "साफ नहीं"),
        (["앱이 작동하지 않아요", "계속 작동하지 않아요"], "택배가 왔어요", "작동하지 않아요"),
        (["我不喜欢酒店", "他们不喜欢"], "快递到了", "不喜欢"),
        (["アプリが起動しません", "また起動しません"], "荷物が届いた", "起動しません"),
        (["ฉันไม่แนะนำโรงแรม", "ผมไม่แนะนำ"], "พัสดุมาถึง", "ไม่แนะนำ"),
    ],
)  # fmt: skip
def test_negations_in_other_languages(sentences, other, negated):
    tails = [f". {'x' * n}" for n in range(2, 8)]
    assert negated in names_of(sentences, [other], tails=tails)[0]


def test_every_language_with_stop_words_keeps_its_negations():
    for language in sorted(set(language_codes()) - {"ja", "th", "zh"}):
        dropped = [word for word in negations(language) if word in function_words(language)]
        negation = [*dropped, *negations(language)][0]
        telltale = " ".join(sorted(function_words(language)))
        topics = [f"{negation} zorbing"], ["quaffle"], [telltale]
        name = names_of(*topics, tails=[".", ". 1", ". 22"])[0]
        assert name == f"{negation} zorbing", language


def test_a_phrase_that_people_wrote_beats_its_words_and_filler():
    lost = ["I think I have a lost or stolen card", "Need help, lost or stolen card", "Lost card"]
    fees = ["I think the exchange rate is wrong", "Need to know the exchange rate"]
    lost_name, fee_name = names_of(lost, fees)
    assert lost_name == "lost or stolen card"
    assert fee_name == "exchange rate, wrong"


def test_a_short_repeated_text_is_its_own_name_even_beside_its_opposite():
    texts = ["App working"] * 5 + ["App not working"] * 90 + ["The wrong size!"] * 50
    names = described(summary_of(texts, [0] * 95 + [1] * 50)).names()
    assert names == ["app not working", "wrong size"]


def test_a_topic_is_named_by_its_own_form_of_a_word():
    topics = ["universe, cosmic"], ["university, campus", "campus, university"], ["roses"]
    sky, school, _ = (set(name.split(", ")) for name in names_of(*topics, tails=[".", "!", "?!"]))
    assert (sky, school) == ({"universe", "cosmic"}, {"university", "campus"})


def test_a_korean_noun_is_shown_without_its_particle():
    assert (
        names_of(["회사가", "회사가 ", "회사를", "회사"], ["날씨"], tails=[".", "!", "?!"])[0]
        == "회사"
    )


def test_a_word_that_few_documents_hold_is_no_name():
    texts, leaves = generate([["invoice", "billing"], ["invoice", "billing", "refund"]], 70)
    texts[:5] = [f"{text}, xylophone" for text in texts[:5]]
    clusters = described(summary_of([*texts, "roses"], [*leaves, 2])).clusters
    assert "xylophone" in clusters["keywords"][0]
    assert "xylophone" not in clusters["name"][0]


def test_a_theme_is_named_for_each_of_its_large_clusters():
    texts, leaves = generate([SKY[:4], FOOD[:4], FOOD[5:]], 60)
    summary = summary_of(texts[:100] + texts[120:], [*leaves[:100], *leaves[120:]])
    linkage = np.array([[0, 1, 1, 2], [2, 3, 2, 3]], float)
    name = describe(summary, Levels(linkage, np.arange(3), np.array([0, 0, 1]))).names("theme")[0]
    assert [word in SKY for word in name.split(", ")] == [True, True, False]


@pytest.fixture(scope="module")
def twins():
    """Four leaves on the same words, in two clusters of one theme, and one leaf apart."""
    summary = summary_of(*generate([*[SKY[:4]] * 4, FOOD], filler=["the"]))
    linkage = np.array([[0, 1, 1, 2], [2, 3, 1, 2], [5, 6, 2, 4], [4, 7, 3, 5]], float)
    return summary, Levels(linkage, np.array([0, 0, 3, 3, 1]), np.array([0, 0, 0, 0, 1]))


def test_only_the_same_topic_at_another_level_shares_a_name(twins):
    description = describe(*twins)
    themes, clusters, subtopics = (description.names(level) for level in LEVELS)
    assert themes[1] == clusters[1] == subtopics[4]
    assert clusters[2] == ""
    others = [themes[0], clusters[0], clusters[3], *subtopics]
    assert len({frozenset(name.split(", ")) for name in others}) == len(others)
    assert description.clusters.loc[3, "name"] == clusters[3]


def test_given_names_hold_and_others_give_way(twins):
    usual = describe(*twins).names()
    names = Names().renamed("cluster", {3: usual[0]}).renamed("subtopic", {4: " Baking\n\x1bday "})
    description = describe(*twins, Names.from_record(names.to_record()))
    assert description.names()[3] == usual[0] != description.names()[0]
    assert description.names("theme")[1] == description.names()[1] == "Baking day"
    assert "Baking day" in description.tree["name"].tolist()


@pytest.mark.parametrize(("name", "problem"), [(" ", "is blank"), ("SKY", "both be named")])
def test_blank_and_repeated_names_are_refused(name, problem):
    with pytest.raises(ValueError, match=problem):
        Names().renamed("cluster", {0: "Sky"}).renamed("cluster", {1: name})


def test_hiding_a_word_hides_its_forms_and_phrases():
    texts, leaves = generate([[*SKY, "comets"], FOOD])
    summary = summary_of(texts, leaves, vectorizer=fitted_vectorizer(texts, stem=True))
    hidden = Names().hiding(["Comets", "dark"])
    description = described(summary, names=hidden)
    keywords = description.clusters["keywords"][0]
    assert not {"comet", "comets", "dark"} & set(description.leaf_terms(30)[0])
    assert set(keywords[:7]) == set(SKY) - {"comet", "dark matter"} | {"matter"}
