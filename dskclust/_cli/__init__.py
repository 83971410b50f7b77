"""The command line: parse, call the public API, print."""

import sys

from dskclust._cli.process import run_and_exit
from dskclust._cli.running import run


def main() -> None:
    """Run the command that the process's arguments give, and end the process."""
    run_and_exit(lambda: run(sys.argv[1:]))
