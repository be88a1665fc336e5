"""Answers requests with a trained model."""

from datetime import datetime

import polars as pl

from recsys.context import Context
from recsys.model_folder import Model
from recsys.pipeline import EVERYTHING, NO_RULES, Pipeline
from recsys.progress import log
from recsys.rules import Rules
from recsys.warehouse.errors import RecsysError
from recsys.warehouse.runs import RunRecorder
from recsys.warehouse.session import Session
from recsys.warehouse.store import Warehouse


def open_pipeline(
    session: Session, model: Model, last_split: int, k: int, rules: Rules = NO_RULES
) -> Pipeline:
    context = Context(session, model.settings, model.folder / "recall")
    return Pipeline(context, model.folder / "ranker", last_split, k, rules)


def recommend(
    session: Session,
    warehouse: Warehouse,
    model: Model,
    asked: pl.DataFrame | datetime | None,
    k: int,
    rules: Rules,
    *,
    record: bool,
    keep_features: bool,
) -> pl.DataFrame:
    """Lists for rows of (request_id, user_id, as_of), or else for every user at one time."""
    with warehouse.reading(session):
        requests = live_requests(session, model, asked)
        pipeline, recorder = open_pipeline(session, model, EVERYTHING, k, rules), RunRecorder(session)
        lists = []
        for _ in pipeline.batches(requests, "Recommending"):
            lists.append(session.query("output.final"))
            if record:
                pipeline.keep(recorder, features=keep_features)
        recorder.keep(["stages.catalogue"] if record else [])
    if record:
        with warehouse.writing(session):
            log.info("Recorded run %d", recorder.store(model.name, "recommend", pipeline.protocol()))
    found = pl.concat(lists).sort("request", "rank")
    if empty := len(requests) - found["request"].n_unique():
        log.info("No item is left to recommend for %d of %d requests", empty, len(requests))
    return found.drop("request", "relaxed")


def live_requests(session: Session, model: Model, asked: pl.DataFrame | datetime | None) -> pl.DataFrame:
    """The requests with their cursors, in time order."""
    if not isinstance(asked, pl.DataFrame):
        asked = session.query("scope.every_user", as_of=asked)
    session.put("scope.asked", asked.with_row_index("request").cast({"request": pl.Int32}))
    requests = session.query("scope.live_requests")
    _check_requests(requests, model)
    return requests


def _check_requests(requests: pl.DataFrame, model: Model) -> None:
    if requests.is_empty():
        raise RecsysError("There are no requests to answer.")
    unknown = requests.filter(pl.col("user_key").is_null())["user_id"]
    if len(unknown) and not model.settings.cold_start:
        raise RecsysError(
            f"The user {unknown[0]!r} is not in the warehouse. "
            'List the known ones with: recsys sql "select user_id from features.users"'
        )
    if len(unknown):
        log.info("Cold start for users not in the warehouse: %d, such as %r", unknown.n_unique(), unknown[0])
    if early := (requests["as_of"] < model.manifest.learned_until).sum():
        log.info(
            "%d of %d requests predate the last event that the model learned from (%s), "
            "so it knows their future",
            early,
            len(requests),
            model.manifest.learned_until,
        )
