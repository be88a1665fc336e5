"""Bought together, rank, popular and audience, and the scenarios that name them."""

import polars as pl
import pytest

from recsys import Recsys, RecsysError

DAY = 86_400
START = 1_700_000_000


def test_popular_counts_users_in_a_window_and_needs_no_model(tmp_path):
    events = [(f"u{user}", "steady", day, "buy") for user in range(5) for day in (2, 9)]
    events += [(f"u{user}", "old", 1, "buy") for user in range(9)]
    events += [(f"u{user}", "risen", 10, "buy") for user in range(3)]
    events += [("bot", "flooded", 10, "buy")] * 50 + [(f"u{user}", "viewed", 10, "view") for user in range(2)]
    log = pl.DataFrame(events, ["user", "item", "time", "event"], orient="row")
    project = Recsys(tmp_path)
    project.build_features(log.with_columns(pl.col("time") * DAY + START))
    assert project.popular()["item_id", "score"].rows() == [("steady", 5), ("risen", 3), ("flooded", 1)]
    assert project.popular("2w", k=1)["item_id"].item() == "old"
    assert project.popular(as_of=START + 5 * DAY, deny=["old"])["item_id"].item() == "steady"
    assert project.popular(by="trending")["item_id"].to_list() == ["risen", "viewed", "flooded", "steady"]
    assert project.popular(user="u4", record=True)["item_id"].to_list() == ["risen", "flooded"]
    assert project.explain(item="risen", kind="popular").items["proposed_by"].item() == "most_bought #2"
    with pytest.raises(RecsysError, match="A window is"):
        project.popular("a week")
    with pytest.raises(RecsysError, match="recsys train"):
        project.recommend("u1")


@pytest.mark.parametrize("has_orders", [True, False])
def test_bought_together_is_neither_the_best_seller_nor_a_variant(released, has_orders):
    baskets = (
        [["torch", "battery", "torch-xl", "torch-red", "bag"]] * 6
        + [["torch", "bag"]]
        + [["bag", "gum"]] * 90
    )
    baskets += [["tent", "peg"]] * 4
    lines = [(f"u{n}", item, START + DAY * n, f"o{n}") for n, basket in enumerate(baskets) for item in basket]
    # Another day's purchase is another basket.
    lines += [(f"u{n}", "later", START + DAY * 200, f"p{n}") for n in range(7)]
    log = pl.DataFrame(lines, ["user_id", "item_id", "timestamp", "order_id"], orient="row")
    project = Recsys(released)
    project.build_features((log if has_orders else log.drop("order_id")).with_columns(rating=5), append=True)
    project.update_items(
        [{"item_id": name, "title": "Torch"} for name in ("torch", "torch-xl")]
        + [{"item_id": "torch-red", "parent_id": "torch"}]
    )
    found = project.similar("torch", by="order", record=True)
    assert found.filter(sources="bought_together")["item_id"].to_list() == ["battery", "bag"]
    assert not {"torch", "torch-xl", "torch-red"} & set(found["item_id"])
    assert {"battery", "peg"} <= set(
        project.similar(["torch", "tent", "unknown"], by="order", k=3)["item_id"]
    )
    assert "battery" not in project.similar("torch", by="order", user="u0")["item_id"]
    assert "battery" not in project.similar("torch", by="order", as_of=START - 1)["item_id"]


def test_an_item_without_events_is_alike_by_its_content(released):
    project = Recsys(released)
    title = project.sql("select title from raw.items where item_id = '5'").item()
    project.update_items([{"item_id": "new", "title": title}])
    assert project.similar("new").equals(project.similar("new", by="content"))
    assert project.similar(["new", "5"])["sources"].unique().item() == "alike_by_behaviour"


@pytest.mark.parametrize("model", ["serving", "classic"])
def test_rank_returns_every_item_with_the_unknown_last(released, model):
    project = Recsys(released)
    project.update_items([{"item_id": key, "available_until": None} for key in range(1, 121)])
    best = project.recommend("1", model=model)["item_id"][0]
    given = ["zz", *map(str, range(120, 0, -1)), "aa", best]
    ranked = project.rank("1", items=given, model=model, record=True)
    assert ranked["rank"].to_list() == list(range(1, 123))
    assert set(ranked["item_id"]) == set(given)
    assert ranked["item_id"][-2:].to_list() == ["zz", "aa"]
    assert ranked["score"].is_sorted(descending=True)
    assert ranked["item_id"].index_of(best) < 60
    assert project.rank("1", items=given, model=model, offset=120)["item_id"].to_list() == ["zz", "aa"]
    assert not {"zz", best} & set(project.rank("1", items=given, model=model, deny=["zz", best])["item_id"])


def test_an_audience_leaves_out_those_who_have_the_item(released):
    project = Recsys(released)
    having = set(project.sql("select user_id from raw.events where item_id = '6'")["user_id"])
    found = project.audience("6", 1000)
    assert found.columns == ["item_id", "rank", "user_id", "score"]
    assert set(found["user_id"]) == set(map(str, range(1, 61))) - having
    assert found["score"].is_sorted(descending=True)
    assert found["score"][0] > found["score"][-1]
    assert project.audience("6", 5).equals(found[:5])
    project.update_items(
        [{"item_id": "new", "title": project.sql("select max(title) from raw.items").item()}]
    )
    assert project.audience("new", 60)["score"].n_unique() > 30


def test_always_holds_for_every_kind_of_list(released):
    project = Recsys(released)
    project.update_items([{"item_id": key, "stock": key % 2 * 7} for key in range(1, 121)])
    (released / "scenarios.toml").write_text(
        '[always]\nwhere = "stock > 0"\n[product]\nkind = "similar"\nk = 4\nwhere.genre.same_as = true\n'
    )
    for lists in (
        project.recommend("1", pin={1: 2}),
        project.recommend(all_users=True),
        project.similar(5),
        project.popular("900d"),
        project.rank("1", items=range(1, 30)),
        project.recommend(scenario="product", items=[5]),
    ):
        assert set(lists["item_id"].cast(int) % 2) == {1}
    assert project.similar(5, scenario="product").equals(lists.drop("request_id", "user_id"))
    assert len(lists) == 4
    assert project.explain("1", 2).items["reason"].item() in ("filtered", "seen")
    with pytest.raises(RecsysError, match="for a similar list"):
        project.popular(scenario="product")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[home", "Cannot read"),
        ('where = "stock > 0"', r"under \[always\]"),
        ('[Always]\nwhere = "stock > 0"', "lower case"),
        ("[home]\nwere = 1", r"\[home\].*were"),
        ('[home]\nkind = "popular"\nby = "order"', "goes by"),
    ],
)
def test_a_bad_scenario_file_stops_the_lists(released, text, message):
    (released / "scenarios.toml").write_text(text)
    with pytest.raises(RecsysError, match=message):
        Recsys(released).recommend("1")
