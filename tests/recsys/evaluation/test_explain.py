"""Explanations agree with the stage tables."""

import json
import shutil
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from recsys import Recsys
from support.command import run
from support.tables import rows

RULES = {"where": "coalesce(try_cast(item_id as integer) % 7 > 0, true)", "max_run": {"genre": 1}, "k": 10}


@pytest.fixture(scope="module")
def recorded(live, tmp_path_factory):
    """A run in which every reason occurs."""
    folder = shutil.copytree(live, tmp_path_factory.mktemp("explain") / "copy")
    project = Recsys(folder)
    now = rows(folder, "select last_at from features.summary")[0][0]
    day = timedelta(days=1)
    dated = {
        "item_id": ["soon", "gone"],
        "available_from": [now + 36_500 * day, None],
        "available_until": [None, now - day],
    }
    extra = pl.DataFrame({"item_id": [str(item) for item in range(201, 300)]})
    project.build_features(items=pl.concat([pl.DataFrame(dated), extra], how="diagonal"), append=True)
    project.recommend(all_users=True, **RULES)
    return folder


def expected_reasons(folder, user):
    def ranks(stage):
        return dict(rows(folder, f"select item_id, rank from stages.{stage} where user_id = '{user}'"))

    recall, merged, ranked, final = map(ranks, ("recall", "merged", "ranked", "final"))
    seen = {item for (item,) in rows(folder, f"select item_id from features.events where user_id = '{user}'")}
    learned = {item for (item,) in rows(folder, "select item_id from features.train_events")}

    def reason(item):
        if item in seen:
            return "seen"
        if item in ("soon", "gone"):
            return "not yet available" if item == "soon" else "no longer available"
        if int(item) % 7 == 0:
            return "filtered"
        if item not in recall:
            return "proposed by no channel" if item in learned else "not in the catalogue"
        if item not in merged:
            return "cut by the budget"
        if item in final:
            return "shown"
        return "moved by a diversity rule" if ranked[item] <= RULES["k"] else "ranked too low"

    return {item: reason(item) for (item,) in rows(folder, "select item_id from features.items")}, ranked


@pytest.mark.parametrize("seed", range(3))
def test_any_items_reason_agrees_with_the_stage_tables(recorded, seed):
    folder = recorded
    random = np.random.default_rng(seed)
    user = random.integers(1, 81)
    expected, ranked = expected_reasons(folder, user)
    assert dict(rows(folder, f"select item_id, reason from stages.why(1, '{user}')")) == expected
    one_of_each = {expected[item]: item for item in random.permutation(sorted(expected)).tolist()}
    assert len(one_of_each) >= 7
    for reason, item in one_of_each.items():
        explained = Recsys(folder).explain(user, item, **RULES).items
        assert explained.select("reason", "ranked_rank").rows() == [(reason, ranked.get(item))]


def test_the_budget_is_named_when_it_cuts_an_item(evaluated):
    cut = "from stages.recall anti join stages.merged using (request_id, item_id) where request_id = '1'"
    assert (
        {item for (item,) in rows(evaluated, f"select item_id {cut}")}
        == {
            item
            for (item,) in rows(
                evaluated, "select item_id from stages.why(1, '1') where reason = 'cut by the budget'"
            )
        }
        != set()
    )


def test_a_whole_list_is_explained_by_the_users_own_past(live):
    project = Recsys(live)
    explanation = project.explain("1")
    assert explanation.items["item_id"].to_list() == project.recommend("1")["item_id"].to_list()
    causes = explanation.proposals.explode("because").drop_nulls("because")
    assert set(causes["because"].str.strip_suffix(" (not liked)")) <= set(explanation.history["title"])
    assert "retriever" in causes["channel"]
    assert "trending" not in causes["channel"]
    assert set(explanation.effects["item_id"]) == set(explanation.items["item_id"])


def test_a_neighbour_is_there_because_of_a_latest_liked_item(trained):
    explanation = Recsys(trained).explain("1")
    seeds = explanation.history.filter("liked").head(3)["title"]
    first_causes = explanation.proposals.filter(channel="similarity")["because"].list.first().drop_nulls()
    assert len(first_causes)
    assert set(first_causes) <= set(seeds)


def test_the_command_explains_an_unknown_item_and_a_shown_one(live):
    result = json.loads(run(live, "explain", "--user", "1", "--item", "nothing", "--format", "json").stdout)
    assert result["items"][0]["reason"] == "not in the catalogue"
    best = Recsys(live).recommend("1")["item_id"][0]
    assert "Features that moved its score most" in run(live, "explain", "--user", "1", "--item", best).stdout
