"""How the terminal shows the results that consist of several tables."""

from functools import singledispatch

import polars as pl

from recsys.cli import views
from recsys.cli.terminal import printable, show
from recsys.evaluation.compare import Comparison
from recsys.evaluation.evaluate import Evaluation
from recsys.evaluation.explain import Explanation
from recsys.evaluation.results import Results
from recsys.evaluation.status import Status

SHOWN_EVENTS = 10


@singledispatch
def screen(result: object) -> None:
    raise TypeError(f"No screen shows a {type(result).__name__}.")


@screen.register
def _status(result: Status) -> None:
    tables = {"Events": result.splits, "Models": result.models, "Runs": result.runs}
    for title, frame in (tables | {"Waiting in the inbox": result.waiting}).items():
        if len(frame):
            show(frame, title)
    if result.live_model:
        print(
            f"Live: {result.live_model}. {result.unknown_share:.1%} of recent events are on items new to it."
        )
    print(f"Next: {result.next_step}")


@screen.register
def _evaluation(result: Evaluation) -> None:
    if headline := views.headline(result):
        print(headline, end="\n\n")
    if result.intervals.is_empty():
        title = f"{result.model}: validation results recorded in training, beside the baselines'"
        show(views.validation_table(result), title)
    else:
        show(
            views.accuracy_table(result),
            f"Run {result.run_id}: {result.model} on the test split, with 95% margins",
        )
        if len(within_visit := views.within_visit_table(result)):
            show(within_visit, views.WITHIN_VISIT_TITLE)
        show(views.lift_table(result), "Paired lift of each stage")
        show(views.breakdown_table(result), "Recall@20 by slice")
        show(views.diversity_table(result), "Diversity")
        show(result.metrics.remove(pl.col("metric").str.contains("@")).drop_nulls(), "Scores and targets")
        if len(result.channels):
            show(result.channels, "Channels")


@screen.register
def _results(result: Results) -> None:
    if result.credited.is_empty():
        print("No lists were served in that time. `recsys serve` records those that it gives out.")
    else:
        show(result.credited, "Credited to served lists")
    if len(result.experiments):
        show(views.experiments_table(result.experiments), views.EXPERIMENTS_TITLE)


@screen.register
def _comparison(result: Comparison) -> None:
    verdict = pl.when(pl.col("lower") > 0).then(pl.lit("B")).when(pl.col("upper") < 0).then(pl.lit("A"))
    sides = f"A: run {result.run_a}, {result.stage_a}. B: run {result.run_b}, {result.stage_b}."
    title = f"{sides} B less A, with 95% intervals"
    show(result.differences.with_columns(better=verdict.otherwise(pl.lit("unclear"))), title)


@screen.register
def _explanation(result: Explanation, *, one_item: bool) -> None:
    who = f"User {result.user_id} at {result.as_of}: group {result.user_group}"
    print(printable(f"{who}, {len(result.history):,} events."), end="\n\n")
    if len(result.history):
        show(result.history.head(SHOWN_EVENTS), "Latest events")
    if not one_item:
        show(views.reasons_table(result), "Recommendations")
        return
    fate = result.items.row(0, named=True)
    why_not = f"Not shown: {fate['reason']} (stage: {fate['stage']})"
    verdict = "Shown" if fate["reason"] == "shown" else why_not
    show(result.items.drop("reason", "stage", "proposed_by"), verdict)
    if len(result.proposals):
        show(result.proposals.drop("item_id").with_columns(pl.col("because").list.join("; ")), "Proposed by")
    if len(result.effects):
        show(result.effects.drop("item_id"), "Features that moved its score most")
