import shutil
from math import log, log2

import pytest

from support.tables import close_to, connect


@pytest.fixture
def db(tiny, tmp_path):
    """One run. Request a is shown x, y, z and wants y; b is shown x and wants w, which nothing proposed."""
    with connect(shutil.copytree(tiny, tmp_path / "copy"), read_only=False) as connection:
        connection.execute("""
            insert into stages.runs values (1, 'm', 'evaluate', '{"stages": ["merged"]}', '', '2000-01-01');
            insert into stages.requests (run_id, request_id, user_id, as_of, user_group, history_length)
            values
                (1, 'a', 'a', '2000-01-01', 'warm', 9), (1, 'b', 'b', '2000-01-01', 'no_history', 0);
            insert into stages.recall values
                (1, 'a', 'a', 'x', 1, 0, 'p'), (1, 'a', 'a', 'y', 2, 0, 'p'), (1, 'b', 'b', 'x', 1, 0, 'p'),
                (1, 'a', 'a', 'x', 1, 0, 'q'), (1, 'a', 'a', 'z', 2, 0, 'q');
            insert into stages.merged values
                (1, 'a', 'a', 'x', 1, 'p', 'p+q'), (1, 'a', 'a', 'y', 2, 'p', 'p'),
                (1, 'a', 'a', 'z', 3, 'q', 'q'), (1, 'b', 'b', 'x', 1, 'p', 'p');
            insert into eval.targets values
                (1, 'a', 'y', true, false, true, true, 0.5, 30, null),
                (1, 'b', 'w', true, false, true, false, 0.25, 10, null);
            insert into eval.items values
                (1, 'x', true, 3, ['A'], [('genres', 'A')], [1, 0]),
                (1, 'y', true, 1, ['A', 'B'], [('genres', 'A')], [0, 1]),
                (1, 'z', true, 0, ['B'], [('genres', 'B')], [1, 0]),
                (1, 'v', true, 0, ['C'], [('genres', 'C')], [0, 1]);
            insert into eval.ranks select 1, * from eval.hits(1);
        """)
        yield connection


def values(db, relation):
    return dict(db.sql(f"select metric, value from {relation}").fetchall())


def test_accuracy(db):
    db.execute(
        "create table hits as select 's' as stage, 'a' as request_id, unnest([3, 20, 21, null]) as rank"
    )
    ideal = 1 + 1 / log2(3) + 1 / 2 + 1 / log2(5)
    assert values(db, "eval.accuracy_of('hits') where metric like '%@20'") == pytest.approx(
        {
            "recall@20": 2 / 4,
            "ndcg@20": (1 / 2 + 1 / log2(21)) / ideal,
            "mrr@20": 1 / 3,
            "precision@20": 2 / 20,
            "hit_rate@20": 1,
        }
    )


def test_accuracy_by_group_counts_an_unavailable_target_as_a_miss(db):
    groups = db.sql("from eval.by_group(1) where stage = 'merged' and metric = 'mrr@20'")
    assert sorted(groups.select("user_group, requests, value").fetchall()) == [
        ("no_history", 1, 0),
        ("warm", 1, 1 / 2),
    ]


def test_diversity(db):
    assert values(db, "eval.diversity(1)") == pytest.approx(
        {
            "catalogue_coverage@20": 3 / 4,
            "genre_coverage@20": 2 / 3,
            "novelty@20": (1 + 2 + 3 + 1) / 4,
            "intra_list_diversity@20": 2 / 3,
            "longest_genres_run@20": 2,
        }
    )


def test_channels(db):
    expected = [("p", 3, 1 / 3, 3, 1 / 2, 1), ("q", 2, 1 / 2, 1, 0, 0)]
    assert db.sql("from eval.channels(1)").fetchall() == close_to(expected)


def test_auc_counts_a_tie_as_half_and_gauc_weighs_by_rows(db):
    db.execute("""
        insert into eval.targets (run_id, request_id, item_id, liked, low, is_target, in_catalogue, score)
        values
            (1, 'a', 'i', false, true, false, true, 0.5), (1, 'a', 'j', false, true, false, true, 0.25),
            (1, 'b', 'i', false, true, false, true, 0.75), (1, 'b', 'j', false, false, false, true, 0)
    """)
    logloss = (log(2) + log(4) + log(2) + log(4 / 3) + log(4)) / 5
    expected = {"auc": 2 / 6, "gauc": (3 * 0.75 + 2 * 0) / 5, "logloss": logloss}
    assert values(db, "eval.discrimination(1, true)") == pytest.approx(expected)


def test_undefined_scores_are_null(db):
    assert values(db, "eval.discrimination(1, false)") == {"auc": None, "gauc": None, "logloss": None}
