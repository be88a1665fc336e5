"""Fits a recall model: the retriever, and the tables that the channels and signals keep frozen."""

from pathlib import Path

import numpy as np
import polars as pl

from recsys.common.arrays import unit_rows, vector_column
from recsys.models import RETRIEVERS, Context, Fitted
from recsys.pipeline import EVERYTHING, TRAIN, Candidates
from recsys.pipeline.channels import CHANNELS
from recsys.pipeline.parameters import RecallFit
from recsys.requests import Requests
from recsys.search import CHECKED_QUERIES
from recsys.search.stored_index import store_index
from recsys.warehouse.engine.scripts import reachable_from, schema_of

VECTORS_PER_GROUP = 16_384


def fit_recall(context: Context, earlier: Fitted | None) -> Fitted:
    """Fit into the context's folder: without the label window or, given that earlier fit, with it."""
    session = context.session
    context.recall_folder.mkdir(parents=True)
    _select_events(context, with_window=earlier is not None)
    if "model.words" in frozen_tables(context):
        supply(context, "model.words")  # A catalogue without text should fail before the network trains.
    fitted = RETRIEVERS[context.settings.retriever.kind].fit(context, earlier)
    items = session.read("model.items")
    vectors = items.select(
        "item_code",
        vector_column("vector", unit_rows(fitted.vectors)),
        length=pl.Series(np.linalg.norm(fitted.vectors, axis=1)),
        bias=pl.Series(fitted.biases),
    )
    session.put("model.item_vectors", vectors)
    _freeze_tables(context)
    fitted.record.update(items=len(items), users=len(session.read("model.users")))
    return fitted


def extend_recall(context: Context, *, with_window: bool) -> None:
    """Add to a copied recall model the tables that these settings need and it lacks."""
    _select_events(context, with_window=with_window)
    _freeze_tables(context)


def frozen_tables(context: Context) -> set[str]:
    """The `model` tables that the channels and signals of these settings read."""
    settings = context.settings
    # A signal that is named after a channel reads that channel's tables.
    parts = [*settings.recall.channels, *settings.ranker.signals]
    used = [f"{folder}.{name}" for folder in ("channels", "signals") for name in parts]
    used += [table for name in parts if name in CHANNELS for table in CHANNELS[name].fits]
    used += ["model.content_genres"] * ("model.words" in used)
    return {name for name in reachable_from(["record.requests", *used]) if schema_of(name) == "model"}


def _select_events(context: Context, *, with_window: bool) -> None:
    context.mount()
    learns_likes_only = RETRIEVERS[context.settings.retriever.kind].learns_likes_only
    context.session.set(RecallFit(with_window, learns_likes_only))


def _freeze_tables(context: Context) -> None:
    session = context.session
    files = {file.stem for file in context.recall_folder.glob("*.parquet")}
    for table in sorted(frozen_tables(context)):
        if table.removeprefix("model.") not in files:
            supply(context, table)
    for table in session.built("model"):
        if (name := table.removeprefix("model.")) not in files:
            _write(session.read(table), context.recall_folder / f"{name}.parquet")
    if session.row("features.summary")["items"] >= context.settings.recall.approximate_from:
        _fit_indexes(context)


def _write(rows: pl.DataFrame, file: Path) -> None:
    """Vectors hardly compress, and are read three times as fast without. They are read a group at a time."""
    if "vector" in rows:
        rows.write_parquet(file, compression="uncompressed", row_group_size=VECTORS_PER_GROUP)
    else:
        rows.write_parquet(file)


def _fit_indexes(context: Context) -> None:
    """Index the vectors that the channels search, checked on some of the ranker's requests."""
    session, settings = context.session, context.settings.recall
    candidates = Candidates(context, TRAIN if context.settings.holdout else EVERYTHING)
    requests = session.read("fit.requests")
    candidates.take(Requests(requests.gather_every(len(requests) // CHECKED_QUERIES + 1)))
    for space in (find(context) for name in settings.channels if (find := CHANNELS[name].space)):
        if len(space.items.keys) >= settings.approximate_from and len(space.requests.keys):
            store_index(session, context.recall_folder, space.items, space.requests.values)


def supply(context: Context, table: str) -> None:
    """Fit one `model` table, by its script or by the function that a channel names for it."""
    fitters = {name: fit for channel in CHANNELS.values() for name, fit in channel.fits.items()}
    if table in fitters:
        context.session.put(table, fitters[table](context))
    else:
        context.session.need(table)
