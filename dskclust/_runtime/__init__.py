"""Running graphs one stage at a time: staged files, checkpoints and progress."""

from dskclust._runtime.stage import Stage, active_client, block_bytes
from dskclust._runtime.workspace import Slot, Workspace

__all__ = ["Slot", "Stage", "Workspace", "active_client", "block_bytes"]
