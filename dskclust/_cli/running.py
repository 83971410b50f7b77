"""Running one command, such that whatever the user can mend ends in one line."""

import errno
import logging
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click

from dskclust._cli.commands import commands
from dskclust._parameters import spelled_as


def run(arguments: Sequence[str]) -> int:
    """Return the exit status."""
    try:
        with _notices(), spelled_as(_flags()):
            return commands.main(arguments, prog_name="dskclust", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        return 0
    except click.ClickException as error:
        return _fail(error.format_message(), error.exit_code)
    except click.Abort:
        return _fail("Interrupted. Run the same command again to resume.", 130)
    except OSError as error:
        return _fail("The disk is full." if error.errno == errno.ENOSPC else _described(error))
    except (ValueError, ImportError, MemoryError) as error:
        return _fail(str(error) or "Out of memory. Set --memory-limit.")


@contextmanager
def _notices() -> Iterator[None]:
    logger, handler = logging.getLogger("dskclust"), _Notices()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


class _Notices(logging.Handler):
    """Looks up standard error for each line, since live progress bars redirect it."""

    def emit(self, record: logging.LogRecord) -> None:
        start = "Warning: " if record.levelno >= logging.WARNING else ""
        sys.stderr.write(f"{start}{record.getMessage()}\n")


def _show_warning(message: Any, *details: Any, **more: Any) -> None:
    sys.stderr.write(f"Warning: {message}\n")


def _flags() -> dict[str, str]:
    """The option that sets each of the library's parameters."""
    return {
        str(option.name): option.opts[-1]
        for command in commands.commands.values()
        for option in command.params
        if isinstance(option, click.Option)
    }


def _described(error: OSError) -> str:
    if error.filename and error.strerror:
        return f"{error.filename}: {error.strerror.lower()}."
    return str(error)


def _fail(message: str, status: int = 1) -> int:
    click.echo(f"Error: {' '.join(message.split())}", err=True)
    return status
