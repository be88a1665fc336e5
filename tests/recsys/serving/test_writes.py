"""Events and items that are written through Python: how they are judged, and who sees them when."""

import shutil
import time
from datetime import UTC, datetime, timedelta
from threading import Event

import polars as pl
import pytest

from recsys import Recsys, RecsysError, Request, Rules
from recsys.serving import kept_lists, writes
from recsys.warehouse import database_file
from recsys.warehouse.live import inbox
from support.tables import rows

GOOD = {"user_id": "1", "item_id": "2"}


def ids(service, request, **terms):
    return [row["item_id"] for row in service.recommend([request], **terms).result().lists[0]]


@pytest.fixture
def copies(monkeypatch):
    made, copy = [], database_file.copy
    monkeypatch.setattr(database_file, "copy", lambda *files: made.append(files) or copy(*files))
    return made


def test_a_bad_event_is_named_and_nothing_is_stored(released):
    project = Recsys(released)
    for change, reason in [
        ({"user_id": None}, "missing user"),
        ({"user_id": "undefined"}, "missing user"),
        ({"item_id": " "}, "missing item"),
        ({"rating": 9}, "rating outside the scale"),
        ({"rating": float("nan")}, "no finite number"),
        ({"occurred_at": "soon"}, "unreadable time"),
        ({"occurred_at": "2999-01-01"}, "time in the future"),
        ({"occurred_at": 0}, "placeholder time"),
        ({"event_type": "glance"}, "unmapped event type 'glance'"),
        ({"price": 3}, "no field 'price'"),
        ({"item_id": "x" * 300}, "over 256"),
    ]:
        with pytest.raises(RecsysError, match=rf"events\.1\b.*{reason}"):
            project.add_events([GOOD, GOOD | change])
    assert project.sql("select count(*) from raw.events").item() == 1500


def test_events_are_read_as_a_file_would_be(tmp_path):
    project = Recsys(tmp_path)
    log = pl.DataFrame({"user": "a", "item": "x", "time": "2024-01-01", "event": ["view", "buy", "ping"]})
    project.build_features(log, ignored_events=["ping"])
    text = "it's \"; drop table raw.events; -- $events \\"
    given = [
        {"user_id": "null", "session_id": "s", "item_id": 7.0, "occurred_at": "2024-02-01T01:00:00+01:00"},
        {"user_id": text, "item_id": "8.0", "event_type": "Buy", "occurred_at": 1706745600123, "value": 3},
        {"user_id": "b", "item_id": "y", "event_type": "ping"},
        {"user_id": "b", "item_id": "y", "event_type": "buy", "quantity": -1},
    ]
    assert project.add_events(given) == 3
    stored = project.sql("from features.events where seq > 2 order by seq")
    assert stored["user_id", "item_id", "event_type", "liked", "value"].rows() == [
        ("session:s", "7", "view", True, None),
        (text, "8", "buy", True, 3),
        ("b", "y", "buy", False, None),
    ]
    assert stored["occurred_at"][:2].cast(str).to_list() == [
        "2024-02-01 00:00:00.000000",
        "2024-02-01 00:00:00.123000",
    ]
    assert datetime.now(UTC) - stored["occurred_at"][2].replace(tzinfo=UTC) < timedelta(minutes=1)
    with pytest.raises(RecsysError, match="the log has none"):
        project.add_events([GOOD | {"rating": 1}])
    project.build_features(append=True, event_worth={"glance": 0.05})
    assert project.add_events([GOOD | {"event_type": "glance"}]) == 1


def test_an_event_id_is_stored_once(released):
    project, event = Recsys(released), GOOD | {"event_id": "e"}
    project.add_events([event, event])
    project.add_events([event, event | {"item_id": "3"}])
    project.build_features(pl.DataFrame([event | {"rating": 5, "timestamp": "2024-01-01"}]), append=True)
    assert rows(released, "select item_id from raw.events where event_id = 'e'") == [("2",)]
    assert rows(released, "select item_id from raw.rejected_events where source_name = 'live'") == [("3",)]


def test_an_item_keeps_what_a_write_does_not_name(released):
    project = Recsys(released)
    titles = rows(released, "select title from raw.items where item_id in ('1', '2') order by item_id")
    assert project.update_items([{"item_id": 1, "price": 1.2}, {"item_id": "n", "price": 1200}]) == {
        "added": 1,
        "updated": 1,
    }
    project.update_items(
        [{"item_id": 1, "on_sale": True}, {"item_id": 2, "price": 3}, {"item_id": "n", "price": None}]
    )
    with pytest.raises(RecsysError, match="'cheap'"):
        project.update_items([{"item_id": 2, "price": 9}, {"item_id": 1, "price": "cheap"}])
    stored = "select title, price, on_sale from raw.items where item_id in ('1', '2', 'n') order by item_id"
    assert rows(released, stored) == [(*titles[0], 1.2, "true"), (*titles[1], 3, None), (None, None, None)]


