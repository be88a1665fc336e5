"""`recsys sql` and `recsys features`."""

from typing import Annotated

import typer

from recsys.cli.options import DEFAULT_WAREHOUSE, FormatOption, OutputOption, WarehouseOption, connect
from recsys.cli.terminal import choose_format, emit


def sql(
    query: Annotated[str, typer.Argument(help="DuckDB SQL.")],
    write: Annotated[bool, typer.Option("--write", help="Allow changes to the warehouse.")] = False,
    form: FormatOption = None,
    output: OutputOption = None,
    warehouse: WarehouseOption = DEFAULT_WAREHOUSE,
) -> None:
    """Query the warehouse."""
    form = choose_format(form, output, warehouse)
    emit(connect(warehouse).sql(query, write=write), "Result", form, output)


def features(
    source: Annotated[str, typer.Argument(help="File of user_id, item_id and as_of.")],
    form: FormatOption = None,
    output: OutputOption = None,
    warehouse: WarehouseOption = DEFAULT_WAREHOUSE,
) -> None:
    """Give the as-of features of (user, item, time) rows."""
    form = choose_format(form, output, warehouse)
    emit(connect(warehouse).features(source), "Features", form, output)
