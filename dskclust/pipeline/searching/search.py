"""Finding the topics and documents that match a query, and a topic's most typical documents."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import scipy.sparse as sp

from dskclust._describe.tables.search import Search
from dskclust._embedding import Embedder
from dskclust._numeric.columns import unit_vectors
from dskclust._numeric.levels import LEVELS
from dskclust._numeric.matrix import Floats, Ints
from dskclust._numeric.rows import unit_rows
from dskclust._runtime import Stage
from dskclust.io import common_type, strings
from dskclust.pipeline.inputs.features import PLAIN_COUNTS
from dskclust.pipeline.labelling.counted import LabelledInput, labels_of
from dskclust.pipeline.model import TopicModel
from dskclust.pipeline.searching.matching import Matcher
from dskclust.pipeline.searching.passages import labels_at, stretches_on, with_best_passages
from dskclust.text import Vectorizer

# The usual constants of BM25: how soon repeats stop counting, and how much length is held
# against a document.
_K1, _B = 1.2, 0.75
_SHORTLIST, _NEAR_LEAVES = 500, 5
"""With an embedding model: how many documents it scores, and how many leaves suggest words."""
_WORDS_SHARE = 0.2
"""The weight of the query's own words in the final score. The rest is for its meaning."""
_PART_OF_NAME = 0.95
"""The score of a given name that holds every word of the query, but is not equal to it."""


@dataclass(frozen=True)
class Query:
    """Scores documents by BM25, with the fit's frequencies, so that no block affects another.

    With an embedding model, `closeness` tells how near in meaning each leaf is. The typical words
    of the nearest, in `related`, then count too, so that paraphrases reach the shortlist.
    """

    text: str
    matcher: Matcher
    vectorizer: Vectorizer
    forms: sp.csr_array
    """The vocabulary's terms x the matcher's words: where the one is a form of the other."""
    frequency: Floats
    """The fitted documents that hold each of the matcher's words and codes."""
    closeness: Floats | None = None
    related: Floats | None = None

    @classmethod
    def of(cls, model: TopicModel, query: str) -> "Query":
        if not isinstance(query, str) or not query.strip():
            raise ValueError(f"The query must be some words in one string, not {query!r}.")
        vectorizer = _counting(model)
        matcher = Matcher.of(query, vectorizer)
        forms = matcher.forms(vectorizer.spellings.terms) == 1
        plain = cls(query, matcher, vectorizer, forms, _frequency(model, matcher, forms))
        if model.embedder is None:
            return plain
        closeness = model.leaves.closeness(model.text.rows_of(pa.table({"text": strings([query])})))
        near = np.argsort(-closeness, stable=True)[:_NEAR_LEAVES]
        related = closeness[near] @ unit_rows(model.topics.summary.centers[near]).toarray()
        return replace(plain, closeness=closeness, related=related / (np.linalg.norm(related) or 1))

    @property
    def terms(self) -> sp.csr_array:
        """The query as one row over the vocabulary."""
        forms = sp.csr_array(self.forms.sum(axis=1)[None])
        return self.vectorizer.transform_block([self.text]) + forms

    def scores(self, documents: pa.Table) -> Floats:
        texts = documents["text"]
        if self.related is None:
            return self.matches(texts)
        idf = self._idf_of(self.vectorizer.document_frequency)
        related = unit_rows(self.vectorizer.transform_block(texts), idf) @ self.related
        # Keep every score above 0, so that all of a small collection reaches the shortlist.
        return self.share_matched(texts) + related + 1e-9

    def matches(self, texts: pa.Array) -> Floats:
        uses, lengths = self.matcher.count(texts)
        usual = max(self.vectorizer.document_frequency.sum(), 1) / self.vectorizer.n_documents
        repeats = uses * (_K1 + 1) / (uses + _K1 * (1 - _B + _B * lengths[:, None] / usual))
        return (repeats * self._idf).sum(axis=1)

    def share_matched(self, texts: pa.Array) -> Floats:
        """`matches`, over what a text of usual length gets for holding each word once."""
        return self.matches(texts) / self._idf.sum()

    def share_held(self, names: list[str]) -> Floats:
        """How much of the query each name holds, from 0 to 1. Rare words weigh more."""
        return self.matcher.count(names)[0].clip(max=1) @ self._idf / self._idf.sum()

    @cached_property
    def _idf(self) -> Floats:
        return self._idf_of(self.frequency)

    def _idf_of(self, frequency: Floats | Ints) -> Floats:
        n_documents = self.vectorizer.n_documents
        return np.log1p(((n_documents - frequency).clip(0) + 0.5) / (frequency + 0.5))


def _frequency(model: TopicModel, matcher: Matcher, forms: sp.csr_array) -> Floats:
    """What the fit did not count, such as a number or boilerplate, is estimated from its sample."""
    vectorizer, sample = (
        model.text.vectorizer,
        model.topics.summary.excerpts.documents["text"].tolist(),
    )
    counted = np.pad(vectorizer.document_frequency @ forms, (0, len(matcher.codes)))
    if counted.all() or not sample:
        return counted
    estimated = (matcher.count(sample)[0] > 0).mean(axis=0) * vectorizer.n_documents
    return np.where(counted > 0, counted, estimated)


