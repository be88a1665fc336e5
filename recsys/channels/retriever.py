"""The items whose vectors best match the retriever's vector for the request."""

import polars as pl

from recsys.arrays import Array, Floats, matrix
from recsys.context import Context
from recsys.retrievers import request_vectors
from recsys.vector_search import recall_by_vector


def scores(context: Context) -> pl.DataFrame:
    return recall_by_vector(context, *request_vectors(context), *item_vectors(context))


def item_vectors(context: Context) -> tuple[Array, Floats]:
    def read() -> tuple[Array, Floats]:
        items = context.session.read("scope.item_vectors")
        return items["item_key"].to_numpy(), matrix(items["vector"])

    return context.session.memo("item vectors", ["scope.item_vectors"], read)
