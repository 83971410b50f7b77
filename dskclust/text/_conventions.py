"""Learning from a sample how a collection writes: its languages, quotes and boilerplate."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp
from numpy.typing import NDArray

from dskclust.text._analyzer import Analyzer, Conventions
from dskclust.text._boilerplate.detection import CLOSELY_RELATED, find_boilerplate, unit_idf_rows
from dskclust.text._boilerplate.removal import Boilerplate
from dskclust.text._count import count_tokens
from dskclust.text._languages import detection
from dskclust.text._languages.word_lists import language_codes
from dskclust.text._sample import TextSample
from dskclust.text._tokens.markup import strip_quotes
from dskclust.text._tokens.strings import byte_lengths
from dskclust.text._tokens.tokens import Tokens

_LEAST_QUOTES = 5
_QUOTE_SAMPLE = 1_000
_SECOND_LANGUAGE = 0.05


def learn_conventions(analyzer: Analyzer, sample: TextSample, *, is_update: bool) -> Conventions:
    """Add the conventions of a sample to those that are known."""
    texts = sample.texts
    if analyzer.conventions.keeps_boilerplate or not analyzer.settings.drop_boilerplate:
        return _with_languages(analyzer, analyzer.tokenizer.tokenize(texts)).conventions
    scan = analyzer.tokenizer.scan(texts)
    analyzer = _with_languages(analyzer, analyzer.tokenizer.finish(scan.tokens))
    if not analyzer.conventions.drops_quotes and _quotes_are_unrelated(analyzer, texts):
        analyzer = Analyzer(analyzer.settings, replace(analyzer.conventions, drops_quotes=True))
        scan = analyzer.tokenizer.scan(texts)
    found = find_boilerplate(analyzer, scan, sample.copies, is_update)
    windows = np.union1d(analyzer.conventions.boilerplate.windows, found)
    return replace(analyzer.conventions, boilerplate=Boilerplate(windows))


def mixes_languages(analyzer: Analyzer, sample: TextSample) -> bool:
    """Whether a good part of the texts is in a second language."""
    second, first = np.sort(_evidence(analyzer, analyzer.tokenizer.tokenize(sample.texts)))[-2:]
    return bool(second > max(_SECOND_LANGUAGE * first, len(sample.texts) / 100))


def _evidence(analyzer: Analyzer, tokens: Tokens) -> NDArray[np.int64]:
    entries = count_tokens(tokens.numbers, tokens.indptr, len(tokens.terms))
    # Single letters are on most lists, and tell nothing.
    telling = byte_lengths(tokens.terms) > 1
    lowercase = analyzer.settings.lowercase
    masks = detection.listed_in(tokens.terms, language_codes(), lowercase=lowercase) * telling
    return detection.count_languages(entries.terms, entries.indptr, masks)


def _with_languages(analyzer: Analyzer, tokens: Tokens) -> Analyzer:
    known, n_texts = analyzer.conventions, len(tokens.indptr) - 1
    evidence = _evidence(analyzer, tokens)
    languages = detection.choose_languages(evidence, n_texts, known.languages)
    main = detection.main_languages(evidence, languages, known.main_languages)
    return Analyzer(analyzer.settings, replace(known, languages=languages, main_languages=main))


def _quotes_are_unrelated(analyzer: Analyzer, sample: pa.Array) -> bool:
    """Whether quotes are on other subjects than their replies, as in mail but not in forums."""
    sample = sample[:_QUOTE_SAMPLE]
    own = strip_quotes(sample)
    quoting = pc.not_equal(own, sample)
    whole, own = sample.filter(quoting), own.filter(quoting)
    if (n := len(own)) < max(_LEAST_QUOTES, len(sample) / 100):
        return False
    tokens = analyzer.tokenizer.tokenize(pa.concat_arrays([own, whole]))
    counts = analyzer.count_words(tokens)
    rows = unit_idf_rows(sp.vstack([counts[:n], (counts[n:] - counts[:n]).maximum(0)], "csr"))
    paired = rows[:n].multiply(rows[n:]).sum()
    crossed = (rows[:n].sum(axis=0) @ rows[n:].sum(axis=0) - paired) / (n - 1)
    return bool(paired <= CLOSELY_RELATED * crossed)
