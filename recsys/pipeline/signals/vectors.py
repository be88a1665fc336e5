"""Signals from a vector channel's score for every candidate, whichever channel proposed it."""

from collections.abc import Callable, Iterator

from recsys.common.arrays import Columns
from recsys.models.context import Context
from recsys.pipeline.channels.space import Space


def scored_in(space: Callable[[Context], Space], script: str) -> Callable[[Context], Iterator[Columns]]:
    """The signal that a script makes of `batch.vector_scores`, the candidates' inner products in a space."""

    def features(context: Context) -> Iterator[Columns]:
        candidates = context.session.read("batch.candidates")[["candidate", "request", "rank", "item_key"]]
        context.session.put("batch.vector_scores", space(context).score(candidates))
        yield context.session.arrays(script)

    return features
