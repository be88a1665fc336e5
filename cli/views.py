"""Results arranged for reading, in the terminal and in the report alike."""

import polars as pl

from recsys.evaluation.evaluate import Evaluation
from recsys.evaluation.explain import Explanation

STAGES = ("popular", "trending", "buy_again", "merged", "ranked", "reranked", "imported")
HEADLINE_METRICS = ("recall@20", "ndcg@20")


def accuracy_table(evaluation: Evaluation) -> pl.DataFrame:
    margin = pl.max_horizontal(pl.col("upper") - pl.col("value"), pl.col("value") - pl.col("lower"))
    rows = evaluation.intervals.with_columns(value=_with_margin(pl.col("value"), margin))
    return _by_stage(rows.sort(pl.col("metric").str.extract(r"@(\d+)").cast(int), "metric"), "metric")


def lift_table(evaluation: Evaluation) -> pl.DataFrame:
    return evaluation.lifts.filter(pl.col("metric").is_in(HEADLINE_METRICS))


def breakdown_table(evaluation: Evaluation) -> pl.DataFrame:
    rows = evaluation.breakdown.with_columns(value=_with_margin(pl.col("recall_at_20"), pl.col("margin")))
    return _by_stage(rows, "dimension", "slice", "requests")


def diversity_table(evaluation: Evaluation) -> pl.DataFrame:
    rows = evaluation.metrics.join(evaluation.intervals, on="metric", how="anti", maintain_order="left")
    return _by_stage(rows.filter(pl.col("metric").str.contains("@")), "metric")


def reasons_table(explanation: Explanation) -> pl.DataFrame:
    """Each listed item's channels, the past items behind its best personal one, and its top feature."""
    causes = explanation.proposals.filter(pl.col("because").list.len() > 0).unique("item_id", keep="first")
    lifts = explanation.effects.filter(pl.col("effect") > 0).unique("item_id", keep="first")
    return (
        explanation.items.join(causes.select("item_id", "because"), on="item_id", how="left")
        .join(lifts, on="item_id", how="left")
        .select(
            pl.col("reranked_rank").alias("rank"),
            "item_id",
            "title",
            "proposed_by",
            pl.col("because").list.head(2).list.join("; ").alias("because_of"),
            pl.col("feature").alias("lifted_most_by"),
        )
        .sort("rank")
    )


def _by_stage(rows: pl.DataFrame, *index: str) -> pl.DataFrame:
    stages = [stage for stage in STAGES if stage in rows["stage"]]
    wide = rows.filter(pl.col("stage").is_in(stages)).pivot("stage", index=index, values="value")
    return wide.select(*index, *stages)


def _with_margin(value: pl.Expr, margin: pl.Expr) -> pl.Expr:
    digits = pl.Decimal(9, 4)
    return pl.concat_str(value.cast(digits), margin.cast(digits), separator=" ± ", ignore_nulls=True)
