"""`recsys serve` as a process of its own on loopback, and a client for it."""

import subprocess
import sys
import time
from contextlib import contextmanager

import httpx

from support.command import MAIN


@contextmanager
def serving(warehouse, *options, prelude=""):
    command = [
        sys.executable,
        "-P",
        "-c",
        f"{prelude}\n{MAIN}",
        "serve",
        "--port",
        "0",
        "--warehouse",
        warehouse,
        *options,
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            announcement = process.stderr.readline()
            assert " on http://127.0.0.1:" in announcement
            with httpx.Client(base_url=announcement.split()[3], timeout=60, trust_env=False) as client:
                yield client
        finally:
            process.terminate()
        assert "Traceback" not in process.stderr.read()


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)
