"""`recsys evaluate`, `recsys import-lists`, `recsys compare` and `recsys report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from recsys import RecsysError
from recsys.cli import options
from recsys.cli.groups import Group
from recsys.cli.options import KeepFeaturesOption, Keywords, ModelOption, Project, ReportFormatOption
from recsys.cli.terminal import ENDINGS, print_json, show
from recsys.common.progress import log

if TYPE_CHECKING:
    from recsys.evaluation.compare import Comparison
    from recsys.evaluation.evaluate import Evaluation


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
    form: ReportFormatOption = "table",
    project: Project,
) -> None:
    """Score a holdout model on the test split, and record the run."""
    result = project.evaluate(model, without=without or (), keep_features=keep_features, **protocol)
    _show_evaluation(result, form)
    if result.intervals.is_empty():
        log.info("This model learned from all events. For test results, run `recsys train --holdout` first.")
    elif without and result.run_id and form == "table":
        _show_comparison(project.compare(result.model, result.run_id, stage=None, **protocol))


def import_lists(
    source: Annotated[str, Argument(help="File of user_id, item_id, and rank or score.")],
    name: Annotated[str, Option(help="What to call the tool that made them.")] = "imported",
    *,
    protocol: Protocol,
    repeats: Annotated[bool, Option("--repeats", help="Count items met before as targets.")] = False,
    form: ReportFormatOption = "table",
    project: Project,
) -> None:
    """Record another tool's lists for the test requests as a run, and score them."""
    _show_evaluation(project.import_lists(source, name=name, repeats=repeats, **protocol), form)


def compare(
    a: Annotated[str, Argument(help="A holdout model, an imported name or a run id.")],
    b: Annotated[str, Argument(help="Another.")],
    stage: Annotated[str | None, Option(help="The stage to compare. Default: the last.")] = None,
    *,
    protocol: Protocol,
    form: ReportFormatOption = "table",
    project: Project,
) -> None:
    """Show B less A on the same requests, with 95% intervals."""
    result = project.compare(a, b, stage=stage, **protocol)
    if form == "json":
        print_json(result)
    else:
        _show_comparison(result)


def report(
    output: Annotated[Path, Option(help="The HTML file to write.")] = Path("report.html"),
    model: ModelOption = None,
    *,
    protocol: Protocol,
    warehouse: options.WarehouseOption = options.DEFAULT_WAREHOUSE,
    project: Project,
) -> None:
    """Write one self-contained HTML page on the data and a model."""
    from recsys.cli.report import render
    from recsys.warehouse.destinations import check_destination, ending, is_stream, writing
    from recsys.warehouse.store import Warehouse

    check_destination(output, Warehouse(warehouse.expanduser()))
    if ending(output) in (*ENDINGS, ".pdf"):
        raise RecsysError(f"The report is HTML, which {output.name!r} would hide. End the name in .html.")
    found = project.report(model, **protocol)
    with writing(output) as stream:
        stream.write(render(found).encode())
    if not is_stream(output):
        print(output)


def _show_evaluation(result: "Evaluation", form: str) -> None:
    import polars as pl

    from recsys.cli import views

    if form == "json":
        print_json(result)
    elif result.intervals.is_empty():
        table = result.metrics.pivot("stage", index="metric", values="value")
        show(table, f"{result.model}: validation results recorded in training, beside popularity's")
    else:
        show(
            views.accuracy_table(result),
            f"Run {result.run_id or 'not recorded'}: {result.model} on the test split, with 95% margins",
        )
        show(views.lift_table(result), "Paired lift of each stage")
        show(views.breakdown_table(result), "Recall@20 by slice")
        show(views.diversity_table(result), "Diversity")
        show(result.metrics.remove(pl.col("metric").str.contains("@")).drop_nulls(), "Scores and targets")
        if len(result.channels):
            show(result.channels, "Channels")


def _show_comparison(result: "Comparison") -> None:
    import polars as pl

    verdict = pl.when(pl.col("lower") > 0).then(pl.lit("B")).when(pl.col("upper") < 0).then(pl.lit("A"))
    sides = f"A: run {result.run_a}, {result.stage_a}. B: run {result.run_b}, {result.stage_b}."
    title = f"{sides} B less A, with 95% intervals"
    show(result.differences.with_columns(better=verdict.otherwise(pl.lit("unclear"))), title)
