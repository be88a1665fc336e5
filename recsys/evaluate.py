"""Evaluates a holdout model on the test split."""

from dataclasses import dataclass

import polars as pl

from recsys.model_folder import Model
from recsys.pipeline import EVERYTHING, TEST, TRAIN, VALIDATION
from recsys.rankers import RANKERS
from recsys.recommend import open_pipeline
from recsys.warehouse.errors import RecsysError
from recsys.warehouse.runs import STAGE_TABLES, RunRecorder
from recsys.warehouse.session import Session
from recsys.warehouse.store import Warehouse

LIST_LENGTH = 20


@dataclass(frozen=True)
class Evaluation:
    model: str
    run_id: int | None
    """None for a serving model, whose `metrics` are the validation results recorded in training."""
    metrics: pl.DataFrame
    """Rows of (stage, metric, value)."""
    groups: pl.DataFrame
    channels: pl.DataFrame


def evaluate(
    warehouse: Warehouse, model: Model, *, with_validation_history: bool, all_targets: bool
) -> Evaluation:
    if not model.settings.holdout:
        recorded = [("validation", *pair) for pair in model.manifest.training["validation"].items()]
        metrics = pl.DataFrame(recorded, ["stage", "metric", "value"], orient="row")
        return Evaluation(model.name, None, metrics, pl.DataFrame(), pl.DataFrame())
    with Session() as session:
        with warehouse.reading(session):
            if session.row("features.summary")["fingerprint"] != model.manifest.fingerprint:
                raise RecsysError(
                    f"The events or their splits have changed since {model.name!r} was trained, so it may "
                    "have learned from today's test events. Run `recsys train --holdout` again."
                )
            session.set(target_split=TEST, all_targets=all_targets)
            # A time split is replayed: its requests see every earlier event.
            by_time = session.row("meta.log")["split"] == "time"
            last_split = EVERYTHING if by_time else VALIDATION if with_validation_history else TRAIN
            pipeline = open_pipeline(session, model, last_split, LIST_LENGTH)
            if not session.read("scope.holdout_targets")["is_target"].any():
                raise RecsysError("There is nothing to evaluate: the test split has no liked, new item.")
            baselines = ["popular", "buy_again"] if model.settings.repeats else ["popular"]
            pipeline.probe(session.read("scope.holdout_targets"))
            recorder = RunRecorder(session)
            for _ in pipeline.batches(session.query("scope.holdout_requests"), "Evaluating"):
                pipeline.add_baselines(baselines)
                recorder.keep([*STAGE_TABLES, "eval.targets", "eval.baselines"])
            recorder.keep(["eval.items"])
        with warehouse.writing(session):
            protocol = {
                "last_split": last_split,
                "all_targets": all_targets,
                "repeats": model.settings.repeats,
                "stages": [
                    *baselines,
                    *(f"recall:{name}" for name in model.settings.recall.channels),
                    "merged",
                    "ranked",
                    "reranked",
                ],
            }
            run_id = recorder.store(model.name, "evaluate", protocol)
            probabilities = RANKERS[model.settings.ranker.kind].gives_probabilities
            session.run("load.metrics", run_id=run_id, scores_are_probabilities=probabilities)
            return Evaluation(
                model.name,
                run_id,
                session.select(
                    "select stage, metric, value from eval.metrics where run_id = ? order by all", run_id
                ),
                session.select("from eval.by_group(?)", run_id),
                session.select("from eval.channels(?)", run_id),
            )
