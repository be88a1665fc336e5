"""A request's length and rules are data, so any mix of requests gives the lists that each would get alone."""

import numpy as np
import pytest
from polars.testing import assert_frame_equal

from recsys import Recsys, RecsysError, Request, Rules
from recsys.pipeline import Candidates, pools
from support.tables import rows

SHOWN = ["rank", "item_id", "score", "sources"]


def random_request(random):
    def ids(count):
        return random.choice(120, count, replace=False) + 1

    options = {
        "where": f"year > {random.integers(1950, 2000)}",
        "allow": ids(70),
        "deny": ids(random.integers(1, 50)),
        "match": {"genre": ["War", "Drama", "Comedy", "Crime"]},
        "max_run": {"genre": int(random.integers(3)), "year": 1},
    }
    rules = Rules(**{name: value for name, value in options.items() if random.random() < 0.4})
    return Request(
        int(random.integers(1, 61)), ids(random.integers(3)), k=int(random.integers(1, 70)), rules=rules
    )


@pytest.mark.parametrize("model", ["serving", "classic", "mf"])
def test_any_mix_of_rules_shares_a_batch_and_changes_no_list(released, model, monkeypatch):
    random, project = np.random.default_rng(len(model)), Recsys(released)
    requests = [random_request(random) for _ in range(12)]
    alone = [project.recommend(requests=[request], model=model) for request in requests]
    batches, recall = [], Candidates.recall
    monkeypatch.setattr(Candidates, "recall", lambda own, batch: (batches.append(batch), recall(own, batch)))
    together = project.recommend(requests=requests, model=model)
    assert len(batches) == 1
    for number, (request, expected) in enumerate(zip(requests, alone, strict=True), 1):
        found = together.filter(request_id=str(number))
        assert_frame_equal(found[SHOWN], expected[SHOWN], abs_tol=1e-5)
        assert not set(found["item_id"]) & set(request.rules.deny)
        assert set(found["item_id"]) <= set(request.rules.allow or found["item_id"])
    assert len(together) > 200


def test_a_deny_list_gives_the_same_list_with_a_pool_of_its_own(released, monkeypatch):
    as_rows = Recsys(released).recommend("1", deny=range(1, 60))
    monkeypatch.setattr(pools, "MOST_DENIED", 0)
    assert_frame_equal(Recsys(released).recommend("1", deny=range(1, 60)), as_rows)


def test_the_rules_of_a_call_hold_beside_those_of_its_requests(released):
    request = Request("1", rules=Rules(where="year < 2000", allow=range(1, 90), deny=range(1, 10)))
    found = Recsys(released).recommend(
        requests=[request], k=100, where="year > 1960", allow=range(40), deny=[20]
    )
    expected = """
        select item_id from raw.items where year between 1961 and 1999 and item_id::int between 10 and 39
        except select '20' except select item_id from raw.events where user_id = '1'
    """
    assert set(found["item_id"]) == {item for (item,) in rows(released, expected)}
    with pytest.raises(RecsysError, match="cannot be recorded"):
        Recsys(released).recommend(requests=[request, Request("2")], record=True)
