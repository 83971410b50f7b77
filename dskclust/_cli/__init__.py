"""The command line: parse, call the public API, print."""

import errno
import logging
import sys
import warnings
from typing import Any

import click

from dskclust._cli.commands import commands


def main() -> None:
    """Run a command. Whatever the user can mend ends in one line and a non-zero exit."""
    logger = logging.getLogger("dskclust")
    logger.addHandler(_Notices())
    logger.setLevel(logging.INFO)
    warnings.showwarning = _show_warning
    try:
        commands.main(prog_name="dskclust", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except click.Abort:
        _fail("Interrupted. Run the same command again to resume.", 130)
    except OSError as error:
        _fail("The disk is full." if error.errno == errno.ENOSPC else str(error))
    except (ValueError, ImportError, MemoryError) as error:
        _fail(str(error) or "Out of memory. Set --memory-limit.")


class _Notices(logging.Handler):
    """Looks up standard error for each line, since live progress bars redirect it."""

    def emit(self, record: logging.LogRecord) -> None:
        sys.stderr.write(f"{record.getMessage()}\n")


def _show_warning(message: Any, *details: Any, **more: Any) -> None:
    sys.stderr.write(f"Warning: {message}\n")


def _fail(message: str, status: int = 1) -> None:
    click.echo(f"Error: {' '.join(message.split())}", err=True)
    sys.exit(status)
