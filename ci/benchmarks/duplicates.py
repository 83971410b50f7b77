"""`duplicates`: planted copies, false joins, speed beside two peers, and growth with size.

    python ci/benchmarks/duplicates.py DATA SCRATCH quality
    python ci/benchmarks/duplicates.py DATA SCRATCH peers --python PEERS/bin/python
    python ci/benchmarks/duplicates.py DATA SCRATCH scale [--documents 25000000]

PEERS is an environment with rensa, datatrove, spacy, xxhash<4, regex, tokenizers and pyarrow.
"""

import argparse
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from processes import DSKCLUST, measure
from spliced import splice
from tables import write_table

import dskclust as dc

EDITS = ("Case and spacing", "5% replaced", "Line added")
N_PLANTED, N_PAIRS, LEAST_WORDS = 3000, 20_000, 50
PEERS = Path(__file__).with_name("duplicate_peers.py")


def read(data, corpus):
    """The texts, and what parts their words. Chinese headlines are short, so four make a text."""
    if corpus != "thucnews_zh":
        return pd.read_parquet(data / corpus, columns=["text"]).text.tolist(), " "
    lines = pd.read_parquet(data / "text" / f"{corpus}.parquet").text.tolist()
    return ["。".join(lines[i : i + 4]) for i in range(0, len(lines), 4)], ""


def words_of(text, space):
    return text.split() if space else list("".join(text.split()))


def plant(texts, space, n_planted, seed):
    """The texts and then the copies, and the originals' rows. Copy `i` has edit ``i % 3``."""
    rng, originals, copies = np.random.default_rng(seed), [], []
    for row in rng.permutation(len(texts)):
        if len(words := words_of(texts[row], space)) >= LEAST_WORDS:
            other = words_of(space.join(texts[i] for i in rng.integers(len(texts), size=5)), space)
            copies.append(edited(words, EDITS[len(copies) % 3], other, space, rng))
            originals.append(row)
        if len(copies) == n_planted:
            break
    return texts + copies, np.array(originals)


def edited(words, edit, other, space, rng):
    if edit == "Case and spacing":
        return "".join(word.upper() + rng.choice([space, "  ", "\n"]) for word in words)
    if edit == "Line added":
        return f"{space.join(words)}\n{space.join(other[:12])}"
    for place in rng.choice(len(words), round(0.05 * len(words)), replace=False):
        words[place] = other[rng.integers(len(other))]
    return space.join(words)


def overlap(one, other, space):
    """The exact Jaccard index of word triples, without dskclust's tokenizer."""
    sets = []
    for text in one, other:
        words = re.findall(r"\w+" if space else r"\w", text.casefold())
        sets.append({tuple(words[i : i + 3]) for i in range(max(1, len(words) - 2))})
    return len(sets[0] & sets[1]) / len(sets[0] | sets[1])


def joined_pairs(groups, seed):
    """Pairs within a group, whether or not one of the two is its representative."""
    rows = pd.DataFrame({"group": groups, "row": np.arange(len(groups))})
    rows = rows[rows.group.duplicated(keep=False)]
    pairs = rows.merge(rows, on="group").query("row_x < row_y")[["row_x", "row_y"]]
    return pairs.sample(min(len(pairs), N_PAIRS), random_state=seed).to_numpy()


def quality(data, seed, **_):
    rows = []
    for corpus in "arxiv", "forums", "thucnews_zh":
        texts, space = read(data, corpus)
        texts, originals = plant(texts, space, N_PLANTED, seed)
        groups = dc.duplicates(texts).duplicate_of.to_numpy()
        found = groups[originals] == groups[-len(originals) :]
        pairs = joined_pairs(groups, seed)
        n_false = sum(overlap(texts[a], texts[b], space) < 1 / 3 for a, b in pairs)
        recall = {edit: f"{found[i::3].mean():.1%}" for i, edit in enumerate(EDITS)}
        rows.append({"Corpus": corpus, **recall, "Pairs": len(pairs), "Under a third": n_false})
    write_table("developers/measurements.md", "duplicates", pd.DataFrame(rows))


def peers(data, scratch, seed, python, **_):
    """Each tool's whole process. datatrove, which is slow, gets only a sample."""
    arxiv, rows = read(data, "arxiv")[0], []
    source, output, flags = (scratch / name for name in ("in.parquet", "out.parquet", "flags.npy"))
    for peer, size in ("rensa", len(arxiv)), ("datatrove", 10_000):
        texts, originals = plant(arxiv[:size], " ", N_PLANTED, seed)
        pd.DataFrame({"text": texts}).to_parquet(source, row_group_size=25_000)
        ours = measure(*DSKCLUST, "duplicates", source, "-o", output, "--overwrite")
        groups = pd.read_parquet(output).duplicate_of.to_numpy()
        theirs = measure(python, PEERS, peer, source, flags)
        flagged, copies = np.load(flags), slice(-len(originals), None)
        for tool, run, found in (
            ("dskclust", ours, groups[originals] == groups[copies]),
            (peer, theirs, flagged[originals] | flagged[copies]),
        ):
            found = f"{found.mean():.1%}"
            rows.append({"Tool": tool, "Documents": len(texts), "Found": found, **costs(run)})
    write_table("benchmarks.md", "duplicates-peers", pd.DataFrame(rows))


def scale(data, scratch, documents, **_):
    rows = []
    for size in documents // 10, documents:
        paths = splice(data / "forums", scratch / f"posts-{size}", size, words_per_part=6)
        options = "-o", scratch / "out.parquet", "--overwrite", "--memory-limit", "2GB"
        run = measure(*DSKCLUST, "duplicates", *paths, *options)
        print(run.log, flush=True)
        rows.append({"Documents": size, **costs(run)})
    write_table("developers/measurements.md", "duplicates-scale", pd.DataFrame(rows))


def costs(run):
    return {"CPU seconds": f"{run.cpu_seconds:.1f}", "Peak MB": round(run.megabytes)}


if __name__ == "__main__":
    parts = {"quality": quality, "peers": peers, "scale": scale}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--documents", type=int, default=25_000_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    options.scratch.mkdir(parents=True, exist_ok=True)
    parts[options.part](**vars(options))
