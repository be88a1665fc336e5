"""A model serves the log that it learned from, and no other."""

import polars as pl
import pytest

from recsys import Recsys, RecsysError
from recsys.warehouse.datasets import synthetic

STORED = "select user_id, item_id, rating, occurred_at from raw.events order by occurred_at"


def test_a_model_is_refused_on_an_unrelated_log_and_serves_again_on_its_own(released, tmp_path):
    project = Recsys(released)
    own = project.sql(STORED)
    synthetic.generate(tmp_path, users=60, items=120, events=1500, seed=5)
    project.build_features(tmp_path / "events.csv", replace=True)
    for ask in (lambda: project.recommend("1"), lambda: project.similar("1", model="classic")):
        with pytest.raises(RecsysError, match="learned from another log"):
            ask()
    project.build_features(own, replace=True)
    assert len(project.recommend("1")) == 20


@pytest.mark.parametrize(
    "kept",
    [pl.int_range(pl.len()) > 1400, pl.col("user_id").cast(int) % 5 == 1],
    ids=["latest", "some users"],
)
def test_a_trimmed_log_is_still_the_models_own(released, kept):
    project = Recsys(released)
    project.build_features(project.sql(STORED).filter(kept), replace=True)
    assert len(project.recommend("1")) == 20
