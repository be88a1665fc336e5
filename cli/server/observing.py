"""Counts and times calls for Prometheus, and logs them as JSON if asked. Neither holds an id or a key."""

import json
import sys
import time
from collections.abc import Callable, Collection, Iterator
from datetime import UTC, datetime

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from recsys.serving.service import Health

SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class Metrics(Collector):
    """The counts of all of a server's processes, which share the folder PROMETHEUS_MULTIPROC_DIR."""

    def __init__(self, health: Callable[[], Health]) -> None:
        self._health, self._registry = health, CollectorRegistry()
        self.calls = Counter("recsys_calls", "Calls that were answered.", ["path", "status"], registry=None)
        self.seconds = Histogram(
            "recsys_call_seconds", "Time to answer.", ["path"], buckets=SECONDS, registry=None
        )
        self.events = Counter("recsys_events", "Events that were accepted.", registry=None)
        MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]
        self._registry.register(self)

    def text(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        health = self._health()
        yield GaugeMetricFamily("recsys_waiting", "Writes that wait in the inbox.", health.waiting)
        yield GaugeMetricFamily(
            "recsys_following", "1 while it follows the warehouse.", not health.reload_error
        )
        if health.model_created_at:
            age = (datetime.now(UTC) - health.model_created_at).total_seconds()
            yield GaugeMetricFamily(
                "recsys_model_age_seconds", "Time since the served model was trained.", age
            )


class Observer:
    """ASGI middleware. Any path but the known `paths` counts as `other`, so clients cannot add labels."""

    def __init__(self, app: ASGIApp, metrics: Metrics, paths: Collection[str], *, logs: bool) -> None:
        self._app, self._metrics, self._paths, self._logs = app, metrics, paths, logs

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start, status = time.perf_counter(), 500

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, noting)
        finally:
            path, seconds = (
                scope["path"] if scope["path"] in self._paths else "other",
                time.perf_counter() - start,
            )
            self._metrics.calls.labels(path, status).inc()
            self._metrics.seconds.labels(path).observe(seconds)
            if self._logs:
                line = {"time": datetime.now(UTC).isoformat(), "method": scope["method"], "path": path}
                sys.stdout.write(json.dumps(line | {"status": status, "ms": round(1000 * seconds, 2)}) + "\n")
                sys.stdout.flush()
