"""Runs a command, and turns its notices and failures into messages and an exit status."""

import atexit
import errno
import gc
import logging
import os
import sys
from collections.abc import Iterator
from io import TextIOWrapper

from recsys import RecsysError
from recsys.cli.parser import app
from recsys.cli.signals import Signals
from recsys.cli.terminal import printable

# A shell reports this status for a program whose reader has gone, as in `recsys ... | head`.
CLOSED_PIPE = 141
NO_ROOM = [os.strerror(code) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)]


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(printable(record.getMessage(), keep="\n"), file=sys.stderr)


def run(signals: Signals) -> None:
    # Searching the libraries' objects for garbage on the way out would take a tenth of a short command.
    atexit.register(gc.freeze)
    streams = [stream for stream in (sys.stdout, sys.stderr) if isinstance(stream, TextIOWrapper)]
    for stream in streams:
        stream.reconfigure(errors="backslashreplace")
    notices = logging.getLogger("recsys")
    notices.handlers = [_Notices()]
    notices.setLevel(logging.INFO)
    notices.propagate = False
    try:
        try:
            app()
        finally:
            for stream in streams:
                _flush(stream)
    except (Exception, SystemExit) as error:
        if signals.received:
            raise
        # Typer, DuckDB and Polars wrap a closed pipe and a full disk in errors of their own.
        causes = list(_causes(error))
        if any(isinstance(cause, BrokenPipeError) for cause in causes) and not isinstance(error, RecsysError):
            sys.exit(CLOSED_PIPE)
        if isinstance(error, SystemExit):
            raise
        if full := [text for text in NO_ROOM if any(text in str(cause) for cause in causes)]:
            notices.error(
                "Error: Cannot write: %s. Free some space for the warehouse, the output and the temporary "
                "folder (TMPDIR), then try again.",
                full[0],
            )
        elif isinstance(error, RecsysError | OSError):
            notices.error("Error: %s", error)
        elif isinstance(error, ModuleNotFoundError):
            notices.error("Error: This needs %s, which this install lacks. Run: pip install .", error.name)
        else:
            raise
        sys.exit(1)


def _flush(stream: TextIOWrapper) -> None:
    try:
        stream.flush()
    except OSError:
        # The stream is pointed at nothing, or Python would flush it again at exit and print that failure.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
