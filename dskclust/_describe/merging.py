"""Adding the summary of later documents to that of earlier ones."""

from collections import Counter
from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from dskclust._describe.excerpts import N_EXAMPLES, Excerpts
from dskclust._describe.repeats import add_repeats
from dskclust._describe.rows import grouping, padded, ranks_by, shortened, truncated, used_columns
from dskclust._describe.summary import (
    MAX_GROUPS,
    MAX_GROUPS_IN_TIME,
    Phrases,
    Summary,
    Vocabulary,
    terms_per_center,
    terms_per_leaf,
)
from dskclust._describe.trends import added, numbered_names
from dskclust._numeric.matrix import Floats, Ints, stack


def merge_summaries(old: Summary, new: Summary) -> Summary:
    """The summary of two sets of documents. `new` may have further leaves and terms."""
    shape = n_leaves, _ = new.counts.shape
    term_totals = _added(old.term_totals, new.term_totals)
    n_rows = _added(old.n_rows, new.n_rows)
    counts = padded(old.counts, shape) + new.counts
    idf = np.log1p(n_rows.sum() / np.maximum(term_totals, 1))
    counts = truncated(counts, terms_per_leaf(n_leaves), counts.data * idf[counts.indices])
    centers = shortened(padded(old.centers, shape) + new.centers, terms_per_center(n_leaves))
    groups = added([old.groups, new.groups], n_leaves)
    timeline = added([old.timeline, new.timeline], n_leaves)
    return Summary(
        sizes=_added(old.sizes, new.sizes),
        n_noise=old.n_noise + new.n_noise,
        counts=counts,
        negated=(padded(old.negated, shape) + new.negated).multiply(counts.sign()).tocsr(),
        leaf_totals=_added(old.leaf_totals, new.leaf_totals),
        term_totals=term_totals,
        families=new.families,
        centers=centers,
        vocabulary=_merged_vocabulary(old, new, used_columns(counts)),
        phrases=_merged_phrases(old.phrases, new.phrases),
        excerpts=_merged_excerpts(old, new).redrawn(centers).within_budget(),
        timeline=timeline and timeline.largest(MAX_GROUPS_IN_TIME),
        groups=groups and groups.largest(MAX_GROUPS),
        spellings=None if old.spellings is None else old.spellings + (new.spellings or Counter()),
        found_after=_found_after(old, n_leaves),
        period=old.period,
        title=old.title,
        n_passages=None if old.n_passages is None else n_rows,
        repeats=add_repeats(old.repeats, new.repeats),
    )


def _found_after(old: Summary, n_leaves: int) -> dict[int, int]:
    """The earlier documents were counted without the new leaves, up to their latest date."""
    if old.timeline is None or not len(old.timeline.starts):
        return old.found_after
    latest = int(old.timeline.span[-1].astype(np.int64))
    return old.found_after | dict.fromkeys(range(len(old.sizes), n_leaves), latest)


def _added(old: Floats | Ints, new: Floats | Ints) -> np.ndarray:
    return np.pad(old, (0, len(new) - len(old))) + new


def _merged_excerpts(old: Summary, new: Summary) -> Excerpts:
    """Each leaf takes its examples first from whichever summary saw more of it."""
    both = old.excerpts.followed_by(new.excerpts)
    is_old = np.arange(len(both.ids)) < len(old.excerpts.ids)
    old_is_larger = np.append(_added(old.n_rows, -new.n_rows) >= 0, True)
    is_second = is_old != old_is_larger[both.leaves]
    order = np.lexsort((is_second, both.keys, both.leaves))
    is_first = np.ones(len(order), bool)
    is_first[1:] = (np.diff(both.keys[order]) != 0) | (np.diff(both.leaves[order]) != 0)
    kept = order[is_first]
    both = both.take(kept)
    ranks = ranks_by(both.leaves, both.ranks < 0, is_second[kept], both.ranks)
    is_example = (both.ranks >= 0) & (ranks < N_EXAMPLES)
    return replace(both, ranks=np.where(is_example, ranks, -1).astype(np.int8))


def _merged_vocabulary(old: Summary, new: Summary, used: Ints) -> Vocabulary:
    parts = (new.vocabulary, old.vocabulary)
    columns = np.concatenate([part.columns for part in parts])
    # Each side has a say in a term's weight in proportion to how often it saw the term.
    seen = np.concatenate([new.term_totals[parts[0].columns], old.term_totals[parts[1].columns]])
    weights = np.concatenate([part.weights for part in parts])
    merged = np.bincount(columns, seen * weights)[used] / np.bincount(columns, seen)[used]
    names = dict(zip(columns.tolist(), parts[0].names + parts[1].names, strict=True))
    spellings = zip(columns.tolist(), parts[0].negated + parts[1].negated, strict=True)
    negated = {column: spelling for column, spelling in spellings if spelling}
    return Vocabulary(
        columns=used,
        names=[names[column] for column in used.tolist()],
        negated=[negated.get(column, "") for column in used.tolist()],
        weights=merged.astype(np.float32),
    )


def _merged_phrases(old: Phrases, new: Phrases) -> Phrases:
    names, numbers = numbered_names(new.names + old.names)
    first = np.unique(numbers, return_index=True)[1]
    terms = stack([new.terms, padded(old.terms, (len(old.names), new.terms.shape[1]))])
    counts = [new.counts, padded(old.counts, (new.counts.shape[0], len(old.names)))]
    both = Phrases(
        names=names,
        is_form=np.concatenate([new.is_form, old.is_form])[first],
        is_negative=np.concatenate([new.is_negative, old.is_negative])[first],
        terms=terms[first],
        counts=sp.hstack(counts, format="csr") @ grouping(numbers, len(names)).T,
    )
    return both.take(both.among_commonest())
