"""`recsys recommend`."""

from datetime import datetime
from typing import Annotated

import typer

from recsys import RecsysError
from recsys.cli.options import (
    DEFAULT_WAREHOUSE,
    FormatOption,
    KOption,
    ModelOption,
    OutputOption,
    WarehouseOption,
    connect,
)
from recsys.cli.terminal import choose_format, emit


def recommend(
    user: Annotated[str | None, typer.Option(help="One user's id.")] = None,
    as_of: Annotated[
        datetime | None, typer.Option(help="The time of the request. Default: the newest event's.")
    ] = None,
    everyone: Annotated[bool, typer.Option("--all", help="Every user.")] = False,
    k: KOption = 20,
    record: Annotated[bool, typer.Option("--record", help="Record a run for --user too.")] = False,
    model: ModelOption = None,
    form: FormatOption = None,
    output: OutputOption = None,
    warehouse: WarehouseOption = DEFAULT_WAREHOUSE,
) -> None:
    """Recommend items."""
    if (user is not None) + everyone != 1:
        raise RecsysError("Pass exactly one of --user ID and --all.")
    form = choose_format(form, output)
    lists = connect(warehouse).recommend(user, as_of=as_of, k=k, model=model, record=record)
    emit(lists, "Recommendations", form, output)
