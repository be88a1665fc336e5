"""Fits a recall model: the retriever, and the tables that the channels and signals keep frozen."""

from typing import Any

from recsys.channels import CHANNELS
from recsys.context import Context
from recsys.retrievers import RETRIEVERS
from recsys.warehouse.scripts import reachable_from, schema_of


def fit_recall(context: Context, *, with_window: bool) -> dict[str, Any]:
    """Fit into the context's folder, on the learnable events with or without the label window."""
    session, settings = context.session, context.settings
    context.recall_folder.mkdir(parents=True)
    session.clear("model")
    session.set(with_window=with_window)
    record = RETRIEVERS[settings.retriever.kind].fit(context)
    for name in settings.recall.channels:
        if fit := CHANNELS[name].fit:
            fit(context)
    for table in sorted(frozen_tables(context)):
        session.need(table)
    for table in session.built("model"):
        session.read(table).write_parquet(context.recall_folder / f"{table.partition('.')[2]}.parquet")
    return record | {"items": len(session.read("model.items")), "users": len(session.read("model.users"))}


def frozen_tables(context: Context) -> set[str]:
    """The `model` tables that the SQL of these settings reads."""
    used = [f"channels.{name}" for name in context.settings.recall.channels]
    used += [f"signals.{name}" for name in context.settings.ranker.signals]
    return {name for name in reachable_from(["work.add_channel", *used]) if schema_of(name) == "model"}
