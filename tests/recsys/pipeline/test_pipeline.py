from dataclasses import replace
from datetime import datetime, timedelta

import pytest

from recsys import Recsys, RecsysError
from recsys.models.folder import ModelStore
from recsys.pipeline import TRAIN, Pipeline
from recsys.settings import Diversity
from support.tables import candidates_of, rows, run_batch


def test_a_request_sees_the_events_at_or_before_its_time(copied):
    first: datetime = rows(copied, "select min(occurred_at) from features.events where liked")[0][0]
    likes = rows(copied, f"select user_id from features.events where liked and occurred_at = '{first}'")
    for as_of in first - timedelta(seconds=1), first:
        Recsys(copied).recommend(likes[0][0], as_of=as_of, record=True)
    lengths = rows(copied, "select history_length from stages.requests order by run_id")
    assert lengths == [(0,), (likes.count(likes[0]),)]


def test_a_strict_diversity_rule_that_cannot_be_met_is_an_error(trained):
    model = ModelStore(trained / "models").load("first")
    # No item has this attribute, so all share its missing value.
    settings = model.settings.model_copy(update={"diversity": Diversity(max_run={"absent": 2}, strict=True)})
    with candidates_of(trained, {}) as candidates:
        model = replace(model, manifest=model.manifest.model_copy(update={"settings": settings}))
        with pytest.raises(RecsysError, match="No candidate meets the diversity rules"):
            run_batch(Pipeline(candidates.session, model, TRAIN), k=20)
