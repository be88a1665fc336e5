"""`recsys evaluate`."""

import json
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from recsys.cli.options import DEFAULT_WAREHOUSE, ModelOption, WarehouseOption, connect
from recsys.cli.terminal import show
from recsys.progress import log

if TYPE_CHECKING:
    from recsys.evaluate import Evaluation


def evaluate(
    model: ModelOption = None,
    with_validation_history: Annotated[
        bool, typer.Option("--with-validation-history", help="Let test requests see the validation split.")
    ] = False,
    all_targets: Annotated[
        bool, typer.Option("--all-targets", help="Count every test event, liked or not.")
    ] = False,
    form: Annotated[Literal["table", "json"], typer.Option("--format")] = "table",
    warehouse: WarehouseOption = DEFAULT_WAREHOUSE,
) -> None:
    """Score a holdout model on the test split, and record the run."""
    result = connect(warehouse).evaluate(
        model, with_validation_history=with_validation_history, all_targets=all_targets
    )
    if form == "json":
        print(json.dumps(vars(result), default=lambda frame: frame.to_dicts()))
    elif result.run_id is None:
        show(result.metrics, f"{result.model}: validation results recorded in training")
    else:
        _show(result)
    if result.run_id is None:
        log.info("This model learned from all events. For test results, run `recsys train --holdout` first.")


def _show(result: "Evaluation") -> None:
    import polars as pl

    by_stage, whole = pl.col("metric").str.contains("@"), ~pl.col("stage").str.starts_with("recall:")
    table = result.metrics.filter(by_stage, whole).pivot("stage", index="metric", values="value")
    show(table, f"Run {result.run_id}: {result.model} on the test split")
    show(result.metrics.filter(~by_stage), "Scores and targets")
    recall = result.groups.filter(whole, metric="recall@20").pivot(
        "stage", index=["user_group", "requests"], values="value"
    )
    show(recall, "Recall@20 by user group")
    show(result.channels, "Channels")
