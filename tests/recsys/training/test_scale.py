"""The parts that only large logs reach, on small ones with their thresholds lowered."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from recsys import Recsys, RecsysError
from recsys.common.arrays import matrix, unit_rows, vector_column
from recsys.pipeline.channels import taste
from recsys.search import approximate as vector_index
from recsys.search import exact as exact_search
from recsys.search.approximate import Index
from recsys.search.neighbours import nearest_neighbours
from recsys.settings import Recall
from recsys.training import user_shards as shards
from recsys.training.averaging import Averages
from recsys.training.backend import keras, tf
from recsys.training.retriever import negatives, sequence_trainer
from recsys.training.retriever.item_pages import ItemPages
from support.command import refusal, run
from support.logs import QUICK
from support.tables import candidates_of, rows


def clustered(random, count, spread):
    centres = np.random.default_rng(0).standard_normal((40, 16))
    directions = unit_rows(
        centres[random.integers(40, size=count)] + 0.7 * random.standard_normal((count, 16))
    )
    return (directions * random.lognormal(0, spread, (count, 1))).astype(np.float32)


def best(search, queries, vectors, k, masked):
    pairs = search(queries, k, masked)
    found = pl.DataFrame([*pairs, exact_search.products(queries, vectors, pairs)], ["query", "row", "score"])
    return found.sort("score", descending=True).group_by("query").head(k)


@pytest.mark.parametrize("spread", [0, 0.5], ids=["unit", "any length"])
@pytest.mark.parametrize("share", [1, 0.3])
def test_the_index_keeps_the_best_and_honours_masks_and_filters(spread, share, monkeypatch):
    monkeypatch.setattr(vector_index, "MOST_MASKED", 500)
    random = np.random.default_rng(1)
    vectors, checked, queries = (clustered(random, count, spread) for count in (20_000, 200, 100))
    index = Index.fit(vectors, checked)
    assert index.probes < len(index.centres) / 2
    offered = np.flatnonzero(random.random(len(vectors)) < share)
    # Each query has seen its best 30, and the first has seen its best 5,000.
    order = np.argsort(-queries @ vectors.T, axis=1)
    masked = np.transpose([(q, row) for q, own in enumerate(order) for row in own[: 30 if q else 5000]])
    exact, found = (
        best(search, queries, vectors, 100, tuple(masked))
        for search in (exact_search.among(vectors, offered), index.among(offered))
    )
    assert len(found.unique(["query", "row"])) == 100 * len(queries)
    assert set(found["row"]) <= set(offered)
    assert not set(found.select("query", "row").rows()) & set(map(tuple, masked.T))
    assert len(found.join(exact, ["query", "row"])) >= 0.95 * len(exact)


def test_neighbours_from_an_index_are_nearly_the_exact_ones():
    vectors = vector_column("vector", clustered(np.random.default_rng(2), 5000, 0))
    items = pl.DataFrame({"item_code": np.arange(5000), "vector": vectors})
    exact, found = (nearest_neighbours(items, Recall(approximate_from=least)) for least in (10_000, 1000))
    assert len(found) == len(exact)
    assert 0.95 * len(exact) <= len(found.join(exact, ["item_code", "neighbour_code"])) < len(exact)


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
            step(
                pages.turn_to(dict.fromkeys(("items", "following", "negatives"), codes))["items"]
                if is_paged
                else codes
            )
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
            vectors = matrix(taste.fit(candidates.context)["vector"])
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
    assert len(list(model.folder.glob("recall/cells_of_*"))) == 3

    new = pl.DataFrame({"item_id": "0", "title": rows(live_copy, "select title from raw.items")[0][0]})
    project.build_features(items=new, append=True)
    lists = project.recommend(all_users=True, deny=[1, 2, 3])
    assert len(lists) == 80 * 20
    assert not {"1", "2", "3"} & set(lists["item_id"])
    assert rows(
        live_copy, "select count(*) from stages.recall join features.events using (user_id, item_id)"
    ) == [(0,)]
    alone = project.recommend("7", deny=[1, 2, 3])
    assert_frame_equal(alone, lists.filter(user_id="7"), abs_tol=1e-5)


def test_too_many_events_are_refused(live_source, tmp_path, monkeypatch):
    monkeypatch.setattr("recsys.warehouse.ingest.build.MOST_EVENTS", 2399)
    with pytest.raises(RecsysError, match="up to 2,399 events"):
        Recsys(tmp_path).build_features(live_source / "events.csv")


def test_the_limits_reach_the_libraries(live):
    report = (
        "import atexit, sys; atexit.register(lambda: print(sys.modules['polars'].thread_pool_size(), "
        "{pool['num_threads'] for pool in sys.modules['threadpoolctl'].threadpool_info()}))"
    )
    query = "select current_setting('threads') as threads, current_setting('memory_limit') as memory"
    result = run(
        live, "sql", query, "--format", "csv", "--threads", 1, "--memory-limit", "2GiB", prelude=report
    )
    assert result.stdout.splitlines() == ["threads,memory", "1,1.0 GiB", "1 {1}"]
    assert "such as 4GB" in refusal(live, "status", "--memory-limit", "lots")
    assert "needs about 1.9 GB" in refusal(live, "train", "--memory-limit", "1.5GB")
    assert "from 1 to 1024" in refusal(live, "status", "--threads", 0)
