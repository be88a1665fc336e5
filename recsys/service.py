"""Answers many callers at once: their requests share batches, and new events and models arrive unnoticed."""

import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from itertools import islice
from queue import Empty, Queue
from threading import Event, Thread
from typing import Any, Self, TypeVar

from recsys.asking import Request, from_requests
from recsys.explain import Explanation
from recsys.pipeline import NO_RULES
from recsys.recommender import Recommender
from recsys.resident import Resident, stamp
from recsys.rules import Rules
from recsys.similar import Likeness
from recsys.warehouse.errors import RecsysError
from recsys.warehouse.store import Warehouse

T = TypeVar("T")
Rows = list[dict[str, Any]]

MOST_WAITING = 1024
MOST_IN_BATCH = 256
POLL_SECONDS = 1.0
# A batch costs little more than one request, so callers who were just answered are given time to ask again.
GATHER_SECONDS = 0.02

log = logging.getLogger("recsys.service")


class BusyError(RecsysError):
    """Too many calls are waiting."""


@dataclass(frozen=True)
class Lists:
    model: str
    lists: list[Rows]
    """For each request, its rows of rank, item_id, title, score and sources."""


@dataclass(frozen=True)
class Health:
    model: str
    events: int
    newest_event_at: datetime
    reload_error: str | None
    """Why the latest events or model are not being served yet."""


@dataclass(frozen=True)
class _Job:
    """Some requests, or else any other `work`."""

    requests: Sequence[Request] = ()
    terms: tuple[int, Rules] | None = None
    work: Callable[[Recommender], Any] | None = None
    answer: Future[Any] = field(default_factory=Future)


class Service:
    """One thread runs the pipeline, and another opens its successor when the warehouse or its models change."""

    def __init__(self, warehouse: Warehouse, model: str | None) -> None:
        self._warehouse, self._model = warehouse, model
        self._resident, self._recommender = self._open()
        self._reload_error: str | None = None
        self._jobs: Queue[_Job | None] = Queue()
        self._closing = Event()
        self._watcher, self._worker = (Thread(target=run, daemon=True) for run in (self._watch, self._work))
        self._watcher.start()
        self._worker.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Answer what is waiting, then stop."""
        self._closing.set()
        self._watcher.join()
        self._jobs.put(None)
        self._worker.join()
        self._resident.close()

    def recommend(self, requests: Sequence[Request], k: int = 20, rules: Rules = NO_RULES) -> Future[Lists]:
        return self._submit(_Job(requests, (k, rules)))

    def similar(
        self, item: str, by: Likeness = "behaviour", k: int = 20, rules: Rules = NO_RULES
    ) -> Future[Lists]:
        return self._call(lambda open: Lists(open.model.name, [open.similar(item, by, k, rules).to_dicts()]))

    def explain(
        self, request: Request, item: str | None = None, k: int = 20, rules: Rules = NO_RULES
    ) -> Future[Explanation]:
        return self._call(lambda open: open.explain(from_requests([request]), item, k, rules))

    def check(self, rules: Rules) -> Future[None]:
        """Fails if the rules cannot be applied."""
        return self._call(lambda open: open.pipeline.ask_for(20, rules))

    def health(self) -> Health:
        serving = self._recommender
        return Health(serving.model.name, serving.summary["events"], serving.summary["last_at"], self._reload_error)

    def _call(self, work: Callable[[Recommender], T]) -> Future[T]:
        return self._submit(_Job(work=work))

    def _submit(self, job: _Job) -> Future[Any]:
        if self._closing.is_set():
            raise RecsysError("The service is closed.")
        if self._jobs.qsize() >= MOST_WAITING:
            raise BusyError(f"{MOST_WAITING} calls are waiting. Try again shortly.")
        self._jobs.put(job)
        return job.answer

    def _work(self) -> None:
        callers = 1
        while jobs := self._gather(callers):
            pending = [job for job in jobs if job and job.answer.set_running_or_notify_cancel()]
            while pending:
                first = pending[0]
                alike = [job for job in pending if job is first or (first.terms and job.terms == first.terms)]
                self._answer(alike)
                pending = [job for job in pending if not job.answer.done()]
            if jobs[-1] is None:
                return
            callers = len(jobs) + self._jobs.qsize()

    def _gather(self, callers: int) -> list[_Job | None]:
        """Wait for a job, and then briefly for as many as there were callers at the last batch."""
        jobs = [self._jobs.get()]
        deadline = time.monotonic() + GATHER_SECONDS
        with suppress(Empty):
            while jobs[-1] and sum(len(job.requests) or 1 for job in jobs if job) < MOST_IN_BATCH:
                patience = deadline - time.monotonic() if len(jobs) < callers else 0
                jobs.append(self._jobs.get(timeout=max(patience, 0)))
        return jobs

    def _answer(self, jobs: list[_Job]) -> None:
        try:
            answers = [jobs[0].work(self._recommender)] if jobs[0].work else self._lists(jobs)
        except Exception as error:  # noqa: BLE001 (it is raised to the caller)
            if len(jobs) == 1:
                jobs[0].answer.set_exception(error)
            else:  # One bad request must not fail the others.
                self._answer(jobs[: len(jobs) // 2])
                self._answer(jobs[len(jobs) // 2 :])
        else:
            for job, answer in zip(jobs, answers, strict=True):
                job.answer.set_result(answer)

    def _lists(self, jobs: list[_Job]) -> list[Lists]:
        requests = [request for job in jobs for request in job.requests]
        k, rules = jobs[0].terms or (0, NO_RULES)
        rows = self._recommender.recommend(from_requests(requests), k, rules)
        by_number = rows.drop("user_id").rows_by_key("request_id", named=True)
        lists = (by_number.get(str(number + 1), []) for number in range(len(requests)))
        return [Lists(self._recommender.model.name, list(islice(lists, len(job.requests)))) for job in jobs]

    def _watch(self) -> None:
        served = self._resident.stamp
        while not self._closing.wait(POLL_SECONDS):
            if stamp(self._warehouse) == served:
                continue
            try:
                resident, recommender = self._open()
            except Exception as error:  # noqa: BLE001 (the old model goes on serving)
                if str(error) != self._reload_error:
                    log.warning("Still serving the earlier events and model: %s", error)
                self._reload_error = str(error)
                continue
            served = resident.stamp
            swap = _Job(work=partial(self._swap, resident, recommender))
            self._jobs.put(swap)
            swap.answer.result().close()
            log.info("Now serving %s on %s events", recommender.model.name, f"{recommender.summary['events']:,}")

    def _swap(self, resident: Resident, recommender: Recommender, _: Recommender) -> Resident:
        earlier = self._resident
        self._resident, self._recommender, self._reload_error = resident, recommender, None
        return earlier

    def _open(self) -> tuple[Resident, Recommender]:
        """A recommender that has read all of its model's files, which may be removed while it serves."""
        resident = Resident(self._warehouse)
        recommender = resident.recommender(self._model)
        recommender.session.load_mounted()
        user = recommender.session.select("select user_id from features.users where user_key = 1").item()
        with suppress(RecsysError):  # A strict diversity rule can fail for this user and not for others.
            recommender.recommend(from_requests([Request(user)]), 20, NO_RULES)
        return resident, recommender
