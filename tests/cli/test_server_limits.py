"""Oversized and unfinished requests, and the end of a server on loopback."""

import json
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import httpx
import psutil
import pytest

from support.command import MAIN

LISTENING = "import signal; signal.signal(1, signal.SIG_DFL); signal.signal(2, signal.default_int_handler)"
HEAD = b"POST /recommend HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
HEALTH = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"
UNFINISHED = [b"", HEAD, HEAD + b"Content-Length: 100\r\n\r\n{", HEALTH + HEAD]


@contextmanager
def serving(warehouse, seconds):
    config = warehouse.parent / "serve.toml"
    config.write_text(f"[serve]\nworkers = 1\nrequest_seconds = {seconds}")
    options = "--port", "0", "--config", config, "--warehouse", warehouse
    command = [sys.executable, "-P", "-c", f"{LISTENING}\n{MAIN}", "serve", *options]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(line for line in process.stderr if " on http://127.0.0.1:" in line).split()[3]
            with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                yield process, client
        finally:
            if process.poll() is None:
                process.terminate()


def send(client, data):
    connection = socket.create_connection(("127.0.0.1", client.base_url.port), timeout=60)
    connection.sendall(data)
    return connection


def test_large_bad_bodies_are_refused_in_little_memory(released):
    empties, keys = [{}] * 330_000, dict.fromkeys(map(str, range(70_000)), None)
    bodies = [
        ("/recommend", {"events": empties}, "events is 330,000"),
        ("/explain", {"events": empties}, "events is 330,000"),
        ("/recommend/batch", {"requests": empties}, "requests is 330,000"),
        ("/recommend/batch", {"requests": [{"events": [{}] * 1000}] * 100}, "events is 100,000"),
        ("/recommend/batch", {"requests": [keys]}, "keys in one object"),
        ("/recommend", {"allow": empties}, "allow.0"),
        ("/similar", {"item_id": 1, "deny": empties}, "deny.0"),
        ("/recommend", {"match": {"genre": empties}}, "match.genre"),
        ("/recommend", {"match": keys}, "keys in one object"),
        ("/recommend", {"max_run": keys}, "keys in one object"),
        ("/recommend", {"events": [keys]}, "keys in one object"),
        ("/recommend", keys, "keys in one object"),
        ("/recommend", empties, "dictionary"),
    ]
    headers = {"content-type": "application/json"}
    with serving(released, 60) as (process, http):
        before = process.memory_info().rss
        for path, body, message in bodies:
            answer = http.post(path, content=json.dumps(body, separators=(",", ":")), headers=headers)
            assert (answer.status_code, message in answer.text) == (422, True), answer.text
            assert process.memory_info().rss < before + 150e6
        assert http.post("/recommend", content="[" * 500_000, headers=headers).status_code == 400
        assert "values for user_id" in http.get("/recommend?user_id=1&user_id=2").text
        answer = http.post("/recommend", json={"user_id": 1, "allow": list(range(100_000))})
        assert len(answer.json()["items"]) == 20


def test_unfinished_requests_are_dropped(released):
    with serving(released, 1) as (_, http):
        for connection in [send(http, data) for data in UNFINISHED]:
            with connection, connection.makefile("rb") as answers:
                assert answers.read().count(b"HTTP/1.1") <= 1
        assert http.get("/recommend?user_id=1").status_code == 200


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143), ("SIGHUP", 143)])
def test_a_signal_stops_the_server_past_unfinished_requests(released, tmp_path, monkeypatch, name, status):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    with serving(released, 3600) as (process, http):
        with pytest.raises(ConnectionError), send(http, HEAD + b"Long: ") as endless:
            endless.sendall(b"x" * 50_000_000)
        connections = [send(http, data) for data in UNFINISHED]
        assert http.get("/health").status_code == 200
        assert list(tmp_path.glob("temporary/**/recsys-*"))
        assert "Invalid HTTP request" in process.stderr.readline()
        process.send_signal(getattr(signal, name))
        assert (process.wait(60), process.stderr.read()) == (status, "")
    for connection in connections:
        connection.close()
    assert not list(tmp_path.glob("temporary/**/recsys-*"))
