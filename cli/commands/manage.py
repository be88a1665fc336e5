"""`recsys status`, `recsys models`, `recsys runs`, `recsys export` and `recsys remove`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from recsys import RecsysError
from recsys.cli.options import FormatOption, Project, ReportFormatOption
from recsys.cli.terminal import choose_format, emit, print_json, show


def status(form: ReportFormatOption = "table", *, project: Project) -> None:
    """Show what the warehouse holds, and the next step."""
    result = project.status()
    if form == "json":
        print_json(result)
        return
    for title, frame in ("Events", result.splits), ("Models", result.models), ("Runs", result.runs):
        if len(frame):
            show(frame, title)
    print(f"Next: {result.next_step}")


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
    *,
    project: Project,
) -> None:
    """Delete a model, a run or users' data."""
    if [model, run, user or users].count(None) != 2:
        raise RecsysError("Pass exactly one of --model NAME, --run ID, and --user ID or --users FILE.")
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
