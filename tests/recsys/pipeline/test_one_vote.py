"""One user weighs about as much as any other in what users share, whatever that user sends."""

from datetime import timedelta

import polars as pl
import pytest

from recsys import Recsys
from support.logs import QUICK
from support.tables import rows

USERS = [str(user) for user in range(1, 61)]
LEAST_MET = "select item_id from features.events group by all order by count(*), item_id limit 1"


def send(warehouse, items):
    """Append one user's likes of these items, all just after the log's end."""
    ((end,),) = rows(warehouse, "select max(occurred_at) from raw.events where user_id != 'bot'")
    events = {"user_id": "bot", "item_id": items, "rating": 5, "timestamp": end + timedelta(seconds=1)}
    Recsys(warehouse).build_features(pl.DataFrame(events), append=True)


def lists(warehouse, model="serving"):
    return Recsys(warehouse).recommend(requests=USERS, k=10, model=model).select("user_id", "item_id")


def test_reloading_a_page_changes_no_other_list(released):
    ((item,),) = rows(released, LEAST_MET)
    send(released, [item] * 2)
    after_one_reload = lists(released)
    send(released, [item] * 5000)
    assert lists(released).equals(after_one_reload)


def test_a_crawl_of_the_catalogue_does_not_flush_the_windows(released):
    crawl = [str(item) for item in range(1, 121)]
    send(released, crawl[:40])
    after_a_visit = lists(released)
    send(released, crawl * 50)
    assert lists(released).equals(after_a_visit)


def test_popularity_counts_users(tmp_path):
    events = [("reloader", "a")] * 30 + [(user, "b") for user in "xyz"] + [(user, "c") for user in "uv"] * 20
    frame = pl.DataFrame(events, ["user_id", "item_id"], orient="row")
    Recsys(tmp_path).build_features(frame.with_columns(timestamp=1_600_000_000 + pl.int_range(len(frame))))
    chart = rows(tmp_path, "select item_id, liked_count from features.popular order by rank")
    assert chart == [("b", 3), ("c", 2), ("a", 1)]


@pytest.mark.parametrize("settings", [{}, {"holdout": True, "repeats": True}], ids=["serving", "holdout"])
def test_a_flood_at_the_end_of_the_log_does_not_take_over_training(released, settings):
    ((item,),) = rows(released, LEAST_MET)
    send(released, [item] * 50_000)
    model = Recsys(released).train(settings=QUICK | settings | {"retriever.epochs": 3})
    window = pl.read_parquet(model.folder / "audit" / "events.parquet").filter(part="window")
    assert window["user_id"].n_unique() > 15
    assert (lists(released, model.name)["item_id"] == item).sum() < len(USERS) / 4
