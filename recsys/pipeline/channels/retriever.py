"""The items whose vectors best match the retriever's vector for the request."""

import numpy as np
import polars as pl

from recsys.common import Floats, matrix
from recsys.models import RETRIEVERS, Context, item_vectors
from recsys.pipeline.channels.space import Space
from recsys.search import Vectors


def space(context: Context) -> Space:
    """An item's vector ends in its bias, and a request's in a 1."""
    session, settings = context.session, context.settings.retriever

    def requests() -> Vectors:
        answered, inputs = RETRIEVERS[settings.kind].inputs(context, known)
        vectors = context.retriever(inputs).reshape(len(answered), settings.dimensions)
        return Vectors(answered, np.column_stack([vectors, np.ones(len(answered), np.float32)]))

    known = item_vectors(session, "model.item_vectors", _with_biases)
    return Space(session.memo("retriever requests", ["batch.members", "run.catalogue"], requests), known)


def _with_biases(rows: pl.DataFrame) -> Floats:
    return np.column_stack([matrix(rows["vector"]) * rows["length"].to_numpy()[:, None], rows["bias"]])
