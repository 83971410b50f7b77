"""Score and time `embed=` beside its peers on the same vectors, and rewrite docs/embeddings.md.

python ci/benchmarks/embeddings.py DATA CACHE [--only quality,languages,speed]

It needs the extra `benchmark`. `speed` takes wall times, so run it on an idle machine.
CACHE keeps each corpus's vectors and the peers' labels, which take most of the time. The part
`weights` prints the trial behind the words' weight in a score, on the tuning sets.
"""

import argparse
import pickle
import subprocess
import sys
import tempfile
import time
import zlib
from pathlib import Path

import embedding_peers
import numpy as np
import pandas as pd
from tables import write_table

PAGE = "embeddings.md"
MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
TRANSLATOR = "google-t5/t5-small"
TUNING = ("banking77", "stackoverflow", "bbc", "m10")
SET_ASIDE = ("agnews", "hwu64", "congress_bills", "tweet89")
SEEDS = (0, 1, 2)
BERTOPIC_FROM_FILE = """
import sys
import pandas as pd
from bertopic import BERTopic

model = BERTopic()
model.fit(pd.read_parquet(sys.argv[1])["text"].tolist())
model.get_topic_info().to_csv(sys.argv[2])
"""


class Known:
    """A model that looks its vectors up. It gives any other text a random one."""

    def __init__(self, texts, vectors):
        self.vectors, self.dimension = dict(zip(texts, vectors, strict=True)), vectors.shape[1]

    def encode(self, texts):
        return [self.vectors[text] if text in self.vectors else self.any(text) for text in texts]

    def any(self, text):
        return np.random.default_rng(zlib.crc32(text.encode())).standard_normal(self.dimension)


def read(data, name):
    return pd.read_parquet(next(data.glob(f"*/{name}.parquet")), columns=["text", "label"])


def load(data, cache, name):
    table, file = read(data, name), cache / f"{name}.npy"
    texts = table["text"].tolist()
    if not file.exists():
        from sentence_transformers import SentenceTransformer

        np.save(file, SentenceTransformer(MODEL).encode(texts))
    return texts, np.load(file), pd.factorize(table["label"])[0]


def in_8_bits():
    from dskclust._embedding import Embedder

    embedder = Embedder.open(MODEL)
    if embedder.backend != "openvino-int8":
        sys.exit("This measures a CPU, and needs the extra `embed-cpu`.")
    return embedder


def embedded(texts, embedder):
    """The vectors as a fit makes them."""
    import dask

    from dskclust._embedding import embed_blocks
    from dskclust.io import as_documents

    return np.concatenate(dask.compute(*embed_blocks(as_documents(texts).blocks(), embedder, None)))


def load_rounded(texts, cache, name):
    if not (file := cache / f"{name}-8-bits.npy").exists():
        np.save(file, embedded(texts, in_8_bits()))
    return np.load(file)


def ours(source, **options):
    import dskclust as dc

    return dc.cluster(source, **options).labels.to_numpy()


def peer(cache, corpus, name, seed, *arguments):
    file = cache / f"{corpus}-{name}-{seed}.pickle"
    if not file.exists():
        file.write_bytes(pickle.dumps(embedding_peers.PEERS[name](*arguments, seed)))
    return pickle.loads(file.read_bytes())


def scores(data, cache, name):
    from sklearn.metrics import adjusted_mutual_info_score as ami
    from sklearn.metrics import normalized_mutual_info_score as nmi

    texts, vectors, truth = load(data, cache, name)
    count, exact, rows = truth.max() + 1, Known(texts, vectors), []
    known = Known(texts, load_rounded(texts, cache, name))
    given = texts, vectors, count
    bertopic, evoc = (peer(cache, name, each, 0, *given) for each in ("BERTopic", "EVoC"))
    for seed in SEEDS:
        both = ours(texts, embed=known, n_clusters=count, random_state=seed)
        unrounded = ours(texts, embed=exact, n_clusters=count, random_state=seed)
        found = ours(texts, embed=known, random_state=seed)
        rows.append(
            {
                ("given", "`--embed`"): nmi(truth, both),
                ("given", "In full precision"): nmi(truth, unrounded),
                ("given", "Words"): nmi(truth, ours(texts, n_clusters=count, random_state=seed)),
                ("given", "k-means"): nmi(truth, peer(cache, name, "k-means", seed, *given)[0]),
                ("found", "Classes"): count,
                ("found", "Clusters"): found.max() + 1,
                ("found", "`--embed`"): ami(truth, found),
                ("found", "BERTopic"): ami(truth, bertopic[0]),
                ("found", "EVoC's best layer"): max(ami(truth, layer) for layer in evoc),
            }
        )
    return pd.DataFrame(rows).mean()


def quality(data, cache):
    table = pd.DataFrame({name: scores(data, cache, name) for name in (*TUNING, *SET_ASIDE)}).T
    table.columns = pd.MultiIndex.from_tuples(table.columns)
    means = {"Mean, set aside": table.loc[list(SET_ASIDE)].mean(), "**Mean**": table.mean()}
    table = pd.concat([table, pd.DataFrame(means).T]).rename_axis("Corpus")
    found = table["found"].copy()
    for name in ("Classes", "Clusters"):
        found[name] = [f"{value:.0f}" for value in found[name]]
    write_table(PAGE, "given", table["given"])
    write_table(PAGE, "found", found)


