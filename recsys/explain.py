"""Why a request is shown an item, or why it is not."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

from recsys.channels import CHANNELS
from recsys.model_folder import Model
from recsys.pipeline import EVERYTHING, NO_PAIRS, Pipeline
from recsys.recommend import live_requests, open_pipeline
from recsys.rules import Rules
from recsys.warehouse.session import Session

# Latest items tried as causes, other candidates that lend a feature its values, and effects reported.
TRIED_ITEMS = 50
LENDERS = 16
EFFECTS = 5


@dataclass(frozen=True)
class Explanation:
    model: str
    user_id: str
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


class Explainer:
    def __init__(self, session: Session, model: Model, k: int, rules: Rules) -> None:
        self._session, self._model = session, model
        self._pipeline = open_pipeline(session, model, EVERYTHING, k, rules)

    def fates(self, asked: pl.DataFrame) -> pl.DataFrame:
        """Run the one request of `asked`, and give every item's row of `stages.fate_of`."""
        session = self._session
        self._pipeline.hide(NO_PAIRS)
        next(self._pipeline.batches(live_requests(session, self._model, asked), "Explaining"))
        for stage in ("catalogue", "recall", "merged", "ranked", "reranked"):
            session.put(f"work.own_{stage}", session.query(f"output.{stage}"))
        return session.query("output.fate")

    def explain(self, asked: pl.DataFrame, item_id: str | None) -> Explanation:
        fates = self.fates(asked)
        items = fates.filter(reason="shown") if item_id is None else fates.filter(item_id=item_id)
        request, history = self._session.read("work.requests"), self._session.query("output.history")
        effects = _effects(self._pipeline, items)
        proposals = self._proposals(items, history)
        if item_id is not None and items.is_empty():
            unknown = pl.DataFrame({"item_id": item_id, "reason": "not in the catalogue", "stage": "recall"})
            items = pl.concat([items, unknown], how="diagonal")
        user_id, as_of, user_group = request.select("user_id", "as_of", "user_group").row(0)
        return Explanation(
            self._model.name,
            user_id,
            as_of,
            user_group,
            history.drop("item_key"),
            items.drop("item_key"),
            proposals,
            effects,
        )

    def _proposals(self, items: pl.DataFrame, history: pl.DataFrame) -> pl.DataFrame:
        """Recall again, once without each of the latest items. That works for any channel, neural or not."""
        session = self._session
        tried = (
            history.select("item_key")
            .unique(maintain_order=True)
            .head(TRIED_ITEMS)
            .with_row_index("request", 1)
        )
        copies = pl.DataFrame({"request": range(len(tried) + 1)}, {"request": pl.Int32})
        requests = copies.join(session.read("work.batch").drop("request"), how="cross")
        self._pipeline.hide(tried)
        self._pipeline.recall(requests)
        session.put("work.explained", items.select("item_key"))
        channels = self._model.settings.recall.channels
        personal = [index for index, name in enumerate(channels) if CHANNELS[name].is_personal]
        return session.query("output.causes", personal_channels=personal)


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
