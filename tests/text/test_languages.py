import pytest
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from dskclust import TfidfVectorizer
from dskclust.text._languages.word_lists import ENGLISH, language_codes

# A sentence, words that must be keywords, and words that must not.
SAMPLES = {
    "en": ("The fire is in the system and we can't stop it", "fire system", "the is can"),
    "fr": ("Lorsqu'il pleut, l'équipe joue dans le stade avec nous", "équipe stade", "lorsqu dans"),
    "de": ("Die Mannschaft hat das Spiel nicht gewonnen", "mannschaft spiel", "die das nicht"),
    "es": ("El trabajo de los jugadores es para el equipo y sus socios", "trabajo", "el los para"),
    "ru": ("Это была война, и они не нашли деньги", "война деньги", "это была они"),
    "ar": ("فاز الفريق في المباراة على الرغم من المطر", "الفريق المباراة", "في على من"),
    "hi": ("टीम ने मैच जीता और वह बहुत खुश है", "टीम मैच", "ने और है"),
    "te": ("జట్టు మరియు కోచ్ ఒక మ్యాచ్ కోసం వచ్చారు", "జట్టు మ్యాచ్", "మరియు ఒక కోసం"),
    "th": ("ผมชอบเล่นฟุตบอลกับเพื่อนและครอบครัวของเรา", "ฟุตบอล ครอบครัว", "กับ และ ของ"),
    "zh": ("我们的球队在比赛中赢了，但是他们没有", "球队 比赛", "我们 的 的球 队在 球 但是"),
    "ja": (
        "これはサッカーの試合ですが、それから東京に行きます",
        "サッカー 試合 東京",
        "これ です の",
    ),
}


def keywords(vectorizer):
    return set(vectorizer.get_feature_names_out()[vectorizer.keyword_mask()])


@pytest.mark.parametrize("language", SAMPLES)
@pytest.mark.parametrize("mixed", [False, True])
def test_keywords_are_content_words(language, mixed):
    text, wanted, unwanted = SAMPLES[language]
    vectorizer = TfidfVectorizer().fit([s[0] for s in SAMPLES.values()] if mixed else [text])
    assert keywords(vectorizer) >= set(wanted.split())
    assert not keywords(vectorizer) & set(unwanted.split())


def test_one_languages_list_leaves_anothers_content_words():
    texts = [
        "They die in the war, and the car is lost",
        "Die Katze war nicht auf dem Dach",
        "Nous avons marqué un but car elle est dans les buts",
    ]
    vectorizer = TfidfVectorizer(use_idf=False, norm=None)
    X = vectorizer.fit_transform(texts).compute()
    rows = [set(vectorizer.terms_.take(X[[i]].indices)) for i in range(3)]
    assert vectorizer.languages_ == ["de", "en", "fr"]
    assert rows == [{"die", "war", "car", "lost"}, {"katze", "dach"}, {"marqué", "but", "buts"}]
    assert [set(vectorizer.build_analyzer()(text)) for text in texts] == rows


def test_a_bilingual_document_loses_both_lists():
    english = "We will not be at the office because it is closed for all of them and you"
    french = "Nous ne serons pas dans le bureau parce que vous et les autres"
    vectorizer = TfidfVectorizer().fit([english, french, f"{english} {french}"])
    assert list(vectorizer.vocabulary_) == ["bureau", "closed", "office"]


def test_a_chance_resemblance_brings_in_no_language():
    vectorizer = TfidfVectorizer().fit(
        [*(f"the cat is on mat {i}" for i in range(300)), "die hat war"]
    )
    assert vectorizer.languages_ == ["en"]
    assert {"die", "hat", "war"} <= set(vectorizer.vocabulary_)


def test_short_documents_lose_the_function_words_of_the_corpus():
    vectorizer = TfidfVectorizer().fit([SAMPLES["fr"][0]])
    assert vectorizer.build_analyzer()("Paris et Lyon") == ["paris", "lyon"]


def test_phrases_may_hold_function_words_inside_only():
    analyzer = TfidfVectorizer(ngram_range=(2, 3)).build_analyzer()
    assert analyzer("the Bank of England rate") == ["england rate", "bank of england"]


def test_function_words_go_in_any_case():
    assert TfidfVectorizer(lowercase=False).build_analyzer()("The Hague") == ["Hague"]


def test_each_language_has_a_bit_in_a_mask():
    assert len(language_codes()) <= 64


def test_the_english_list_is_scikit_learns():
    assert ENGLISH == ENGLISH_STOP_WORDS
