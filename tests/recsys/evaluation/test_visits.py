"""A shop's evaluation: when it asks, what it counts, and what it is measured against."""

import json
import shutil

import numpy as np
import polars as pl
import pytest

from recsys import Recsys, RecsysError
from recsys.cli.report import render
from recsys.cli.views import headline
from support.command import run
from support.logs import QUICK, load
from support.tables import rows

DAY, START = 86_400, 1_600_000_000
COLUMNS = ["user_id", "item_id", "event_type", "timestamp", "value"]
# These put both cuts of a small log before its own events.
EARLIER = [(f"other{second}", "z", "view", START - second, None) for second in range(1, 1500)]


def frame(events):
    return pl.DataFrame(events, COLUMNS, orient="row", infer_schema_length=None)


def impulse_buys(users, days, seed=0):
    """Every visit views a random item of 300, and buys it seconds later for the price of its number."""
    random, events = np.random.default_rng(seed), []
    for day in days:
        for user in users:
            item, time = int(random.integers(1, 301)), START + day * DAY + user * 60
            events += [(user, item, "view", time, None), (user, item, "purchase", time + 5, float(item))]
    return frame(events)


@pytest.fixture(scope="module")
def impulsive(tmp_path_factory):
    """A warehouse with the holdout model `shop`, and its evaluation. To read only."""
    folder = tmp_path_factory.mktemp("impulsive")
    load(impulse_buys(range(60), range(20)), folder, items=pl.DataFrame({"item_id": range(1, 301)}))
    Recsys(folder).train(settings=QUICK | {"holdout": True}, name="shop")
    return folder, Recsys(folder).evaluate()


@pytest.fixture
def project(impulsive, tmp_path):
    return Recsys(shutil.copytree(impulsive[0], tmp_path / "copy"))


def figure(evaluation, stage, metric="recall@20"):
    return evaluation.metrics.filter(stage=stage, metric=metric)["value"].item()


def test_a_view_seconds_before_each_purchase_does_not_inflate_the_headline(impulsive):
    _, evaluation = impulsive
    assert evaluation.verdict["requests"] == 59, "One of the 60 last visits buys an item again."
    assert evaluation.verdict["verdict"] == "not distinguishable"
    assert evaluation.verdict["ndcg"] == pytest.approx(figure(evaluation, "reranked", "ndcg@20"))
    assert figure(evaluation, "reranked") < 0.25
    assert figure(evaluation, "within_visit:recently_viewed", "ndcg@20") == 1


def test_training_validates_at_the_start_of_a_visit_against_the_same_baselines(project, impulsive):
    training = project.report().model.manifest.training
    assert training["baselines"] == ["best_sellers", "popular", "trending", "recently_viewed", "buy_again"]
    assert set(training["baselines"]) < set(impulsive[1].metrics["stage"])
    assert training["recently_viewed"]["recall@20"] < 0.25
    assert training["verdict"]["baseline_ndcg"] == max(training[b]["ndcg@20"] for b in training["baselines"])


def test_baselines_follow_the_models_rule_and_fill_up_with_best_sellers(impulsive):
    # Every earlier item was bought, so neither personal list has one of its own to offer.
    found = "select request_id, item_id, rank from eval.baselines where baseline = '{}' order by all"
    best_sellers = rows(impulsive[0], found.format("best_sellers"))
    assert best_sellers
    for personal in "buy_again", "recently_viewed":
        assert rows(impulsive[0], found.format(personal)) == best_sellers


def test_revenue_is_the_share_of_the_targets_value_in_the_top_20(impulsive):
    folder, evaluation = impulsive
    targets = rows(folder, "select item_id::integer, rank from eval.ranks where stage = 'merged'")
    found = sum(price for price, rank in targets if rank and rank <= 20)
    assert found
    assert figure(evaluation, "merged", "revenue_share@20") == found / sum(price for price, _ in targets)


def test_the_verdict_comes_first_in_the_terminal_and_the_report(project, impulsive, tmp_path):
    sentence = headline(impulsive[1])
    printed = run(tmp_path / "copy", "evaluate").stdout
    assert printed.startswith(sentence)
    assert printed.index("revenue_share@20") < printed.index("Asked within the visit")
    as_json = json.loads(run(tmp_path / "copy", "evaluate", "--format", "json").stdout)
    assert as_json["verdict"] == pytest.approx(impulsive[1].verdict)
    page = render(project.report())
    assert page.index(sentence) < page.index("<h2>") < page.index("Asked within the visit")


