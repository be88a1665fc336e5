"""Intervals, comparisons, imported lists, the feature store and status."""

import logging
import shutil
from datetime import timedelta

import ir_measures
import numpy as np
import polars as pl
import pytest

from recsys import Recsys, RecsysError
from support.command import run
from support.tables import close_to, connect, rows

MEASURES = {
    "recall@20": ir_measures.R @ 20,
    "ndcg@20": ir_measures.nDCG @ 20,
    "ndcg@10": ir_measures.nDCG @ 10,
    "precision@10": ir_measures.P @ 10,
    "mrr@100": ir_measures.RR,
    "hit_rate@10": ir_measures.Success @ 10,
}


@pytest.fixture
def project(evaluated, tmp_path):
    return Recsys(shutil.copytree(evaluated, tmp_path / "copy"))


def test_accuracy_agrees_with_trec_eval(live_copy):
    evaluation = Recsys(live_copy).evaluate()
    wanted = rows(live_copy, "select request_id, item_id, 1 from eval.targets where is_target")
    lists = rows(live_copy, "select request_id, item_id, -rank::double from stages.ranked where rank <= 100")
    assert len(wanted) > len({row[0] for row in wanted}), "Some request should have several targets."
    theirs = ir_measures.calc_aggregate(
        MEASURES.values(),
        [ir_measures.Qrel(*row) for row in wanted],
        [ir_measures.ScoredDoc(*row) for row in lists],
    )
    ours = dict(evaluation.metrics.filter(stage="ranked").select("metric", "value").rows())
    assert {name: ours[name] for name in MEASURES} == pytest.approx(
        {name: theirs[m] for name, m in MEASURES.items()}
    )


def test_lifts_are_paired_and_slices_add_up(evaluated):
    def hits(stage):
        query = (
            f"select coalesce(rank <= 20, false) from eval.ranks where stage = '{stage}' order by request_id"
        )
        return np.array(rows(evaluated, query), float).ravel()

    gains = hits("ranked") - hits("merged")
    margin = 1.96 * gains.std(ddof=1) / len(gains) ** 0.5
    lift = rows(
        evaluated,
        "select lift, lower, upper from eval.lifts(1) where stage = 'ranked' and metric = 'recall@20'",
    )
    assert lift == close_to([(gains.mean(), gains.mean() - margin, gains.mean() + margin)])
    slices = """
        select weighted_avg(recall_at_20, requests) from eval.breakdown(1)
        where stage = 'ranked' group by dimension"""
    assert rows(evaluated, slices) == close_to([(hits("ranked").mean(),)] * 3)


@pytest.mark.parametrize("ordering", ["rank", "-rank as score"])
def test_a_runs_own_lists_import_to_the_same_accuracy(project, ordering):
    project.import_lists(
        project.sql(f"select user_id, item_id, {ordering} from stages.reranked"), name="copy"
    )
    differences = project.compare("first", "copy").differences
    assert differences["value_a"].max() > 0
    assert differences.select("difference", "lower", "upper").unique().rows() == [(0, 0, 0)]


def test_faulty_lists_are_refused(project):
    for lists, cause in (
        ({"item_id": ["1", "1"], "rank": [1, 2]}, "repeats an item"),
        ({"item_id": ["1", "2"], "rank": ["1", "x"]}, "no number"),
        ({"item_id": ["a", "b"], "rank": [1, 2]}, "own ids"),
        ({"item_id": ["1", "2"]}, "no ranks"),
    ):
        with pytest.raises(RecsysError, match=cause):
            project.import_lists(pl.DataFrame({"user_id": "1", **lists}))


def test_runs_that_differ_are_not_compared(project):
    project.evaluate(all_targets=True)
    project.evaluate(with_validation_history=True)
    project.recommend("1", record=True)
    for other, cause in (
        (2, "different targets"),
        (3, "different histories"),
        (4, "not an evaluation"),
        (5, "no run 5"),
    ):
        with pytest.raises(RecsysError, match=cause):
            project.compare(1, other)


