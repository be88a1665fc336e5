"""Retrieval networks: each turns a request into a vector whose inner product with an item's is its score."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from recsys.common import Array, Floats, Registry, deferred
from recsys.models.context import Context
from recsys.models.retrievers import sequence, youtube
from recsys.search import Vectors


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
    inputs: Callable[[Context, Vectors], tuple[Array, dict[str, Array]]]
    """Given the item vectors: the requests that the network can answer, ascending, and its inputs."""
    fit: Callable[[Context, Fitted | None], Fitted]
    """Trains on `fit.events`, given the fit without the label window if there was one, and exports."""
    learns_likes_only: bool = False


RETRIEVERS = Registry(
    "retriever",
    {
        "sequence": Retriever(sequence.inputs, deferred("recsys.training.retriever.sequence:fit")),
        "youtube": Retriever(
            youtube.inputs, deferred("recsys.training.retriever.youtube:fit"), learns_likes_only=True
        ),
    },
)
