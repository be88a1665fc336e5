"""The `recsys` command."""

import atexit
import errno
import gc
import logging
import os
import sys
from collections.abc import Iterator

import typer

from recsys import RecsysError
from recsys.cli.commands import (
    build,
    data,
    evaluate,
    explain,
    manage,
    query,
    recommend,
    serve,
    similar,
    train,
)
from recsys.cli.options import with_limits
from recsys.cli.terminal import printable

INTERRUPTED = 130
NO_ROOM = [os.strerror(code) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)]

app = typer.Typer(
    help="Recommendations from an event log, with every stage a DuckDB table.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    build.build_features,
    train.train,
    recommend.recommend,
    similar.similar,
    explain.explain,
    serve.serve,
    evaluate.evaluate,
    evaluate.compare,
    evaluate.import_lists,
    evaluate.report,
    manage.status,
    query.sql,
    query.features,
    manage.export,
    manage.models,
    manage.runs,
    manage.remove,
    data.download,
    data.generate,
):
    app.command()(with_limits(command))


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(printable(record.getMessage(), keep="\n"), file=sys.stderr)


def main() -> None:
    # Searching the libraries' objects for garbage on the way out would take a tenth of a short command.
    atexit.register(gc.freeze)
    notices = logging.getLogger("recsys")
    notices.handlers = [_Notices()]
    notices.setLevel(logging.INFO)
    notices.propagate = False
    try:
        app()
    except Exception as error:
        # DuckDB and Polars wrap Ctrl-C and a full disk in errors of their own.
        causes = list(_causes(error))
        if any(isinstance(cause, KeyboardInterrupt) or str(cause) == "Query interrupted" for cause in causes):
            sys.exit(INTERRUPTED)
        if full := [text for text in NO_ROOM if any(text in str(cause) for cause in causes)]:
            notices.error(
                "Error: Cannot write: %s. Free some space for the warehouse, the output and the temporary "
                "folder (TMPDIR), then try again.",
                full[0],
            )
        elif isinstance(error, RecsysError | OSError):
            notices.error("Error: %s", error)
        else:
            raise
        sys.exit(1)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
