"""What a request sees by its session, and which of its own items it is offered again."""

import shutil
from datetime import datetime, timedelta
from pathlib import Path

import polars as pl
import pytest

from recsys import Event, Recsys, RecsysError, Request, Rules
from support.command import run
from support.server import serving
from support.tables import rows

NOON = datetime.fromisoformat("2023-03-01 12:00")
ITEMS = [str(item) for item in range(1, 13)]
# The user, session, item, type and minutes before noon.
EVENTS = [
    ("u", "old", "1", "view", 3000),
    ("u", "old", "2", "cart", 2999),
    ("u", "old", "3", "purchase", 2998),
    ("u", "old", "4", "purchase", 2998),
    (None, "new", "9", "view", 70),
    (None, "new", "10", "cart", 65),
    ("u", "new", "4", "return", 50),
    ("u", "new", "5", "cart", 45),
    ("u", "new", "6", "cart", 25),
    ("u", "new", "6", "remove_from_cart", 20),
    ("u", "new", "7", "wishlist", 5),
    (None, "new", "8", "impression", 4),
    ("v", "new", "11", "view", 3),
    ("v", "signed", "12", "view", 2),
]
BARRED = {
    "seen": dict.fromkeys("1234567", "seen"),
    "bought": {"3": "bought", "4": "returned or disliked", "5": "in the cart"},
    "none": {"5": "in the cart"},
}
ASKED = {"allow": ITEMS, "as_of": NOON}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A released warehouse, loaded again with a shop's events after its own, which count as purchases."""
    folder = tmp_path_factory.mktemp("own")
    shutil.unpack_archive(Path(__file__).parents[2] / "releases" / "0.1.0.zip", folder)
    project = Recsys(folder)
    earlier = project.sql("select user_id, item_id, occurred_at, 'purchase' as event_type from raw.events")
    later = pl.DataFrame(
        [(*event, NOON - timedelta(minutes=minutes)) for *event, minutes in EVENTS],
        ["user_id", "session_id", "item_id", "event_type", "occurred_at"],
        orient="row",
    )
    project.build_features(pl.concat([earlier, later], how="diagonal"), replace=True)
    return folder


@pytest.fixture(scope="module")
def project(folder):
    with Recsys(folder) as project:
        yield project


def left_out(items):
    return set(ITEMS) - set(items)


def why(folder, request="1"):
    query = f"select item_id, reason from stages.why((from stages.last_run), '{request}')"
    return {item: reason for item, reason in rows(folder, query) if reason not in ("shown", "filtered")}


@pytest.mark.parametrize("exclude", BARRED)
def test_lists_explanations_and_runs_agree_on_what_is_excluded(project, folder, exclude):
    lists = project.recommend(requests=["u"], exclude=exclude, record=True, **ASKED)
    assert left_out(lists["item_id"]) == BARRED[exclude].keys()
    assert why(folder) == BARRED[exclude]
    for item in "345":
        explained = project.explain("u", item, exclude=exclude, **ASKED)
        assert explained.items["reason"].item() == BARRED[exclude].get(item, "shown")


@pytest.mark.parametrize(("repeats", "reason"), [("false", "seen"), ("true", None)])
def test_an_older_run_says_only_whether_it_had_repeats(released, repeats, reason):
    project = Recsys(released)
    project.sql(
        f"""update stages.runs set protocol = protocol.json_merge_patch('{{"repeats": {repeats}}}')""",
        write=True,
    )
    seen = project.sql("select item_id from features.events where user_id = '1'")["item_id"]
    barred = project.sql("select item_id from stages.why(2, '1') where reason = 'seen'")["item_id"]
    assert set(barred) == (set(seen) if reason else set())


@pytest.mark.parametrize(
    ("minutes", "events", "cart"),
    [
        (-22, [], {"5", "6"}),
        (25, [], {"5"}),
        (26, [], set()),
        (26, [Event("1", event_type="view"), "2", Event("3", event_type="cart")], {"2", "3"}),
        (0, [Event("5", event_type="remove_from_cart"), Event("6", event_type="cart")], {"6"}),
        (0, ["1", Event("1", event_type="remove_from_cart")], {"5"}),
    ],
)
def test_the_cart_lasts_for_its_visit_or_until_it_is_emptied(project, minutes, events, cart):
    as_of = NOON + timedelta(minutes=minutes)
    lists = project.recommend("u", events=events, as_of=as_of, allow=ITEMS, exclude="none")
    assert left_out(lists["item_id"]) == cart


