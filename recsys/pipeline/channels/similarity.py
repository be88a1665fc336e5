"""Item neighbours by retriever vector."""

import polars as pl

from recsys.models.context import Context
from recsys.search.neighbours import nearest_neighbours


def fit(context: Context) -> pl.DataFrame:
    vectors = context.session.read("model.item_vectors")
    return nearest_neighbours(vectors, context.settings.recall)
