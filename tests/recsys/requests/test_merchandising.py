"""Conditions, boosts, quotas, pins and pages, alone and in any mix."""

import shutil
from itertools import groupby

import numpy as np
import polars as pl
import pytest

from recsys import Recsys, RecsysError, Request, Rules

TIME = "2023-06-01"
COLOURS = ["red", "green", "blue", None]
# Each condition, and the same in Python.
CONDITIONS = [
    ({"price": {"lt": 60}}, lambda item: item["price"] < 60),
    ({"price": {"gte": 20, "lte": "80.5"}}, lambda item: 20 <= item["price"] <= 80.5),
    ({"colour": "red"}, lambda item: item["colour"] == "red"),
    ({"colour": {"ne": "red"}}, lambda item: item["colour"] != "red"),
    ({"colour": None}, lambda item: item["colour"] is None),
    ({"Colour": {"in": ["blue", "green", "it's"]}}, lambda item: item["colour"] in ("blue", "green")),
    ({"colour": {"contains": "EE"}}, lambda item: item["colour"] == "green"),
    ({"colour": {"same_as": 400}}, lambda item: item["colour"] == "red"),
    ({"promoted": True}, lambda item: item["promoted"]),
    ({"not": {"promoted": True}}, lambda item: not item["promoted"]),
    ({"tags": {"contains": "b"}}, lambda item: "b" in item["tags"]),
    ({"item_id": [3, "300"]}, lambda item: item["item_id"] in ("3", "300")),
    (
        {"any": [{"price": {"gt": 90}}, {"tags": ["c"], "promoted": False}]},
        lambda item: item["price"] > 90 or ("c" in item["tags"] and not item["promoted"]),
    ),
]


@pytest.fixture(scope="module")
def items():
    """The log's 200 items, and 200 that the model has never seen."""
    random = np.random.default_rng(0)
    return {
        str(key): {
            "item_id": str(key),
            "price": int(random.integers(100)),
            "colour": COLOURS[key % 4],
            "promoted": bool(random.random() < 0.1),
            "tags": sorted(random.choice(list("abc"), 2, replace=False).tolist()),
        }
        for key in range(1, 401)
    }


@pytest.fixture(scope="module")
def shop(live, items, tmp_path_factory):
    with Recsys(shutil.copytree(live, tmp_path_factory.mktemp("rules") / "copy")) as project:
        project.update_items(
            [item | {"available_from": None, "available_until": None} for item in items.values()]
        )
        yield project


def ids(shop, user="3", **options):
    return shop.recommend(user, as_of=TIME, **options)["item_id"].to_list()


def unseen(shop, user, items):
    seen = set(shop.explain(user, as_of=TIME, k=1).history["item_id"])
    return [item for key, item in items.items() if key not in seen]


def test_each_condition_lets_through_what_it_says(shop, items):
    open_items = unseen(shop, "3", items)
    for where, meets in CONDITIONS:
        assert sorted(ids(shop, where=where, k=400)) == sorted(
            i["item_id"] for i in open_items if meets(i)
        ), where


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": {'price" or 1=1 --': 1}}, "no attribute"),
        ({"where": {"price": {"below": 3}}}, "no test 'below'"),
        ({"where": {"price": "cheap"}}, "is a number"),
        ({"where": {"tags": {"lt": 3}}}, "several values"),
        ({"where": {"colour": {"same_as": True}}}, "similar"),
        ({"where": {"any": [{"price": 1}] * 70}}, "64 parts"),
        ({"where": '{"price": '}, "no valid JSON"),
        ({"where": {"colour": "\ud800"}}, "valid text"),
        ({"boost": [{"where": {"price": 1}, "by": 0}]}, "above 0"),
        ({"quota": [{"where": {"price": 1}, "share": 0.6}] * 2}, "more than 1"),
        ({"pin": {0: "1"}}, "place from 1"),
        ({"pin": {1: "1", 2: "1"}}, "pinned twice"),
        ({"offset": 990}, "ends at its place 1000"),
        ({"fields": ["weight"]}, "no attribute 'weight'"),
    ],
)
def test_a_bad_rule_is_named(shop, options, message):
    with pytest.raises(RecsysError, match=message):
        ids(shop, **options)