def rank_topics(model: TopicModel, text: str, n: int) -> pd.DataFrame:
    """The `n` topics of each level that best match a query, by their words or a given name."""
    query, topics = Query.of(model, text), model.topics
    given = sorted({name for own in topics.names.given.values() for name in own.values()})
    by_name = {
        name: 1 if name.casefold() == text.strip().casefold() else _PART_OF_NAME * share
        for name, share in zip(given, query.share_held(given).tolist(), strict=True)
    }
    names = {level: topics.description.names(level) for level in LEVELS}
    ranking = Search(topics.summary, topics.levels, names)
    return pd.DataFrame(ranking.ranked(query.terms, n, query.closeness, by_name))


def search(source: LabelledInput, query: Query, n: int) -> pa.Table:
    """The `n` best matches, with their labels. Of equal ones, the earlier come first.

    If the model cuts passages, a document matches as well as its best passage, which is shown.
    """
    model, documents = source.model, source.documents
    stage, n_rows, parts = Stage("search", "search"), 0, []
    n_listed = n if model.embedder is None else max(_SHORTLIST, 2 * n)
    cuts = model.origin.cuts_passages
    tasks = documents.map(search_blocks, stage.share(query), n_listed, cuts)
    for hits, own in stage.gather(tasks):
        parts += [_from_row(part, n_rows) for part in hits]
        n_rows += own
    hits = _best(parts, n_listed)
    shown = "passage" if cuts else "text"
    if model.embedder is not None:
        hits = _best([_by_meaning(hits, hits[shown], query, model.embedder)], n)
    if "id" not in hits.column_names:
        hits = hits.append_column("id", hits["row"])
    found = labels_of(model, hits, hits["id"], source.rows[_column(hits, "row")], source.passages)
    if cuts:
        found = labels_at(found, _column(hits, "start"), model.topics)
    return _shown(found, hits[shown], hits["score"])


def _by_meaning(hits: pa.Table, texts: Any, query: Query, embedder: Embedder) -> pa.Table:
    """Score the shortlist anew, and drop what has nothing in common with the query."""
    asked = unit_vectors(embedder.encode([query.text], as_queries=True))[0]
    vectors = unit_vectors(embedder.encode(texts.to_pylist()))
    matched = query.share_matched(texts).clip(max=1)
    scores = (1 - _WORDS_SHARE) * (vectors @ asked) + _WORDS_SHARE * matched
    scored = hits.drop_columns("score").append_column("score", pa.array(scores))
    return scored.take(np.flatnonzero(scores > 0))


def search_blocks(
    blocks: Iterator[pa.Table], number: int, query: Query, n: int, cuts: bool
) -> tuple[list[pa.Table], int]:
    """The best matches, if there were any blocks, with their rows as counted within this task."""
    best: list[pa.Table] = []
    n_rows = 0
    for documents in blocks:
        if cuts:
            scored = with_best_passages(documents, query.scores)
        else:
            scored = documents.append_column("score", pa.array(query.scores(documents)))
        scores = _column(scored, "score")
        rows = np.argsort(-scores, stable=True)[: min(n, np.count_nonzero(scores))]
        hits = scored.take(rows).append_column("row", pa.array(rows + n_rows))
        best = [_best([*best, hits], n)]
        n_rows += len(documents)
    return best, n_rows


def typical(source: LabelledInput, topic: tuple[str, int], n: int | None) -> pa.Table:
    """A topic's documents or stretches, or the first `n`, by how near they are to its centre."""
    model, (level, number) = source.model, topic
    summary, vectorizer = model.topics.summary, _counting(model)
    inside = model.topics.levels.groups(level) == number
    center = unit_rows(sp.csr_array(inside[None].astype(np.float32)) @ summary.centers).toarray()[0]
    idf = summary.idf()
    best: list[pa.Table] = []
    for texts, found in _texts_on(source, level, number):
        # The confidence counts too, as it does for examples. With no text or centre, it alone does.
        scores = (1 + _column(found, "confidence")) / 2
        if len(texts) and center.any():
            rows = vectorizer.transform_block(texts)
            rows.data = idf[rows.indices]
            scores = scores * (unit_rows(rows) @ center)
        best.append(_shown(found, texts, pa.array(scores.astype(np.float64))))
        best = best if n is None else [_best(best, n)]
    return _best(best, n)


def _texts_on(source: LabelledInput, level: str, number: int) -> Iterator[tuple[Any, pa.Table]]:
    if source.model.origin.cuts_passages:
        return stretches_on(source, level, number)
    rows = source.stream((level, [number]), drop_repeats=True)
    return ((table["text"], found) for _, table, found in rows)


def _counting(model: TopicModel) -> Vectorizer:
    """The model's vectorizer, but one that gives plain counts whatever the method takes."""
    vectorizer = model.text.vectorizer
    return replace(vectorizer, settings=replace(vectorizer.settings, **PLAIN_COUNTS))


def _best(parts: list[pa.Table], n: int | None) -> pa.Table:
    if "id" in parts[0].column_names:
        kind = common_type(part["id"].type for part in parts)
        at = parts[0].column_names.index("id")
        parts = [part.set_column(at, "id", part["id"].cast(kind)) for part in parts]
    table = pa.concat_tables(parts)
    return table.take(np.argsort(-_column(table, "score"), stable=True)[:n])


def _from_row(hits: pa.Table, first: int) -> pa.Table:
    return hits.drop_columns("row").append_column("row", pa.array(_column(hits, "row") + first))


def _column(table: pa.Table, name: str) -> Any:
    return table[name].to_numpy()


def _shown(labels: pa.Table, texts: Any, scores: Any) -> pa.Table:
    return labels.add_column(1, "text", texts).add_column(2, "score", scores)
