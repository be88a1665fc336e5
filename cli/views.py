"""Results arranged for reading, in the terminal and in the report alike."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from recsys.evaluation.evaluate import Evaluation
from recsys.evaluation.explain import Explanation

BASELINES = ("best_sellers", "popular", "trending", "recently_viewed", "buy_again")
STAGES = (*BASELINES, "merged", "ranked", "reranked", "imported")
HEADLINE_METRICS = ("recall@20", "ndcg@20")
REVENUE = "revenue_share@20"
WITHIN_VISIT = "within_visit:"
WITHIN_VISIT_TITLE = "Asked within the visit, before its first cart or purchase: easier, and not the verdict"
EXPERIMENTS_TITLE = (
    "Experiments: all that users did after their first list, with intervals that hold at any look"
)
_VERDICTS = {
    "better": "Better than",
    "worse": "Worse than",
    "not distinguishable": "Not distinguishable from",
}


def verdict_sentence(verdict: Mapping[str, Any], split: str) -> str:
    """A row of `eval.verdict` in words. Against a baseline that finds nothing, the difference is absolute."""
    difference, margin, requests = verdict["difference"], verdict["margin"], verdict["requests"]
    amount = f"{difference:+.4f}" if verdict["lift"] is None else f"{verdict['lift']:+.1%}"
    if margin is None:
        interval = "it differs for too few users to give an interval"
    elif verdict["lift"] is None:
        interval = f"95% interval {difference - margin:+.4f} to {difference + margin:+.4f}"
    else:
        interval = f"95% interval {verdict['lower']:+.1%} to {verdict['upper']:+.1%}"
    return (
        f"{_VERDICTS[verdict['verdict']]} the best baseline, {verdict['baseline'].replace('_', ' ')}: "
        f"NDCG@20 {amount} ({interval}) on {requests:,} {split} request{'s' * (requests != 1)}."
    )


def experiments_table(experiments: pl.DataFrame) -> pl.DataFrame:
    def percent(column: str) -> pl.Expr:
        return pl.col(column).map_elements("{:+.1%}".format, pl.String)

    return experiments.select(
        "scenario",
        pl.col("since").dt.date(),
        "metric",
        "variant",
        "users",
        "per_user",
        percent("lift"),
        pl.concat_str(percent("lower"), percent("upper"), separator=" to ").alias("interval"),
        "verdict",
        "more_users",
    )


def headline(evaluation: Evaluation) -> str | None:
    split = "validation" if evaluation.intervals.is_empty() else "test"
    return verdict_sentence(evaluation.verdict, split) if evaluation.verdict else None


def accuracy_table(evaluation: Evaluation) -> pl.DataFrame:
    return _by_stage(_accuracy(evaluation), "metric")


def within_visit_table(evaluation: Evaluation) -> pl.DataFrame:
    """It is empty unless a shop's model was also asked within visits."""
    stage = pl.col("stage").str
    rows = _accuracy(evaluation).filter(
        stage.starts_with(WITHIN_VISIT), pl.col("metric").is_in([*HEADLINE_METRICS, REVENUE])
    )
    return _by_stage(rows.with_columns(stage.strip_prefix(WITHIN_VISIT)), "metric")


def validation_table(evaluation: Evaluation) -> pl.DataFrame:
    return evaluation.metrics.pivot("stage", index="metric", values="value")


def lift_table(evaluation: Evaluation) -> pl.DataFrame:
    return evaluation.lifts.filter(pl.col("metric").is_in(HEADLINE_METRICS))


def breakdown_table(evaluation: Evaluation) -> pl.DataFrame:
    rows = evaluation.breakdown.with_columns(value=_with_margin(pl.col("recall_at_20"), pl.col("margin")))
    return _by_stage(rows, "dimension", "slice", "requests")


def diversity_table(evaluation: Evaluation) -> pl.DataFrame:
    rows = evaluation.metrics.join(evaluation.intervals, on="metric", how="anti", maintain_order="left")
    return _by_stage(rows.filter(pl.col("metric").str.contains("@"), pl.col("metric") != REVENUE), "metric")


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
            pl.concat_str(
                "proposed_by", pl.col("rules").replace("", None), separator="; ", ignore_nulls=True
            ),
            pl.col("because").list.head(2).list.join("; ").alias("because_of"),
            pl.col("feature").alias("lifted_most_by"),
        )
        .sort("rank")
    )


def _accuracy(evaluation: Evaluation) -> pl.DataFrame:
    margin = pl.max_horizontal(pl.col("upper") - pl.col("value"), pl.col("value") - pl.col("lower"))
    rows = pl.concat([evaluation.intervals, evaluation.metrics.filter(metric=REVENUE)], how="diagonal")
    rows = rows.with_columns(value=_with_margin(pl.col("value"), margin))
    return rows.sort(pl.col("metric").str.extract(r"@(\d+)").cast(int), "metric")


def _by_stage(rows: pl.DataFrame, *index: str) -> pl.DataFrame:
    stages = [stage for stage in STAGES if stage in rows["stage"]]
    wide = rows.filter(pl.col("stage").is_in(stages)).pivot("stage", index=index, values="value")
    return wide.select(*index, *stages)


def _with_margin(value: pl.Expr, margin: pl.Expr) -> pl.Expr:
    digits = pl.Decimal(9, 4)
    return pl.concat_str(value.cast(digits), margin.cast(digits), separator=" ± ", ignore_nulls=True)