@pytest.mark.parametrize("seed", range(12))
def test_any_mix_of_rules_gives_a_full_lawful_list_whose_pages_join_up(shop, items, seed):
    random = np.random.default_rng(seed)
    user = str(random.integers(1, 80))

    def some_condition():
        return CONDITIONS[random.integers(len(CONDITIONS))]

    (where, meets), (favoured, is_favoured) = some_condition(), some_condition()
    drawn = {
        "where": where,
        "deny": random.integers(1, 400, 30).tolist(),
        "boost": [{"where": some_condition()[0], "by": float(random.choice([0.01, 3, 50]))}],
        "quota": [{"where": favoured, "share": 0.25}],
        "pin": dict(zip([2, 31], random.choice(400, 2, replace=False) + 1, strict=True)),
        "max_run": {"colour": int(random.integers(1, 3)), "genre": 0},
    }
    rules = {name: rule for name, rule in drawn.items() if random.random() < 0.65}
    lawful = {
        item["item_id"]
        for item in unseen(shop, user, items)
        if ("where" not in rules or meets(item)) and int(item["item_id"]) not in rules.get("deny", ())
    }
    whole = shop.recommend(user, as_of=TIME, k=300, **rules)
    listed = whole["item_id"].to_list()
    assert set(listed) <= lawful
    assert len(set(listed)) == len(listed) == min(300, len(lawful))
    for offset, k in (0, 1), (1, 19), (20, 15), (35, 100), (135, 165):
        page = shop.recommend(user, as_of=TIME, k=k, offset=offset, **rules)
        assert page["rank", "item_id"].rows() == whole["rank", "item_id"][offset : offset + k].rows()
    for place, item in rules.get("pin", {}).items():
        assert str(item) not in lawful or listed[min(place, len(listed)) - 1] == str(item) or len(listed) < 31
    if "quota" in rules:
        possible = sum(bool(is_favoured(items[key])) for key in lawful)
        assert sum(bool(is_favoured(items[key])) for key in listed[:40]) >= min(10, possible)
    if "max_run" in rules:
        strict = whole.with_columns(
            colour=pl.Series([items[key]["colour"] for key in listed], dtype=pl.String)
        )
        for colour, run in groupby(strict.to_dicts(), lambda row: row["colour"]):
            excess = list(run)[rules["max_run"]["colour"] :]
            assert colour is None or all("diversity_relaxed" in row["sources"] for row in excess)


def test_rules_reach_items_that_no_channel_proposes_and_say_so(shop):
    plain = ids(shop, k=400)
    last, first = plain[-1], plain[0]
    for rule, place, source in [
        ({"boost": [{"where": {"item_id": last}, "by": 1e6}]}, 1, "favoured+boost"),
        ({"quota": [{"where": {"item_id": last}, "share": 0.2}]}, 5, "favoured+quota"),
        ({"pin": {3: last}}, 3, "pinned+pin"),
    ]:
        lists = shop.recommend("3", as_of=TIME, **rule)
        assert lists.filter(item_id=last)["rank", "sources"].rows() == [(place, source)]
        assert shop.explain("3", last, as_of=TIME, **rule).items["rules"].item() == source.partition("+")[2]
        assert last not in ids(shop, deny=[last], **rule)
    assert first not in ids(shop, boost=[{"where": f"item_id = '{first}'", "by": 1e-6}])


def test_a_quota_takes_the_best_for_that_user(shop, items):
    wide = {"max_run": {"genre": 0}, "k": 10}
    plain = ids(shop, **wide | {"k": 30})
    chosen = plain[20:]
    assert [
        key
        for key in ids(shop, quota=[{"where": {"item_id": chosen}, "share": 0.3}], **wide)
        if key in chosen
    ] == chosen[:3]


def test_fields_come_with_the_list(shop, items):
    for row in shop.recommend("3", fields=["price", "tags", "title"]).to_dicts():
        assert (row["price"], row["tags"]) == (items[row["item_id"]]["price"], items[row["item_id"]]["tags"])


def test_mixed_requests_share_a_batch_and_distinct_ones_share_no_item(shop):
    requests = [
        Request("3", rules=Rules(pin={1: "399"}, quota=[{"where": {"promoted": True}, "share": 0.5}])),
        Request("3"),
        Request("4", k=30, rules=Rules({"price": {"lt": 50}}, boost=[{"where": {"colour": "red"}, "by": 2}])),
        Request(kind="similar", items=["5", "6"], by="order"),
        Request(kind="popular", window="900d"),
        Request("3", kind="rank", items=["9", "nothing", "8"]),
    ]
    together = shop.recommend(requests=requests, as_of=TIME).partition_by("request_id")
    for request, lists in zip(requests, together, strict=True):
        alone = shop.recommend(requests=[request], as_of=TIME)
        assert lists["item_id", "sources"].rows() == alone["item_id", "sources"].rows()
    rows = shop.recommend(requests=requests[:5], as_of=TIME, distinct=True)
    assert rows["item_id"].n_unique() == len(rows) == 110
    assert rows[:20]["item_id"].equals(together[0]["item_id"])
