"""Finds the commands, and turns errors into messages and exit codes.

A module here with a function of its own name is a command. It imports the API inside that
function, so that `--help` stays quick.
"""

import logging
import os
import sys
from importlib import import_module
from pkgutil import iter_modules
from typing import Annotated

import typer

from cleanplate import cli
from cleanplate.cli.log import write_log

FAILED = 1
BAD_REQUEST = 2
WRONG_WORKER = 3
TERMINATED = 143


def main(arguments: list[str] | None = None) -> None:
    # OpenImageIO's own threads would ignore --threads. The setting is for the whole process, so
    # the API leaves it to whoever embeds it.
    os.environ.setdefault("OPENIMAGEIO_OPTIONS", "threads=1,exr_threads=-1")
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(_cleanplate)
    for module in iter_modules(cli.__path__):
        command = getattr(import_module(f"{cli.__name__}.{module.name}"), module.name, None)
        if command not in (None, main):
            app.command()(command)
    log, handler = logging.getLogger("cleanplate"), _Notes()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        app(arguments, prog_name="cleanplate")
    except Exception as error:
        from cleanplate.api import Cancelled, CleanplateError, GraphError, WorkerError

        if os.environ.get("CLEANPLATE_DEBUG") or not isinstance(error, CleanplateError | OSError):
            raise
        _say("error", str(error))
        codes = {GraphError: BAD_REQUEST, WorkerError: WRONG_WORKER, Cancelled: TERMINATED}
        sys.exit(next((code for kind, code in codes.items() if isinstance(error, kind)), FAILED))
    finally:
        log.removeHandler(handler)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"cleanplate {version('cleanplate')}")
        raise typer.Exit


def _cleanplate(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    """Remove objects from film plates, with a graph of nodes."""


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _say("warning" if record.levelno >= logging.WARNING else "note", record.getMessage())


def _say(label: str, message: str) -> None:
    """Every line starts with the label, so that no name can pass for an order to a farm."""
    write_log("".join(f"{label}: {line}\n" for line in message.splitlines()))
