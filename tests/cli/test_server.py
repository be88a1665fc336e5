"""`recsys serve`, as a process of its own on loopback."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from recsys import Recsys, Request, Rules
from recsys.pipeline import Candidates
from recsys.serving import service, waiting
from support.command import refusal, run
from support.logs import write_events
from support.server import serving, until

CONFIG = """
[serve]
max_batch = 80
max_body_bytes = 20_000
filters.old = "year < 1990"
"""


@pytest.fixture(scope="module")
def served(live, tmp_path_factory):
    """A copy, since a server records its lists."""
    return shutil.copytree(live, tmp_path_factory.mktemp("served") / "live")


@pytest.fixture(scope="module")
def http(served, tmp_path_factory):
    config = tmp_path_factory.mktemp("server") / "config.toml"
    config.write_text(CONFIG)
    own = list(served.glob("models/**/*"))
    before = [file.stat().st_mtime_ns for file in own]
    with serving(served, "--config", config) as client:
        yield client
    assert [file.stat().st_mtime_ns for file in own] == before


def shown(rows):
    return [(row["rank"], row["item_id"], pytest.approx(row["score"], abs=1e-5)) for row in rows]


def exact(frame):
    return frame.select("rank", "item_id", "score").rows()


def test_concurrent_and_batched_requests_get_the_lists_of_the_batch_command(http, served):
    lists = Recsys(served).recommend(all_users=True, record=False).partition_by("user_id")
    users, expected = [own["user_id"][0] for own in lists], list(map(exact, lists))
    with ThreadPoolExecutor(16) as pool:
        answers = pool.map(lambda user: http.get("/recommend", params={"user_id": user}).json(), users)
        assert [shown(answer["items"]) for answer in answers] == expected
    batch = http.post("/recommend/batch", json={"requests": [{"user_id": user} for user in users]})
    assert list(map(shown, batch.json()["lists"])) == expected


def test_the_endpoints_agree_with_the_api(http, served):
    project = Recsys(served)
    body = {"events": [5, {"item_id": "9"}], "k": 5, "deny": [1], "match": {"genre": ["War", "Drama"]}}
    arguments = body | {"events": [5, 9], "where": "year < 1990"}
    answer = http.post("/recommend", json=body | {"filter": "old"}).json()
    assert answer["model"] == "live"
    assert shown(answer["items"]) == exact(project.recommend(**arguments))
    assert len(answer["items"]) == 5
    assert shown(http.get("/similar?item_id=5&by=content").json()["items"]) == exact(
        project.similar(5, by="content")
    )
    explained = http.get("/explain?user_id=3").json()
    assert explained["proposals"] == project.explain(3).proposals.to_dicts()
    assert http.get("/health").json()["events"] == 2400
    assert {"/recommend", "/similar", "/explain", "/health"} <= set(http.get("/openapi.json").json()["paths"])


@pytest.mark.parametrize(
    ("path", "body", "status", "message"),
    [
        ("/recommend", '{"k": 101}', 422, "allows 100"),
        ("/recommend", '{"k": 0}', 422, "k: Input should be greater"),
        ("/recommend", '{"where": "true"}', 422, "where: Input should be a valid dictionary"),
        ("/recommend", '{"filter": "1 = 1"}', 422, "This server has: old"),
        ("/recommend", '{"match": {"year) or (1": 1}}', 422, "no attribute"),
        ("/recommend", '{"events": [{"item_id": 1, "rating": NaN}]}', 422, "finite"),
        ("/recommend", '{"user_id": "\\ud800"}', 422, "user_id"),
        ("/recommend", '{"as_of": "0001-01-01T00:00:00+05:00"}', 422, "outside the years"),
        ("/recommend", f'{{"events": {[1] * 1001}}}', 422, "allows 1,000"),
        ("/recommend", f'{{"deny": {[1] * 10_000}}}', 413, "Too Large"),
        ("/recommend", "{", 422, "JSON"),
        ("/recommend/batch", f'{{"requests": {[{}] * 81}}}', 422, "allows 80"),
        ("/similar", '{"item_id": "none"}', 422, "not in the warehouse"),
    ],
    ids=range(13),
)
def test_bad_input_is_refused(http, path, body, status, message):
    answer = http.post(path, content=body, headers={"content-type": "application/json"})
    assert (answer.status_code, message in answer.text) == (status, True), answer.text


def test_loopback_answers_only_to_its_own_names(http):
    assert http.get("/health", headers={"host": "localhost:1"}).status_code == 200
    assert http.get("/health", headers={"host": "elsewhere.test"}).status_code == 400


def test_no_request_fails_through_an_append_a_damaged_model_and_a_swap(live_copy, tmp_path):
    done, models = Event(), live_copy / "models"

    def keep_asking():
        statuses = []
        while not done.is_set():
            statuses.append(http.get("/recommend?user_id=3").status_code)
        return statuses

    with serving(live_copy) as http, ThreadPoolExecutor(2) as pool:
        clients = [pool.submit(keep_asking) for _ in range(2)]
        try:
            best = http.get("/recommend?user_id=3").json()["items"][0]["item_id"]
            more = write_events(tmp_path / "more.csv", [(3, best, 5, "2023-01-01")])
            run(live_copy, "build-features", more, "--append")
            until(lambda: http.get("/health").json()["events"] == 2401)
            assert best not in [row["item_id"] for row in http.get("/recommend?user_id=3").json()["items"]]

            (models / "live").rename(tmp_path / "aside")
            (models / "broken").mkdir()
            until(lambda: "damaged" in (http.get("/health").json()["reload_error"] or ""))
            assert http.get("/similar?item_id=5&by=content").status_code == 200
            shutil.move(tmp_path / "aside", models / "next")
            (models / "broken").rmdir()
            until(lambda: http.get("/recommend?user_id=3").json()["model"] == "next")
        finally:
            done.set()
        assert [set(client.result()) for client in clients] == [{200}, {200}]


def test_a_service_follows_appends_from_its_own_process(live_copy, tmp_path, monkeypatch):
    monkeypatch.setattr(service, "POLL_SECONDS", 0.01)
    project = Recsys(live_copy)
    with project.service(workers=1) as running:
        for day in (1, 2, 3):
            project.build_features(
                write_events(tmp_path / "more.csv", [(3, day, 5, f"2023-01-0{day}")]), append=True
            )
        until(lambda: running.health().events == 2403)


def test_a_broken_filter_stops_the_start(served, tmp_path):
    (tmp_path / "config.toml").write_text('[serve]\nfilters.red = "colour = 1"')
    assert "filter 'red'" in refusal(served, "serve", "--port", "0", "--config", tmp_path / "config.toml")


def test_a_bad_request_fails_alone_and_a_full_queue_refuses(served, monkeypatch):
    requests = [Request(user, [1.5] if user == 4 else []) for user in range(1, 9)]
    monkeypatch.setattr(waiting, "MOST_WAITING", len(requests))
    started, release = Event(), Event()
    with Recsys(served).service(workers=1) as running:
        running._call(lambda _: (started.set(), release.wait(60)))
        started.wait(60)
        answers = [running.recommend([request]) for request in requests]
        with pytest.raises(service.BusyError):
            running.recommend(requests)
        release.set()
    assert [answer.exception() is None for answer in answers] == [user != 4 for user in range(1, 9)]
    assert shown(answers[4].result().lists[0]) == exact(Recsys(served).recommend(5))


def test_waiting_calls_share_one_batch_whatever_their_rules(served, monkeypatch):
    project, batches, recall = Recsys(served), [], Candidates.recall
    calls = [
        (
            user,
            5 + user,
            Rules(
                deny=range(user, 60),
                max_run={"genre": user % 3},
                match={"year": range(1950, 2000 + user % 2)},
            ),
        )
        for user in range(1, 9)
    ]
    started, release = Event(), Event()
    with project.service(workers=1) as running:
        monkeypatch.setattr(
            Candidates, "recall", lambda own, batch: (batches.append(len(batch.rows)), recall(own, batch))
        )
        running._call(lambda _: (started.set(), release.wait(60)))
        started.wait(60)
        answers = [running.recommend([Request(user)], k, rules) for user, k, rules in calls]
        alike = running.similar("5", k=7)
        release.set()
    assert batches == [len(calls) + 1]
    for answer, (user, k, rules) in zip(answers, calls, strict=True):
        alone = project.recommend(user, k=k, deny=rules.deny, max_run=rules.max_run, match=rules.match)
        assert shown(answer.result().lists[0]) == exact(alone)
    assert [row["item_id"] for row in alike.result().lists[0]] == project.similar(5, k=7)["item_id"].to_list()
