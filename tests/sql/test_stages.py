import numpy as np
import polars as pl
import pytest

from support import reference
from support.tables import connect


@pytest.fixture
def db(tiny):
    with connect(tiny) as connection:
        yield connection


def merge(db, requests, budget, sizes):
    proposals = [
        {"request": request, "channel_index": index, "rank": rank, "item_key": item}
        for request, channels in enumerate(requests)
        for index, channel in enumerate(channels)
        for rank, item in enumerate(channel, 1)
    ]
    db.register("proposals", pl.DataFrame(proposals))
    call = f"stages.snake_merge('proposals', {sizes}, {budget})"
    found = db.sql(f"select request, item_key, source_index from {call} order by rank").fetchall()
    return [[row[1:] for row in found if row[0] == request] for request in range(len(requests))]


def diversify(db, requests, max_runs, places):
    candidates = [
        {"request": request, "rank": rank, "traits": traits}
        for request, own in enumerate(requests)
        for rank, traits in enumerate(own, 1)
    ]
    db.register("candidates", pl.DataFrame(candidates, schema_overrides={"traits": pl.List(pl.Int32)}))
    call = f"stages.diversify('candidates', {max_runs}, {places})"
    found = db.sql(f"select request, rank, relaxed from {call} order by place").fetchall()
    return [[row[1:] for row in found if row[0] == request] for request in range(len(requests))]


def test_the_merge_goes_there_and_back_and_a_duplicate_uses_up_a_visit(db):
    channels = [[1, 2, 3], [1, 4, 5], [6, 7]]
    assert merge(db, [channels], 6, [3, 3, 3]) == [[(1, 0), (6, 2), (7, 2), (4, 1), (2, 0), (3, 0)]]


@pytest.mark.parametrize("sizes", [[9], [9] * 2, [9] * 4, [9] * 5, [10, 5], [3, 10, 1, 7]])
def test_the_merge_matches_the_reference(db, sizes):
    random = np.random.default_rng(sizes)
    requests = [[random.permutation(20)[: random.integers(12)].tolist() for _ in sizes] for _ in range(50)]
    assert merge(db, requests, 10, sizes) == [reference.snake_merge(own, 10, sizes) for own in requests]


def test_a_channel_of_half_the_size_sits_out_every_second_round(db):
    (merged,) = merge(db, [[[1, 2, 3, 4], [5, 6, 7]]], 6, [4, 2])
    assert [item for item, _ in merged] == [1, 5, 2, 3, 6, 4]


def test_a_place_takes_the_best_candidate_that_meets_both_rules(db):
    traits = [[1, 11], [1, 11], [1, 12], [2, 11], [2, 12]]
    assert diversify(db, [traits], [2, 2], 4) == [[(1, False), (2, False), (5, False), (3, False)]]


def test_a_rule_that_cannot_be_met_is_flagged(db):
    assert diversify(db, [[[1]] * 3], [2], 20) == [[(1, False), (2, False), (3, True)]]


@pytest.mark.parametrize("max_runs", [[2, 2], [1, 3], [3, 1]])
def test_the_rerank_matches_the_reference(db, max_runs):
    random = np.random.default_rng(max_runs)
    requests = [
        [
            [[1, 1, 2, None][random.integers(4)], [11, 11, 12, 13, None][random.integers(5)]]
            for _ in range(random.integers(1, 20))
        ]
        for _ in range(50)
    ]
    assert diversify(db, requests, max_runs, 10) == [
        reference.diversify(own, max_runs, 10) for own in requests
    ]
