"""Training on a shop's log: its defaults, its lists' labels, and its standing against the baselines."""

import numpy as np
import polars as pl
import pytest

from recsys import Event, Recsys, RecsysError
from recsys.settings import load_settings
from recsys.training.train import prepare
from recsys.warehouse import Session, Warehouse
from support.logs import load
from support.tables import rows

DAY, START = 86_400, 1_600_000_000
COLUMNS = ["user_id", "item_id", "event_type", "timestamp", "value"]
SHORT = {"retriever.epochs": 2, "recall.windows": [32, 256, 2048]}


@pytest.fixture(scope="module")
def shop(shop_log, tmp_path_factory):
    folder = load(shop_log / "events.csv", tmp_path_factory.mktemp("trained"), items=shop_log / "items.csv")
    Recsys(folder).train(settings=SHORT)
    return folder


def settled(overrides, *, is_shop, has_funnel, by_time=True):
    summary = {"is_shop": is_shop, "has_funnel": has_funnel, "events": 9, "liked_events": 9, "items": 3}
    return load_settings("default", None, overrides).for_log(summary, by_time=by_time)


@pytest.mark.parametrize(
    ("overrides", "is_shop", "has_funnel", "exclude"),
    [
        ({}, False, False, "seen"),
        ({}, True, False, "seen"),
        ({}, True, True, "bought"),
        ({"repeats": True}, True, True, "none"),
        ({"exclude": "seen"}, True, True, "seen"),
    ],
)
def test_the_log_decides_what_is_offered_again(overrides, is_shop, has_funnel, exclude):
    settings = settled(overrides, is_shop=is_shop, has_funnel=has_funnel)
    assert (settings.exclude, settings.shop) == (exclude, is_shop)
    assert ("own_items" in settings.recall.channels) == (exclude != "seen")


def test_a_setting_that_was_given_outranks_the_shops_default():
    assert settled({}, is_shop=True, has_funnel=True).merge.budget == 200
    assert settled({"merge.budget": 150}, is_shop=True, has_funnel=True).merge.budget == 150


def test_by_default_viewed_items_come_back_and_bought_ones_do_not(shop):
    lists = Recsys(shop).recommend(all_users=True, k=10)
    shown = set(lists.select("user_id", "item_id").rows())
    assert not shown & set(rows(shop, "select user_id, item_id from features.events where bought"))
    viewed = set(rows(shop, "select user_id, item_id from features.events where event_type = 'view'"))
    assert len(shown & viewed) > len(shown) / 5


def test_a_view_and_a_return_give_different_lists(shop):
    ((item,),) = rows(shop, "select mode(item_id) from features.events where bought")
    viewed, returned = (
        Recsys(shop).recommend(events=[Event(item, event_type=kind)], deny=[item])["item_id"].to_list()
        for kind in ("view", "return")
    )
    assert viewed != returned


def gains_of_the_last_visit(folder, overrides):
    """One user's last visit views a, and buys b for 10 and c for 40. The next day they view d."""
    earlier = [(user, "z", "view", START + day * DAY, None) for user in range(60) for day in range(5)]
    earlier += [(user, f"y{user}", "purchase", START + 8 * DAY, 40.0) for user in range(1, 60)]
    visit = [("a", "view", 0, None), ("b", "purchase", 60, 10.0), ("c", "purchase", 120, 40.0)]
    visit += [("d", "view", DAY, None)]
    events = [(0, item, kind, START + 9 * DAY + second, value) for item, kind, second, value in visit]
    load(pl.DataFrame(earlier + events, COLUMNS, orient="row", infer_schema_length=None), folder)
    with Session() as session, Warehouse(folder).reading(session):
        prepare(session, settled(overrides, is_shop=True, has_funnel=True))
        labels = session.select(
            """
            select item_id, gain, is_target from fit.labels
            join fit.requests using (request) join features.items using (item_key)
            where user_id = '0' and starts_visit and round(epoch(as_of)) = ?""",
            START + 9 * DAY,
        )
    assert set(labels.filter("is_target")["item_id"]) == {"b", "c"}
    return dict(labels.select("item_id", "gain").rows())


def test_a_visits_gains_follow_worth(tmp_path):
    assert gains_of_the_last_visit(tmp_path, {}) == pytest.approx({"a": 0.1**1.5, "b": 1, "c": 1})


def test_the_value_objective_gains_by_revenue(tmp_path):
    gains = gains_of_the_last_visit(tmp_path, {"objective": "value"})
    assert gains == pytest.approx({"a": 0, "b": 0.25, "c": 1})


def test_the_value_objective_needs_values(tmp_path):
    events = [(user, day, "purchase", START + day * DAY) for user in range(20) for day in range(9)]
    load(pl.DataFrame(events, COLUMNS[:4], orient="row"), tmp_path)
    with pytest.raises(RecsysError, match="--value-column"):
        Recsys(tmp_path).train(settings={"objective": "value"})


def random_visits(users, visits, items, loyalty):
    """A visit views three items and buys one: the user's favourite with the chance `loyalty`, or any."""
    random, events = np.random.default_rng(0), []
    for user in range(users):
        favourite = int(random.integers(items))
        for day in random.choice(60, visits, replace=False):
            time = START + int(day) * DAY + user * 60
            events += [(user, int(item), "view", time) for item in random.integers(items, size=3)]
            bought = favourite if random.random() < loyalty else int(random.integers(items))
            events.append((user, bought, "purchase", time + 30))
    return pl.DataFrame(events, COLUMNS[:4], orient="row")


@pytest.mark.parametrize(
    ("users", "visits", "items", "loyalty"),
    [(40, 10, 80, 0.7), (400, 3, 2000, 0.7), (150, 8, 200, 0)],
    ids=["small", "sparse", "structureless"],
)
def test_the_model_is_not_clearly_worse_than_a_baseline(tmp_path, users, visits, items, loyalty):
    project = Recsys(load(random_visits(users, visits, items, loyalty), tmp_path))
    project.train(settings=SHORT | {"repeats": True, "holdout": True})
    verdict = project.evaluate().verdict
    assert verdict["requests"] >= 20
    # Two items that were each bought once are equally likely, so a few requests are won or lost by luck.
    assert verdict["verdict"] in ("better", "not distinguishable") or verdict["lift"] > -0.1, verdict
