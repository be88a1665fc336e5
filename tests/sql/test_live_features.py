"""Splits, re-ratings and as-of channels on logs with repeats and equal times."""

from collections import Counter

import numpy as np
import polars as pl
import pytest

from recsys.models.context import Context
from recsys.pipeline import EVERYTHING, Candidates
from recsys.pipeline.parameters import RecallFit, Training
from recsys.requests import Requests
from recsys.settings import load_settings
from recsys.warehouse.engine.session import Session
from recsys.warehouse.store import Warehouse
from support import reference
from support.logs import build, load, write_events
from support.tables import candidates_of, rows

START = 1_600_000_000
WINDOWS = [4, 16, 64]
CURSORS = [0, 3, 16, 63, 64, 65, 130, 257, 300]


@pytest.fixture(scope="module", params=["time", "leave-last-out"])
def log(request, tmp_path_factory):
    """A warehouse, and its (user, item, liked) in order."""
    drawn = np.random.default_rng(0).integers([1, 1, 1, START], [10, 25, 6, START + 40], (300, 4)).tolist()
    folder = tmp_path_factory.mktemp("repeats")
    warehouse = load(write_events(folder / "log.csv", drawn), folder / "warehouse", split=request.param)
    return warehouse, [
        (user, item, rating >= 4) for user, item, rating, _ in sorted(drawn, key=lambda e: e[3])
    ]


@pytest.mark.parametrize("log", ["time"], indirect=True)
def test_a_time_split_never_divides_a_timestamp(log):
    spans = """
        select min(occurred_at), max(occurred_at) from features.events
        group by split_order order by split_order
    """
    train, validation, test = rows(log[0], spans)
    assert train[1] < validation[0] <= validation[1] < test[0]


def test_no_pair_is_in_two_splits(log):
    pairs = "select list(distinct split) from features.events group by user_id, item_id"
    splits = [set(own) for (own,) in rows(log[0], pairs)]
    assert {len(own - {"repeat"}) for own in splits} == {1}
    assert set().union(*splits) == {"train", "validation", "test", "repeat"}


def test_a_new_rating_counts_from_its_own_time(tmp_path):
    events = [(1, 1, rating, START + second) for second, rating in enumerate([5, 1, 4])]
    query = """
        with asked (request, user_key, last_seq) as (select range, 1, range from range(4)),
        history as (from features.history_of('asked'))
        select request, liked from features.seen_of('history') order by request
    """
    warehouse = load(write_events(tmp_path / "log.csv", events), tmp_path / "warehouse")
    assert rows(warehouse, query) == [(1, True), (2, False), (3, True)]


def test_activity_matches_the_reference(log):
    warehouse, events = log
    query = f"""
        with asked as (select unnest({CURSORS}) as last_seq),
        ticks as (from features.ticks_of('asked', {WINDOWS})), hidden as (select 0 as seq)
        select last_seq, size, item_id::int, events, likes
        from features.activity_of('ticks', 0, 300, 'hidden')
        join ticks using (size, tick) join features.items using (item_key)
    """
    assert sorted(rows(warehouse, query)) == sorted(
        (cursor, size, item, count, sum(liked for _, other, liked in window if other == item))
        for cursor in CURSORS
        for size, window in reference.windows(events, cursor, WINDOWS).items()
        for item, count in Counter(item for _, item, _ in window).items()
    )


@pytest.mark.parametrize("cursors", [CURSORS, [257]], ids=["batch", "alone"])
@pytest.mark.parametrize("channel", ["trending", "met_together"])
def test_a_channel_matches_the_reference(log, channel, cursors):
    warehouse, events = log
    settings = load_settings("default", None, {"recall.channels": [channel], "recall.windows": WINDOWS})
    asked = f"""
        select (1000 * user_key + last_seq)::int as request, request::varchar as request_id,
            *, localtimestamp as as_of, as_of as shown_at, last_seq as own_last_seq, 0 as rule_set
        from features.users, (select unnest({cursors}) as last_seq)
    """
    with Session() as session, Warehouse(warehouse).reading(session):
        session.set(Training(EVERYTHING, "log_share"))
        session.set(RecallFit(with_window=False, learns_likes_only=False))
        candidates = Candidates(Context(session, settings, session.scratch), EVERYTHING)
        list(candidates.batches(Requests(session.select(asked)), "Testing"))
        found = session.read("batch.proposals").join(session.read("features.items"), on="item_key")
    scores = found.select("request", pl.col("item_id").cast(int), "score").rows()
    assert {row[:2]: row[2] for row in scores} == pytest.approx(
        {
            (1000 * user + cursor, item): score
            for user in range(1, 10)
            for cursor in cursors
            for item, score in (
                reference.trending(events, cursor, WINDOWS)
                if channel == "trending"
                else reference.met_together(events[:cursor], user, WINDOWS[-1], settings.recall.seeds)
            ).items()
        }
    )


@pytest.mark.parametrize("first_user", [1, 11, 21, 31])
def test_a_tiny_log_has_validation_users_whatever_their_ids(tmp_path, first_user):
    events = [(first_user + user, item + 1, 5, 3 * item + user) for user in range(3) for item in range(10)]
    with candidates_of(build(tmp_path, events), {}, preset="default") as candidates:
        assert candidates.session.read("fit.requests").filter("is_live")["for_validation"].any()
