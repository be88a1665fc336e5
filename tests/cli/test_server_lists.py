"""Kinds of list, pages and scenarios over HTTP."""

from recsys import Recsys
from support.server import serving, until


def ids(answer):
    return [item["item_id"] for item in answer["items"]]


def test_every_kind_agrees_with_the_api_and_pages_join_up_through_clicks(released):
    project = Recsys(released)
    with serving(released) as client:

        def post(path, **body):
            answer = client.post(path, json=body)
            assert answer.is_success, answer.text
            return answer.json()

        rules = {"where": {"year": {"lt": 2005}}, "pin": {"2": "84"}, "fields": ["year"], "k": 7}
        rules |= {"boost": [{"where": {"year": {"gt": 1990}}, "by": 1.5}]}
        for path, body, expected in [
            ("/recommend", {"user_id": 1}, project.recommend(1, **rules)),
            ("/similar", {"items": [5, 6], "by": "order"}, project.similar([5, 6], by="order", **rules)),
            ("/popular", {"window": "900d"}, project.popular("900d", **rules)),
            ("/rank", {"user_id": 1, "items": [*range(30)]}, project.rank(1, items=range(30), **rules)),
        ]:
            found = [(item["item_id"], item["year"]) for item in post(path, **body, **rules)["items"]]
            assert found == expected["item_id", "year"].rows() != []
        assert [user["user_id"] for user in post("/audience", item_id=6)["users"]] == list(
            project.audience(6)["user_id"]
        )
        rows = post("/recommend/batch", requests=[{"user_id": 1}, {"user_id": 1, "k": 3}], distinct=True)[
            "lists"
        ]
        assert len({item["item_id"] for row in rows for item in row}) == 23

        whole, page = ids(post("/recommend", user_id=1, k=100)), post("/recommend", user_id=1, k=10)
        assert ids(post("/recommend", user_id=1, k=10, offset=10)) == whole[10:20]
        joined = ids(page)
        while page["next_page"]:
            post("/events", events=[{"user_id": 1, "item_id": joined[-1]}])
            page = post("/recommend", user_id=1, k=10, page=page["next_page"])
            assert [item["rank"] for item in page["items"]] == [*range(len(joined) + 1, len(joined) + 11)][
                : len(ids(page))
            ]
            joined += ids(page)
        assert joined[:100] == whole
        assert len(set(joined)) == len(joined)

        first = post("/recommend", user_id=2, k=10)
        second = ids(post("/recommend", user_id=2, k=10, page=first["next_page"]))
        post(
            "/items",
            items=[{"item_id": item, "available_until": "2025-01-01"} for item in (ids(first)[0], second[0])],
        )
        after = ids(post("/recommend", user_id=2, k=10, page=first["next_page"]))
        assert len(set(after) - {second[0], *ids(first)}) == 10
        assert client.post("/recommend", json={"user_id": 1, "page": "x!"}).status_code == 422


def test_scenarios_are_followed_and_a_bad_edit_is_named(released):
    file = released / "scenarios.toml"
    file.write_text("[home]\nk = 3")
    with serving(released) as client:

        def home():
            return ids(client.get("/recommend?user_id=1&scenario=home").json())

        best = home()
        assert len(best) == 3
        file.write_text(f"[always]\ndeny = ['{best[0]}']\n[home]\nk = 3")
        until(lambda: best[0] not in home())
        file.write_text("[home]\nwhere = 'stock > 0'")
        until(lambda: "[home]" in (client.get("/health").json()["scenario_error"] or ""))
        assert len(set(home()) - {best[0]}) == 3
        client.post("/items", json={"items": [{"item_id": best[0], "stock": 5}]})
        until(lambda: home() == best[:1])
        assert client.get("/health").json()["scenario_error"] is None