def test_imported_lists_are_judged_on_the_same_visits(project):
    oracle = project.sql("select user_id, item_id, 1 as rank from features.holdout_targets(3, false)")
    imported = project.import_lists(oracle, name="oracle")
    assert (imported.verdict["verdict"], imported.verdict["ndcg"]) == ("better", 1)
    assert project.compare("shop", "oracle").differences["requests"].unique().to_list() == [59]
    project.import_lists(oracle, name="again", repeats=True)
    with pytest.raises(RecsysError, match="offer different items again"):
        project.compare("shop", "again")


def test_a_holdout_model_gives_the_same_figures_after_an_append(project, impulsive):
    late = impulse_buys(range(50, 90), [3, 19, 20, 21, 22], seed=1).with_columns(pl.col("timestamp") + 7200)
    project.build_features(late, items=pl.DataFrame({"item_id": range(301, 400)}), append=True)
    stored = project.sql("from features.summary")
    again = project.evaluate()
    assert again.metrics["value"].to_list() == pytest.approx(impulsive[1].metrics["value"].to_list())
    assert project.sql("select count(*) from eval.items where run_id = 2").item() == 300
    assert project.compare(1, again.run_id).differences["difference"].abs().max() == 0
    assert project.report().evaluation.run_id == again.run_id
    assert project.sql("from features.summary").equals(stored)

    project.remove_user("7")
    with pytest.raises(RecsysError, match="train --holdout"):
        project.evaluate()
    assert headline(project.report().evaluation).endswith("validation requests.")


def test_a_model_of_the_first_release_keeps_its_cuts_too(released):
    project = Recsys(released)
    before = project.evaluate("holdout")
    later = project.sql("""
        select 'new' || user_id as user_id, item_id, rating, occurred_at + interval 1 day as timestamp
        from features.events order by seq limit 200""")
    project.build_features(later, append=True)
    assert project.evaluate("holdout").verdict == pytest.approx(before.verdict)
    assert project.evaluate("serving").verdict is None


@pytest.fixture(scope="module")
def by_hand(tmp_path_factory):
    before, visit = START - DAY, START + DAY
    events = [
        ("u", "looked", "view", before, None),
        ("u", "owned", "purchase", before, 1.0),
        ("u", "fresh", "view", visit, None),
        ("u", "idle", "view", visit + 10, None),
        ("u", "fresh", "cart", visit + 20, None),
        ("u", "fresh", "purchase", visit + 30, 2.0),
        ("u", "looked", "purchase", visit + 1500, 3.0),
        ("u", "owned", "purchase", visit + 3000, 4.0),
        ("u", "fresh", "purchase", visit + 3000, 5.0),
        ("u", "later", "view", visit + DAY, None),
        # This visit began before the test split.
        ("v", "looked", "view", START - 1000, None),
        ("v", "looked", "purchase", START + 1, 1.0),
    ]
    return load(frame([*events, *EARLIER]), tmp_path_factory.mktemp("by_hand"))


@pytest.mark.parametrize(
    ("exclusion", "within_visit", "second", "bought"),
    [
        ("none", False, 0, {"fresh": 7, "looked": 3, "owned": 4}),
        ("bought", False, 0, {"fresh": 7, "looked": 3}),
        ("seen", False, 0, {"fresh": 7}),
        ("bought", True, 20, {"fresh": 7, "looked": 3}),
        ("seen", True, 20, {}),
    ],
)
def test_targets_are_what_the_visit_buys_and_may_be_offered(by_hand, exclusion, within_visit, second, bought):
    found = rows(
        by_hand,
        f"""select user_id, epoch_us(as_of) + 1, item_id, value
        from features.visit_targets(3, '{exclusion}', {within_visit}) where is_wanted order by all""",
    )
    assert found == [("u", (START + DAY + second) * 10**6, *pair) for pair in bought.items()]


@pytest.mark.parametrize(("returning", "first_visits"), [(40, 10), (10, 70)])
def test_first_visits_do_not_swamp_those_of_returning_users(tmp_path, returning, first_visits):
    events = [(f"old{user}", "a", "view", START - DAY, None) for user in range(returning)]
    events += [(f"old{user}", "b", "purchase", START + DAY, 1.0) for user in range(returning)]
    events += [(f"new{user}", "b", "purchase", START + DAY, 1.0) for user in range(70)]
    load(frame([*events, *EARLIER]), tmp_path)
    kinds = rows(tmp_path, "select user_id[:3], count(*) from features.holdout_targets(3, false) group by 1")
    assert dict(kinds) == {"old": returning, "new": first_visits}
