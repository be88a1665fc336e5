"""Why a request is shown an item, or why it is not."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

from recsys.pipeline.batching import MOST_HISTORY
from recsys.pipeline.channels import CHANNELS
from recsys.pipeline.stages import NO_PAIRS, Pipeline
from recsys.warehouse.engine.session import Session

# Latest items tried as causes, other candidates that lend a feature its values, and effects reported.
TRIED_ITEMS = 50
LENDERS = 16
EFFECTS = 5


@dataclass(frozen=True)
class Explanation:
    model: str
    user_id: str | None
    as_of: datetime
    user_group: str
    history: pl.DataFrame
    """The events that the request sees, the latest first."""
    items: pl.DataFrame
    """The asked item, or else the shown ones: the `reason` and `stage` that decided it, and its ranks."""
    proposals: pl.DataFrame
    """Each channel that proposed one of them, and the past items it did so `because` of."""
    effects: pl.DataFrame
    """The features that moved each one's score most, against the request's other candidates."""


def _fates(session: Session, item_id: str | None) -> pl.DataFrame:
    """The rows of `stages.fate_of` for one item, or else for the shown ones."""
    for stage in ("recall", "merged", "ranked", "reranked"):
        session.put(f"work.own_{stage}", session.query(f"output.{stage}"))
    ids = session.query("output.final")["item_id"].to_list() if item_id is None else [item_id]
    session.put("work.asked_items", pl.DataFrame({"item_id": ids}, {"item_id": pl.String}))
    session.put(
        "work.own_catalogue",
        pl.DataFrame(session.relation("output.catalogue").filter("item_id in (from work.asked_items)")),
    )
    return session.query("output.fate")


def explain(pipeline: Pipeline, model: str, item_id: str | None) -> Explanation:
    """Explain the batch of one request that the pipeline has just run."""
    session = pipeline.session
    items = _fates(session, item_id)
    request, history = session.read("work.requests"), session.query("output.history")
    effects = _effects(pipeline, items)
    proposals = _proposals(pipeline, items, history)
    if item_id is not None and items.is_empty():
        unknown = pl.DataFrame({"item_id": item_id, "reason": "not in the catalogue", "stage": "recall"})
        items = pl.concat([items, unknown], how="diagonal")
    user_id, as_of, user_group = request.select("user_id", "as_of", "user_group").row(0)
    return Explanation(
        model,
        user_id,
        as_of,
        user_group,
        history.drop("item_key"),
        items.drop("item_key"),
        proposals,
        effects,
    )


def _proposals(pipeline: Pipeline, items: pl.DataFrame, history: pl.DataFrame) -> pl.DataFrame:
    """Recall again, once without each of the latest items. That works for any channel, neural or not."""
    session = pipeline.session
    tried = (
        history.select("item_key")
        .unique(maintain_order=True)
        .head(min(TRIED_ITEMS, MOST_HISTORY // max(len(history), 1)))
        .with_row_index("request", 1)
    )
    copies = pl.DataFrame({"request": range(len(tried) + 1)}, {"request": pl.Int32})
    requests = copies.join(session.read("work.batch").drop("request"), how="cross")
    channels = pipeline.context.settings.recall.channels
    personal = [index for index, name in enumerate(channels) if CHANNELS[name].is_personal]
    pipeline.hide(tried)
    try:
        pipeline.recall(requests)
        session.put("work.explained", items.select("item_key"))
        return session.query("output.causes", personal_channels=personal)
    finally:
        pipeline.hide(NO_PAIRS)


def _effects(pipeline: Pipeline, items: pl.DataFrame) -> pl.DataFrame:
    """How far each item's score falls, on average, when one input takes other candidates' values."""
    rows, settings = pipeline.rows, pipeline.context.settings.ranker
    inputs = pipeline.encoder(rows)
    names = [*rows.names, *settings.user_fields, *settings.item_fields]
    # Codes fit a float64 exactly, so one matrix can hold both kinds of input.
    matrix, width = np.hstack([inputs["numeric"], inputs["codes"]], dtype=np.float64), len(rows.names)
    lenders = matrix[np.linspace(0, len(matrix) - 1, min(LENDERS, len(matrix)), dtype=int)]
    row_of = {key: row for row, key in enumerate(rows.pairs["item_key"])}
    found = []
    for item_key, item_id, score in items.drop_nulls("score").select("item_key", "item_id", "score").rows():
        row = row_of[item_key]
        swapped = np.where(np.eye(len(names), dtype=bool)[:, None], lenders, matrix[row]).reshape(
            -1, len(names)
        )
        scores = pipeline.scorer(
            {"numeric": swapped[:, :width].astype(np.float32), "codes": swapped[:, width:].astype(np.int32)}
        )
        effects = score - scores.reshape(len(names), -1).mean(axis=1)
        for index in np.argsort(-np.abs(effects), kind="stable")[:EFFECTS]:
            value = float(rows.features[row, index]) if index < width else None
            found.append((item_id, names[index], value, float(effects[index])))
    schema = {"item_id": pl.String, "feature": pl.String, "value": pl.Float64, "effect": pl.Float64}
    return pl.DataFrame(found, pl.Schema(schema), orient="row")
