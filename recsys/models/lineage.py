"""Tells whether a model learned from the log that the warehouse holds now."""

import polars as pl

from recsys.models.folder import Model
from recsys.warehouse import RecsysError, Session

SAMPLED_EVENTS = 20_000
# A filtered rebuild keeps more of the events than this, and two unrelated logs share far fewer.
LEAST_SHARED = 0.05


def is_of_this_log(session: Session, model: Model) -> bool:
    """Whether the warehouse has some of the model's training events, among those within its span of time."""
    if model.is_current(session):
        return True
    summary = session.row("features.summary")
    learned = pl.scan_parquet(model.origin / "audit" / "events.parquet", glob=False, hive_partitioning=False)
    in_span = pl.col("occurred_at").is_between(summary["first_at"], summary["last_at"])
    sample = learned.filter(in_span).select("user_id", "item_id", "occurred_at").head(SAMPLED_EVENTS)
    session.put("intake.learned_sample", sample.collect())
    return bool(session.query("intake.shared_with_model").item() >= LEAST_SHARED)


def require_this_log(session: Session, model: Model) -> None:
    if not is_of_this_log(session, model):
        raise RecsysError(
            f"The model {model.name!r} learned from another log than this warehouse holds, so the same ids "
            "may mean other users and items. Run `recsys train`."
        )
