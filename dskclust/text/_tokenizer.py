"""From texts to their words in order."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dskclust.text._boilerplate.removal import Boilerplate
from dskclust.text._languages.word_lists import ENGLISH
from dskclust.text._tokens import markup, scan, unicode
from dskclust.text._tokens.strings import (
    beyond_ascii,
    byte_lengths,
    change_where,
    matching,
    strings,
)
from dskclust.text._tokens.tokens import Scan, Tokens
from dskclust.text._tokens.unspaced import split_runs
from dskclust.text.settings import Settings

SKLEARN_PATTERN = r"(?u)\b\w\w+\b"
_EMOJI = "^[\u2600-\u2b50\U0001f300-\U0001faff]"
# Among more words than this, an emoji is decoration.
_WORDS_BESIDE_EMOJI = 4


@dataclass(frozen=True)
class Tokenizer:
    settings: Settings
    drops_contacts: bool = True
    drops_quotes: bool = False
    boilerplate: Boilerplate = field(default_factory=Boilerplate)

    def tokenize(self, texts: pa.Array) -> Tokens:
        """Each text's words in order, with the function words of ``stop_words="auto"`` still in."""
        settings = self.settings
        if settings.finds_words:
            return self.finish(self.boilerplate.removed(self.scan(texts)))
        if settings.analyzer != "word" or settings.tokenizer:
            return self._in_python(texts)
        if settings.token_pattern != SKLEARN_PATTERN:
            return self._in_python(texts)
        found = Scan.of(self._preprocess(texts), lowercase=False, rules=0)
        return self._filtered(found.tokens)

    def scan(self, texts: pa.Array) -> Scan:
        """The built-in tokenizer's first half: take out the markup, and find the words."""
        settings, rules = self.settings, scan.REFINED
        if settings.preprocessor is not None or settings.strip_accents:
            texts = self._preprocess(texts)
        if self.drops_quotes:
            texts = markup.strip_quotes(texts)
        if settings.drop_boilerplate:
            rules |= scan.NO_COMMANDS
        if settings.symbols:
            rules |= scan.SYMBOLS
        texts = markup.stripped(
            texts, formatting=settings.drop_boilerplate, contacts=self.drops_contacts
        )
        return Scan.of(texts, self._lowercase, rules)

    def finish(self, tokens: Tokens) -> Tokens:
        """The second half: give each word one spelling, and cut up scripts that have no spaces."""
        foreign = beyond_ascii(tokens.terms)
        if foreign.any():
            fold = partial(unicode.fold, lowercase=self._lowercase)
            tokens = tokens.renamed(change_where(tokens.terms, foreign, fold))
            if self.settings.symbols:
                tokens = _without_decorative_emoji(tokens)
            # Folding may leave nothing, or a single letter.
            too_short = "^$" if self.settings.symbols else f"^[^{unicode.NO_SPACES}]?$"
            unwanted = matching(tokens.terms, too_short, byte_lengths(tokens.terms) <= 4)
            tokens = _split_unspaced(tokens.without(unwanted) if unwanted.any() else tokens)
        return self._filtered(tokens)

    def cleaned(self, texts: pa.Array) -> pa.Array:
        if not self.settings.finds_words:
            return texts
        texts = self.boilerplate.blanked(self.scan(texts))
        return markup.strip_commands(texts) if self.settings.drop_boilerplate else texts

    def stop_words(self) -> list[str]:
        """The words that go from every document, whatever its language."""
        given = self.settings.stop_words
        listed = {"auto": (), "english": ENGLISH}[given] if isinstance(given, str) else given
        words = [] if listed is None else list(listed)
        if self.settings.extra_stop_words is None:
            return words
        # People type these as they would write them, so they are read as a document is.
        extra = list(self.settings.extra_stop_words)
        bare = replace(self.settings, stop_words=None, extra_stop_words=None, ngram_range=(1, 1))
        pieces = Tokenizer(bare).tokenize(strings(extra)).terms.to_pylist()
        # The characters of a Chinese word are terms too, and belong to other words as well.
        return words + [piece for piece in pieces if len(piece) > 1 or piece in extra]

    @property
    def _lowercase(self) -> bool:
        return self.settings.lowercase and self.settings.preprocessor is None

    def _filtered(self, tokens: Tokens) -> Tokens:
        if listed := self.stop_words():
            tokens = tokens.without(np.asarray(pc.is_in(tokens.terms, strings(listed))))
        lengths = self.settings.ngram_range
        return tokens if max(lengths) == 1 else tokens.ngrams(*lengths)

    def _in_python(self, texts: pa.Array) -> Tokens:
        """Tokenize with scikit-learn's analyzer, for settings that the scanner does not support."""
        from sklearn.feature_extraction.text import CountVectorizer

        settings = self.settings
        pattern = settings.token_pattern
        analyzer = CountVectorizer(
            lowercase=settings.lowercase,
            strip_accents=settings.strip_accents,
            preprocessor=settings.preprocessor,
            tokenizer=settings.tokenizer,
            analyzer=settings.analyzer,
            token_pattern=SKLEARN_PATTERN if pattern == "auto" else pattern,
            stop_words=self.stop_words() or None,
            ngram_range=tuple(settings.ngram_range),
        ).build_analyzer()
        return Tokens.from_lists(map(analyzer, texts.to_pylist()))

    def _preprocess(self, texts: pa.Array) -> pa.Array:
        """Preprocess as scikit-learn does. ASCII texts skip Python, unless there is user code."""
        from sklearn.feature_extraction.text import CountVectorizer

        settings = self.settings
        preprocess = CountVectorizer(
            lowercase=settings.lowercase,
            strip_accents=settings.strip_accents,
            preprocessor=settings.preprocessor,
        ).build_preprocessor()
        if settings.preprocessor is not None or callable(settings.strip_accents):
            return strings(list(map(preprocess, texts.to_pylist())))
        foreign = beyond_ascii(texts)
        texts = pc.ascii_lower(texts) if settings.lowercase else texts
        return change_where(texts, foreign, lambda rows: list(map(preprocess, rows.to_pylist())))


def _without_decorative_emoji(tokens: Tokens) -> Tokens:
    emoji = matching(tokens.terms, _EMOJI, beyond_ascii(tokens.terms))
    if not emoji.any():
        return tokens
    places = tokens.places_of(emoji)
    n_emoji = tokens.per_row(places)
    n_words = np.diff(tokens.indptr) - n_emoji
    return tokens.dropped(places[np.repeat(n_words > _WORDS_BESIDE_EMOJI, n_emoji)])


def _split_unspaced(tokens: Tokens) -> Tokens:
    """Cut runs of Chinese or Thai into words."""
    runs = matching(tokens.terms, f"^[{unicode.NO_SPACES}]", beyond_ascii(tokens.terms))
    return tokens.expanded(runs, split_runs(tokens.terms.filter(runs))) if runs.any() else tokens
