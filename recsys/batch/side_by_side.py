"""Lets several pipelines share the batches of one call.

A batch's tables are too small for DuckDB to spread over its threads, so one pipeline leaves most cores idle.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from itertools import repeat
from pathlib import Path

import polars as pl

from recsys.common import one_blas_thread, track
from recsys.pipeline import batching
from recsys.pipeline.lists import Pipeline
from recsys.requests import Requests
from recsys.warehouse import RunRecorder, Session
from recsys.warehouse.engine import limits

MOST_PIPELINES = 4
# Each pipeline holds its own vectors, so a larger catalogue gets only one.
MOST_ITEMS = 200_000

Lane = tuple[Pipeline, RunRecorder | None]


def spare_lanes(session: Session, located: Requests) -> int:
    """How many further pipelines would pay for their start. A memory limit allows none."""
    if limits.memory() or len(located.rows) < 2 * batching.MOST_REQUESTS:
        return 0
    is_small: bool = session.row("features.summary")["items"] <= MOST_ITEMS
    return is_small * (min(limits.threads(), MOST_PIPELINES, len(located.rows) // batching.MOST_REQUESTS) - 1)


def lists_of(lanes: Sequence[Lane], located: Requests) -> list[Path]:
    """Files of the rows of `batch.final`. The first lane works in this thread, and so takes an interrupt."""
    session = lanes[0][0].session
    waiting, folder = deque(batching.cut(session, located)), session.scratch

    def work(lane: Lane, turns: Iterable[object]) -> list[Path]:
        made = []
        try:
            for _ in turns:
                if (rows := _next(waiting)) is None:
                    break
                made.append(folder / f"lists-{rows['request'][0]}.parquet")
                lists = lane[0].lists_of_batch(replace(located, rows=rows), lane[1])
                lists.write_parquet(made[-1], compression="lz4")
        finally:
            waiting.clear()
        return made

    with one_blas_thread(), ThreadPoolExecutor() as pool:
        others = [pool.submit(work, lane, repeat(None)) for lane in lanes[1:]]
        own = work(lanes[0], track(range(len(waiting)), "Recommending"))
        return [*own, *(file for other in others for file in other.result())]


def _next(waiting: deque[pl.DataFrame]) -> pl.DataFrame | None:
    with suppress(IndexError):
        return waiting.popleft()
    return None
