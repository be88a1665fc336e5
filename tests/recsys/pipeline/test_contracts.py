"""What every registered channel, signal and ranker must do."""

import numpy as np
import polars as pl
import pytest

from recsys import Recsys
from recsys.models.folder import ModelStore
from recsys.models.rankers import RANKERS, judged
from recsys.models.rankers.encoder import Encoder
from recsys.pipeline.channels import CHANNELS
from recsys.pipeline.signals import SIGNALS, candidate_rows
from recsys.training.recall import supply
from support.logs import QUICK
from support.tables import candidates_of, close_to, proposals, rows, run_batch

QUOTA = 7


@pytest.fixture
def model(live):
    return ModelStore(live / "models").load("live")


def candidates_for(warehouse, model, overrides):
    return candidates_of(warehouse, QUICK | overrides, model.folder / "recall", "default")


@pytest.mark.parametrize("name", [name for name in CHANNELS if not CHANNELS[name].is_for_requests])
def test_channel(name, live, model):
    seen = rows(live, "select user_key, item_key from features.train_events")
    settings = {"recall.channels": [name], "recall.per_channel": QUOTA, "recall.sizes": {}}
    repeats = settings["repeats"] = name in ("buy_again", "recently_viewed", "own_items")
    with candidates_for(live, model, settings) as candidates:
        session = candidates.session
        for table in CHANNELS[name].fits:
            supply(candidates.context, table)
        run_batch(candidates)
        scores = session.read("batch.proposals")
        assert scores.columns == ["request", "item_key", "score", "part"]
        assert scores["score"].cast(pl.Float64).is_finite().all(ignore_nulls=False)
        assert scores.select("request", "item_key").is_unique().all()

        found = session.read("batch.recall").sort("request", "rank")
        assert found["rank"].max() == QUOTA
        proposed = set(found.select("request", "item_key").rows())
        assert proposed & set(seen) == (proposed if repeats else set())
        for own in found.partition_by("request"):
            assert own["rank"].to_list() == list(range(1, len(own) + 1))
            assert own.equals(own.sort("score", "item_key", descending=[True, False]))

        together, request = proposals(session), found["request"][-1]
        run_batch(candidates, request)
        assert proposals(session) == close_to(row for row in together if row[0] == request)


@pytest.mark.parametrize("name", SIGNALS)
def test_signal(name, live, model):
    settings = {"ranker.signals": [name], "repeats": name in ("repeats", "own_items")}
    with candidates_for(live, model, settings) as candidates:
        run_batch(candidates)
        together = candidate_rows(candidates.context)
        for columns in SIGNALS[name](candidates.context):
            keys = columns["candidate" if "candidate" in columns else "request"]
            assert len(set(keys)) == len(keys)
        assert together.features.shape == (len(together.pairs), len(set(together.names)))
        assert np.isfinite(together.features).all()
        assert together.features.any()

        request = together.pairs["request"][-1]
        run_batch(candidates, request)
        own = together.features[together.pairs["request"].to_numpy() == request]
        np.testing.assert_allclose(candidate_rows(candidates.context).features, own, atol=1e-5)


@pytest.mark.parametrize("name", RANKERS)
def test_ranker(name, live_copy, model):
    if name != model.settings.ranker.kind:
        settings = QUICK | {"ranker.kind": name, "holdout": True}
        model = Recsys(live_copy).train(settings=settings, recall_from="live")
    ranker, folder = RANKERS[name], model.folder / "ranker"
    with candidates_for(live_copy, model, {}) as candidates:
        run_batch(candidates)
        inputs = Encoder(candidates.session, model.settings.ranker, folder)(
            candidate_rows(candidates.context)
        )
    score = ranker.load(folder / ranker.file, 1)
    scores, _ = judged(score(inputs))
    assert scores.shape == (len(inputs["numeric"]),)
    assert np.isfinite(scores).all()
    assert scores.std() > 0
    assert not ranker.gives_probabilities or ((scores >= 0) & (scores <= 1)).all()
    for part in slice(0, 0), slice(-1, None):
        alone, _ = judged(score({key: values[part] for key, values in inputs.items()}))
        np.testing.assert_allclose(alone, scores[part], atol=1e-5)
