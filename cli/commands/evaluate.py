"""`recsys evaluate`, `recsys import-lists`, `recsys compare` and `recsys report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from recsys import RecsysError
from recsys.cli import options
from recsys.cli.groups import Group
from recsys.cli.options import KeepFeaturesOption, Keywords, ModelOption, Project, Screen
from recsys.cli.terminal import ENDINGS
from recsys.common import log, require


def _protocol(
    with_validation_history: Annotated[
        bool, Option("--with-validation-history", help="Let test requests see the validation split.")
    ] = False,
    all_targets: Annotated[
        bool, Option("--all-targets", help="Count every test event, liked or not.")
    ] = False,
) -> Keywords:
    return {"with_validation_history": with_validation_history, "all_targets": all_targets}


Protocol = Annotated[Keywords, Group(_protocol)]


def evaluate(
    model: ModelOption = None,
    *,
    protocol: Protocol,
    without: Annotated[
        list[str] | None, Option(metavar="CHANNEL", help="Leave a channel out, and compare; repeatable.")
    ] = None,
    keep_features: KeepFeaturesOption = False,
    form: options.ReportFormatOption = "table",
    show: Screen,
    project: Project,
) -> None:
    """Score a holdout model on the test split, and record the run."""
    result = project.evaluate(model, without=without or (), keep_features=keep_features, **protocol)
    show(result)
    if result.intervals.is_empty():
        log.info("This model learned from all events. For test results, run `recsys train --holdout` first.")
    elif without and result.run_id and form == "table":
        show(project.compare(result.model, result.run_id, stage=None, **protocol))


def import_lists(
    source: Annotated[str, Argument(help="File of user_id, item_id, and rank or score.")],
    name: Annotated[str, Option(help="What to call the tool that made them.")] = "imported",
    *,
    protocol: Protocol,
    repeats: Annotated[bool, Option("--repeats", help="Count items met before as targets.")] = False,
    show: Screen,
    project: Project,
) -> None:
    """Record another tool's lists for the test requests as a run, and score them."""
    show(project.import_lists(source, name=name, repeats=repeats, **protocol))


def compare(
    a: Annotated[str, Argument(help="A holdout model, an imported name or a run id.")],
    b: Annotated[str, Argument(help="Another.")],
    stage: Annotated[str | None, Option(help="The stage to compare. Default: the last.")] = None,
    *,
    protocol: Protocol,
    show: Screen,
    project: Project,
) -> None:
    """Show B less A on the same requests, with 95% intervals."""
    show(project.compare(a, b, stage=stage, **protocol))


def report(
    output: Annotated[Path, Option(help="The HTML file to write.")] = Path("report.html"),
    model: ModelOption = None,
    *,
    protocol: Protocol,
    warehouse: options.WarehouseOption = options.DEFAULT_WAREHOUSE,
    project: Project,
) -> None:
    """Write one self-contained HTML page on the data and a model."""
    require("matplotlib")
    from recsys.cli.report import render
    from recsys.warehouse import Warehouse
    from recsys.warehouse.destinations import check_destination, ending, is_stream, writing

    check_destination(output, Warehouse(warehouse.expanduser()))
    if ending(output) in (*ENDINGS, ".pdf"):
        raise RecsysError(f"The report is HTML, which {output.name!r} would hide. End the name in .html.")
    found = project.report(model, **protocol)
    with writing(output) as stream:
        stream.write(render(found).encode())
    if not is_stream(output):
        print(output)
