"""Runs the pipeline on a Ray cluster: one task for each shard of the users, each with a DuckDB of its own."""

import logging
import os
import shutil
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from tempfile import mkdtemp
from typing import Literal

import polars as pl

from recsys.batch import shard_files
from recsys.common import log, optional
from recsys.models.folder import WITHOUT_AUDIT
from recsys.warehouse import RecsysError, Session
from recsys.warehouse.engine.limits import MEMORY, variables
from recsys.warehouse.engine.scratch import RAY, Scratch, sweep
from recsys.warehouse.engine.scripts import digest_of, scripts

Engine = Literal["local", "ray"]
Work = Callable[[Session, Path, pl.DataFrame, Path], None]
"""Given a shard's session, the model's folder and the shard's requests, writes results into a folder."""

# A task first loads the model and the catalogue, which this many requests pay for.
REQUESTS_PER_SHARD = 20_000
SHARDS_PER_CPU = 2


class Cluster:
    """The running cluster that `RAY_ADDRESS` names, or this machine's, and a folder that its nodes share."""

    def __init__(self, shared: Path) -> None:
        self._ray, self._shared = optional("ray"), shared
        sweep(shared, RAY)
        if not self._ray.is_initialized():
            on_sigterm = signal.getsignal(signal.SIGTERM)
            try:
                self._ray.init("auto", logging_level=logging.ERROR, log_to_driver=False)
            except ConnectionError as error:
                raise RecsysError(
                    "No Ray cluster was found. Start one with `ray start --head`, or set RAY_ADDRESS."
                ) from error
            # Ray replaces the program's own handler. It can do so only in the main thread, as can we.
            if callable(on_sigterm):
                with suppress(ValueError):
                    signal.signal(signal.SIGTERM, on_sigterm)

    @contextmanager
    def run(
        self, session: Session, work: Work, model: Path, requests: pl.DataFrame, extra: Sequence[str] = ()
    ) -> Iterator[list[Path]]:
        """The folders of the shards' results, for the block. `extra` names scratch tables that they need."""
        cpus = int(self._ray.cluster_resources().get("CPU", 1))
        count = max(-(-len(requests) // REQUESTS_PER_SHARD), SHARDS_PER_CPU * cpus)
        parts = requests.with_columns(shard=pl.col("user_key").fill_null(0) % count).partition_by(
            "shard", as_dict=True, include_key=False
        )
        with Scratch(RAY, self._shared) as name:
            folder = name.resolve()
            shutil.copytree(model, folder / "model", ignore=WITHOUT_AUDIT)
            shard_files.spread(session, requests, count, folder, extra)
            log.info("Running %d shards on %d CPUs", len(parts), cpus)
            # A task has one CPU, and the memory limit of the command.
            limits = {"env_vars": variables(1, os.environ.get(MEMORY))}
            task = self._ray.remote(num_cpus=1, runtime_env=limits)(_run_shard)
            job = self._ray.put(_Job(work, folder, extra, _release()))
            pending = [task.remote(job, shard, own) for (shard,), own in parts.items()]
            yield self._results(pending)

    def _results(self, pending: list[object]) -> list[Path]:
        try:
            return list(self._ray.get(pending))
        except BaseException as error:
            for reference in pending:
                self._ray.cancel(reference)
            if not isinstance(error, self._ray.exceptions.RayError):
                raise
            cause = getattr(error, "cause", error)
            message = str(cause) if isinstance(cause, RecsysError) else f"A shard failed: {cause}"
            raise RecsysError(message) from error


@dataclass(frozen=True)
class _Job:
    work: Work
    folder: Path
    extra: Sequence[str]
    release: tuple[str, str]


def _release() -> tuple[str, str]:
    return version("recsys"), digest_of(scripts().values())


def _run_shard(job: _Job, shard: int, requests: pl.DataFrame) -> Path:
    if job.release != _release():
        raise RecsysError("A node has another release of recsys. Install the same one on every node.")
    if not job.folder.is_dir():
        raise RecsysError(
            f"A node cannot see {job.folder.parent}. Name one that all nodes share with --shared."
        )
    # Each attempt has a folder of its own, so what a killed worker left behind is never read.
    results = Path(mkdtemp(prefix=f"results-{shard}-", dir=job.folder))
    with Session() as session:
        shard_files.open_shard(session, job.folder, shard, job.extra)
        job.work(session, job.folder / "model", requests, results)
    return results
