"""The verdict, on made-up lists."""

from math import log2

import numpy as np
import polars as pl
import pytest
from scipy import stats

from recsys.cli.views import verdict_sentence
from support.tables import connect


def verdict_on(warehouse, ours, requests_each=1, **baselines):
    """Each list gives the rank of every request's one target. Each user has `requests_each` in a row."""
    rows = [
        (stage, request, request // requests_each, rank)
        for stage, ranks in {"ours": ours, **baselines}.items()
        for request, rank in enumerate(ranks)
    ]
    with connect(warehouse) as db:
        db.execute(
            "create temp table hits (stage varchar, request_id integer, user_id integer, rank integer)"
        )
        db.executemany("insert into hits values (?, ?, ?, ?)", rows)
        found = db.sql("from eval.verdict_of('hits', 'ours', ?)", params=[list(baselines)])
        return pl.DataFrame(found).row(0, named=True)


@pytest.mark.parametrize(
    ("ours", "verdict", "opening"),
    [
        ([1, 2] * 10, "better", "Better than the best baseline, buy again: NDCG@20 +63.1% (95% interval +"),
        ([1, None] * 10, "not distinguishable", "Not distinguishable from the best baseline, buy again"),
        ([7, None] * 10, "worse", "Worse than the best baseline, buy again: NDCG@20 -66.7% (95% interval -"),
    ],
)
def test_the_verdict_is_against_the_best_baseline(tiny, ours, verdict, opening):
    found = verdict_on(tiny, ours, popular=[21] * 20, buy_again=[3] * 20, trending=[15] * 20)
    assert (found["verdict"], found["baseline"], found["requests"]) == (verdict, "buy_again", 20)
    assert verdict_sentence(found, "test").startswith(opening)
    assert verdict_sentence(found, "test").endswith("on 20 test requests.")


@pytest.mark.parametrize("requests", [6, 12, 200])
def test_the_interval_is_students_on_paired_differences(tiny, requests):
    random = np.random.default_rng(0)
    ours, theirs = random.integers(1, 5, requests).tolist(), random.integers(5, 20, requests).tolist()
    gains = [np.array([1 / log2(rank + 1) for rank in ranks]) for ranks in (ours, theirs)]
    expected = np.array(stats.ttest_rel(*gains).confidence_interval()) / gains[1].mean()
    found = verdict_on(tiny, ours, popular=theirs)
    assert [found["lower"], found["upper"]] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(("wins", "ties"), [(1, 0), (5, 0), (5, 100), (0, 100)])
def test_a_few_wins_prove_nothing(tiny, wins, ties):
    found = verdict_on(tiny, [1] * wins + [2] * ties, popular=[9] * wins + [2] * ties)
    assert (found["verdict"], found["lower"]) == ("not distinguishable", None)
    assert "too few users" in verdict_sentence(found, "test")


def test_asking_the_same_users_again_does_not_narrow_the_interval(tiny):
    ours, theirs = [1, 1, 2, 9, 1, 4, 2, None], [3] * 8
    once = verdict_on(tiny, ours, popular=theirs)
    often = verdict_on(tiny, [rank for rank in ours for _ in range(10)], 10, popular=theirs * 10)
    assert often == pytest.approx(once | {"requests": 80})


def test_a_baseline_that_finds_nothing_gives_an_absolute_difference(tiny):
    sentence = verdict_sentence(verdict_on(tiny, [1] * 8, popular=[None] * 8), "test")
    assert "Better than the best baseline, popular: NDCG@20 +1.0000 (95% interval +1.0000 to" in sentence
