"""Requests that bring their own events, and a `Recsys` that stays open between requests."""

import shutil
from datetime import UTC, datetime, timedelta

import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from recsys import Event, Recsys, RecsysError, Request, Rules
from recsys.pipeline import batching, pools
from support.command import run
from support.logs import QUICK, load, write_events
from support.tables import rows

SHOWN = ["rank", "item_id", "score"]


def same(first, second):
    assert_frame_equal(first.select(SHOWN), second.select(SHOWN), abs_tol=1e-5)


def stored_events(warehouse, user):
    query = f"select item_id, rating, occurred_at from features.events where user_id = '{user}' order by seq"
    return [Event(*row) for row in rows(warehouse, query)]


@pytest.mark.parametrize("user", ["3", "17", "42"])
def test_a_visitor_who_brings_a_users_events_gets_that_users_list(live, user):
    project = Recsys(live)
    visitor = project.recommend(events=stored_events(live, user))
    same(visitor, project.recommend(user))
    assert visitor["user_id"].is_null().all()


def test_events_that_are_stored_already_count_once(live):
    project = Recsys(live)
    same(project.recommend("3", events=stored_events(live, "3")[-4:]), project.recommend("3"))


def test_an_old_event_takes_its_place_among_the_stored_ones(live):
    stored = stored_events(live, "3")
    between = stored[0].occurred_at + (stored[-1].occurred_at - stored[0].occurred_at) / 2
    history = (
        Recsys(live)
        .explain("3", events=[Event(1, 5, between), Event(2, 5, stored[-1].occurred_at + timedelta(1))])
        .history
    )
    assert len(history) == len(stored) + 2
    assert history["occurred_at"].is_sorted(descending=True)


def test_a_batch_ends_where_many_items_appear(live_copy, monkeypatch):
    project, sizes, cut = Recsys(live_copy), [], batching.cut
    items = pl.DataFrame({"item_id": range(1000, 1100), "available_from": "2023-01-01"})
    project.build_features(items=items, append=True)
    monkeypatch.setattr(batching, "MOST_EXCLUSIONS", 100)
    monkeypatch.setattr(batching, "cut", lambda *given: (sizes.append(len(b)) or b for b in cut(*given)))
    earlier = datetime(2022, 6, 1, tzinfo=UTC)
    project.recommend(requests=[Request(user, as_of=earlier if user % 2 else None) for user in range(1, 11)])
    assert sizes == [5, 5]


def test_a_predicate_that_reads_the_clock_is_applied_afresh(live, monkeypatch):
    monkeypatch.setattr(pools, "PREDICATE_SECONDS", 0)
    project = Recsys(live)
    assert len({tuple(project.recommend(3, where="random() < 0.5")["item_id"]) for _ in range(4)}) == 4


def test_brought_events_change_their_own_list_alone_and_leave_no_trace(live):
    project, before = Recsys(live), (live / "warehouse.duckdb").read_bytes()
    plain = project.recommend("3")
    best = plain["item_id"][0]
    both = project.recommend(requests=[Request("3", [best]), Request("3")])
    assert best not in both.filter(request_id="1")["item_id"]
    same(both.filter(request_id="2"), plain)
    same(project.recommend("3"), plain)
    assert project.explain("3", best, events=[best]).items["reason"].item() == "seen"
    assert (live / "warehouse.duckdb").read_bytes() == before


def test_a_request_is_made_at_its_newest_event_and_sees_none_after_its_time(live):
    project, later = Recsys(live), datetime(2024, 1, 1, 12, tzinfo=UTC)
    events = [Event(2, 1, later), Event(1, 5, later - timedelta(hours=1))]
    found = project.explain(events=events)
    assert found.as_of == later.replace(tzinfo=None)
    assert found.history.select("item_id", "liked").rows() == [("2", False), ("1", True)]
    earlier = project.explain(events=events, as_of=later - timedelta(minutes=1))
    assert earlier.history["item_id"].to_list() == ["1"]


@pytest.mark.parametrize("convert", [lambda f: f, pl.DataFrame.to_arrow, pl.DataFrame.to_pandas])
def test_frames_of_any_library_are_read(live, live_source, tmp_path, convert):
    project = Recsys(live)
    events = pl.DataFrame({"Movie ID": [5, 9], "Rating": [5.0, None]})
    same(project.recommend(events=convert(events)), project.recommend(events=[Event(5, 5), "9"]))
    same(
        project.recommend(requests=convert(pl.DataFrame({"user_id": [3]})), record=False),
        project.recommend(3),
    )
    built = Recsys(tmp_path).build_features(convert(pl.read_csv(live_source / "events.csv")))
    assert built["fingerprint"] == rows(live, "select fingerprint from features.summary")[0][0]


def test_one_id_is_not_read_as_its_characters(live):
    project = Recsys(live)
    same(project.recommend(requests=[Request(events="12")]), project.recommend(events=[12]))
    assert Rules(deny="12", match={"year": 1999}) == Rules(deny=[12], match={"year": ["1999"]})


