"""Retrieval networks: each turns a request into a vector whose inner product with an item's is its score."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import polars as pl

from recsys.arrays import Array, Floats
from recsys.context import Context
from recsys.registry import Registry, deferred
from recsys.retrievers import youtube


@dataclass(frozen=True)
class Retriever:
    requests: str
    """The script that gives a row for each request that the network can answer, in request order."""
    encode: Callable[[Context, pl.DataFrame], dict[str, Array]]
    """Those rows as the network's inputs."""
    fit: Callable[[Context], dict[str, Any]]
    """Trains on `fit.events`, exports the network, supplies `model.item_vectors`, and returns a record."""


RETRIEVERS = Registry(
    "retriever",
    {"youtube": Retriever("work.youtube_inputs", youtube.encode, deferred("recsys.training.youtube:fit"))},
)


def request_vectors(context: Context) -> tuple[Array, Floats]:
    """The batch's requests that the retriever can answer, ascending, and their vectors."""

    def compute() -> tuple[Array, Floats]:
        retriever = RETRIEVERS[context.settings.retriever.kind]
        rows = context.session.query(retriever.requests)
        return rows["request"].to_numpy(), context.retriever(retriever.encode(context, rows))

    return context.session.memo("request vectors", ["work.batch", "scope.catalogue"], compute)
