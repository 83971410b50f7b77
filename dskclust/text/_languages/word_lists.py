"""Lists of function words: scikit-learn's for English and stopwordsiso's for the rest, corrected.

Several were made from word frequencies, and so hold words that name topics, such as "money".
"""

import unicodedata
from collections import Counter
from functools import cache

from dskclust.text._tokens.strings import strings
from dskclust.text._tokens.unicode import fold

# The Glasgow Information Retrieval Group's list, as in scikit-learn, which is slow to import.
_GLASGOW = """
a about above across after afterwards again against all almost alone along already also although
always am among amongst amoungst amount an and another any anyhow anyone anything anyway anywhere
are around as at back be became because become becomes becoming been before beforehand behind being
below beside besides between beyond bill both bottom but by call can cannot cant co con could
couldnt cry de describe detail do done down due during each eg eight either eleven else elsewhere
empty enough etc even ever every everyone everything everywhere except few fifteen fifty fill find
fire first five for former formerly forty found four from front full further get give go had has
hasnt have he hence her here hereafter hereby herein hereupon hers herself him himself his how
however hundred i ie if in inc indeed interest into is it its itself keep last latter latterly
least less ltd made many may me meanwhile might mill mine more moreover most mostly move much must
my myself name namely neither never nevertheless next nine no nobody none noone nor not nothing now
nowhere of off often on once one only onto or other others otherwise our ours ourselves out over
own part per perhaps please put rather re same see seem seemed seeming seems serious several she
should show side since sincere six sixty so some somehow someone something sometime sometimes
somewhere still such system take ten than that the their them themselves then thence there
thereafter thereby therefore therein thereupon these they thick thin third this those though three
through throughout thru thus to together too top toward towards twelve twenty two un under until up
upon us very via was we well were what whatever when whence whenever where whereafter whereas
whereby wherein whereupon wherever whether which while whither who whoever whole whom whose why
will with within without would yet you your yours yourself yourselves
"""
ENGLISH = frozenset(_GLASGOW.split())
_CONTENT_WORDS = {
    "ar": "زيارة شرع عدس عين قوة لقاء للامم",
    "de": "mann mensch menschen mittel ordnung recht rechte suche uhr",
    "en": "amount back bill bottom call cry detail empty fill fire front full interest mill move "
    "name serious side sincere system thick thin top",
    "es": "acuerdo cuenta empleo estados pais paìs poder tiempo trabajar trabajo valor verdad",
    "fr": "dos droite essai état force mine naturel naturelle naturelles parole pièce retour "
    "valeur voie",
    "hi": "घर वर्ग",
    "it": "citta città consiglio forza futuro gruppo lavoro ministro mondo nome paese piedi "
    "registrazione tempo titolo uomo vita",
    "pt": "apoio área caminho conselho corrente direita estado grupo nome obra poder povo sistema "
    "tempo trabalhar trabalho valor verdade viagem",
    "ru": "белый вечер вода война глаз голова голос город дверь деньги дом дорога душа жена "
    "женщина жизнь земля имя книга комната лицо любить мать машина мир мира москва народ нога "
    "ночь отец плечо пол путь работа работать ребенок россия рука русский свет сила советский "
    "стол страна улица утро",
}
_MORE_FUNCTION_WORDS = {
    "en": "did does doing having just ll shall theirs ve",
    "fr": "lorsqu puisqu quelqu quoiqu",
    "ja": "あなた いた いて した して しま でし ない ました ません ましょう わたし",
    "ta": "அது அந்த அல்லது அவர் அவர்கள் ஆகும் ஆனால் இது இந்த இருந்து இல்லை உள்ள உள்ளது என "
    "என்ற என்று என்பது ஒரு கொண்டு தான் நான் நாம் போது மற்றும் மிகவும் மேலும் வேண்டும்",
    "te": "అది అని అనే అయితే ఆమె ఆయన ఇది ఉంది ఉన్న ఉన్నాయి ఉన్నారు ఒక కాదు కానీ కి కు కూడా కోసం "
    "గా గురించి చాలా తన తర్వాత తో ద్వారా నుంచి నుండి నేను పై మరియు మీద మీరు యొక్క లేదా లేదు లో వారు",
    "th": "ครับ คะ ค่ะ คุณ ฉัน นะ บน ผม พวก มัน เธอ",
}
# Several lists hold the whole alphabet. Of a to z, only these are words.
_LETTER_WORDS = {
    **dict.fromkeys(["cs", "hr", "sk", "sl"], "kosuvz"),
    **dict.fromkeys(["gl", "it", "pt", "ro"], "eo"),
    "es": "oy",
    "fr": "y",
    "pl": "ouwz",
}
_KOREAN_SYLLABLES = "거 건 게 내 다 더 된 못 수 안 은 는 잘 줄 중 한 할 해"
KOREAN_PARTICLES = (
    "이 가 은 는 을 를 에 에서 에게 한테 께서 으로 로 와 과 의 도 만 까지 부터 보다 처럼 마다 "
    "이나 이랑 랑 들 입니다 이다 이에요 예요 이야 하다 합니다 했다 한다 하는 하고 해요"
)


@cache
def language_codes() -> tuple[str, ...]:
    """The languages with a list. There must be at most 64, as each takes one bit of a mask."""
    import stopwordsiso

    return tuple(sorted({*stopwordsiso.langs(), *_MORE_FUNCTION_WORDS}))


@cache
def function_words(language: str) -> frozenset[str]:
    """A language's function words, spelt as the default tokenizer gives them."""
    import stopwordsiso

    listed = ENGLISH if language == "en" else stopwordsiso.stopwords(language)
    words = [word for word in listed if word.split() == [word]]
    words += _MORE_FUNCTION_WORDS.get(language, "").split()
    folded = frozenset(fold(strings(words)).to_pylist())
    return folded - {"", *_CONTENT_WORDS.get(language, "").split()}


@cache
def function_forms(language: str) -> frozenset[str]:
    """`function_words` for a tokenizer that keeps single letters and joins the forms of words."""
    words = {word for word in function_words(language) if len(word) > 1 or not word.isascii()}
    words.update(_LETTER_WORDS.get(language, ""))
    if language == "tr":
        words.update([word.replace("ı", "i") for word in words])
    elif language == "ar":
        # "And" and "so" are written as part of the next word.
        words.update([f"و{word}" for word in words if len(word) > 1])
        words.update([f"ف{word}" for word in words if len(word) > 3])
    elif language == "ko":
        nouns = [word for word in words if len(word) > 1 or word in "것등때"]
        words.update(noun + particle for noun in nouns for particle in KOREAN_PARTICLES.split())
        words.update(_KOREAN_SYLLABLES.split())
    return frozenset(words)


@cache
def script_of(language: str) -> str:
    """The first word of the Unicode names of its letters, such as "LATIN"."""
    words = sorted(function_words(language))
    names = Counter(unicodedata.name(word[0], "?").split()[0] for word in words)
    return max(names, key=names.__getitem__)
