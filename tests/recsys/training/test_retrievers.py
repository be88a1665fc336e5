"""What every registered retriever must do, as seen in model files and recorded stages."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from recsys import Recsys
from recsys.models.retrievers import RETRIEVERS
from support.logs import QUICK, load

WIDTH = 8
SETTINGS = QUICK | {
    "retriever.dimensions": WIDTH,
    "retriever.hidden": [16],
    # The channel `popular` answers the users of whom the retriever can say nothing.
    "recall.channels": ["retriever", "popular"],
    "ranker.signals": ["channels"],
}


@pytest.fixture(scope="module", params=RETRIEVERS)
def settings(request):
    return SETTINGS | {"retriever.kind": request.param}


@pytest.fixture(scope="module")
def project(settings, live_source, tmp_path_factory):
    folder = load(live_source / "events.csv", tmp_path_factory.mktemp("retriever"))
    with Recsys(folder) as project:
        yield project


@pytest.fixture(scope="module")
def model(project, settings):
    return project.train(settings=settings)


def proposals(project, model, requests):
    """The retriever's proposals for these requests, which share one batch."""
    project.recommend(requests=requests, model=model.name, record=True)
    found = project.sql("""
        select user_id, rank, item_id, score from stages.recall
        where channel = 'retriever' and run_id = (select max(run_id) from stages.runs)
        order by all
    """)
    assert len(found)
    return found


def test_each_item_has_one_finite_vector_of_its_own(project, model):
    items, rows = (
        pl.read_parquet(model.folder / "recall" / f"{name}.parquet") for name in ("items", "item_vectors")
    )
    assert set(project.sql("select item_id from features.events where liked")["item_id"]) <= set(
        items["item_id"]
    )
    assert rows["item_code"].equals(items["item_code"])
    vectors = np.array(rows["vector"].to_list())
    assert vectors.shape == (items["item_id"].n_unique(), WIDTH)
    assert np.isfinite(np.column_stack([vectors, rows["length"], rows["bias"]])).all()
    assert len(np.unique(vectors, axis=0)) == len(vectors)


def test_the_same_seed_gives_the_same_lists(project, model, settings):
    models, users = (model, project.train(settings=settings)), list(range(1, 21))
    assert_frame_equal(*(proposals(project, own, users) for own in models), check_exact=True)
    assert_frame_equal(
        *(project.recommend(requests=users, model=own.name) for own in models), check_exact=True
    )


def test_a_request_does_not_depend_on_its_batch(project, model):
    together = proposals(project, model, list(range(1, 41)))
    assert together["score"].is_finite().all()
    for user in ("7", "40"):
        assert_frame_equal(proposals(project, model, [user]), together.filter(user_id=user), abs_tol=1e-5)


def test_history_changes_the_proposals(project, model):
    popular = project.sql(
        "select item_id from features.events where liked group by 1 order by count(*) desc, 1"
    )
    first, second = (
        project.explain("7", events=history.to_list(), k=100, model=model.name).proposals.filter(
            channel="retriever"
        )
        for history in (popular["item_id"][:5], popular["item_id"][5:10])
    )
    # Items that a history holds are never proposed, so only the order of the others shows the network's part.
    shared = first.join(second, "item_id").sort("rank")
    assert len(shared) > 1
    assert not shared["rank_right"].is_sorted()
