"""One peer on a Parquet file. It saves a flag for each text that it takes for a copy.

    python ci/benchmarks/duplicate_peers.py rensa|datatrove TEXTS.parquet FLAGS.npy

Both get word triples and bands of four hashes, as dskclust does. Their defaults look for closer
copies, and would miss many of those that are planted.
"""

import sys
import tempfile

import numpy as np
import pyarrow.parquet as pq


def rensa(texts):
    """Its batch interface. It flags the texts that share a bucket, and makes no groups."""
    from rensa import RMinHash, RMinHashLSH

    words = (text.lower().split() for text in texts)
    triples = (list(map(" ".join, zip(w, w[1:], w[2:], strict=False))) for w in words)
    matrix = RMinHash.digest_matrix_from_token_sets(triples, 80, 0)
    return RMinHashLSH(0.5, 80, 20).query_duplicate_flags_matrix_one_shot(matrix)


def datatrove(texts):
    """Its four steps, in this process. It flags all but one of each group."""
    from datatrove.data import Document
    from datatrove.pipeline.dedup import minhash

    config = minhash.MinhashConfig(n_grams=3, num_buckets=20, hashes_per_bucket=4)
    documents = [Document(text, str(row)) for row, text in enumerate(texts)]
    with tempfile.TemporaryDirectory() as folder:
        signatures, pairs, removed = (f"{folder}/{step}" for step in range(3))
        minhash.MinhashDedupSignature(signatures, config).run(documents)
        for band in range(config.num_buckets):
            step = minhash.MinhashDedupBuckets(signatures, pairs, config=config)
            step.run(None, band, config.num_buckets)
        minhash.MinhashDedupCluster(pairs, removed, config).run()
        kept = [int(document.id) for document in minhash.MinhashDedupFilter(removed).run(documents)]
    return ~np.isin(np.arange(len(texts)), kept)


if __name__ == "__main__":
    name, source, output = sys.argv[1:]
    peer = {"rensa": rensa, "datatrove": datatrove}[name]
    np.save(output, peer(pq.read_table(source)["text"].to_pylist()))
