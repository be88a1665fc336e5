"""Retrieval networks: each turns a request into a vector whose inner product with an item's is its score."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from recsys.arrays import Array, Floats
from recsys.context import Context
from recsys.registry import Registry, deferred
from recsys.retrievers import sequence, youtube


@dataclass(frozen=True)
class Fitted:
    vectors: Floats
    """One row for each row of `model.items`."""
    biases: Floats
    record: dict[str, Any]
    state: Any = None
    """What a second fit, on more events, can start from."""


@dataclass(frozen=True)
class Retriever:
    inputs: Callable[[Context], tuple[Array, dict[str, Array]]]
    """The requests of the batch that the network can answer, ascending, and its inputs for them."""
    fit: Callable[[Context, Fitted | None], Fitted]
    """Trains on `fit.events`, given the fit without the label window if there was one, and exports."""
    learns_likes_only: bool = False


RETRIEVERS = Registry(
    "retriever",
    {
        "sequence": Retriever(sequence.inputs, deferred("recsys.training.sequence:fit")),
        "youtube": Retriever(youtube.inputs, deferred("recsys.training.youtube:fit"), learns_likes_only=True),
    },
)


def request_vectors(context: Context) -> tuple[Array, Floats]:
    """The batch's requests that the retriever can answer, and their vectors, ending in a 1 for the bias."""

    def compute() -> tuple[Array, Floats]:
        requests, inputs = RETRIEVERS[context.settings.retriever.kind].inputs(context)
        vectors = context.retriever(inputs).reshape(len(requests), context.settings.retriever.dimensions)
        return requests, np.column_stack([vectors, np.ones(len(requests), np.float32)])

    return context.session.memo("request vectors", ["work.batch", "scope.catalogue"], compute)
