"""Writes over HTTP, who may make them, and several processes."""

import time

import psutil
import pytest

from recsys import RecsysError
from recsys.cli.server.access import Access
from support.command import refusal
from support.server import serving, until
from support.tables import rows

KEY, ADMIN = "k" * 20, "a" * 20
EVENTS = {"events": [{"user_id": "1", "item_id": "2"}]}


def top(client, user="1"):
    # A new connection may reach another process.
    answer = client.post("/recommend", json={"user_id": user}, headers={"Connection": "close"})
    return [item["item_id"] for item in answer.raise_for_status().json()["items"]]


def test_every_worker_sees_a_write_at_once_and_a_dead_one_is_replaced(released):
    def workers():
        return {
            own for own in psutil.Process().children(recursive=True) if "spawn_main" in str(own.cmdline())
        }

    before = workers()
    with serving(released, "--workers", "2") as client:
        for turn in range(6):
            item = top(client)[0]
            if turn % 2:
                answer = client.post(
                    "/items", json={"items": [{"item_id": item, "available_until": "2020-01-01"}]}
                )
                assert answer.json() == {"added": 0, "updated": 1}
            else:
                answer = client.post("/events", json={"events": [{"user_id": 1, "item_id": item}]})
                assert answer.json() == {"accepted": 1}
            assert all(item not in top(client) for _ in range(4))
        (worker,) = workers() - before
        worker.kill()
        worker.wait(30)
        assert top(client)
        time.sleep(2)
        assert len(workers() - before) == 1
    assert workers() == before
    assert rows(released, "select count(*) from raw.events") == [(1503,)]


def test_bad_and_forged_writes_store_nothing(released):
    with serving(released) as client:
        bad = client.post("/events", json={"events": [*EVENTS["events"], {"item_id": "2"}]})
        assert (bad.status_code, "events.1" in bad.json()["detail"]) == (422, True)
        assert client.post("/events", json={"events": EVENTS["events"] * 1001}).status_code == 422
        assert client.post("/items", json={"items": [{"item_id": "1"}] * 1001}).status_code == 422
        assert client.post("/items", json={"items": [{"item_id": "1", "size": {"cm": 1}}]}).status_code == 422
        for path in "/events", "/items", "/erase", "/events/":
            assert client.post(path, json=EVENTS, headers={"Origin": "https://a.example"}).status_code == 403
            for kind in {}, {"Content-Type": "text/plain"}:
                assert client.post(path, content=b'{"events": []}', headers=kind).status_code == 415
        assert client.post("/events", json={"events": []}).json() == {"accepted": 0}
    assert rows(released, "select count(*) from raw.events") == [(1500,)]


def test_each_key_opens_only_its_own_doors(released, monkeypatch):
    monkeypatch.setenv("RECSYS_API_KEY", KEY)
    monkeypatch.setenv("RECSYS_ADMIN_KEY", ADMIN)
    calls = {
        "/recommend": {"user_id": "1"},
        "/events": EVENTS,
        "/items": {"items": [{"item_id": "1", "stock": 0}]},
        "/explain": {"user_id": "1"},
        "/erase": {"user_ids": ["1"]},
    }
    with serving(released) as client:
        statuses = {
            key: [
                client.post(path, json=body, headers={"Authorization": f"Bearer {key}"}).status_code
                for path, body in calls.items()
            ]
            for key in ("wrong", KEY, ADMIN)
        }
        assert statuses == {"wrong": [401] * 5, KEY: [200, 200, 403, 403, 403], ADMIN: [200] * 4 + [204]}
        assert client.get("/explain?user_id=1").status_code == 401
        (released / "scenarios.toml").write_text("[home")
        until(lambda: client.get("/health").json()["scenario_error"] == "Send a key to see why.")
        why = client.get("/explain?user_id=1", headers={"Authorization": f"Bearer {ADMIN}"})
        assert why.json()["history"] == []
    assert rows(released, "from raw.events where user_id = '1'") == []


def test_a_key_is_needed_off_loopback_and_must_be_a_real_one(released, monkeypatch):
    with pytest.raises(RecsysError, match="--no-auth"):
        Access.from_environment(has_gateway=False).require_key_unless(is_loopback=False)
    Access.from_environment(has_gateway=True).require_key_unless(is_loopback=False)
    monkeypatch.setenv("RECSYS_API_KEY", KEY)
    Access.from_environment(has_gateway=False).require_key_unless(is_loopback=False)
    monkeypatch.setenv("RECSYS_ADMIN_KEY", "secret")
    message = refusal(released, "serve", "--port", "0")
    assert "at least 16" in message
    assert "secret" not in message
