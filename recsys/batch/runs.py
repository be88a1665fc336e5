"""Makes many lists in one go, here or on a cluster, and records their stages as a run."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from recsys.batch.cluster import Cluster
from recsys.batch.shards import RESULT_FILE, on_cluster
from recsys.batch.side_by_side import lists_of, spare_lanes
from recsys.common import log
from recsys.models import Model
from recsys.pipeline.lists import Pipeline
from recsys.requests import Requests
from recsys.warehouse import RecsysError, RunRecorder, Session, Warehouse
from recsys.warehouse.database_file import attached

ROWS_PER_PIECE = 500_000


@dataclass(frozen=True)
class BatchRun:
    model: Model | None
    record: bool
    keep_features: bool

    def run(
        self,
        warehouse: Warehouse,
        ask: Callable[[Session], Requests],
        cluster: Cluster | None,
        deliver: Callable[[Iterator[pl.DataFrame]], object],
    ) -> None:
        """`deliver` gets the lists in pieces, before the run is recorded, which can take long or fail."""
        with Session() as session, ExitStack() as results:
            # Closing any session gives up the process's lock on the warehouse, so the spare ones close last.
            with warehouse.reading(session), ExitStack() as spares:
                requests = ask(session)
                if requests.extras or len(requests.terms) > 1:
                    raise RecsysError(
                        "A request's own events and rules are never stored, "
                        "so it cannot be recorded or sent to Ray."
                    )
                pipeline = Pipeline(session, self.model)
                recorder = RunRecorder(session, keeps_features=self.keep_features)
                located = pipeline.intake.locate(requests)
                (terms,) = located.terms
                if cluster is None:
                    lanes = [
                        (pipeline, recorder),
                        *self._spare_lanes(warehouse, session, located, spares, recorder),
                    ]
                    files = lists_of([(own, kept if self.record else None) for own, kept in lanes], located)
                elif terms.rules.channels or self.model is None:
                    raise RecsysError(
                        "A shard has only some users' events, so this kind of list is not sent to Ray."
                    )
                else:
                    folders = results.enter_context(on_cluster(cluster, pipeline, located, self._shard))
                    files = [folder / RESULT_FILE for folder in folders]
                    recorder.adopt(folders)
                sessions = located.rows.select("request_id", "user_id", "session_id").drop_nulls()
                recorder.add("stages.sessions", sessions)
                protocol = pipeline.record_run(recorder, terms)
                pieces = list(_in_order(pipeline, files, requests))
            deliver(pl.read_parquet(piece, glob=False) for piece in pieces)
            if self.record:
                recorder.post(warehouse.inbox, pipeline.model_name or "none", "recommend", protocol)
                if holder := warehouse.deliver(session):
                    log.info("The run waits in the inbox until %s lets go of the warehouse", holder)
                else:
                    with warehouse.reading(session):
                        log.info("Recorded run %d", recorder.run_id())

    def _spare_lanes(
        self,
        warehouse: Warehouse,
        session: Session,
        located: Requests,
        held: ExitStack,
        recorder: RunRecorder,
    ) -> Iterator[tuple[Pipeline, RunRecorder]]:
        count = spare_lanes(session, located) if warehouse.is_attached_to(session) else 0
        for _ in range(count):
            own = held.enter_context(Session(1 / (count + 1)))
            held.enter_context(attached(own, warehouse.file, "read_only", float))
            yield Pipeline(own, self.model), recorder.beside(own)

    def _shard(self, pipeline: Pipeline, located: Requests, results: Path) -> pl.DataFrame:
        recorder = RunRecorder(pipeline.session, results, keeps_features=self.keep_features)
        return pipeline.lists(located, recorder if self.record else None)


def _in_order(pipeline: Pipeline, files: list[Path], requests: Requests) -> Iterator[Path]:
    """The finished lists, as files of bounded size in the order of their requests."""
    lists = pl.scan_parquet(files, glob=False, hive_partitioning=False)
    step = max(ROWS_PER_PIECE // requests.terms[0].k, 1)
    for start in range(0, len(requests.rows), step):
        own = lists.filter(pl.col("request").is_between(start, start + step - 1)).collect()
        piece = pipeline.session.scratch / f"piece-{start}.parquet"
        finished = pipeline.finished(own, replace(requests, rows=requests.rows.slice(start, step)))
        finished.write_parquet(piece, compression="lz4")
        yield piece
