"""Write the saved model that every later version must still read.

Run `python -m tests.store.make_fixture` once for each new format. Once a format is released,
its fixture must not be made again: that would hide the very break that it is there to catch.
"""

import json
import tempfile
from pathlib import Path
from shutil import copytree

import dskclust as dc
from dskclust._store.format import VERSION
from tests.topics import topic_corpus


def main():
    folder = Path(__file__).parent / f"format-{VERSION}"
    result = dc.cluster(topic_corpus(90, 3, length=20)[0], n_clusters=3)
    with tempfile.TemporaryDirectory() as scratch:
        result.save(scratch)
        copytree(f"{scratch}/model", folder / "model", dirs_exist_ok=True)
    texts = [*topic_corpus(12, 3, length=20, seed=1)[0], ""]
    expected = result.assign(texts).to_pandas().drop(columns="id").assign(text=texts)
    (folder / "expected.json").write_text(json.dumps(expected.to_dict("list"), indent=1) + "\n")


if __name__ == "__main__":
    main()
