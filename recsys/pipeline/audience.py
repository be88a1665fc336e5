"""The users who are most likely to want an item: each user's request for it, and the best of those."""

from collections.abc import Callable
from datetime import datetime

import polars as pl

from recsys.pipeline.lists import Pipeline
from recsys.pipeline.rule_book import having
from recsys.requests import Requests, Rules, Terms
from recsys.warehouse import RecsysError, as_stored


def likeliest(pipeline: Pipeline, located: Requests, k: int) -> pl.DataFrame:
    """The `k` best rows of batch.likely_users for these requests."""
    found = []
    for batch in pipeline.slices(located, "Scoring users"):
        pipeline.recall(batch)
        found.append(pipeline.session.query("batch.likely_users"))
    return _best(pl.concat(found), k)


def audience(
    pipeline: Pipeline,
    item_id: str,
    k: int,
    rules: Rules,
    as_of: datetime | None,
    search: Callable[[Pipeline, Requests, int], pl.DataFrame] = likeliest,
) -> pl.DataFrame:
    """Only the `exclude`, `where` and `deny` of the rules count. Those who have the item are left out."""
    session = pipeline.session
    if k < 1:
        raise RecsysError(f"k must be at least 1, not {k}.")
    (item_id,) = as_stored(session, pl.DataFrame({"item_id": [item_id]}), "item")["item_id"]
    if len(session.query("intake.unknown_ids", ids=[item_id], entity="item")):
        raise RecsysError(f"The item {item_id!r} is not in the warehouse.")
    has_it = having(session)
    own = Rules(
        rules.where, deny=rules.deny, channels=["likely"], given=[item_id], exclude=rules.exclude or has_it
    )
    located = pipeline.intake.locate(
        Requests.from_rows(session.query("intake.every_user"), Terms(1, own), as_of)
    )
    return _best(search(pipeline, located, k), k).select(
        item_id=pl.lit(item_id), rank=pl.int_range(1, pl.len() + 1), user_id="user_id", score="score"
    )


def _best(users: pl.DataFrame, k: int) -> pl.DataFrame:
    return users.sort(["score", "request"], descending=[True, False]).head(k)
