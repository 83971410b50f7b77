"""Several topics to a document: `passages` beside NMF and LDA, on documents joined from posts."""

import argparse
import time

import corpora
import numpy as np
import pandas as pd
from scoring import SEEDS, spread
from sklearn.decomposition import NMF, LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from tables import write_table

import dskclust as dc

TUNING, ASIDE = ("20newsgroups", "bbc"), ("forums", "arxiv")
N_CLASSES, MOST_POSTS = 20, 10_000
LEAST_SHARE = 0.15


def joined(corpus, rng):
    """Texts of one to three posts, each one's shares by class, and which are a single post."""
    largest = pd.Series(corpus.labels).value_counts().index[:N_CLASSES]
    corpus = corpus.of_classes(largest).sample(4 * MOST_POSTS)
    classes = np.unique(corpus.labels, return_inverse=True)[1]
    words = [text.split() for text in corpus.texts]
    rows = [row for row in rng.permutation(len(words)) if 60 <= len(words[row]) <= 400][:MOST_POSTS]
    cuts = np.cumsum(rng.integers(1, 4, len(rows)))
    groups = np.split(rows, cuts[cuts < len(rows)])
    lengths = np.zeros((len(groups), classes.max() + 1))
    for own, group in zip(lengths, groups, strict=True):
        np.add.at(own, classes[group], [len(" ".join(words[row])) for row in group])
    texts = [" ".join(word for row in group for word in words[row]) for group in groups]
    return texts, in_shares(lengths), np.array([len(group) == 1 for group in groups])


def in_shares(rows):
    return rows / rows.sum(axis=1, keepdims=True).clip(min=1e-12)


def f1(truth, shares):
    """A topic stands for the class that it overlaps most."""
    classes = np.minimum(shares[:, :, None], truth[:, None]).sum(axis=0).argmax(axis=1)
    found, wanted = (
        each >= LEAST_SHARE for each in (shares @ np.eye(len(truth.T))[classes], truth)
    )
    return 2 * (found & wanted).sum() / (found.sum() + wanted.sum())


def timed(function, *arguments, **options):
    start = time.process_time()
    return function(*arguments, **options), time.process_time() - start


def scores(corpus, seed):
    texts, truth, is_single = joined(corpus, np.random.default_rng(seed))
    options = {"n_clusters": truth.shape[1], "random_state": seed}
    _, plain = timed(dc.cluster, texts, **options)
    result, seconds = timed(dc.cluster, texts, passages=True, **options)
    mix = result.shares.pivot_table("share", "id", "cluster", "sum", 0).drop(
        columns=-1, errors="ignore"
    )
    ours = mix.reindex(range(len(texts)), fill_value=0).to_numpy()
    counts = CountVectorizer(stop_words="english", min_df=2, max_df=0.5).fit_transform(texts)
    nmf = NMF(truth.shape[1], init="nndsvda", random_state=seed)
    weights = nmf.fit_transform(TfidfTransformer(sublinear_tf=True).fit_transform(counts))
    lda = LatentDirichletAllocation(truth.shape[1], random_state=seed)
    return {
        "dskclust": f1(truth, ours),
        "NMF": f1(truth, in_shares(weights * nmf.components_.sum(axis=1))),
        "LDA": f1(truth, lda.fit_transform(counts)),
        "Single posts with a second topic": np.mean(np.sort(ours[is_single])[:, -2] >= 0.25),
        "CPU time ÷ a plain fit's": seconds / plain,
    }


def main(folder, seeds):
    rows = {}
    for name in TUNING + ASIDE:
        corpus, title = corpora.load(folder, name), name + ", set aside" * (name in ASIDE)
        runs = pd.DataFrame([scores(corpus, seed) for seed in seeds])
        rows[title] = runs.apply(spread, form=".2f")
        print(title, rows[title].tolist(), flush=True)
    write_table("benchmarks.md", "passages", pd.DataFrame(rows).T.rename_axis("Corpus"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--seeds", nargs="+", type=int, default=SEEDS)
    main(**vars(parser.parse_args()))