def test_requests_of_one_batch_have_their_own_sessions_and_exclusions(project):
    expected = [
        (Request("u", session_id="new"), {*"1234567", "9", "10"}),
        (Request("u", session_id="new", rules=Rules(exclude="none")), {"5", "10"}),
        (Request(session_id="new"), {*"4567", "9", "10", "11"}),
        (Request(session_id="new", as_of=NOON - timedelta(minutes=48)), {"4", "9", "10"}),
        (Request("stranger", ["1"], session_id="new"), {"1", "9", "10"}),
        (Request("v", session_id="old"), {"11", "12"}),
        (Request(session_id="signed"), {"12"}),
        (Request(session_id="unknown"), set()),
    ]
    lists = project.recommend(requests=[request for request, _ in expected], **ASKED)
    lists = lists.partition_by("request_id")
    assert [left_out(own["item_id"]) for own in lists] == [barred for _, barred in expected]
    assert [own["sources"][0].startswith("cold_start") for own in lists] == [False] * 7 + [True]


def test_an_event_counts_once_though_the_user_the_session_and_the_request_all_have_it(project):
    again = Event("9", occurred_at=NOON - timedelta(minutes=70), event_type="view")
    history = project.explain("u", session="new", events=[again], as_of=NOON).history
    assert history["item_id"].to_list() == ["7", "6", "6", "5", "4", "10", "9", "4", "3", "2", "1"]


def test_a_requests_file_names_users_sessions_or_both(project, folder, tmp_path):
    file, output = tmp_path / "requests.csv", tmp_path / "lists.csv"
    file.write_text("user_id,Session ID\nu,new\n,new\nu,\n")
    run(folder, "recommend", "--requests", file, "--exclude", "bought", "--output", output)
    lists = pl.read_csv(output, infer_schema=False).partition_by("request_id")
    assert [own["user_id"][0] for own in lists] == ["u", "session:new", "u"]
    for own, (user, session) in zip(lists, [("u", "new"), (None, "new"), ("u", None)], strict=True):
        assert own["item_id"].equals(project.recommend(user, session=session, exclude="bought")["item_id"])
    assert rows(folder, "select protocol ->> 'exclude' from stages.runs order by run_id")[-1] == ("bought",)

    file.write_text("session_id\nsigned\n")
    assert left_out(project.recommend(requests=file, **ASKED)["item_id"]) == {"12"}
    refused = {
        "user_id,session_id,request_id\n,new,a\n,,b\n": "Row 2 has no user",
        "who\nu\n": "no user column",
    }
    for text, fault in refused.items():
        file.write_text(text)
        with pytest.raises(RecsysError, match=fault):
            project.recommend(requests=file)


def test_the_commands_take_a_session(folder):
    assert "in the cart" in run(folder, "explain", "--session=new", "--item=10", "--exclude=none").stdout
    assert "session:new" in run(folder, "recommend", "--session=new", "--format=csv").stdout


def test_the_server_takes_a_session_and_an_exclusion(project, folder):
    expected = project.recommend(session="new", exclude="none", k=100)["item_id"].to_list()
    asked = {"session_id": "new", "exclude": "none", "k": 100}
    with serving(folder) as http:
        batch = {"requests": [{"session_id": "new"}], "exclude": "none", "k": 100}
        for items in (
            http.get("/recommend", params=asked).json()["items"],
            http.post("/recommend", json=asked).json()["items"],
            http.post("/recommend/batch", json=batch).json()["lists"][0],
        ):
            assert [item["item_id"] for item in items] == expected
        explained = http.get("/explain", params=asked | {"item_id": "10"}).json()
        assert explained["items"][0]["reason"] == "in the cart"
        assert "a session_id or both" in http.get("/recommend").json()["detail"]
        assert http.post("/recommend", json=asked | {"exclude": "all"}).status_code == 422


def test_a_run_keeps_its_sessions_until_their_user_is_erased(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    project = Recsys(copy)
    requests = [Request("u", session_id="new"), Request(session_id="signed")]
    project.recommend(requests=requests, record=True, **ASKED)
    assert why(copy, "1") == BARRED["seen"] | {"9": "seen", "10": "seen"}
    assert why(copy, "2") == {"12": "seen"}
    project.remove_user("u", "v")
    assert rows(copy, "from stages.sessions") == []
