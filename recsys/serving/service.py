"""Answers many callers at once, by putting their requests into shared batches."""

import logging
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import islice
from threading import Condition, Event, Lock, Thread
from typing import Any, Self, TypeVar

from recsys.common import one_blas_thread
from recsys.evaluation.explain import Explanation, explain
from recsys.pipeline import Pipeline
from recsys.pipeline.rule_book import filter_of
from recsys.requests import NO_RULES, Likeness, Request, Requests, Rules, Terms, similar_to
from recsys.serving.open_model import OpenModel
from recsys.warehouse import RecsysError, Warehouse
from recsys.warehouse.engine import limits

T = TypeVar("T")

# Each has its own copy of the model, and beyond a few they wait for Python's interpreter lock.
DEFAULT_WORKERS = 2
MOST_WAITING = 1024
MOST_IN_BATCH = 256
# A batch costs little more than one request, so callers who were just answered are given time to ask again.
GATHER_SECONDS = 0.02
POLL_SECONDS = 1.0
# A reload that failed is tried again at the next change, or after this long.
RETRY_SECONDS = 120.0

log = logging.getLogger("recsys.service")


class BusyError(RecsysError):
    """Too many calls are waiting."""


@dataclass(frozen=True)
class Health:
    model: str
    events: int
    newest_event_at: datetime
    reload_error: str | None
    """Why the latest events or model are not being served yet."""


@dataclass(frozen=True)
class Lists:
    model: str
    lists: list[list[dict[str, Any]]]
    """For each request, its rows of rank, item_id, title, score and sources."""


@dataclass(frozen=True, eq=False)
class _Job:
    """Some requests with their `k` and rules, or else any other `work`."""

    requests: Sequence[Request] = ()
    terms: Terms = field(default_factory=Terms)
    work: Callable[[Pipeline], Any] | None = None
    answer: Future[Any] = field(default_factory=Future)


class Service:
    """Every method may be called from any thread, and returns at once."""

    def __init__(self, warehouse: Warehouse, model: str | None, workers: int | None) -> None:
        count = workers or min(DEFAULT_WORKERS, limits.threads())
        self._model = OpenModel(warehouse, model, count, warm=True)
        self._held = ExitStack()
        self._held.enter_context(one_blas_thread())
        self._waiting: deque[_Job] = deque()
        self._changed, self._gathering = Condition(), Lock()
        self._in_progress = self._callers = 0
        self._worker_count, self._closing = count, Event()
        self._reload_error: str | None = None
        self._threads = [Thread(target=job, daemon=True) for job in (self._watch, *[self._work] * count)]
        for thread in self._threads:
            thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Answer what is waiting, then stop."""
        with self._changed:
            self._closing.set()
            self._changed.notify()
        for thread in self._threads:
            thread.join()
        self._model.close()
        self._held.close()

    def recommend(self, requests: Sequence[Request], k: int = 20, rules: Rules = NO_RULES) -> Future[Lists]:
        return self._submit(_Job(requests, Terms(k, rules)))

    def similar(
        self, item: str, by: Likeness = "behaviour", k: int = 20, rules: Rules = NO_RULES
    ) -> Future[Lists]:
        return self.recommend([similar_to(item, by)], k, rules)

    def explain(
        self, request: Request, item: str | None = None, k: int = 20, rules: Rules = NO_RULES
    ) -> Future[Explanation]:
        return self._call(lambda own: explain(own, Requests.of([request], Terms(k, rules)), item))

    def check(self, rules: Rules) -> Future[list[int]]:
        """Fails if the rules' filters cannot be applied."""
        return self._call(lambda own: own.rules.pools_of([filter_of(rules)]))

    def health(self) -> Health:
        served = self._model.pipelines[0]
        summary = served.intake.summary
        return Health(served.model.name, summary["events"], summary["last_at"], self._reload_error)

    def _watch(self) -> None:
        failed_stamp, retry_at = None, 0.0
        while not self._closing.wait(POLL_SECONDS):
            try:
                stamp = self._model.current_stamp()
                if self._model.is_stale() and (stamp != failed_stamp or time.monotonic() > retry_at):
                    failed_stamp, retry_at = stamp, time.monotonic() + RETRY_SECONDS
                    self._model.follow()
                    failed_stamp, self._reload_error, health = None, None, self.health()
                    log.info("Now serving %s on %s events", health.model, f"{health.events:,}")
            except Exception as error:  # noqa: BLE001 (the earlier pipelines go on serving)
                if str(error) != self._reload_error:
                    log.warning("Still serving the earlier events and model: %s", error)
                self._reload_error = str(error)

    def _call(self, work: Callable[[Pipeline], T]) -> Future[T]:
        return self._submit(_Job(work=work))

    def _submit(self, job: _Job) -> Future[Any]:
        with self._changed:
            if self._closing.is_set():
                raise RecsysError("The service is closed.")
            if len(self._waiting) >= MOST_WAITING:
                raise BusyError(f"{MOST_WAITING} calls are waiting. Try again shortly.")
            self._waiting.append(job)
            self._changed.notify()
        return job.answer

    def _work(self) -> None:
        while jobs := self._gather():
            with self._model.borrowed() as pipeline:
                wanted = [job for job in jobs if job.answer.set_running_or_notify_cancel()]
                outcomes = _outcomes(pipeline, wanted) if wanted else []
            with self._changed:
                self._callers = self._in_progress + len(self._waiting)
                self._in_progress -= len(jobs)
            for job, outcome in zip(wanted, outcomes, strict=True):
                settle = job.answer.set_exception if isinstance(outcome, Exception) else job.answer.set_result
                settle(outcome)

    def _gather(self) -> list[_Job]:
        """The oldest job, and this worker's share of those that can join its batch. Empty once closed."""
        with self._gathering, self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closing.is_set())
            if not self._waiting:
                return []
            share = -(-max(self._callers, self._in_progress + len(self._waiting)) // self._worker_count)
            self._changed.wait_for(lambda: len(self._waiting) >= share, GATHER_SECONDS)
            jobs = [self._waiting.popleft()]
            room = 0 if jobs[0].work else MOST_IN_BATCH - len(jobs[0].requests)
            for job in list(self._waiting):
                if len(jobs) < share and 0 < len(job.requests) <= room:
                    self._waiting.remove(job)
                    jobs.append(job)
                    room -= len(job.requests)
            self._in_progress += len(jobs)
            return jobs


def _outcomes(pipeline: Pipeline, jobs: list[_Job]) -> list[Any]:
    """Each job's answer, or its error."""
    try:
        return [jobs[0].work(pipeline)] if jobs[0].work else _lists(pipeline, jobs)
    except BaseException as error:  # noqa: BLE001 (a Polars panic is no Exception, and must not end the worker)
        if len(jobs) == 1:
            return [error if isinstance(error, Exception) else RuntimeError(repr(error))]
    # One bad request must not fail the others.
    return _outcomes(pipeline, jobs[: len(jobs) // 2]) + _outcomes(pipeline, jobs[len(jobs) // 2 :])


def _lists(pipeline: Pipeline, jobs: list[_Job]) -> list[Lists]:
    requests = [
        replace(
            request, k=job.terms.k if request.k is None else request.k, rules=job.terms.rules & request.rules
        )
        for job in jobs
        for request in job.requests
    ]
    by_number = (
        pipeline.answer(Requests.of(requests, Terms())).drop("user_id").rows_by_key("request_id", named=True)
    )
    lists = (by_number.get(str(number + 1), []) for number in range(len(requests)))
    return [Lists(pipeline.model.name, list(islice(lists, len(job.requests)))) for job in jobs]
