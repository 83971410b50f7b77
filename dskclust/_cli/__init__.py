"""The command line: parse, call the public API, print."""

import gc
import sys

from dskclust._cli.process import configure_process
from dskclust._cli.running import run


def main() -> None:
    """Run the command that the process's arguments give, and end the process."""
    configure_process()
    status = run(sys.argv[1:])
    # Python's last garbage collection would scan every module and kernel, to no purpose.
    gc.freeze()
    sys.exit(status)
