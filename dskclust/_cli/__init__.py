"""The command line: parse, call the public API, print."""

import sys

from dskclust._cli.running import run


def main() -> None:
    """Set up the process, and run the command that its arguments give."""
    sys.exit(run(sys.argv[1:]))