def test_a_pandas_index_and_categories_are_harmless(live):
    events = pd.DataFrame({"item_id": pd.Categorical(["5", "9"])}, index=[7, 3])
    same(Recsys(live).recommend(events=events), Recsys(live).recommend(events=[5, 9]))


def test_the_command_takes_a_file_of_events(live, tmp_path):
    (tmp_path / "session.csv").write_text("Item;Stars\n5;5\n\n9;4,5\n")
    printed = run(live, "recommend", "--events", tmp_path / "session.csv", "--format", "csv").stdout
    expected = Recsys(live).recommend(events=[Event(5, 5), Event(9, 4.5)])
    same(pl.read_csv(printed.encode(), schema=expected.schema), expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"events": [Event(1, 50)]}, "outside the scale"),
        ({"events": [Event(1, float("nan"))]}, "Use None"),
        ({"events": [Event(1, event_type="dislike")]}, "the log has no event types"),
        ({"events": [1.5]}, "text or a whole number"),
        ({"events": [1], "record": True}, "never stored"),
        ({"events": pl.DataFrame({"user": [1, 2], "item": [1, 2]})}, "events of 2 users"),
        ({"events": pl.DataFrame({"item": [1], "time": ["soon"]})}, "unreadable time soon"),
        ({"user": 1, "match": {"genre": "War", "genres": "Drama"}}, "matched twice"),
        ({"user": 1, "match": {"year": 1999.5}}, "text or a whole number"),
        ({"user": 1, "match": {"colour": "red"}}, "no attribute 'colour'"),
    ],
)
def test_a_bad_request_is_refused_and_the_next_is_answered(live, arguments, message):
    project = Recsys(live)
    expected = project.recommend("3")
    with pytest.raises(RecsysError, match=message):
        project.recommend(**arguments)
    same(project.recommend("3"), expected)


def test_brought_events_follow_the_logs_event_types(live, live_source, tmp_path):
    typed = pl.read_csv(live_source / "events.csv").drop("rating").with_columns(event_type=pl.lit("buy"))
    types = {"liked_events": ["buy"], "unliked_events": ["view"], "ignored_events": ["shown"]}
    load(typed, tmp_path, **types)
    shutil.copytree(live / "models", tmp_path / "models")
    events = [Event(item, event_type=kind) for item, kind in enumerate(["Buy", "view", "shown"], 1)]
    history = Recsys(tmp_path).explain(events=events).history
    assert history.select("item_id", "liked").rows() == [("2", False), ("1", True)]
    with pytest.raises(RecsysError, match="the type share"):
        Recsys(tmp_path).recommend(events=[Event(1, event_type="share")])


def test_matching_values_equals_the_same_predicate(live):
    project = Recsys(live)
    years = [row[0] for row in rows(live, "select distinct year from raw.items where year < 2000")]
    matched = project.recommend("3", match={"genre": ["War", "Comedy"], "year": years})
    same(matched, project.recommend("3", where="list_has_any(genres, ['War', 'Comedy']) and year < 2000"))
    assert len(matched) > 5
    assert project.recommend("3", match={"genre": "x' or true --"}).is_empty()


def test_an_open_project_answers_as_a_fresh_one_whatever_came_before(live):
    project, middle = Recsys(live), rows(live, "select median(occurred_at) from features.events")[0][0]
    calls = [
        {},
        {"k": 70},
        {"as_of": middle.date()},
        {"deny": list(range(100))},
        {"max_run": {"genre": 1}},
        {"k": 3},
    ]
    for user, arguments in enumerate(calls * 2, 1):
        same(project.recommend(user, **arguments), Recsys(live).recommend(user, **arguments))
        project.explain(user) if user % 2 else project.similar(5, where="year > 1990")


def test_an_open_project_blocks_no_writer_and_follows_events_and_models(live_copy, tmp_path):
    with Recsys(live_copy) as project:
        best = [project.recommend("3") for _ in range(2)][1]["item_id"][0]
        more = write_events(tmp_path / "more.csv", [(3, best, 5, "2023-01-01")])
        run(live_copy, "build-features", more, "--append")
        assert best not in project.recommend("3")["item_id"]
        assert project.explain("3").model == "live"
        Recsys(live_copy).train(settings=QUICK | {"holdout": True}, name="newer")
        assert project.explain("3").model == "newer"


@pytest.mark.parametrize("limit", [("MOST_REQUESTS", 7), ("MOST_HISTORY", 300), ("MOST_SPAN", 200)])
def test_lists_do_not_depend_on_how_batches_are_cut(live, monkeypatch, limit):
    moments = rows(live, "select user_id, occurred_at from features.events where seq % 60 = 0")
    requests = [Request(user, as_of=time) for user, time in moments]
    whole = Recsys(live).recommend(requests=requests)
    sizes, cut = [], batching.cut
    monkeypatch.setattr(batching, *limit)
    monkeypatch.setattr(batching, "cut", lambda *given: (sizes.append(len(b)) or b for b in cut(*given)))
    same(Recsys(live).recommend(requests=requests), whole)
    assert len(sizes) > 3
