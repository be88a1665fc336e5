import polars as pl
import pytest

from recsys.cli.commands import data
from recsys.warehouse import RecsysError
from recsys.warehouse.datasets import generating
from recsys.warehouse.datasets.synthetic_shop import generate

TYPE, TIME = pl.col("event_type"), pl.col("timestamp")


@pytest.fixture(scope="module")
def log(shop_log):
    events, items = pl.read_csv(shop_log / "events.csv"), pl.read_csv(shop_log / "items.csv")
    return events.join(items, on="item_id", maintain_order="left").with_columns(
        shopper=pl.col("session_id").str.extract(r"(\d+)").cast(int), is_durable=pl.col("price") > 25
    )


def test_the_log_has_its_size_and_every_type(log):
    assert log.height == 12_000
    assert set(log["user_id"]) == {None, *range(1, 151)}
    assert set(log["event_type"]) == {"impression", "view", "wishlist", "cart", "purchase", "return"}


def test_visits_are_minutes_long_and_days_apart_and_some_are_anonymous(log):
    visits = log.group_by("shopper", "session_id", maintain_order=True).agg(
        start=TIME.min(), length=TIME.max() - TIME.min(), known=pl.col("user_id").is_not_null().mean()
    )
    assert visits["length"].max() < 1800
    assert visits.select(pl.col("start").diff().over("shopper").min()).item() > 86_400
    assert (visits["known"] == 0).sum() > 10 < visits["known"].is_between(0, 1, "none").sum()


def test_an_item_is_viewed_then_carted_then_bought_often_in_a_later_visit(log):
    firsts = log.pivot(
        "event_type", index=["shopper", "item_id"], values="timestamp", aggregate_function="min"
    )
    bought = firsts.drop_nulls("purchase")
    assert ((bought["view"] < bought["cart"]) & (bought["cart"] < bought["purchase"])).all(ignore_nulls=False)
    assert (bought["purchase"] - bought["view"] > 86_400).mean() > 0.3


def test_users_keep_to_a_category_and_buy_complements_together(log):
    views = log.filter(TYPE == "view")
    assert (
        views.select((pl.col("category") == pl.col("category").mode().min().over("shopper")).mean()).item()
        > 0.5
    )
    bought = log.filter(TYPE == "purchase").select("order_id", "item_id", "brand")
    pairs = bought.join(bought, on="order_id").filter(pl.col("item_id") < pl.col("item_id_right"))
    assert (pairs["brand"] == pairs["brand_right"]).mean() > 0.3


def test_consumables_are_reordered_at_a_steady_pace_and_durables_are_not(log):
    gap = TIME.diff()
    bought = log.filter(TYPE == "purchase").group_by("shopper", "item_id", "is_durable")
    bought = bought.agg(pl.len(), unsteadiness=gap.std() / gap.mean())
    assert bought.filter("is_durable")["len"].mean() < 1.05 < 1.3 < bought["len"].mean()
    assert bought["unsteadiness"].median() < 0.15


def test_a_return_repeats_a_line_of_an_earlier_order(log):
    line = ["user_id", "order_id", "item_id", "quantity", "value"]
    returns = log.filter(TYPE == "return")
    matched = returns.join(log.filter(TYPE == "purchase"), on=line).filter(pl.col("timestamp_right") < TIME)
    assert matched.height == returns.height


def test_the_seed_decides_the_log(shop_log, tmp_path):
    for seed in (0, 1):
        generate(tmp_path, users=150, items=120, events=12_000, seed=seed)
        assert ((tmp_path / "events.csv").read_bytes() == (shop_log / "events.csv").read_bytes()) == (
            seed == 0
        )


@pytest.mark.parametrize(("users", "items", "events"), [(1, 2, 1), (5, 3, 5), (2, 7, 4000), (40, 500, 900)])
def test_any_size_is_met_a_chunk_at_a_time(users, items, events, tmp_path, monkeypatch):
    monkeypatch.setattr(generating, "_CHUNK_EVENTS", 300)
    generate(tmp_path, users=users, items=items, events=events, layout="parquet")
    written = pl.read_parquet(tmp_path / "events.parquet")
    assert (written.height, written["user_id"].drop_nulls().n_unique()) == (events, users)


def test_a_shop_has_no_movielens_layout(tmp_path):
    with pytest.raises(RecsysError, match="Choose one of csv, parquet"):
        generate(tmp_path, layout="movielens")


def test_the_command_writes_the_same_log(shop_log, tmp_path):
    data.generate(tmp_path, users=150, items=120, events=12_000, shop=True)
    assert (tmp_path / "events.csv").read_bytes() == (shop_log / "events.csv").read_bytes()
