"""Why a request is shown an item, or why it is not."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

from recsys.models.rankers import judged
from recsys.pipeline import Pipeline
from recsys.pipeline.batching import MOST_HISTORY
from recsys.pipeline.channels import CHANNELS
from recsys.pipeline.rule_book import RULE_NAMES
from recsys.requests import Requests
from recsys.warehouse import as_stored

# Latest items tried as causes, other candidates that lend a feature its values, and effects reported.
TRIED_ITEMS = 50
LENDERS = 16
EFFECTS = 5
_EFFECTS = pl.Schema({"item_id": pl.String, "feature": pl.String, "value": pl.Float64, "effect": pl.Float64})


@dataclass(frozen=True)
class Explanation:
    model: str | None
    user_id: str | None
    as_of: datetime
    user_group: str
    history: pl.DataFrame
    """The events that the request sees, the latest first."""
    items: pl.DataFrame
    """The asked item, or else the shown ones: the `reason` and `stage` that decided it, its ranks,
    and the `rules` that moved it."""
    proposals: pl.DataFrame
    """Each channel that proposed one of them, and the past items it did so `because` of."""
    effects: pl.DataFrame
    """The features that moved each one's score most, against the request's other candidates."""


def explain(pipeline: Pipeline, requests: Requests, item_id: str | None) -> Explanation:
    """Explain one item of one request, or else its whole list."""
    session = pipeline.session
    batch = next(pipeline.batches(pipeline.intake.locate(requests), "Explaining"))
    request, history = (
        session.read("batch.members").join(session.read("batch.user_groups"), "request"),
        session.query("explain.history"),
    )
    if item_id is None:
        ids = session.read("batch.final")["item_id"]
    else:
        ids = as_stored(session, pl.DataFrame({"item_id": [item_id]}), "item")["item_id"]
    arguments = {"k": request["k"].item(), "pool": request["pool"].item(), "rule_names": RULE_NAMES}
    items = session.query("explain.fate", item_ids=ids.to_list(), **arguments)
    effects = _effects(pipeline, items) if request["is_ranked"].item() else pl.DataFrame(schema=_EFFECTS)
    proposals = _proposals(pipeline, batch, items, history)
    if item_id is not None and items.is_empty():
        unknown = pl.DataFrame({"item_id": item_id, "reason": "not in the catalogue", "stage": "recall"})
        items = pl.concat([items, unknown], how="diagonal")
    user_id, as_of, user_group = request.select("user_id", "as_of", "user_group").row(0)
    return Explanation(
        pipeline.model_name,
        user_id,
        as_of,
        user_group,
        history.drop("item_key"),
        items.drop("item_key"),
        proposals,
        effects,
    )


def _proposals(
    pipeline: Pipeline, batch: Requests, items: pl.DataFrame, history: pl.DataFrame
) -> pl.DataFrame:
    """Recall again, once without each of the latest items. That works for any channel, neural or not."""
    most = min(TRIED_ITEMS, MOST_HISTORY // max(len(history), 1))
    tried = history["item_key"].unique(maintain_order=True).head(most).to_list()
    # Each copy of the request sees no stored event, and carries the history less one item instead.
    copies = pl.DataFrame({"left_out": [0, *tried]}).with_row_index("request")
    events = copies.join(pipeline.session.read("batch.history").drop("request"), how="cross")
    rows = copies.join(batch.rows.drop("request").with_columns(own_last_seq=0), how="cross")
    extras = {"batch.own_events": events.filter(pl.col("item_key") != pl.col("left_out"))}
    pipeline.recall(Requests(rows, batch.terms, extras))
    channels = map(CHANNELS.__getitem__, pipeline.channel_names)
    personal = [index for index, own in enumerate(channels) if own.is_personal and not own.is_for_requests]
    explained = items["item_key"].to_list()
    return pipeline.session.query(
        "explain.causes", personal_channels=personal, tried=tried, explained=explained
    )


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
        outputs = pipeline.scorer(
            {"numeric": swapped[:, :width].astype(np.float32), "codes": swapped[:, width:].astype(np.int32)}
        )
        effects = score - judged(outputs)[0].reshape(len(names), -1).mean(axis=1)
        for index in np.argsort(-np.abs(effects), kind="stable")[:EFFECTS]:
            value = float(rows.features[row, index]) if index < width else None
            found.append((item_id, names[index], value, float(effects[index])))
    return pl.DataFrame(found, _EFFECTS, orient="row")
