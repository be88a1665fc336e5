"""Fits a recall model: the retriever, and the tables that the channels and signals keep frozen."""

import numpy as np
import polars as pl

from recsys.arrays import unit_rows, vector_column
from recsys.channels import CHANNELS
from recsys.context import Context
from recsys.retrievers import RETRIEVERS, Fitted
from recsys.warehouse.scripts import reachable_from, schema_of


def fit_recall(context: Context, earlier: Fitted | None) -> Fitted:
    """Fit into the context's folder: without the label window or, given that earlier fit, with it."""
    session, settings = context.session, context.settings
    retriever = RETRIEVERS[settings.retriever.kind]
    context.recall_folder.mkdir(parents=True)
    session.clear("model")
    session.set(with_window=earlier is not None, learns_likes_only=retriever.learns_likes_only)
    fitted = retriever.fit(context, earlier)
    items = session.read("model.items")
    vectors = items.select(
        "item_code",
        vector_column("vector", unit_rows(fitted.vectors)),
        length=pl.Series(np.linalg.norm(fitted.vectors, axis=1)),
        bias=pl.Series(fitted.biases),
    )
    session.put("model.item_vectors", vectors)
    # A signal that is named after a channel reads that channel's tables.
    for name in dict.fromkeys([*settings.recall.channels, *settings.ranker.signals]):
        if name in CHANNELS and (fit := CHANNELS[name].fit):
            fit(context)
    for table in sorted(frozen_tables(context)):
        session.need(table)
    for table in session.built("model"):
        session.read(table).write_parquet(context.recall_folder / f"{table.partition('.')[2]}.parquet")
    fitted.record.update(items=len(items), users=len(session.read("model.users")))
    return fitted


def frozen_tables(context: Context) -> set[str]:
    """The `model` tables that the SQL of these settings reads."""
    used = [f"channels.{name}" for name in context.settings.recall.channels]
    used += [f"signals.{name}" for name in context.settings.ranker.signals]
    return {name for name in reachable_from(["work.best_eligible", *used]) if schema_of(name) == "model"}
