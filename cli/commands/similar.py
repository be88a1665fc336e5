"""`recsys similar`."""

from typing import Annotated, Literal

import typer

from recsys.cli.options import (
    DEFAULT_WAREHOUSE,
    FormatOption,
    KOption,
    MatchOption,
    ModelOption,
    OutputOption,
    WarehouseOption,
    WhereOption,
    connect,
    parse_matches,
)
from recsys.cli.terminal import choose_format, emit


def similar(
    item: Annotated[str, typer.Option(help="The item's id.")],
    by: Annotated[
        Literal["behaviour", "content"], typer.Option(help="What makes items alike.")
    ] = "behaviour",
    k: KOption = 20,
    where: WhereOption = None,
    match: MatchOption = None,
    model: ModelOption = None,
    form: FormatOption = None,
    output: OutputOption = None,
    warehouse: WarehouseOption = DEFAULT_WAREHOUSE,
) -> None:
    """List the items most like one item."""
    form = choose_format(form, output, warehouse)
    items = connect(warehouse).similar(item, by=by, k=k, where=where, match=parse_matches(match), model=model)
    emit(items, f"Like {item}, by {by}", form, output)