def weights(data, cache):
    from sklearn.metrics import normalized_mutual_info_score as nmi

    from dskclust._methods.topics.space import joint

    for name in TUNING:
        texts, vectors, truth = load(data, cache, name)
        for weight in (0.03, 0.07, 0.12, 0.2, 0.35):
            joint._WORDS_IN_SCORES = weight
            labels = ours(texts, embed=Known(texts, vectors), n_clusters=truth.max() + 1)
            print(f"{name} {weight} {nmi(truth, labels):.3f}", flush=True)


def translated_queries(data, cache):
    """Ten classes of banking77, with every other query put into French by t5-small."""
    if not (file := cache / "translated.parquet").exists():
        from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

        table = read(data, "banking77")
        table = table[table["label"].isin(np.unique(table["label"])[::8])]
        table = table.groupby("label").sample(60, random_state=0).assign(lang=["en", "fr"] * 300)
        tokenizer = AutoTokenizer.from_pretrained(TRANSLATOR)
        model = AutoModelForSeq2SeqLM.from_pretrained(TRANSLATOR)
        for rows in np.array_split(table.index[1::2], 10):
            asked = ["translate English to French: " + text for text in table.loc[rows, "text"]]
            tokens = tokenizer(asked, return_tensors="pt", padding=True)
            answers = model.generate(**tokens, max_new_tokens=50)
            table.loc[rows, "text"] = tokenizer.batch_decode(answers, skip_special_tokens=True)
        table.to_parquet(file)
    return pd.read_parquet(file)


def news(data):
    """The first 250 characters of English and French news on three subjects, 100 of each."""
    parts = [read(data, "bbc").assign(lang="en"), read(data, "masakhanews_fr").assign(lang="fr")]
    table = pd.concat(parts).replace({"label": {"sports": "sport"}})
    table = table[table["label"].isin(["business", "politics", "sport"])]
    table = table.groupby(["lang", "label"]).sample(100, random_state=0)
    return table.assign(text=table["text"].str[:250])


def languages(data, cache):
    from sklearn.metrics import adjusted_mutual_info_score as ami

    embed, rows = {"embed": MULTILINGUAL, "embed_cache": cache / "languages"}, {}
    for name, table in (("Queries", translated_queries(data, cache)), ("News", news(data))):
        for title, options in (("words", {}), ("`--embed`", embed)):
            labels = ours(table["text"].tolist(), **options)
            shares = pd.crosstab(labels, table["lang"].to_numpy(), normalize="index").min(axis=1)
            rows[f"{name}, {title}"] = {
                "AMI with the subject": ami(table["label"], labels),
                "AMI with the language": ami(table["lang"], labels),
                "Share in clusters with a tenth of each language": (shares[labels] >= 0.1).mean(),
            }
    write_table(PAGE, "languages", pd.DataFrame(rows).T.rename_axis("Fit"))


def seconds_of(function, *arguments, **options):
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


def embedding_seconds(data):
    """Both sides have loaded their model, and have embedded some other texts."""
    from sentence_transformers import SentenceTransformer

    embedder, default = in_8_bits(), SentenceTransformer(MODEL)
    warm_up = read(data, "m10")["text"][:600].tolist()
    embedded(warm_up, embedder)
    default.encode(warm_up)
    for name, n_texts in (("hwu64", 8_000), ("agnews", 3_000), ("congress_bills", 900)):
        texts = read(data, name)["text"].drop_duplicates().sample(n_texts, random_state=0).tolist()
        seconds = seconds_of(embedded, texts, embedder), seconds_of(default.encode, texts)
        yield f"Embed {n_texts:,} texts of {name}, against `encode`", seconds


def report_seconds(data):
    """Each side is a new process that embeds the texts itself, and has run once on a few."""
    with tempfile.TemporaryDirectory() as folder:
        table, file = read(data, "stackoverflow")[["text"]], f"{folder}/texts.parquet"
        fit = ["-m", "dskclust", "fit", file, "-o", f"{folder}/out", "--overwrite"]
        commands = [*fit, "--embed", MODEL], ["-c", BERTOPIC_FROM_FILE, file, f"{folder}/topics"]
        for part in (table[::10], table):
            part.to_parquet(file)
            seconds = [
                seconds_of(subprocess.run, [sys.executable, *each], check=True, capture_output=True)
                for each in commands
            ]
    return f"File to report, {len(table):,} texts of stackoverflow, against BERTopic", seconds


def speed(data, cache):
    rows = dict([*embedding_seconds(data), report_seconds(data)])
    table = pd.DataFrame(rows, index=["dskclust, s", "Peer, s"]).T
    table["Times as fast"] = table["Peer, s"] / table["dskclust, s"]
    print(table.round(1).to_string())
    write_table(PAGE, "speed", table.map("{:.1f}".format).rename_axis("Job"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--only", default="quality,languages,speed")
    arguments = parser.parse_args()
    arguments.cache.mkdir(parents=True, exist_ok=True)
    parts = quality, weights, languages, speed
    for name in arguments.only.split(","):
        {part.__name__: part for part in parts}[name](arguments.data, arguments.cache)
