"""A `default` model on a log that keeps growing."""

import logging
import shutil
from datetime import datetime, timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from recsys import Recsys, RecsysError
from support.command import run
from support.logs import QUICK, load, write_events
from support.tables import close_to, rows

EVENTS = "select user_id, item_id, rating, occurred_at from features.events order by seq"


@pytest.fixture
def notices(caplog):
    caplog.set_level(logging.INFO, "recsys")
    return caplog


def assert_same(left, right):
    assert len(left)
    assert_frame_equal(left, right, abs_tol=1e-4)


@pytest.mark.parametrize("place", [40, 1100, 2300])
def test_later_events_and_other_requests_never_change_an_answer(live, live_source, tmp_path, place):
    events = rows(live, EVENTS)
    time = events[place][3]
    past = write_events(tmp_path / "past.csv", [event for event in events if event[3] <= time])
    cut = load(past, tmp_path / "cut", items=live_source / "items.csv")
    shutil.copytree(live / "models", cut / "models")
    users = sorted({event[0] for event in events[place - 40 : place + 40]} | {events[0][0], "stranger"})
    now = pl.DataFrame({"request_id": users, "user_id": users, "as_of": time})
    others = pl.DataFrame(
        [(f"other {n}", event[0], event[3]) for n, event in enumerate(events[::300])],
        now.columns,
        orient="row",
    )
    mixed = Recsys(live).recommend(requests=pl.concat([now, others]), record=False)
    expected = Recsys(cut).recommend(requests=now, record=False)
    assert_same(mixed.filter(pl.col("request_id").is_in(users)), expected)
    user = events[place][0]
    assert_same(Recsys(live).recommend(user, as_of=time), expected.filter(user_id=user))


def test_a_request_that_predates_the_model_gets_a_notice(live, notices):
    Recsys(live).recommend("1")
    assert "predate" not in notices.text
    Recsys(live).recommend("1", as_of=rows(live, EVENTS)[0][3])
    assert "1 of 1 requests predate" in notices.text


@pytest.fixture(scope="module")
def grown(live, tmp_path_factory):
    """The live warehouse after an append, the item that user 1 then met, and the newest event's time."""
    folder = tmp_path_factory.mktemp("grown")
    project = Recsys(shutil.copytree(live, folder / "warehouse"))
    best = project.recommend("1")["item_id"][0]
    time = rows(live, EVENTS)[-1][3] + timedelta(days=1)
    events = [("glutton", item, 5, time - timedelta(hours=1)) for item in range(1, 199)]
    events += [("1", best, 5, time), ("newcomer", "5", 5, time)]
    events += [(user, "unlisted", 5, time) for user in range(10, 20)]
    hour = timedelta(hours=1)
    items = pl.DataFrame(
        {
            "item_id": ["fresh", "coming", "gone"],
            "title": ["Fresh", "Coming", "Gone"],
            "available_from": [time - hour, time + hour, time - 3 * hour],
            "available_until": [None, None, time - hour],
        }
    )
    items.write_csv(folder / "items.csv")
    project.build_features(write_events(folder / "new.csv", events), items=folder / "items.csv", append=True)
    return project, best, time


def test_new_history_users_and_items_are_served_without_retraining(grown):
    project, met, _ = grown
    asked = pl.DataFrame({"user_id": ["1", "newcomer", "stranger"]})
    lists = project.recommend(requests=asked, k=150, record=False)
    old, new, unknown = (lists.filter(user_id=user) for user in asked["user_id"])
    assert met not in old["item_id"]
    assert "5" not in new["item_id"]
    assert {"fresh", "unlisted"} <= set(new["item_id"])
    assert new["sources"].str.contains("retriever").any()
    assert set(lists.filter(pl.col("sources").str.starts_with("cold_start"))["user_id"]) == {"stranger"}
    assert unknown["sources"].str.starts_with("cold_start").sum() == 150
    assert lists["score"].is_finite().all()


def test_a_user_who_has_seen_nearly_everything_gets_what_is_left_and_available(grown):
    project, _, time = grown
    assert set(project.recommend("glutton", as_of=time)["item_id"]) == {"199", "200", "unlisted", "fresh"}
    later = project.recommend("glutton", as_of=time + timedelta(days=1))
    assert sorted(later["item_id"]) == ["199", "200", "coming", "fresh", "unlisted"]


def test_availability_is_judged_at_each_requests_own_time(grown):
    project, _, time = grown
    times = [time + timedelta(hours=hours) for hours in (-2, 0, 2)]
    asked = pl.DataFrame({"request_id": list("abc"), "user_id": "2", "as_of": times})
    lists = project.recommend(requests=asked, allow=["fresh", "coming", "gone"], record=False)
    assert sorted(lists.select("request_id", "item_id").rows()) == [
        ("a", "gone"), ("b", "fresh"), ("c", "coming"), ("c", "fresh"),
    ]  # fmt: skip


def test_a_holdout_model_has_the_same_figures_after_an_append(grown, live_copy):
    assert grown[0].evaluate().metrics.rows() == close_to(Recsys(live_copy).evaluate().metrics.rows())


