"""Gathers what the report page shows."""

from dataclasses import dataclass

import polars as pl

from recsys.evaluation.compare import evaluated_run
from recsys.evaluation.evaluate import Evaluation, Protocol, recorded_validation, results
from recsys.evaluation.explain import Explanation, explain
from recsys.evaluation.frozen import can_be_tested
from recsys.evaluation.results import Results, results as live_results
from recsys.models import Model
from recsys.pipeline import Pipeline
from recsys.requests import Request
from recsys.requests.arguments import one_request
from recsys.warehouse import Session, Warehouse

SAMPLE_LIST_LENGTH = 10


@dataclass(frozen=True)
class Report:
    model: Model
    evaluation: Evaluation
    splits: pl.DataFrame
    event_times: pl.DataFrame
    event_counts: pl.DataFrame
    samples: list[Explanation]
    funnel: pl.DataFrame | None
    """Like `overlap`, None for a model that cannot be tested: a serving one, or one of other events."""
    overlap: pl.DataFrame | None
    daily: pl.DataFrame
    """What served lists earned, by day and variant."""
    served: Results


def report(warehouse: Warehouse, model: Model, protocol: Protocol) -> Report:
    run_id = evaluated_run(warehouse, model, protocol) if can_be_tested(warehouse, model) else None
    with Session() as session, warehouse.reading(session):
        pipeline = Pipeline(session, model)
        users = session.query("report.sample_users")["user_id"]
        return Report(
            model,
            recorded_validation(model) if run_id is None else results(session, run_id),
            session.read("features.profile"),
            session.query("report.event_times"),
            session.query("report.event_counts"),
            [explain(pipeline, one_request(Request(user, k=SAMPLE_LIST_LENGTH)), None) for user in users],
            None if run_id is None else session.select("from eval.funnel(?)", run_id),
            None if run_id is None else session.select("from stages.overlap(?)", run_id),
            session.select("from live.results order by all"),
            live_results(session, ["variant"], None),
        )
