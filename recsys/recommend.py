"""Answers requests with a trained model."""

from datetime import datetime

import polars as pl

from recsys.context import Context
from recsys.model_folder import Model
from recsys.pipeline import EVERYTHING, Pipeline
from recsys.warehouse.errors import RecsysError
from recsys.warehouse.runs import STAGE_TABLES, RunRecorder
from recsys.warehouse.session import Session
from recsys.warehouse.store import Warehouse


def open_pipeline(session: Session, model: Model, last_split: int, k: int) -> Pipeline:
    return Pipeline(
        Context(session, model.settings, model.folder / "recall"), model.folder / "ranker", last_split, k
    )


def recommend(
    warehouse: Warehouse, model: Model, asked: pl.DataFrame | datetime | None, k: int, *, record: bool
) -> pl.DataFrame:
    """Lists for rows of (request_id, user_id, as_of), or else for every user at one time."""
    with Session() as session:
        with warehouse.reading(session):
            if not isinstance(asked, pl.DataFrame):
                asked = session.query("scope.every_user", as_of=asked)
            session.put("scope.asked", asked.with_row_index("request"))
            requests = session.query("scope.live_requests")
            _require_known_users(requests)
            recorder = RunRecorder(session)
            lists = []
            for _ in open_pipeline(session, model, EVERYTHING, k).batches(requests, "Recommending"):
                lists.append(session.query("output.final"))
                recorder.keep(STAGE_TABLES if record else ())
        if record:
            with warehouse.writing(session):
                recorder.store(model.name, "recommend", {"k": k})
    return pl.concat(lists).sort("request", "rank").drop("request", "relaxed")


def _require_known_users(requests: pl.DataFrame) -> None:
    unknown = requests.filter(pl.col("user_key").is_null())["user_id"]
    if len(unknown):
        raise RecsysError(
            f"The user {unknown[0]!r} is not in the warehouse. "
            'List the known ones with: recsys sql "select user_id from features.users"'
        )