@pytest.mark.parametrize("rule", ["where", "allow", "deny"])
def test_rules_keep_lists_full(live, rule):
    years = dict(rows(live, "select item_id, year from features.item_details"))
    bound = int(sorted(years.values())[-30])
    permitted = {item for item, year in years.items() if year >= bound}
    rules = {"where": f"year >= {bound}", "allow": list(permitted), "deny": list(years.keys() - permitted)}
    lists = Recsys(live).recommend(all_users=True, record=False, **{rule: rules[rule]})
    for user, seen in rows(live, "select user_id, list(item_id) from features.events group by all"):
        shown, left = set(lists.filter(user_id=user)["item_id"]), permitted - set(seen)
        assert shown <= left
        assert len(shown) == min(20, len(left))


def test_rules_that_leave_nothing_give_an_empty_list_and_a_notice(live, notices):
    assert Recsys(live).recommend("1", allow=[]).is_empty()
    assert "No item is left" in notices.text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"where": "colour = 1"}, "The columns are: .*year"),
        ({"max_run": {"colour": 1}}, "no attribute 'colour'"),
        ({"k": 1001}, "from 1 to 1000"),
    ],
)
def test_a_mistaken_rule_is_refused(live, arguments, message):
    with pytest.raises(RecsysError, match=message):
        Recsys(live).recommend("1", **arguments)


def test_a_diversity_rule_that_cannot_be_met_is_flagged_on_the_row(live):
    ((year, count),) = rows(
        live, "select year, count(*) from features.item_details group by 1 order by 2 desc, 1 limit 1"
    )
    found = Recsys(live).recommend("stranger", where=f"year = {year}", max_run={"genre": 0, "year": 2})
    assert count > 2
    assert found["sources"].str.ends_with("diversity_relaxed").to_list() == [False] * 2 + [True] * (count - 2)


def test_a_time_split_is_replayed_just_before_each_target(live_copy):
    result = Recsys(live_copy).evaluate()
    assert {"popular", "merged", "ranked", "reranked"} <= set(result.metrics["stage"])
    assert not result.metrics["value"].is_nan().any()
    gaps = """
        select distinct events.split, events.occurred_at - requests.as_of
        from eval.targets join stages.requests using (request_id)
        join features.events using (user_id, item_id)
    """
    assert rows(live_copy, gaps) == [("test", timedelta(microseconds=1))]


def test_repeats_are_recommended_and_judged_against_buying_again(tmp_path):
    start = datetime.fromisoformat("2020-01-01")
    baskets = [
        (user, item, 5, start + timedelta(days=day, minutes=user))
        for day in range(20)
        for user in range(12)
        for item in (user, user + 1, 20 + (user + day) % 9)
    ]
    project = Recsys(load(write_events(tmp_path / "orders.csv", baskets), tmp_path / "shop", split="time"))
    project.train(settings=QUICK | {"holdout": True, "repeats": True})
    again = project.recommend("3", k=30).filter(pl.col("sources").str.contains("buy_again"))
    assert set(again["item_id"]) == {"3", "4", *map(str, range(20, 29))}
    # The two staples of every basket of three lead the baseline's list.
    metrics = project.evaluate().metrics.filter(stage="buy_again")
    assert metrics.filter(metric="mrr@10")["value"].item() == 1
    assert metrics.filter(metric="recall@20")["value"].item() == 1


@pytest.mark.parametrize(
    "events",
    [[(1, 1, 5, 0)], [(user, user, 5, user) for user in range(6)], [(1, item, 1, item) for item in range(9)]],
    ids=["one event", "one event a user", "nothing liked"],
)
def test_a_log_too_small_to_learn_from_says_what_is_missing(tmp_path, events):
    timed = [(*event[:3], 1_600_000_000 + event[3]) for event in events]
    project = Recsys(load(write_events(tmp_path / "log.csv", timed), tmp_path / "w", rating_scale=(1, 5)))
    with pytest.raises(RecsysError, match=r"events|liked"):
        project.train(settings=QUICK)
    assert project.models().is_empty()


def test_a_tiny_log_trains_a_serving_model_and_holds_no_lock_meanwhile(tmp_path, monkeypatch):
    from recsys.training import train

    events = [(user, (user + n) % 8, 5, 1_600_000_000 + 60 * n + user) for user in range(6) for n in range(5)]
    warehouse = load(write_events(tmp_path / "log.csv", events), tmp_path / "w", rating_scale=(1, 5))
    fit_ranker = train.fit_ranker

    def write_then_fit(*arguments):
        run(warehouse, "sql", "--write", "create table notes as select 7")
        return fit_ranker(*arguments)

    monkeypatch.setattr(train, "fit_ranker", write_then_fit)
    project = Recsys(warehouse)
    project.train(settings=QUICK)
    assert rows(warehouse, "from notes") == [(7,)]
    lists = project.recommend(all_users=True)
    assert len(lists) == 6 * 3
    assert lists["score"].is_finite().all()
    result = project.evaluate()
    assert result.run_id is None
    assert set(result.metrics["stage"]) == {"validation", "popular", "trending"}
    assert result.metrics["value"].is_finite().all()
