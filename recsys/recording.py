"""Makes lists, and records their stages as a run."""

import polars as pl

from recsys.asking import Asked
from recsys.model_folder import Model
from recsys.progress import log
from recsys.recommender import Recommender
from recsys.rules import Rules
from recsys.warehouse.errors import RecsysError
from recsys.warehouse.runs import RunRecorder
from recsys.warehouse.session import Session
from recsys.warehouse.store import Warehouse


def recorded(
    warehouse: Warehouse, model: Model, asked: Asked, k: int, rules: Rules, *, keep_features: bool
) -> pl.DataFrame:
    if asked.events is not None or (asked.requests is not None and asked.requests["user_id"].has_nulls()):
        raise RecsysError("A request's own events are never stored, so neither is its run. Do not record it.")
    with Session() as session:
        with warehouse.reading(session):
            recommender, recorder = Recommender(session, model), RunRecorder(session)
            lists = recommender.recommend(asked, k, rules, recorder, features=keep_features)
            recorder.keep(["stages.catalogue"])
        with warehouse.writing(session):
            log.info(
                "Recorded run %d", recorder.store(model.name, "recommend", recommender.pipeline.protocol())
            )
    return lists