def test_an_ablation_fills_the_same_budget_from_the_other_channels(project, tmp_path):
    assert "B less A" in run(tmp_path / "copy", "evaluate", "--without", "genre").stdout
    assert "genre" not in project.sql("select channel from stages.recall where run_id = 2")["channel"]
    sizes = project.sql("select max(rank) as most from stages.merged group by run_id")
    assert sizes["most"].to_list() == [100, 100]
    with pytest.raises(RecsysError, match="no channel 'nope'"):
        project.evaluate(without=["nope"])


def test_as_of_features_use_only_earlier_events(live):
    events = rows(live, "select user_id, item_id, occurred_at, liked from features.events order by seq")
    pairs = [
        (user, item, time + timedelta(seconds=late))
        for user, item, time, _ in events[::97]
        for late in (1, 0, 0)
    ]
    pairs.append(("nobody", "nothing", events[-1][2]))
    found = Recsys(live).features(pl.DataFrame(pairs, ["user_id", "item_id", "as_of"], orient="row"))
    assert found.select("user_id", "item_id", "as_of").rows() == pairs
    for row in found.iter_rows(named=True):
        before = [event for event in events if event[2] < row["as_of"]]
        own = [event for event in before if event[0] == row["user_id"]]
        assert row["user_events"] == len(own)
        assert row["item_likes"] == sum(event[3] for event in before if event[1] == row["item_id"])
        assert row["item_events_in_last_256"] == sum(event[1] == row["item_id"] for event in before[-256:])
        assert row["pair_events"] == sum(event[1] == row["item_id"] for event in own)
        assert row["user_idle_seconds"] == ((row["as_of"] - own[-1][2]).total_seconds() if own else None)


def test_kept_features_are_those_of_their_candidates(evaluated):
    kept = "from stages.ranking_features(1) join stages.merged using (request_id, item_id)"
    errors = rows(
        evaluated, f"select max(abs(value - 1 / rank)) {kept} where feature = 'reciprocal_candidate_rank'"
    )
    assert errors == close_to([(0,)])


def test_status_names_the_next_step(tiny, trained, evaluated, tmp_path):
    for folder, step in (
        (tmp_path, "build-features"),
        (tiny, "train"),
        (trained, "evaluate"),
        (evaluated, "report"),
    ):
        assert f"recsys {step}" in Recsys(folder).status().next_step
    assert "first" in run(evaluated, "status").stdout


@pytest.mark.parametrize(("given", "stored"), [([1, 500], [1, 500]), ([0, 1], [1, 2])])
def test_imported_ranks_keep_their_gaps(project, given, stored):
    project.import_lists(pl.DataFrame({"user_id": "1", "item_id": ["1", "2"], "rank": given}))
    assert project.sql("select rank from stages.latest")["rank"].to_list() == stored


def test_one_instant_gives_the_same_features_however_it_is_spelled(live):
    ((user, item, time),) = rows(
        live, "select user_id, item_id, occurred_at from features.events where seq = 900"
    )
    ahead = f"{time + timedelta(hours=8)}+08:00"
    answers = []
    with connect(live) as db:
        db.execute("set timezone = 'America/Lima'")
        for spelling in f"timestamp '{time}'", f"'{time}'", f"'{ahead}'", f"timestamptz '{ahead}'":
            pair = f"select '{user}' as user_id, '{item}' as item_id, {spelling} as as_of"
            found = db.sql(
                f"with q as ({pair}) select pair_events, item_idle_seconds from features.as_of('q')"
            )
            answers += found.fetchall()
    assert answers == [(0, answers[0][1])] * 4


def test_ids_that_match_nothing_get_a_notice(live, caplog):
    caplog.set_level(logging.INFO, "recsys")
    Recsys(live).recommend("1", deny=["1", "2.0", "2.5"])
    Recsys(live).features(pl.DataFrame({"user_id": "nobody", "item_id": "1", "as_of": "2020-01-01"}))
    assert "1 item ids are not in the warehouse, such as '2.5'" in caplog.text
    assert "1 user ids are not in the warehouse, such as 'nobody'" in caplog.text


def test_a_report_shows_no_test_results_of_other_events(project):
    assert project.report().evaluation.run_id == 1
    project.remove_user("2")
    assert project.report().evaluation.run_id is None
