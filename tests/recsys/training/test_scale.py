"""The parts that only large logs reach, on small ones with their thresholds lowered."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from recsys import Recsys
from recsys.common.arrays import matrix
from recsys.search.approximate import Index
from recsys.training import user_shards as shards
from recsys.training.averaging import Averages
from recsys.training.backend import keras, tf
from recsys.training.channels import taste_vectors
from recsys.training.retriever import negatives, sequence_trainer
from recsys.training.retriever.item_pages import ItemPages
from support.logs import QUICK
from support.tables import candidates_of, rows


def test_a_paged_table_follows_the_dense_one():
    """Both take steps on a few rows each, so most rows sit most steps out."""
    random = np.random.default_rng(0)
    start = random.standard_normal((40, 3), np.float32), np.zeros(40, np.float32)
    steps = [random.choice(np.arange(2, 40), 3, replace=False) for _ in range(150)]

    def train(is_paged):
        weights = [tf.Variable(values[: 6 if is_paged else None]) for values in start]
        optimizer, averages = (
            keras.optimizers.AdamW(0.01, 0.1, beta_2=0.98, jit_compile=False),
            Averages(weights),
        )
        optimizer.build(weights)
        optimizer.iterations.assign(1000)  # Past the correction for Adam's start.
        pages = ItemPages(weights, optimizer, averages, 38)
        pages.assign(*start)

        @tf.function
        def step(codes):
            with tf.GradientTape() as tape:
                loss = sum(tf.reduce_sum((tf.gather(weight, codes) - 1) ** 2) for weight in weights)
            gradients = map(tf.convert_to_tensor, tape.gradient(loss, weights))
            optimizer.apply_gradients(zip(gradients, weights, strict=True))
            averages.update(tf.constant(0.5))

        for codes in steps:
            batch = dict.fromkeys(("items", "following", "negatives"), codes)
            step(pages.turn_to(batch, np.unique([0, 1, *codes]))["items"] if is_paged else codes)
            if is_paged:
                pages.keep_step(0.5)
        return np.column_stack(pages.averages() if is_paged else averages.values())

    dense, paged = train(is_paged=False), train(is_paged=True)
    assert np.abs(dense - np.column_stack(start)).mean() > 0.3
    np.testing.assert_allclose(paged, dense, atol=0.03)


def test_negatives_from_a_pool_are_weighted_without_bias(monkeypatch):
    monkeypatch.setattr(negatives, "POOL_SIZE", 100)
    monkeypatch.setattr(negatives, "DRAWS_PER_POOL", 2)
    counts = np.random.default_rng(0).zipf(2, 1002)
    draws = negatives.negatives(counts, 20, np.random.default_rng(1))
    totals = sum(
        np.bincount(codes, 1 / chances, 1002) for (codes, chances), _ in zip(draws, range(4000), strict=False)
    )
    assert not totals[:2].any()
    for is_rare in (True, False):
        assert totals[2:][(counts[2:] == 1) == is_rare].mean() / 4000 == pytest.approx(1, abs=0.03)


def test_taste_vectors_hardly_depend_on_the_shards(live, monkeypatch):
    def similarities():
        with candidates_of(live, QUICK, preset="default") as candidates:
            vectors = matrix(taste_vectors(candidates.context)["vector"])
        return vectors @ vectors.T

    whole = similarities()
    monkeypatch.setattr(shards, "EVENTS_PER_SHARD", 1000)
    np.testing.assert_allclose(similarities(), whole, atol=0.01 * whole.max())


def test_a_model_trains_in_shards_and_pages_within_a_budget_and_serves_from_an_index(live_copy, monkeypatch):
    monkeypatch.setattr(shards, "EVENTS_PER_SHARD", 1000)
    monkeypatch.setattr(sequence_trainer, "PAGED_FROM", 0)
    project = Recsys(live_copy)
    settings = {"recall.approximate_from": 100, "minutes": 1e-6, "retriever.epochs": 50, "ranker.epochs": 50}
    model = project.train(settings=QUICK | settings)
    assert [len(model.manifest.training[part]["epochs"]) for part in ("audit_recall", "ranker")] == [1, 1]
    assert len(list(model.folder.glob("recall/cells_of_*"))) == 2

    new = pl.DataFrame({"item_id": "0", "title": rows(live_copy, "select title from raw.items")[0][0]})
    project.build_features(items=new, append=True)
    searched, among = [], Index.among
    monkeypatch.setattr(Index, "among", lambda index, rows: searched.append(index) or among(index, rows))
    lists = project.recommend(all_users=True, deny=[1, 2, 3])
    assert len(set(searched)) >= 2
    assert len(lists) == 80 * 20
    assert not {"1", "2", "3"} & set(lists["item_id"])
    assert rows(
        live_copy, "select count(*) from stages.recall join features.events using (user_id, item_id)"
    ) == [(0,)]
    alone = project.recommend("7", deny=[1, 2, 3])
    assert_frame_equal(alone, lists.filter(user_id="7"), abs_tol=1e-5)
