"""Running graphs one stage at a time: staged files, checkpoints and progress."""

from dskclust._runtime.calls import constant, lazy
from dskclust._runtime.schedulers import active_client, n_threads
from dskclust._runtime.slot import Slot
from dskclust._runtime.stage import Stage, block_bytes

__all__ = ["Slot", "Stage", "active_client", "block_bytes", "constant", "lazy", "n_threads"]
