"""What a server records, how it splits users, and how it is watched, backed up and installed."""

import json
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions, requires
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from recsys import Recsys, RecsysError, Request
from recsys.requests import Scenarios
from support.command import refusal, run
from support.server import serving, until
from support.tables import rows

SPLIT = """
[home]
k = 4
[home.variants.control]
[home.variants.other]
model = "mf"
share = 0.25
[home.variants.best]
kind = "popular"
window = "900d"
share = 0.25
"""


def test_users_keep_their_variant_and_every_list_is_recorded(released):
    (released / "scenarios.toml").write_text(SPLIT)
    project, answers = Recsys(released), []
    requests = [Request(user, scenario="home") for user in range(1, 61)] + [Request(scenario="home")]
    for _ in range(2):
        with project.service() as service:
            answers.append(service.recommend(requests).result())
    assert answers[0].variants == answers[1].variants
    assert len({*answers[0].recommendation_ids, *answers[1].recommendation_ids}) == 122
    user = answers[0].variants.index("other") + 1
    shown = "select item_id from live.shown where recommendation_id = '{}' order by rank"
    expected = project.recommend(user, model="mf", k=4)[["item_id"]].rows()
    assert rows(released, shown.format(answers[0].recommendation_ids[user - 1])) == expected
    assert rows(
        released, "select distinct variant, model, sources[1] = 'most_bought' from live.lists order by 1"
    ) == [
        ("best", "serving", True),
        ("control", "serving", False),
        ("other", "mf", False),
        (None, "serving", False),
    ]
    assert project.prune_models(0) == ["holdout", "classic"]
    project.remove_user(user)
    assert rows(released, "select count(*) from live.lists") == [(120,)]


def test_shares_and_salts_decide_the_split(tmp_path):
    def split(text):
        (tmp_path / "scenarios.toml").write_text(text)
        experiment = Scenarios.read(tmp_path).experiments["home"]
        return [experiment.variant_of(str(user)).name for user in range(4000)]

    first, salted = split(SPLIT), split(SPLIT.replace("k = 4", "salt = 'again'"))
    assert [first.count(name) / 4000 for name in ("control", "other")] == pytest.approx([0.5, 0.25], abs=0.03)
    assert sum(a == b for a, b in zip(first, salted, strict=True)) / 4000 == pytest.approx(0.375, abs=0.03)
    with pytest.raises(RecsysError, match="add up to 1"):
        split(SPLIT.replace("0.25", "0.5"))


def test_old_lists_are_dropped_and_none_is_kept_if_so_told(released):
    project = Recsys(released)
    for keep_days, stored in (0, 0), (90, 1), (90, 2), (1e-9, 1):
        with project.service(keep_days=keep_days) as service:
            service.recommend([Request("1")]).result()
        assert project.sql("select count(*) from live.lists").item() == stored


def test_metrics_cover_all_workers_and_the_log_holds_no_id(released, tmp_path, capfd):
    (tmp_path / "config.toml").write_text("[serve]\naccess_log = true\nworkers = 2")
    with serving(released, "--config", tmp_path / "config.toml") as client:
        for _ in range(10):
            client.get("/recommend?user_id=secret-user", headers={"Connection": "close"})
        client.get("/secret-path")
        client.post("/events", json={"events": [{"user_id": 1, "item_id": 1}] * 3})
        until(lambda: 'recsys_calls_total{path="/recommend",status="200"} 10' in client.get("/metrics").text)
        text = client.get("/metrics").text
    for line in (
        "recsys_events_total 3",
        "recsys_waiting ",
        "recsys_model_age_seconds ",
        '"other",status="404"} 1',
    ):
        assert line in text
    logged = capfd.readouterr().out
    assert [json.loads(line)["path"] for line in logged.splitlines()].count("/recommend") == 10
    assert "secret" not in logged + text


def test_a_backup_is_made_and_restored_while_serving(released, tmp_path):
    def add(item):
        client.post("/events", json={"events": [{"user_id": "new", "item_id": item}]}).raise_for_status()

    with serving(released) as client:
        add(1)
        run(released, "backup", tmp_path / "backup")
        assert "overwrites nothing" in refusal(released, "backup", tmp_path / "backup")
        add(2)
        released.rename(tmp_path / "lost")
        until(lambda: client.get("/health").status_code == 503)
        assert client.get("/recommend?user_id=1").status_code == 200
        (tmp_path / "backup").rename(released)
        until(lambda: client.get("/health").status_code == 200)
        add(3)
        history = client.get("/explain?user_id=new").json()["history"]
    assert [event["item_id"] for event in history] == ["3", "1"]
    assert rows(released, "from notes") == [("kept",)]


def test_the_serving_group_is_all_that_a_server_needs(released):
    """Every other installed package is hidden from the process."""
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())
    needed, pending = {"recsys"}, list(project["dependency-groups"]["serving"])
    while pending:
        wanted = Requirement(pending.pop())
        name = canonicalize_name(wanted.name)
        if name not in needed and (not wanted.marker or wanted.marker.evaluate({"extra": ""})):
            needed.add(name)
            pending += requires(name) or []
    hidden = [
        module
        for module, owners in packages_distributions().items()
        if module != "recsys" and not needed & set(map(canonicalize_name, owners))
    ]
    assert {"tensorflow", "pyarrow", "scipy"} <= set(hidden)
    prelude = f"import sys; sys.modules.update(dict.fromkeys(set({hidden}) - set(sys.modules)))"
    with serving(released, prelude=prelude) as client:
        for path, body in {
            "/events": {"events": [{"user_id": 1, "item_id": 1}]},
            "/items": {"items": [{"item_id": "new", "title": "The Harbour", "stock": 2}]},
            "/recommend": {"user_id": 1, "where": {"stock": {"ne": 0}}, "fields": ["stock"]},
            "/similar": {"item_id": 5, "by": "order"},
            "/explain": {"user_id": 1},
            "/audience": {"item_id": 5},
            "/erase": {"user_ids": [2]},
        }.items():
            assert client.post(path, json=body).is_success, path
    assert "pip install ." in refusal(released, "train", prelude=prelude)
    program = [
        sys.executable,
        "-P",
        "-c",
        f"{prelude}\nfrom recsys import Recsys; Recsys(sys.argv[1]).results()",
    ]
    subprocess.run([*program, released], check=True)
