"""Crediting and experiments, as a plain DuckDB client sees them."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from recsys import Recsys
from support.tables import connect, rows

START = datetime.fromisoformat("2024-03-01")


def at(hours):
    return START + timedelta(hours=hours)


@pytest.fixture
def shop(tmp_path):
    # (user, session, item, type, hour, the list that it names), and in a comment the list that it goes to.
    events = [
        ("a", None, "x", "view", -1, None),  # None: it came before.
        ("a", None, "x", "view", 1, None),  # L1
        ("a", None, "x", "view", 1.5, None),  # L1, and no second click.
        ("a", None, "y", "view", 3, None),  # L2, the later of two.
        ("a", None, "x", "buy", 100, None),  # L1 through the click, though L3 showed it since.
        ("a", None, "y", "buy", 400, None),  # None: too long after the click.
        ("a", None, "w", "view", 3, "L1"),  # L1 by name.
        ("a", None, "z", "view", 3, "no such list"),  # L2
        ("a", None, "z", "impression", 3, "L2"),  # None: it is no interest.
        ("b", None, "x", "view", 1, None),  # None: another user.
        ("c", "s", "x", "buy", 5, None),  # L4, which its session was shown before signing in.
        ("c", "s", "y", "view", 40, None),  # None: over a day later.
    ]
    columns = ["user_id", "session_id", "item_id", "event_type", "time", "recommendation_id"]
    log = pl.DataFrame([(*own[:4], at(own[4]), own[5]) for own in events], columns, orient="row")
    Recsys(tmp_path).build_features(log.with_columns(value=7))
    lists = [
        ("L1", at(0), "a", None, "home", ["x", "y"], ["retriever+taste", "newest"]),
        ("L2", at(2), "a", None, "cart", ["y", "z"], ["newest", "newest"]),
        ("L3", at(99), "a", None, "cart", ["x"], ["newest"]),
        ("L4", at(4), "session:s", "s", "home", ["x", "y"], ["cold_start+trending"] * 2),
    ]
    with connect(tmp_path, read_only=False) as db:
        names = "recommendation_id, shown_at, user_id, session_id, scenario, item_ids, sources, first_rank"
        db.executemany(f"insert into live.lists ({names}) values (?, ?, ?, ?, ?, ?, ?, 1)", lists)
    return tmp_path


def test_each_event_is_credited_once_and_to_the_right_list(shop):
    assert rows(
        shop, "select item_id, recommendation_id, credited_by from live.outcomes order by position"
    ) == [
        ("x", "L1", "shown"),
        ("x", "L1", "shown"),
        ("y", "L2", "shown"),
        ("x", "L1", "click"),
        ("w", "L1", "name"),
        ("z", "L2", "shown"),
        ("x", "L4", "shown"),
    ]


def test_results_add_up_by_any_dimension(shop):
    project = Recsys(shop)
    assert project.results("scenario").credited.rows() == [
        ("cart", 2, 2, 0, 0, 0.75, 0),
        ("home", 2, 2, 2, 14, 0.5, 0.5),
    ]
    channels = project.results("channel").credited["channel", "clicks", "orders"]
    assert channels.rows() == [("newest", 2, 0), ("retriever", 1, 1), ("trending", 0, 1), (None, 1, 0)]
    assert project.results(since=at(50)).credited["lists"].item() == 1
    assert rows(shop, "select day::varchar, sum(lists) from live.results group by 1 order by 1") == [
        ("2024-03-01", 3),
        ("2024-03-05", 1),
    ]


def test_variants_are_compared_by_all_that_users_did_after_their_first_list(shop):
    with connect(shop, read_only=False) as db:
        db.execute(
            "update live.lists set experiment = 'e', variant = user_id, share = 0.5, is_control = true"
        )
    found = rows(
        shop, "select user_id, clicks, orders from live.participants where scenario = 'home' order by all"
    )
    assert found == [("a", 5, 0), ("session:s", 0, 1)]


def judged(warehouse, participants):
    with connect(warehouse) as db:
        db.register("simulated", participants)
        return pl.DataFrame(db.sql("from live.comparison_of('simulated') where variant = 'b'"))


def experiment(random, name, lift=1.0, share=0.5):
    """Fourteen daily looks. Users keep arriving, differ widely, and go on clicking and ordering."""
    size = 1400
    joins, is_control = random.integers(14, size=size), random.random(size) < share
    rates = random.gamma(0.7, 0.4, size) * np.where(is_control, 1, lift)
    clicks = random.poisson(rates * (np.arange(14)[:, None] >= joins))
    orders = random.binomial(clicks, 0.2)
    totals = {"clicks": clicks, "orders": orders, "revenue": orders * random.lognormal(3, 1, orders.shape)}
    days, users = np.nonzero(np.arange(14)[:, None] >= joins)
    columns = {metric: values.cumsum(axis=0)[days, users] for metric, values in totals.items()}
    return pl.DataFrame(columns | {"experiment": days, "is_control": is_control[users]}).with_columns(
        scenario=name,
        share=0.5,
        exposed_at=0,
        variant=pl.when("is_control").then(pl.lit("a")).otherwise(pl.lit("b")),
    )


def test_equal_variants_seldom_get_a_winner_however_often_one_looks(tiny):
    random = np.random.default_rng(0)
    looks = judged(tiny, pl.concat(experiment(random, number) for number in range(200)))
    assert looks.drop_nulls("lower")["scenario"].n_unique() == 200
    assert looks.filter(pl.col("verdict") != "undecided")["scenario"].n_unique() <= 14


def test_a_real_lift_is_found_and_a_skewed_split_is_flagged(tiny):
    random = np.random.default_rng(1)
    cases = experiment(random, 0, lift=1.8), experiment(random, 1, lift=1.8, share=0.6), experiment(random, 2)
    last = judged(tiny, pl.concat(cases)).filter(experiment=13, metric="clicks").sort("scenario")
    assert last["verdict"].to_list() == ["better", "split is off", "undecided"]
    assert last["lower"][0] < 0.8 < last["upper"][0]
    assert last["more_users"].is_null().to_list() == [True, True, False]
    assert last["more_users"][2] > 1400
