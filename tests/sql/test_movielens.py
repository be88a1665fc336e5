"""The article's exact counts. RECSYS_DATA_DIR names a folder that holds ml-1m/."""

import os
from collections import Counter
from pathlib import Path

import pytest

from recsys.requests import Requests
from support.logs import load
from support.tables import candidates_of, rows


@pytest.mark.skipif(not os.environ.get("RECSYS_DATA_DIR"), reason="RECSYS_DATA_DIR is not set")
def test_exact_counts(tmp_path):
    warehouse = load(Path(os.environ["RECSYS_DATA_DIR"]) / "ml-1m", tmp_path)
    tests = "select count_if(liked), count_if(low) from features.events where split = 'test'"
    assert rows(warehouse, tests) == [(3563, 1064)]
    assert rows(warehouse, "select count(*) from features.retrieval_samples") == [(562_194,)]
    groups = Counter()
    with candidates_of(warehouse, {"recall.channels": ["popular"]}) as candidates:
        session = candidates.session
        assert len(session.read("model.items")) == 3529
        for _ in candidates.batches(Requests(session.query("intake.holdout_requests")), "Testing"):
            groups.update(session.read("batch.user_groups")["user_group"])
    assert groups == {"warm": 6033, "short_history": 4, "no_history": 2, "unseen_user": 1}
