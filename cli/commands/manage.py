"""`recsys status`, `recsys models`, `recsys runs`, `recsys export` and `recsys remove`."""

from pathlib import Path
from typing import Annotated

import typer

from recsys import RecsysError
from recsys.cli.options import DEFAULT_WAREHOUSE, FormatOption, ReportFormatOption, WarehouseOption, connect
from recsys.cli.terminal import choose_format, emit, print_json, show


def status(form: ReportFormatOption = "table", warehouse: WarehouseOption = DEFAULT_WAREHOUSE) -> None:
    """Show what the warehouse holds, and the next step."""
    result = connect(warehouse).status()
    if form == "json":
        print_json(result)
        return
    for title, frame in ("Events", result.splits), ("Models", result.models), ("Runs", result.runs):
        if len(frame):
            show(frame, title)
    print(f"Next: {result.next_step}")


def models(form: FormatOption = None, warehouse: WarehouseOption = DEFAULT_WAREHOUSE) -> None:
    """List the models."""
    emit(connect(warehouse).models(), "Models", choose_format(form, None))


def runs(form: FormatOption = None, warehouse: WarehouseOption = DEFAULT_WAREHOUSE) -> None:
    """List the recorded runs."""
    emit(connect(warehouse).runs(), "Runs", choose_format(form, None))


def remove(
    model: Annotated[str | None, typer.Option(help="A model's folder. Its runs stay.")] = None,
    run: Annotated[int | None, typer.Option(help="A run's stages and metrics.")] = None,
    user: Annotated[list[str] | None, typer.Option(help="Erase all about this user; repeatable.")] = None,
    users: Annotated[
        Path | None,
        typer.Option(help="Erase the users of a file: one id a line, or a table with a user column."),
    ] = None,
    warehouse: WarehouseOption = DEFAULT_WAREHOUSE,
) -> None:
    """Delete a model, a run or users' data."""
    if [model, run, user or users].count(None) != 2:
        raise RecsysError("Pass exactly one of --model NAME, --run ID, and --user ID or --users FILE.")
    project = connect(warehouse)
    if model is not None:
        project.remove_model(model)
    if run is not None:
        project.remove_run(run)
    if user or users:
        project.remove_user(user or (), users=users)
    print("Removed.")


def export(
    folder: Annotated[Path, typer.Argument(help="Where the files go.")],
    run: Annotated[int | None, typer.Option(help="The run's id. Default: the newest.")] = None,
    user: Annotated[
        str | None, typer.Option(help="Write all that is stored about this user instead.")
    ] = None,
    warehouse: WarehouseOption = DEFAULT_WAREHOUSE,
) -> None:
    """Write each stage of a run, or a user's data, as CSV files."""
    for file in connect(warehouse).export(folder, run=run, user=user):
        print(file)
