"""Has a cluster's nodes each run a pipeline on some of the requests."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from recsys.batch.cluster import Cluster
from recsys.models import Model
from recsys.pipeline.audience import likeliest
from recsys.pipeline.lists import Pipeline
from recsys.requests import Requests, Terms
from recsys.warehouse import Session

RESULT_FILE = "result.parquet"
Work = Callable[[Pipeline, Requests, Path], pl.DataFrame]
"""Gives a shard's result. It may leave further files in the folder."""


@contextmanager
def on_cluster(cluster: Cluster, pipeline: Pipeline, located: Requests, work: Work) -> Iterator[list[Path]]:
    """Each shard's folder, with its `RESULT_FILE`."""
    (terms,), model = located.terms, pipeline.trained
    assert model
    # A predicate may read tables of which a shard has only a part.
    sent = Terms(terms.k, pipeline.rules.pools.without_sql(terms.rules))
    job = partial(_shard, work, model, sent, located.extras)
    with cluster.run(pipeline.session, job, model.folder, located.rows) as folders:
        yield folders


def likeliest_on(cluster: Cluster, pipeline: Pipeline, located: Requests, k: int) -> pl.DataFrame:
    with on_cluster(cluster, pipeline, located, lambda own, rows, _: likeliest(own, rows, k)) as folders:
        return pl.concat(pl.read_parquet(folder / RESULT_FILE, glob=False) for folder in folders)


def _shard(
    work: Work,
    model: Model,
    terms: Terms,
    extras: Mapping[str, pl.DataFrame],
    session: Session,
    folder: Path,
    rows: pl.DataFrame,
    results: Path,
) -> None:
    pipeline = Pipeline(session, replace(model, folder=folder))
    work(pipeline, Requests(rows, [terms], extras), results).write_parquet(results / RESULT_FILE)
