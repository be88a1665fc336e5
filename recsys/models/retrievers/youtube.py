"""Inputs of the YouTube DNN, for training samples and requests alike."""

import polars as pl

from recsys.common.arrays import Array, left_padded
from recsys.models import vocabulary
from recsys.models.context import Context
from recsys.search import Vectors


def inputs(context: Context, _items: Vectors) -> tuple[Array, dict[str, Array]]:
    rows = context.session.query("batch.youtube_inputs")
    return rows["request"].to_numpy(), encode(context, rows)


def encode(context: Context, rows: pl.DataFrame) -> dict[str, Array]:
    """Rows of (user_key, history_keys) as codes, shaped [n, fields], [n, h] and [n, h, fields]."""
    session, settings = context.session, context.settings.retriever
    users = rows["user_key"].to_numpy()
    history = left_padded(rows["history_keys"], context.settings.history_size)
    return {
        "user": vocabulary.encode(session, "model.vocabulary", "user", users, settings.user_fields),
        "history": vocabulary.item_codes(session)[history],
        "history_fields": vocabulary.encode(
            session, "model.vocabulary", "item", history, settings.item_fields
        ),
    }
