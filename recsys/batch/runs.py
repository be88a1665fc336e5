"""Makes many lists in one go, here or on a cluster, and records their stages as a run."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from recsys.batch.cluster import Cluster
from recsys.common.progress import log
from recsys.models.folder import Model
from recsys.pipeline.recommender import Recommender, in_order
from recsys.pipeline.stages import EVERYTHING, Pipeline
from recsys.requests.request import Asked
from recsys.requests.rules import Rules
from recsys.warehouse.engine.session import Session
from recsys.warehouse.errors import LockedError, RecsysError
from recsys.warehouse.runs import RunRecorder
from recsys.warehouse.store import Warehouse

LISTS_FILE = "lists.parquet"


@dataclass(frozen=True)
class Bulk:
    model: Model
    k: int
    rules: Rules
    record: bool
    keep_features: bool

    def run(
        self,
        warehouse: Warehouse,
        asked: Asked,
        cluster: Cluster | None,
        deliver: Callable[[pl.DataFrame], object],
    ) -> pl.DataFrame:
        """`deliver` gets the lists before the run is recorded, which can take long or fail."""
        if asked.events is not None or (asked.requests is not None and asked.requests["user_id"].has_nulls()):
            raise RecsysError(
                "A request's own events are never stored, so it cannot be recorded or sent to Ray."
            )
        with Session() as session, ExitStack() as results:
            with warehouse.reading(session):
                recommender, recorder = Recommender(session, self.model), RunRecorder(session)
                requests = recommender.prepare(asked, self.k, self.rules)
                if cluster is None:
                    lists = self._lists(recommender.pipeline, requests, recorder)
                else:
                    shards = replace(self, rules=self.rules.settled(session))
                    folders = results.enter_context(
                        cluster.run(session, shards._shard, self.model.folder, requests)
                    )
                    lists = pl.read_parquet([folder / LISTS_FILE for folder in folders], glob=False)
                    recorder.adopt(folders)
                recorder.keep(["stages.catalogue"])
            lists = in_order(lists, len(requests))
            deliver(lists)
            if self.record:
                try:
                    with warehouse.writing(session):
                        run_id = recorder.store(self.model.name, "recommend", recommender.pipeline.protocol())
                    log.info("Recorded run %d", run_id)
                except LockedError as error:
                    log.warning("The run was not recorded: %s", error)
        return lists

    def _lists(self, pipeline: Pipeline, requests: pl.DataFrame, recorder: RunRecorder) -> pl.DataFrame:
        return pipeline.lists(requests, recorder if self.record else None, features=self.keep_features)

    def _shard(self, session: Session, model: Path, requests: pl.DataFrame, results: Path) -> None:
        pipeline = Pipeline(session, replace(self.model, folder=model), EVERYTHING, self.k, self.rules)
        self._lists(pipeline, requests, RunRecorder(session, results)).write_parquet(results / LISTS_FILE)
