"""From the staged pieces to the output: one file, a folder of files, or a folder for each topic.

Workers encode the files in the work dir, and this process moves them, so that workers need not
reach the output folder.
"""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from dskclust._numeric.matrix import NOISE
from dskclust._runtime import Slot, Stage
from dskclust._store import replacing
from dskclust.pipeline.sampling.pieces import Pieces, read_pieces
from dskclust.pipeline.sampling.request import Request
from dskclust.pipeline.writing.json_lines import write_json_lines
from dskclust.pipeline.writing.tables import write_parquet

_FILE_BYTES = 128_000_000
"""About how much one file of a folder holds, before compression."""


def write_output(home: Slot, pieces: Pieces, request: Request) -> None:
    is_folder = request.folder_contents is not None
    with replacing(request.path, request.overwrite, request.folder_contents) as draft:
        if request.format == "parquet" and not is_folder:
            # Parquet files cannot be joined without encoding them again.
            write_parquet(read_pieces(home, pieces), draft)
            return
        files = dict(_files(pieces, request))
        stage = Stage("write", "write the files")
        slots = stage.slots(len(files))
        stage.map(save_file, list(files.values()), slots, home=home, file_format=request.format)
        for name, slot in zip(files, slots, strict=True):
            _append(slot, draft / name if is_folder else draft)


def save_file(pieces: Pieces, slot: Slot, home: Slot, file_format: str) -> None:
    with slot.writing() as file:
        if file_format == "parquet":
            write_parquet(read_pieces(home, pieces), file)
        else:
            write_json_lines(read_pieces(home, pieces), file)


def _files(pieces: Pieces, request: Request) -> Iterator[tuple[str, Pieces]]:
    """Each file's path within the output folder, and its pieces."""
    pieces = pieces[np.argsort(pieces["shard"], stable=True)]
    for own in _runs(pieces, pieces["shard"]):
        shard = "none" if own["shard"][0] == NOISE else own["shard"][0]
        # With Hive's "cluster=3", readers would refuse the column that the files also hold.
        folder = f"{request.shard_by}-{shard}/" if request.shard_by else ""
        numbers = np.cumsum(own["stop"] - own["start"]) // _FILE_BYTES
        for number, of_file in enumerate(_runs(own, numbers)):
            yield f"{folder}part-{number:05}.{request.format}", of_file


def _runs(pieces: Pieces, keys: np.ndarray) -> list[Pieces]:
    return np.split(pieces, np.flatnonzero(np.diff(keys)) + 1)


def _append(slot: Slot, path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    with slot.reading():
        staged = slot.workspace.fs.open(slot.path, "rb")
    with staged, path.open("ab") as file:
        shutil.copyfileobj(staged, file)
