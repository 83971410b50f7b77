from copy import copy

import numpy as np

import dskclust as dc
from dskclust._methods import build_method
from dskclust._methods.topics.partitions import partition
from dskclust._methods.topics.screening import Screen, TermUse
from dskclust._runtime.matrices import as_row_blocks
from tests.topics import topic_counts


def test_terms_are_overrepresented_with_a_new_topic_and_not_with_another_mix_of_old_ones():
    method = build_method("dsnn", {})
    old = method.fit(as_row_blocks(topic_counts(None, 5, topics=np.arange(2000) % 4)[0])).model
    batch, topics = topic_counts(None, 5, seed=1, topics=np.repeat([0, 1, 4], [900, 50, 100]))
    term_use = TermUse.of(old, partition(as_row_blocks(batch), method, old.weighting))
    is_high = term_use.are_overrepresented(old.weighting.points(batch))
    assert is_high[topics == 4].all()
    assert is_high[topics < 4].mean() < 0.05


def test_a_large_batch_is_searched_in_part_and_a_small_new_topic_is_found_in_any_order():
    method = build_method("dsnn", {})
    fitted = dc.DSNN().fit(topic_counts(None, 5, topics=np.arange(800) % 4)[0])
    old, n_old = fitted.model_, fitted.labels_.max() + 1
    batch, topics = topic_counts(None, 5, seed=1, topics=np.repeat(range(5), [1000] * 4 + [30]))
    parts = partition(as_row_blocks(batch), method, old.weighting)
    assert sum(Screen.of(old, parts).searched(parts).sizes) < len(topics) / 2
    labels, backwards = (copy(fitted).update(rows).predict(batch) for rows in (batch, batch[::-1]))
    assert ((labels >= n_old) == (topics == 4)).all()
    assert (labels == backwards).all()


def test_a_new_cluster_joins_the_theme_that_shares_its_words():
    rng = np.random.default_rng(0)

    def texts(field, topic):
        words = [f"{stem}{letter}x" for stem in (field, topic) for letter in "bcdfghjk"]
        return [" ".join(rng.choice(words, 7, replace=False)) for _ in range(40)]

    fields = ("sport", "food", "music", "law")
    old = [text for field in fields for end in "aou" for text in texts(field, end + field)]
    result = dc.cluster(old)
    updated = result.update(texts("sport", "rowing") + texts("space", "comet"))
    near, far = (updated.table.iloc[row] for row in (0, -1))
    assert min(near["cluster"], far["cluster"]) >= result.n_clusters
    assert near["theme"] == result.table["theme"].iloc[0]
    assert far["theme"] > result.table["theme"].max()
