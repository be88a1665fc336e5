"""Channels, groups, ranking features and reranking on the `tiny` warehouse."""

from math import log

import numpy as np
import polars as pl
import pytest

from recsys.common.arrays import vector_column
from recsys.models.vocabulary import encode, fit_vocabulary
from recsys.pipeline.signals import candidate_rows
from recsys.training.recall import supply
from support.tables import candidates_of, close_to, proposals, run_batch

VECTORS = np.array([[1, 0], [0.8, 0.6], [0, 1], [0.6, 0.8], [-1, 0]])
SETTINGS = {
    "short_history": 3,
    "diversity.places": 3,
    "recall.neighbours": 2,
    "retriever.dimensions": 2,
    "retriever.user_fields": [],
    "retriever.item_fields": [],
}


@pytest.fixture
def context(tiny):
    """Items 1 to 5 have `VECTORS`, and the retriever gives every request the vector (0, 1)."""
    with candidates_of(tiny, SETTINGS) as candidates:
        context, session = candidates.context, candidates.session
        context.retriever = lambda inputs: np.float32([[0, 1]] * len(inputs["user"]))
        known = session.read("model.items").select("item_code", vector_column("vector", VECTORS))
        session.put("model.item_vectors", known.with_columns(length=np.float32(1), bias=np.float32(0)))
        supply(context, "model.neighbours")
        run_batch(candidates)
        yield context


def test_the_catalogue_holds_the_items_of_training_samples(context):
    assert context.session.read("model.items").rows() == [
        ("1", 2, 4, 3), ("2", 3, 3, 2), ("3", 4, 2, 2), ("4", 5, 1, 1), ("5", 6, 1, 1),
    ]  # fmt: skip


def test_user_groups(context):
    assert context.session.query("record.requests").select("user_group", "history_length").rows() == [
        ("short_history", 2), ("warm", 3), ("warm", 4), ("unseen_user", 1), ("no_history", 0),
    ]  # fmt: skip


PROPOSALS = {
    "retriever": {2: [(5, 0)], 3: [(4, 0.8)]},
    "similarity": {1: [(4, 0.96)], 3: [(4, 0.96)]},
    "genre": {1: [(3, 1 / 8), (4, 1 / 8)], 3: [(4, 1 / 16)], 4: [(2, 1 / 2), (3, 1 / 2)]},
    "popular": {
        1: [(3, 2), (4, 1), (5, 1)],
        2: [(5, 1)],
        3: [(4, 1)],
        4: [(1, 3), (2, 2), (3, 2), (4, 1), (5, 1)],
        5: [(2, 2), (3, 2), (4, 1), (5, 1)],
    },
}


@pytest.mark.parametrize("name", PROPOSALS)
def test_proposals(context, name):
    expected = [(user, *row) for user, own in PROPOSALS[name].items() for row in own]
    assert proposals(context.session, context.settings.recall.channels.index(name)) == close_to(expected)


def score_all(session, score):
    session.unite("batch.picks", {0: "batch.diversified"})
    session.put(
        "batch.scores",
        session.read("batch.candidates").select("candidate", score=score, tier=-1, like_chance=None),
    )


def test_the_merge_keeps_the_first_source_and_every_proposer(context):
    score_all(context.session, pl.lit(0))
    merged = context.session.query("record.stages").filter(user_id="1").sort("merged_rank")
    assert merged.select("item_id", "source", "sources").rows() == [
        ("4", "similarity", "similarity+genre+popular"),
        ("3", "genre", "genre+popular"),
        ("5", "popular", "popular"),
    ]


def test_the_22_ranking_features(context):
    # Each feature for (user, item) = (3, 4), (1, 3) and (4, 1).
    expected = {
        "retriever_present": (1, 0, 0),
        "retriever_score": (0.8, 0, 0),
        "retriever_reciprocal_rank": (1, 0, 0),
        "similarity_present": (1, 0, 0),
        "similarity_score": (0.96, 0, 0),
        "similarity_reciprocal_rank": (1, 0, 0),
        "genre_present": (1, 1, 0),
        "genre_score": (1 / 16, 1 / 8, 0),
        "genre_reciprocal_rank": (1, 1, 0),
        "popular_present": (1, 1, 1),
        "popular_score": (log(2), log(3), log(4)),
        "popular_reciprocal_rank": (1, 1, 1),
        "source_count": (4, 2, 1),
        "reciprocal_candidate_rank": (1, 1 / 2, 1 / 2),
        "log_history_length": (log(5), log(3), log(2)),
        "log_liked_count": (log(2), log(3), log(4)),
        "retrieval_known_item": (1, 1, 1),
        "genre_interest": (3 / 8, 1 / 4, 0),
        "mean_similarity": (0.44, 0.3, 0),
        "max_similarity": (0.96, 0.6, 0),
        "latest_similarity": (-0.6, 0.6, 0),
        "history_vector_coverage": (1, 1, 0),
    }
    found = candidate_rows(context)
    pairs = found.pairs.select("user_key", "item_key").rows()
    chosen = found.features[[pairs.index(pair) for pair in [(3, 4), (1, 3), (4, 1)]]]
    assert found.names == list(expected)
    np.testing.assert_allclose(chosen.T, list(expected.values()), atol=1e-5)


def test_ranking_breaks_ties_by_item_and_reranking_breaks_a_genre_run(context):
    session = context.session
    score_all(session, pl.col("item_key").is_in([1, 2, 4]))
    stages = session.read("batch.reranked").filter(request=4)
    ranked, reranked = (
        stages.sort(rank).select("item_key", "score").rows() for rank in ("ranked_rank", "rank")
    )
    assert ranked == [(1, 1), (2, 1), (4, 1), (3, 0), (5, 0)]
    assert reranked == [(1, 1), (2, 1), (3, 0), (4, 1), (5, 0)]


def test_the_label_window_is_the_last_fifth_and_leaves_some_history(context):
    window = context.session.query("fit.learned_events").filter(part="window")
    assert sorted(window.select("user_id", "item_id").rows()) == [("1", "2"), ("2", "2"), ("3", "5")]


def test_vocabularies_are_sorted_from_2_and_a_missing_value_is_a_category(context):
    session, fields = context.session, ["genres", "year"]
    session.put("model.vocabulary", fit_vocabulary(session, "item", np.array([2, 3, 4]), fields))
    codes = encode(session, "model.vocabulary", "item", np.array([2, 3, 4, 5]), fields)
    assert codes.tolist() == [[2, 3], [3, 2], [2, 4], [1, 1]]
