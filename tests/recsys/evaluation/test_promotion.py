"""Which model is live, and what it takes to replace it."""

import shutil
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from recsys import Recsys, RecsysError
from recsys.models.folder import ModelStore, _seal
from support.command import refusal, run
from support.logs import QUICK
from support.tables import connect, rows


def twin(warehouse, name, lift=None, of="serving"):
    """A newer copy of a model, with a recorded lift of plus or minus a tenth."""
    store = ModelStore(warehouse / "models")
    model, changes = store.load(of), {"created_at": datetime.now(UTC)}
    if lift is not None:
        verdict = {"verdict": "worse" if lift < -0.1 else "better", "baseline": "trending", "lift": lift}
        verdict |= {"lower": lift - 0.1, "upper": lift + 0.1}
        changes["training"] = model.manifest.training | {"verdict": verdict}
    _seal(shutil.copytree(model.folder, store.folder / name), model.manifest.model_copy(update=changes))


def test_only_a_model_that_is_not_clearly_worse_is_promoted(released):
    project = Recsys(released)
    assert "already live" in project.promote("serving")
    for name, lift in {"good": 0.5, "poor": -0.3, "weaker": 0.2, "alike": 0.35}.items():
        twin(released, name, lift)
    assert project.status().live_model == "serving"
    assert "good is now live" in run(released, "promote", "good").stdout
    assert "worse than the best baseline, trending" in refusal(released, "promote", "poor")
    with pytest.raises(RecsysError, match="clearly worse than good by its lift"):
        project.promote("weaker")
    assert project.explain("1").model == "good"
    project.promote("alike")
    project.promote("poor", force=True)
    assert project.models().filter("live")["model"].item() == "poor"
    assert project.prune_models(0) == ["weaker", "good", "serving", "holdout", "mf", "classic"]
    assert "alike is live again" in run(released, "rollback").stdout
    assert "No earlier" in refusal(released, "rollback")
    outcomes = "promoted", "refused", "refused", "promoted", "forced", "rolled back to"
    assert rows(released, "select outcome from live.promotions order by decided_at") == [
        (own,) for own in outcomes
    ]


def test_a_deleted_live_model_gives_way_to_the_one_before_and_not_to_its_namesake(released):
    project = Recsys(released)
    project.promote("mf", force=True)
    twin(released, "copy", of="mf")
    project.remove_model("mf")
    twin(released, "mf", of="copy")
    assert project.status().live_model == "serving"


def test_later_events_compare_two_models_directly(released):
    project = Recsys(released)
    project.promote("serving")
    strangers = pl.DataFrame({"user_id": [f"n{number}" for number in range(250)]})
    random = np.random.default_rng(0)
    first = strangers.with_columns(item_id=random.integers(1, 120, 250), rating=5, time=pl.lit("2021-01-01"))
    project.build_features(first, append=True)
    # Each goes on to like just what the live model would show them.
    later = project.recommend(requests=list(strangers["user_id"]), as_of="2023-01-01", k=2)[
        "user_id", "item_id"
    ]
    project.build_features(later.with_columns(rating=5, time=pl.lit("2023-01-01")), append=True)
    with pytest.raises(RecsysError, match="clearly worse than serving on 250 requests that neither learned"):
        project.promote("mf")
    twin(released, "same")
    assert "not clearly worse than serving on 250 requests" in project.promote("same")


def test_training_promotes_unless_told_not_to_and_a_holdout_model_waits(released):
    project = Recsys(released)
    assert project.train(settings=QUICK, recall_from=None, name="new", promote=False).promotion is None
    assert project.status().live_model == "serving"
    assert "serving stays live" in project.train(settings=QUICK | {"holdout": True}, name="tested").promotion
    assert (project.explain("1").model, project.evaluate().model) == ("serving", "tested")


def test_retraining_is_due_when_recent_events_are_on_new_items(released):
    project, now = Recsys(released), datetime.now(UTC)
    for item, is_due in ("6", False), ("new", True):
        project.add_events(
            [{"user_id": n, "item_id": item, "occurred_at": now - timedelta(n)} for n in range(1, 30)]
        )
        assert project.status().next_step.startswith("Retraining is due") == is_due


def test_a_users_own_schema_live_survives_the_migration(released):
    with connect(released, read_only=False) as db:
        db.execute(
            "create schema live; create table live.shown as select 1; create view live.lists as select 2"
        )
    assert Recsys(released).sql("from live.shown_yours, live.lists_yours").row(0) == (1, 2)