@pytest.mark.parametrize("model", ["serving", "mf"])
def test_an_open_model_follows_without_a_new_copy_and_answers_like_a_fresh_one(released, copies, model):
    project, writer = Recsys(released), Recsys(released)
    asked = {"model": model, "requests": ["1", "2", "new"], "k": 130, "where": "item_id not like 'z%'"}
    asked["as_of"] = "2031-01-01"
    project.recommend(**asked)
    top = project.recommend(**asked)["item_id"].to_list()
    answers = set()
    late = pl.DataFrame({"user_id": "2", "item_id": top[:4], "rating": 5, "timestamp": "2020-06-01"})
    for write in (
        lambda: writer.add_events([{"user_id": user, "item_id": "0"} for user in ("new", "1", "3")]),
        lambda: writer.update_items([{"item_id": name, "title": "Twin"} for name in ("b", "a", "z")]),
        lambda: writer.update_items([{"item_id": top[0], "available_until": "2020-01-01"}]),
        lambda: writer.build_features(late, append=True),
        lambda: writer.remove_item(top[5]),
        lambda: writer.build_features(append=True, liked_from=2, low_to=1),
    ):
        write()
        lists = project.recommend(**asked)
        assert lists.equals(Recsys(released).recommend(**asked))
        answers.add(lists.write_csv())
    assert len(answers) >= 5
    writer.recommend("1", record=True)
    assert not {top[0], top[5], "z"} & set(project.recommend(**asked)["item_id"])
    assert len(copies) == 1
    writer.sql("create table mine as select 1", write=True)
    assert all(project.recommend(**asked).equals(lists) for _ in range(2))
    assert len(copies) == 2


def test_ties_do_not_depend_on_which_item_came_first(released):
    project = Recsys(released)
    for name in "cab":
        project.update_items([{"item_id": name, "title": "Twin"}])
    lists = project.recommend("1", allow=list("abc"))
    project.build_features(project.sql("select user_id, item_id, rating, occurred_at from raw.events"))
    assert project.recommend("1", allow=list("abc")).equals(lists)
    assert len(lists) == 3


def test_a_follower_that_missed_entries_copies_again(released, monkeypatch):
    monkeypatch.setattr(inbox, "KEPT_SECONDS", 0)
    project = Recsys(released)
    project.recommend("1")
    top = project.recommend("1")["item_id"][0]
    Recsys(released).add_events([{"user_id": "1", "item_id": top}])
    assert top not in project.recommend("1")["item_id"]


def test_a_withdrawn_item_stays_out_after_loads_and_a_rebuild(released, tmp_path):
    project = Recsys(released)
    top = project.recommend("1")["item_id"][0]
    with pytest.raises(RecsysError, match="'nothing' is not in the warehouse"):
        project.remove_item(top, "nothing")
    assert top in project.recommend("1")["item_id"]
    project.remove_item(top)
    project.update_items([{"item_id": top, "available_until": None}])
    project.build_features(project.sql("select user_id, item_id, rating, occurred_at from raw.events"))
    assert project.recommend("1", allow=[top], as_of="2021-01-01").is_empty()


def test_a_list_is_kept_until_something_that_it_depends_on_changes(released, monkeypatch):
    monkeypatch.setattr("recsys.serving.answers.KEPT_SECONDS", 600)
    hits, get = [], kept_lists.KeptLists.get
    monkeypatch.setattr(kept_lists.KeptLists, "get", lambda *key: hits.append(get(*key)) or hits[-1])
    me, stocked = Request("1", session_id="s"), Rules("coalesce(stock, 1) > 0")
    Recsys(released).update_items([{"item_id": "1", "stock": 5}])
    with Recsys(released).service() as service:
        first = ids(service, me, rules=stocked)
        service.add_events([{"user_id": "2", "item_id": "1", "occurred_at": "2020-06-01"}]).result()
        assert ids(service, me, rules=stocked) == first
        assert hits[-1]
        assert first[0] not in ids(service, me, rules=Rules(deny=first[:1]))
        for write in (
            lambda top: service.add_events([{"user_id": "1", "item_id": top}]).result(),
            lambda top: service.add_events([{"session_id": "s", "item_id": top}]).result(),
            lambda top: service.update_items([{"item_id": top, "stock": 0}]).result(),
            lambda top: Recsys(released).remove_item(top),
        ):
            top = ids(service, me, rules=stocked)[0]
            write(top)
            assert top not in ids(service, me, rules=stocked)
        top, end = ids(service, me)[0], datetime.now(UTC) + timedelta(seconds=4)
        service.update_items([{"item_id": top, "available_until": end}]).result()
        ids(service, me)
        time.sleep(max((end - datetime.now(UTC)).total_seconds(), 0))
        assert top not in ids(service, me)


def test_events_are_followed_after_a_cleaner(released):
    with Recsys(released).service() as service:
        top = ids(service, Request("1"))[0]
        shutil.rmtree(service._main.models[0].copy.pipeline.session.scratch)
        service.add_events([{"user_id": "1", "item_id": top}]).result()
        assert top not in ids(service, Request("1"))


@pytest.mark.parametrize("has_bad_call", [False, True])
def test_calls_that_wait_together_keep_their_order_and_their_own_outcomes(
    released, monkeypatch, has_bad_call
):
    all_wait, posts, post = Event(), [], writes.post_events

    def held(box, events):
        posts.append(len(events))
        assert all_wait.wait(30)
        return post(box, events)

    monkeypatch.setattr(writes, "post_events", held)
    calls = [[{"user_id": "new", "item_id": f"n{call}-{n}"} for n in range(call)] for call in (1, 2, 0, 3)]
    with Recsys(released).service() as service:
        answers = [service.add_events(calls[0])]
        while not posts:
            time.sleep(0.01)
        answers += [service.add_events(events) for events in calls[1:]]
        bad = service.add_events([GOOD, GOOD | {"rating": 9}]) if has_bad_call else None
        all_wait.set()
        assert [answer.result() for answer in answers] == [1, 2, 0, 3]
        if bad:
            with pytest.raises(RecsysError, match=r"events\.1\b"):
                bad.result()
    assert posts == ([1, 2, 3] if has_bad_call else [1, 5])
    stored = Recsys(released).sql("from features.events where seq > 1500 order by seq")
    assert stored["item_id"].to_list() == [event["item_id"] for events in calls for event in events]
    assert stored["occurred_at"].rle().struct.field("len").to_list() == [1, 2, 3]
