"""A held lock fails nothing: writes wait, our commands see them, and they arrive by themselves."""

import polars as pl
import pytest

from recsys import Recsys
from recsys.warehouse import BusyError
from recsys.warehouse.live import inbox
from support.command import run
from support.locks import arrives, held
from support.tables import connect

LATER = pl.DataFrame({"user_id": "new", "item_id": ["1", "2"], "rating": 5, "timestamp": "2024-01-01"})
STORED = """select (select count(*) from features.events), (select max(run_id) from stages.final),
(select title from features.items where item_id = '3')"""


@pytest.mark.parametrize("read_only", [False, True])
def test_events_appends_and_runs_wait_and_then_arrive(released, read_only):
    project = Recsys(released)
    with held(released, read_only=read_only) as shell:
        assert project.build_features(LATER, append=True)["events"] == 1502
        assert project.build_features(LATER, append=True)["added_events"] == 0
        project.add_events([{"user_id": "new", "item_id": 4}])
        project.update_items([{"item_id": 3, "title": "Renamed"}])
        lists = project.recommend("new", k=100, record=True)
        assert not {"1", "2", "4"} & set(lists["item_id"])
        assert project.sql(STORED).row(0) == (1503, 3, "Renamed")
        waiting = project.status().waiting
        assert dict(waiting["kind", "count"].rows()) == {"events": 1, "load": 3, "run": 1}
        assert waiting["waiting_for"].str.contains(f"PID {shell}").all()
    assert arrives(released, STORED, [(1503, 3, "Renamed")])
    assert project.status().waiting.is_empty()


def test_an_evaluation_is_recorded_and_compared_meanwhile(released):
    free = run(released, "evaluate").stdout
    with held(released):
        assert run(released, "evaluate").stdout == free.replace("Run 3", "Run 4")
        assert Recsys(released).compare(3, 4).differences["lower"].abs().max() == 0
        assert "Waiting in the inbox" in run(released, "status").stdout
    assert arrives(released, "select max(run_id) from eval.metrics", [(4,)])


def test_a_notebook_may_hold_the_file_itself_and_keeps_its_lock(released):
    project = Recsys(released)
    project.runs()
    with connect(released, read_only=False):
        project.add_events([{"user_id": "new", "item_id": 4}])
        assert project.sql("select count(*) from raw.events").item() == 1501
        assert "Waiting in the inbox" in run(released, "status").stdout
    assert arrives(released, "select count(*) from raw.events", [(1501,)])


def test_only_so_much_may_wait(released, monkeypatch):
    monkeypatch.setattr(inbox, "MOST_WAITING_EVENTS", 3)
    project, events = Recsys(released), [{"user_id": "new", "item_id": 4}] * 2
    with held(released):
        project.add_events(events)
        with pytest.raises(BusyError, match="2 events are waiting"):
            project.add_events(events)
    assert project.sql("select count(*) from raw.events").item() == 1502
    assert project.add_events(events) == 2
