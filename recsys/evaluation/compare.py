"""Paired differences between two runs, or two models, on the same requests."""

from dataclasses import dataclass
from typing import cast

import polars as pl

from recsys.common import log
from recsys.evaluation.evaluate import Protocol, evaluate, last_split
from recsys.models import Model, ModelStore
from recsys.warehouse import RecsysError, Session, Warehouse
from recsys.warehouse.export import resolve_run


@dataclass(frozen=True)
class Comparison:
    run_a: int
    stage_a: str
    run_b: int
    stage_b: str
    differences: pl.DataFrame
    """The rows of `eval.paired`: B less A, with its 95% interval."""


def compare(
    warehouse: Warehouse, store: ModelStore, a: int | str, b: int | str, stage: str | None, protocol: Protocol
) -> Comparison:
    """Compare at `stage`, or else each run at its last."""
    run_a, run_b = (_run_of(warehouse, store, name, protocol) for name in (a, b))
    with Session() as session, warehouse.reading(session):
        for run in run_a, run_b:
            resolve_run(session, run)
        if obstacles := session.select("from eval.differences(?, ?)", run_a, run_b)["difference"].to_list():
            raise RecsysError(
                f"Runs {run_a} and {run_b} are not comparable: {obstacles[0]}. "
                "Evaluate both on the same events, with the same options."
            )
        stage_a, stage_b = (_stage_of(session, run, stage) for run in (run_a, run_b))
        differences = session.select("from eval.paired(?, ?, ?, ?)", run_a, stage_a, run_b, stage_b)
    return Comparison(run_a, stage_a, run_b, stage_b, differences)


def evaluated_run(warehouse: Warehouse, model: Model, protocol: Protocol) -> int:
    """The newest evaluation of this model by this protocol. If there is none, it is made now."""
    if not model.settings.holdout:
        raise RecsysError(f"{model.name!r} learned from the test events. Train with --holdout to compare it.")
    with Session() as session, warehouse.reading(session):
        run_id = session.query(
            "report.newest_evaluation",
            model=model.name,
            trained_at=model.manifest.created_at.replace(tzinfo=None),
            last_split=last_split(session, protocol),
            all_targets=protocol.all_targets,
        ).item()
    if run_id is None:
        log.info("Evaluating %s", model.name)
        run_id = evaluate(warehouse, model, protocol).run_id
    return cast("int", run_id)


def _run_of(warehouse: Warehouse, store: ModelStore, name: int | str, protocol: Protocol) -> int:
    if isinstance(name, int):
        return name
    if name in store.names():
        return evaluated_run(warehouse, store.load(name), protocol)
    if name.isdecimal():
        return int(name)
    with Session() as session, warehouse.reading(session):
        run_id: int | None = session.select(
            "select max(run_id) from stages.runs where model = ?", name
        ).item()
    if run_id is None:
        raise RecsysError(
            f"{name!r} is not a model, an imported name or a run id. `recsys status` lists them."
        )
    return run_id


def _stage_of(session: Session, run_id: int, stage: str | None) -> str:
    listed = session.select(
        "select unnest(protocol ->> '$.stages[*]') from stages.runs where run_id = ?", run_id
    )
    stages: list[str] = listed.to_series().to_list()
    if stage is None or (stages[-1] == "imported" and stage in ("merged", "ranked", "reranked")):
        return stages[-1]
    if stage not in stages:
        raise RecsysError(f"Run {run_id} has no stage {stage!r}. It has: {', '.join(stages)}.")
    return stage
