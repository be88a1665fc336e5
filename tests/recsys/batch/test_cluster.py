"""`--engine ray` on a real cluster."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from recsys import Recsys, Request
from recsys.common import optional
from recsys.warehouse.runs import STAGE_TABLES
from support.cluster import busy_workers, two_nodes
from support.command import refusal, run
from support.logs import QUICK
from support.tables import rows

COMMON = "item_id in (select item_id from features.events group by all having count(*) > 5)"


@pytest.fixture(scope="module")
def nodes():
    with two_nodes() as (environment, nodes), pytest.MonkeyPatch.context() as patch:
        for name, value in environment.items():
            patch.setenv(name, value)
        yield nodes
        # A process that stays connected is ended by Ray a minute after its cluster.
        optional("ray").shutdown()


def assert_equal_runs(warehouse, first, second):
    """But for the moment at which each run judged availability, which is the real clock's."""
    for table in (*STAGE_TABLES, "stages.catalogue"):
        one, other = (
            Recsys(warehouse).sql(f"select * exclude (run_id) from {table} where run_id = {run} order by all")
            for run in (first, second)
        )
        assert len(one)
        one, other = (frame.drop("shown_at", strict=False) for frame in (one, other))
        assert_frame_equal(one, other, abs_tol=1e-5)


def test_a_cluster_gives_the_same_lists_and_run_though_a_worker_is_killed(nodes, live_copy, tmp_path):
    expected = Recsys(live_copy).recommend(all_users=True)
    output = tmp_path / "lists.parquet"
    with ThreadPoolExecutor(1) as pool:
        command = pool.submit(run, live_copy, "recommend", "--all", "--engine", "ray", "--output", output)
        while not (any(live_copy.glob(".ray-*/results-*")) and (busy := busy_workers(nodes))):
            assert not command.done(), command.result()
            time.sleep(0.005)
        for worker in busy:
            worker.kill()
        assert "4 shards on 2 CPUs" in command.result().stderr
    assert_frame_equal(pl.read_parquet(output), expected, abs_tol=1e-5)
    assert_equal_runs(live_copy, 1, 2)
    assert not any(live_copy.glob(".ray-*"))


def test_past_requests_and_rules_reach_the_shards(nodes, copied, tmp_path):
    moments = rows(copied, "select user_id, occurred_at from features.events where seq % 300 = 0")
    requests = tmp_path / "requests.csv"
    pl.DataFrame(moments, ["user_id", "as_of"], orient="row").write_csv(requests)
    options = ["--requests", requests, "--where", COMMON, "--max-run", "decade=0", "-k", 5]
    options += ["--boost", f"3:{COMMON} and item_id < '5'", "--pin", "2=7"]
    for engine in ("local", "ray"):
        run(copied, "recommend", *options, "--engine", engine, "--shared", tmp_path)
    assert_equal_runs(copied, 1, 2)


def test_the_rankers_lists_are_the_same_from_a_cluster(nodes, live_copy):
    settings = [f"--set={key}={value}" for key, value in QUICK.items()]
    run(
        live_copy,
        "train",
        *settings,
        "--holdout",
        "--recall-from",
        "live",
        "--engine",
        "ray",
        "--name",
        "ray",
    )
    scalers = (
        pl.read_parquet(live_copy / f"models/{name}/ranker/scaler.parquet") for name in ("live", "ray")
    )
    assert_frame_equal(*scalers, abs_tol=1e-5)
    project = Recsys(live_copy)
    lists = (project.recommend(all_users=True, record=False, model=name) for name in ("live", "ray"))
    assert_frame_equal(*lists, abs_tol=1e-4)


def test_a_missing_shared_folder_is_named(nodes, live, tmp_path):
    assert "absent" in refusal(live, "recommend", "--all", "--engine", "ray", "--shared", tmp_path / "absent")


def test_sigterm_on_a_cluster_removes_the_shared_folder(nodes, released):
    prelude = """
import signal
from recsys.batch import shard_files as shards
shards.spread = lambda *_: signal.raise_signal(signal.SIGTERM)
"""
    result = run(released, "recommend", "--all", "--engine", "ray", status=143, prelude=prelude)
    assert "Traceback" not in result.stderr
    assert not any(released.glob(".ray-*"))


def test_sessions_and_the_exclusion_reach_the_shards(nodes, released):
    project = Recsys(released)
    visit = {"user_id": "2", "session_id": "s", "item_id": ["1", "2"], "rating": 5, "timestamp": "2023-01-01"}
    project.build_features(pl.DataFrame(visit), append=True)
    asked = {"requests": [Request("1"), Request(session_id="s")], "exclude": "none", "record": True}
    assert_frame_equal(project.recommend(**asked, engine="ray"), project.recommend(**asked), abs_tol=1e-5)
    assert (
        rows(released, "select history_length from stages.requests where user_id = 'session:s'") == [(2,)] * 2
    )


def test_scenarios_live_events_and_audiences_are_the_same_on_a_cluster(nodes, live_copy):
    (live_copy / "scenarios.toml").write_text(
        '[always]\nwhere = "year > 1950"\n[home]\nk = 6\nboost = [{ where = "year > 1990", by = 3 }]\n'
    )
    project = Recsys(live_copy)
    project.add_events([{"user_id": user, "item_id": "7", "rating": 5} for user in ("1", "newcomer")])
    # The wait since those events is a feature, so both engines are asked at one time.
    time, engines = datetime.now(UTC), ("local", "ray")
    lists = [
        project.recommend(all_users=True, scenario="home", as_of=time, engine=engine) for engine in engines
    ]
    assert "newcomer" in lists[0]["user_id"]
    assert_frame_equal(*lists, abs_tol=1e-5)
    audiences = [
        project.audience(lists[0]["item_id"][0], 15, as_of=time, engine=engine) for engine in engines
    ]
    assert len(audiences[0]) == 15
    assert_frame_equal(*audiences, abs_tol=1e-6)
