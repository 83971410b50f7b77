"""Text to tf-idf, out of core."""

from dskclust.text._strings import Terms
from dskclust.text._vocabulary import EmptyVocabularyError
from dskclust.text.transformer import TfidfTransformer
from dskclust.text.vectorizer import TfidfVectorizer

__all__ = ["EmptyVocabularyError", "Terms", "TfidfTransformer", "TfidfVectorizer"]
