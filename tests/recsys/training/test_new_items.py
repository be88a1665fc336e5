"""A log in which each shopper keeps to one brand, and rates its dear items low."""

import shutil

import numpy as np
import polars as pl
import pytest

from recsys import Recsys
from recsys.settings import Settings
from recsys.warehouse import Session

BRANDS, ITEMS, USERS = ["acorn", "birch", "cedar", "dune", "elm", "fern"], 360, 900


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    random = np.random.default_rng(0)
    numbers = np.arange(ITEMS)
    items = pl.DataFrame(
        {"item_id": numbers, "brand": np.take(BRANDS, numbers % 6), "price": 1 + numbers // 6}
    )
    users = np.repeat(np.arange(USERS), 12)
    levels = np.concatenate([random.permutation(ITEMS // 6)[:12] for _ in range(USERS)])
    events = {
        "user_id": users,
        "item_id": 6 * levels + users % 6,
        "rating": np.where(random.random(len(users)) < np.where(levels < 30, 0.9, 0.2), 5, 1),
        "timestamp": 1_700_000_000 + 60 * random.permutation(len(users)),
    }
    folder = tmp_path_factory.mktemp("brands")
    Recsys(folder).build_features(pl.DataFrame(events), items=items, split="leave-last-out")
    Recsys(folder).train(settings={"holdout": True, "retriever.epochs": 3, "ranker.learning_rate": 0.01})
    return folder


@pytest.fixture
def project(trained, tmp_path):
    with Recsys(shutil.copytree(trained, tmp_path / "copy")) as project:
        yield project


def test_an_item_that_arrives_after_training_goes_to_those_who_like_its_kind(project):
    def first_choices():
        return [project.recommend(user, k=1, allow=BRANDS)["item_id"].item() for user in range(12)]

    project.update_items([{"item_id": brand, "brand": brand, "price": 5} for brand in BRANDS])
    assert first_choices() == 2 * BRANDS
    assert "new_items" in project.recommend(0, k=1, allow=BRANDS)["sources"].item()
    project.update_items([{"item_id": "acorn", "brand": "birch"}, {"item_id": "birch", "brand": "acorn"}])
    assert first_choices()[:2] == ["birch", "acorn"]


def test_the_second_output_tells_liked_from_low(project):
    metrics = project.evaluate().metrics
    assert metrics.filter(stage="ranked", metric="auc")["value"].item() > 0.75
    chances = project.sql("select min(like_chance), max(like_chance) from eval.targets").row(0)
    assert 0 < chances[0] < chances[1] < 1


def test_a_number_falls_in_one_tenth_and_a_rare_label_in_none(project, trained):
    terms = pl.read_parquet(next(trained.glob("models/*/recall/terms.parquet")))
    assert terms.filter(attribute="brand")["attribute_value"].to_list() == BRANDS
    project.update_items([{"item_id": "odd", "brand": "yew", "price": 10**6}])
    with Session() as session, project._warehouse.reading(session):
        session.db.register("known_terms", terms.to_arrow())
        found = session.db.sql(
            "select item_key, kind, level from features.terms_of('features.items', known_terms)"
        ).pl()
    assert found.filter(kind="number")["item_key"].sort().to_list() == list(range(1, ITEMS + 2))
    assert found.filter(item_key=ITEMS + 1)["kind", "level"].rows() == [("number", 1)]


@pytest.mark.parametrize(("events", "dropout"), [(5, 0.5), (20, 0.5), (64, 0.27), (200, 0.05), (5000, 0.05)])
def test_dropout_follows_the_events_per_item(events, dropout):
    summary = {"events": 10 * events, "liked_events": 0, "items": 10, "is_shop": False}
    assert Settings().for_log(summary, by_time=True).retriever.dropout == dropout
