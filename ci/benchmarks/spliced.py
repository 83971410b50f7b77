"""Large corpora of distinct texts, each spliced from parts of real texts with one label."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

ROWS_PER_FILE = 250_000


def splice(source, folder, n_documents, words_per_part):
    """Write Parquet files of texts in three parts, unless they exist, and return their paths.

    A part is the first `words_per_part` words of a third of a text. The corpus has the words
    and the topics of `source`, so its vocabulary does not grow as a real one's would.
    """
    paths = [folder / f"part-{i:04}.parquet" for i in range(-(-n_documents // ROWS_PER_FILE))]
    if all(path.exists() for path in paths):
        return paths
    folder.mkdir(parents=True, exist_ok=True)
    table = pq.read_table(source, columns=["text", "label"]).sort_by("label")
    parts = _thirds(table["text"].to_pylist(), words_per_part)
    _, first, label, sizes = np.unique(
        table["label"].to_numpy(), return_index=True, return_inverse=True, return_counts=True
    )
    for number, path in enumerate(paths):
        rng, start = np.random.default_rng(number), number * ROWS_PER_FILE
        ids = np.arange(start, min(start + ROWS_PER_FILE, n_documents))
        labels = rng.choice(label, len(ids))
        drawn = [part.take(first[labels] + rng.integers(sizes[labels])) for part in parts]
        texts = pc.binary_join_element_wise(*drawn, " ")
        columns = {"id": ids, "text": texts, "label": labels}
        pq.write_table(pa.table(columns), path, row_group_size=25_000)
    return paths


def text_bytes(paths):
    columns = (pq.read_table(path, columns=["text"])["text"] for path in paths)
    return sum(pc.sum(pc.binary_length(column)).as_py() for column in columns)


def _thirds(texts, most):
    parts = [[], [], []]
    for words in map(str.split, texts):
        for i, part in enumerate(parts):
            part.append(" ".join(words[len(words) * i // 3 : len(words) * (i + 1) // 3][:most]))
    return [pa.array(part) for part in parts]
