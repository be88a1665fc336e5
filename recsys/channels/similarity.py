"""Item neighbours by retriever vector."""

import polars as pl

from recsys.context import Context
from recsys.vector_search import nearest_neighbours


def fit(context: Context) -> pl.DataFrame:
    vectors = context.session.read("model.item_vectors")
    return nearest_neighbours(vectors, context.settings.recall)
