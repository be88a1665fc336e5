"""The items whose vectors best match the retriever's vector for the request."""

import numpy as np
import polars as pl

from recsys.arrays import Array, Floats, matrix
from recsys.context import Context
from recsys.retrievers import request_vectors
from recsys.vector_search import recall_by_vector


def scores(context: Context) -> pl.DataFrame:
    return recall_by_vector(context, *request_vectors(context), *item_vectors(context))


def item_vectors(context: Context) -> tuple[Array, Floats]:
    """The keys of the known items, and their vectors, with the bias last."""

    def read() -> tuple[Array, Floats]:
        items = context.session.read("scope.item_vectors")
        return items["item_key"].to_numpy(), np.column_stack(
            [matrix(items["vector"]) * items["length"].to_numpy()[:, None], items["bias"]]
        )

    return context.session.memo("item vectors", ["scope.item_vectors"], read)
