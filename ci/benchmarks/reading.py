"""Time reading alone: one corpus saved in each format, long documents, and many small files.

    python ci/benchmarks/reading.py CORPUS.parquet SCRATCH_FOLDER

Each case runs in a fresh process. Times leave out imports; "cores" is CPU time over wall time.
"""

import gzip
import json
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path


def write_cases(corpus, folder):
    import pandas as pd

    frame = pd.read_parquet(corpus, columns=["id", "text"])
    frame.to_parquet(folder / "corpus.parquet")
    frame.to_csv(folder / "corpus.csv", index=False)
    frame.to_json(folder / "corpus.jsonl", orient="records", lines=True)
    for name in ("corpus.csv", "corpus.jsonl"):
        with (
            (folder / name).open("rb") as plain,
            gzip.open(folder / f"{name}.gz", "wb", 1) as packed,
        ):
            shutil.copyfileobj(plain, packed)
    joined = " ".join(frame["text"][:20_000])
    long = pd.DataFrame({"text": [joined[997 * i : 997 * i + 200_000] for i in range(1000)]})
    long.to_parquet(folder / "long.parquet")
    long.to_json(folder / "long.jsonl", orient="records", lines=True)
    (folder / "small-files").mkdir()
    for i, text in enumerate(frame["text"][:10_000]):
        (folder / "small-files" / f"{i}.txt").write_text(text, encoding="utf-8")


def measure(path, work):
    import dask

    from dskclust.io import read_documents

    start, cpu = time.perf_counter(), time.process_time()
    with dask.config.set({"dskclust.work-dir": work}):
        documents = read_documents(path)
        opening = time.process_time() - cpu
        blocks = documents.blocks()
    wall, cpu = time.perf_counter() - start, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    staged = sum(file.stat().st_size for file in Path(work).rglob("*") if file.is_file())
    text = sum(block.load()["text"].nbytes for block in blocks.slots)
    return wall, cpu, cpu / wall, opening, peak, staged / text


def main(corpus, scratch):
    folder = Path(scratch, "cases")
    if not folder.exists():
        folder.mkdir(parents=True)
        subprocess.run([sys.executable, __file__, "--write", corpus, folder], check=True)
    titles = ("wall s", "CPU s", "cores", "opening s", "peak MB", "staged")
    print(" " * 16, *(f"{title:>9}" for title in titles))
    for path in sorted(folder.iterdir()):
        command = [sys.executable, __file__, "--measure", path, f"{scratch}/work"]
        figures = json.loads(subprocess.check_output(command))
        print(f"{path.name:16}", *(f"{figure:9.2f}" for figure in figures), flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "--write":
        write_cases(sys.argv[2], Path(sys.argv[3]))
    elif sys.argv[1] == "--measure":
        print(json.dumps(measure(*sys.argv[2:])))
    else:
        main(*sys.argv[1:])
