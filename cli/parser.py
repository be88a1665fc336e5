"""The commands, and how their arguments are read."""

from collections import Counter
from typing import Any

import typer
from typer.core import TyperCommand

from recsys.cli.commands import build, data, evaluate, lists, manage, production, serve, train
from recsys.cli.groups import as_command
from recsys.cli.options import limits


class _Command(TyperCommand):
    """Refuses a repeat of an option that takes one value. Typer would keep the last and drop the others."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(given).items():
            if times > 1 and not option.multiple:
                names = " or ".join(option.opts + option.secondary_opts)
                ctx.fail(f"{names} was given {times} times, and takes one value. Give it once.")
        return super().parse_args(ctx, args)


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
    lists.recommend,
    lists.similar,
    lists.rank,
    lists.popular,
    lists.audience,
    lists.explain,
    serve.serve,
    production.promote,
    production.rollback,
    production.results,
    production.backup,
    evaluate.evaluate,
    evaluate.compare,
    evaluate.import_lists,
    evaluate.report,
    manage.status,
    manage.sql,
    manage.features,
    manage.export,
    manage.models,
    manage.runs,
    manage.remove,
    data.download,
    data.generate,
):
    app.command(cls=_Command)(as_command(command, setup=limits))
