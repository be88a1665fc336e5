"""The time of a request that names none."""

import logging
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from recsys import Event, Recsys
from support.tables import rows

HOUR = timedelta(hours=1)


@pytest.fixture
def now():
    return datetime.now(UTC).replace(tzinfo=None, microsecond=0)


def click(project, user, item, time):
    event = pl.DataFrame({"user_id": user, "item_id": item, "rating": 5, "timestamp": time})
    project.build_features(event, append=True)


def test_availability_follows_the_real_clock_on_a_historical_log(released, now, caplog):
    caplog.set_level(logging.INFO, "recsys")
    project, ((end,),) = Recsys(released), rows(released, "select last_at from features.summary")
    dates = {
        "item_id": ["expired", "launched", "coming"],
        "title": "Synthetic Dragon Spell",
        "available_from": [end - HOUR, now - HOUR, now + HOUR],
        "available_until": [now - HOUR, None, None],
    }
    project.build_features(items=pl.DataFrame(dates), append=True)
    assert project.recommend("1", allow=dates["item_id"], record=True)["item_id"].to_list() == ["launched"]
    assert "historical" in caplog.text
    assert project.recommend("1", allow=dates["item_id"], as_of=end)["item_id"].to_list() == ["expired"]
    alike = project.similar("1", by="content", where="title = 'Synthetic Dragon Spell'")
    assert alike["item_id"].to_list() == ["launched"]
    explained = project.explain("1", "expired")
    assert (explained.as_of, explained.items["reason"].item()) == (end, "no longer available")
    recorded = "select reason from stages.why((from stages.last_run), '1') where item_id = 'launched'"
    assert rows(released, recorded) == [("shown",)]


def test_a_current_log_is_asked_at_the_real_time(released, now):
    project = Recsys(released)
    click(project, "2", "5", now - 30 * HOUR)
    assert now <= project.explain("1").as_of < now + HOUR


@pytest.mark.parametrize("is_current", [False, True])
def test_an_event_dated_ahead_moves_only_its_own_users_list(released, now, is_current, monkeypatch):
    project = Recsys(released)
    if is_current:
        click(project, "2", "5", now - HOUR)
        monkeypatch.setattr("recsys.requests.clock.now", lambda: now)
    others, best = project.recommend(requests=["2", "3", "4"]), project.recommend("1")["item_id"][0]
    click(project, "1", best, now + 13 * HOUR)
    assert project.recommend(requests=["2", "3", "4"]).equals(others)
    assert best not in project.recommend("1")["item_id"]


def test_a_brought_event_dated_ahead_is_seen_but_does_not_move_the_clock(released, now):
    found = Recsys(released).explain(events=[Event("5", occurred_at=now + 13 * HOUR)])
    assert found.as_of < now + HOUR
    assert found.history["item_id"].to_list() == ["5"]
