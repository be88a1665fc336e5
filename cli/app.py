"""The `recsys` command."""

import logging
import sys

import typer

from recsys import RecsysError
from recsys.cli.commands import build, data, evaluate, manage, query, recommend, train
from recsys.cli.terminal import printable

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
    evaluate.evaluate,
    query.sql,
    query.export,
    manage.models,
    manage.runs,
    manage.remove,
    data.download,
    data.generate,
):
    app.command()(command)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(printable(record.getMessage(), keep="\n"), file=sys.stderr)


def main() -> None:
    notices = logging.getLogger("recsys")
    notices.handlers = [_Notices()]
    notices.setLevel(logging.INFO)
    notices.propagate = False
    try:
        app()
    except (RecsysError, OSError) as error:
        notices.error("Error: %s", error)
        sys.exit(1)
