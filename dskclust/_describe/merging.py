"""Summaries from summaries: adding a later batch's, and scaling a sample's to all documents."""

from collections import Counter
from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from dskclust._describe.census import Census, add_censuses
from dskclust._describe.excerpts import N_EXAMPLES, Excerpts
from dskclust._describe.rows import (
    concatenate_rows,
    grouping,
    padded,
    padded_sum,
    ranks_by,
    shortened,
    truncated,
    used_columns,
)
from dskclust._describe.summary import (
    Phrases,
    Summary,
    Vocabulary,
    inverse_frequency,
    terms_per_center,
    terms_per_leaf,
)
from dskclust._describe.trends import numbered_names
from dskclust._numeric.matrix import Block, Ints, as_block, mapped, stack
from dskclust._numeric.rows import column_totals


def scaled_to(sample: Summary, whole: Census, ids: Ints) -> Summary:
    """The summary of all documents from that of a sample, with leaf i as leaf ``ids[i]``.

    A leaf's terms and phrases are taken to be as common in all of it as in its sample.
    """
    order, factors = np.argsort(ids), whole.n_rows / np.maximum(sample.n_rows, 1)

    def scaled(by_leaf: Block) -> Block:
        return as_block(grouping(ids, len(ids), factors) @ by_leaf)

    counts, leaf_totals = scaled(sample.counts), (sample.leaf_totals * factors)[order]
    # The uses of a term in leaves that do not list it grow as all uses do.
    unlisted = sample.term_totals - column_totals(sample.counts, sample.counts.data)
    unlisted = unlisted.clip(0) * leaf_totals.sum() / max(sample.leaf_totals.sum(), 1)
    likeness = as_block(sample.excerpts.likeness[:, order])
    excerpts = replace(
        sample.excerpts, leaves=mapped(sample.excerpts.leaves, ids), likeness=likeness
    )
    return replace(
        sample,
        **vars(whole.trimmed().renumbered(ids)),
        counts=counts,
        negated=scaled(sample.negated),
        leaf_totals=leaf_totals,
        term_totals=(column_totals(counts, counts.data) + unlisted).astype(np.float32),
        centers=scaled(sample.centers),
        phrases=replace(sample.phrases, counts=scaled(sample.phrases.counts)),
        excerpts=excerpts.take(np.lexsort((excerpts.keys, excerpts.leaves))),
    )


def merge_summaries(old: Summary, new: Summary) -> Summary:
    """The summary of two sets of documents. `new` may have further leaves and terms."""
    shape = n_leaves, _ = new.counts.shape
    census, term_totals = add_censuses(old, new), padded_sum(old.term_totals, new.term_totals)
    counts, idf = (
        padded(old.counts, shape) + new.counts,
        inverse_frequency(census.n_rows, term_totals),
    )
    counts = truncated(counts, terms_per_leaf(n_leaves), counts.data * idf[counts.indices])
    centers = shortened(padded(old.centers, shape) + new.centers, terms_per_center(n_leaves))
    return replace(
        old,
        **vars(census.trimmed()),
        counts=counts,
        negated=(padded(old.negated, shape) + new.negated).multiply(counts.sign()).tocsr(),
        leaf_totals=padded_sum(old.leaf_totals, new.leaf_totals),
        term_totals=term_totals,
        families=new.families,
        centers=centers,
        vocabulary=_merged_vocabulary(old, new, used_columns(counts)),
        phrases=_merged_phrases(old.phrases, new.phrases),
        excerpts=_merged_excerpts(old, new).redrawn(centers).within_budget(),
        spellings=None if old.spellings is None else old.spellings + (new.spellings or Counter()),
        frequency=None,
        found_after=_found_after(old, n_leaves),
    )


def _found_after(old: Summary, n_leaves: int) -> dict[int, int]:
    """The earlier documents were counted without the new leaves, up to their latest date."""
    if old.timeline is None or not len(old.timeline.starts):
        return old.found_after
    latest = int(old.timeline.span[-1].astype(np.int64))
    return old.found_after | dict.fromkeys(range(len(old.sizes), n_leaves), latest)


def _merged_excerpts(old: Summary, new: Summary) -> Excerpts:
    """Each leaf takes its examples first from whichever summary saw more of it."""
    n_old = len(old.excerpts.keys)
    likeness = padded(old.excerpts.likeness, (n_old, len(new.sizes)))
    both = concatenate_rows(replace(old.excerpts, likeness=likeness), new.excerpts)
    is_old = np.arange(len(both.keys)) < n_old
    old_is_larger = np.append(padded_sum(old.n_rows, -new.n_rows) >= 0, True)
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
