"""The commands that look into the warehouse, take things out of it, or delete them."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from recsys import RecsysError
from recsys.cli.options import FormatOption, Output, Project, Screen
from recsys.cli.terminal import choose_format, emit


def status(show: Screen, project: Project) -> None:
    """Show what the warehouse holds, and the next step."""
    show(project.status())


def sql(
    query: Annotated[str, Argument(help="DuckDB SQL.")],
    write: Annotated[bool, Option("--write", help="Allow changes to the warehouse.")] = False,
    *,
    deliver: Output,
    project: Project,
) -> None:
    """Query the warehouse."""
    deliver(project.sql(query, write=write), "Result")


def features(
    source: Annotated[str, Argument(help="File of user_id, item_id and as_of.")],
    deliver: Output,
    project: Project,
) -> None:
    """Give the as-of features of (user, item, time) rows."""
    deliver(project.features(source), "Features")


def models(form: FormatOption = None, *, project: Project) -> None:
    """List the models."""
    emit(project.models(), "Models", choose_format(form, None))


def runs(form: FormatOption = None, *, project: Project) -> None:
    """List the recorded runs."""
    emit(project.runs(), "Runs", choose_format(form, None))


def remove(
    model: Annotated[str | None, Option(help="A model's folder. Its runs stay.")] = None,
    run: Annotated[int | None, Option(help="A run's stages and metrics.")] = None,
    user: Annotated[list[str] | None, Option(help="Erase all about this user; repeatable.")] = None,
    users: Annotated[
        Path | None, Option(help="Erase the users of a file: one id a line, or a table with a user column.")
    ] = None,
    keep_models: Annotated[
        int | None, Option(min=0, metavar="N", help="Delete all but the N newest models and those in use.")
    ] = None,
    item: Annotated[list[str] | None, Option(help="Never offer this item again; repeatable.")] = None,
    *,
    project: Project,
) -> None:
    """Delete a model, a run or users' data, or withdraw items."""
    if [model, keep_models, run, item, user or users].count(None) != 4:
        raise RecsysError(
            "Pass exactly one of --model NAME, --keep-models N, --run ID, --item ID, "
            "and --user ID or --users FILE."
        )
    if keep_models is not None:
        print(f"Removed: {', '.join(project.prune_models(keep_models)) or 'no model'}.")
        return
    if item:
        project.remove_item(item)
    if model is not None:
        project.remove_model(model)
    if run is not None:
        project.remove_run(run)
    if user or users:
        project.remove_user(user or (), users=users)
    print("Removed.")


def export(
    folder: Annotated[Path, Argument(help="Where the files go.")],
    run: Annotated[int | None, Option(help="The run's id. Default: the newest.")] = None,
    user: Annotated[str | None, Option(help="Write all that is stored about this user instead.")] = None,
    *,
    project: Project,
) -> None:
    """Write each stage of a run, or a user's data, as CSV files."""
    for file in project.export(folder, run=run, user=user):
        print(file)
