"""Tests whether a model is fit to go live: it must not be clearly worse than a baseline or the live model."""

from typing import Any, NamedTuple

import polars as pl

from recsys.models import Model
from recsys.models.lineage import is_of_this_log
from recsys.pipeline import Pipeline, UnmetRuleError
from recsys.requests import Requests, Rules, Terms
from recsys.warehouse import Session, Warehouse

# On fewer requests than this, a direct comparison would let almost any model through.
LEAST_REQUESTS = 200


class Decision(NamedTuple):
    passes: bool
    reason: str


def decide(warehouse: Warehouse, model: Model, live: Model | None) -> Decision:
    verdict = model.manifest.training.get("verdict")
    with Session() as session, warehouse.reading(session):
        if not is_of_this_log(session, model):
            return Decision(False, "it learned from another log than the warehouse holds")
        if live is None or not is_of_this_log(session, live):
            return Decision(True, "it is the first model of this log")
        cut = max(own.manifest.learned_until for own in (model, live))
        targets = session.query("intake.later_targets", cut=cut, shop=bool(model.settings.shop))
    if verdict and verdict["verdict"] == "worse":
        baseline = verdict["baseline"].replace("_", " ")
        return Decision(False, f"it is clearly worse than the best baseline, {baseline} ({_lift(verdict)})")
    if targets["request_id"].n_unique() >= LEAST_REQUESTS and (
        direct := _direct(warehouse, model, live, targets)
    ):
        where = f"on {direct['requests']:,} requests that neither learned from ({_lift(direct)})"
        return _decision(live, where, is_worse=direct["verdict"] == "worse")
    return _by_lifts(model, live)


def _by_lifts(model: Model, live: Model) -> Decision:
    """Two periods differ by more than chance alone, so the intervals must not even overlap."""
    ours, theirs = (own.manifest.training.get("verdict") or {} for own in (model, live))
    tasks = {(own.settings.holdout, bool(own.settings.shop), own.settings.exclusion) for own in (model, live)}
    if len(tasks) > 1 or ours.get("upper") is None or theirs.get("lower") is None:
        return Decision(True, f"no baseline is clearly better, and nothing yet compares it with {live.name}")
    where = f"by its lift over the best baseline ({_lift(ours)}, against {theirs['lift']:+.1%})"
    return _decision(live, where, is_worse=ours["upper"] < theirs["lower"])


def _direct(warehouse: Warehouse, model: Model, live: Model, targets: pl.DataFrame) -> dict[str, Any] | None:
    rows = targets.select("request_id", "user_id", "as_of").unique(maintain_order=True)
    requests, hits = Requests.from_rows(rows, Terms(rules=Rules(exclude=model.settings.exclusion))), []
    for stage, own in {"new": model, "live": live}.items():
        with Session() as session, warehouse.reading(session):
            try:
                lists = Pipeline(session, own).answer(requests)
            except UnmetRuleError:
                return None
        hits.append(targets.join(lists, ["request_id", "item_id"], "left").with_columns(stage=pl.lit(stage)))
    with Session() as session, warehouse.reading(session):
        session.put("intake.contest_hits", pl.concat(hits))
        return session.first("from eval.verdict_of('intake.contest_hits', 'new', ['live'])")


def _decision(live: Model, where: str, *, is_worse: bool) -> Decision:
    return Decision(not is_worse, f"it is {'' if is_worse else 'not '}clearly worse than {live.name} {where}")


def _lift(verdict: dict[str, Any]) -> str:
    return (
        f"NDCG@20 {verdict['difference']:+.4f}"
        if verdict["lift"] is None
        else f"NDCG@20 {verdict['lift']:+.1%}"
    )
