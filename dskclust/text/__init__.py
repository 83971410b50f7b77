"""Text to term counts and tf-idf, out of core."""

from dskclust.text._boilerplate.left_out import LeftOut
from dskclust.text._languages.negations import negations
from dskclust.text._languages.word_lists import function_words
from dskclust.text._tokens.strings import Terms
from dskclust.text._vocabulary import EmptyVocabularyError
from dskclust.text.settings import Settings
from dskclust.text.vectorizer import Vectorizer

__all__ = [
    "EmptyVocabularyError",
    "LeftOut",
    "Settings",
    "Terms",
    "Vectorizer",
    "function_words",
    "negations",
]
