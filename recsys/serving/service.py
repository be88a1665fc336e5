"""Answers many callers at once, by putting their requests into shared batches."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import islice
from threading import Condition, Lock, Thread
from typing import Any, Self, TypeVar

from recsys.common.parallel import one_blas_thread
from recsys.evaluation.explain import Explanation
from recsys.pipeline.recommender import Recommender
from recsys.pipeline.similar import Likeness
from recsys.pipeline.stages import NO_RULES
from recsys.requests.request import Request, from_requests
from recsys.requests.rules import Rules
from recsys.serving.fleet import Fleet, Health
from recsys.warehouse.engine import limits
from recsys.warehouse.errors import RecsysError
from recsys.warehouse.store import Warehouse

T = TypeVar("T")

# Each has its own copy of the model, and beyond a few they wait for Python's interpreter lock.
DEFAULT_WORKERS = 2
MOST_WAITING = 1024
MOST_IN_BATCH = 256
# A batch costs little more than one request, so callers who were just answered are given time to ask again.
GATHER_SECONDS = 0.02


class BusyError(RecsysError):
    """Too many calls are waiting."""


@dataclass(frozen=True)
class Lists:
    model: str
    lists: list[list[dict[str, Any]]]
    """For each request, its rows of rank, item_id, title, score and, if recommended, sources."""


@dataclass(frozen=True, eq=False)
class _Job:
    """Some requests with their `k` and rules, or else any other `work`."""

    requests: Sequence[Request] = ()
    terms: tuple[int, Rules] = (0, NO_RULES)
    work: Callable[[Recommender], Any] | None = None
    answer: Future[Any] = field(default_factory=Future)


class Service:
    """Every method may be called from any thread, and returns at once."""

    def __init__(self, warehouse: Warehouse, model: str | None, workers: int | None) -> None:
        count = workers or min(DEFAULT_WORKERS, limits.threads())
        self._fleet = Fleet(warehouse, model, count)
        self._held = ExitStack()
        self._held.callback(self._fleet.close)
        self._held.enter_context(one_blas_thread())
        self._waiting: deque[_Job] = deque()
        self._changed, self._gathering = Condition(), Lock()
        self._in_progress = self._callers = 0
        self._is_closed = False
        self._workers = [Thread(target=self._work, daemon=True) for _ in range(count)]
        for worker in self._workers:
            worker.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Answer what is waiting, then stop."""
        with self._changed:
            self._is_closed = True
            self._changed.notify()
        for worker in self._workers:
            worker.join()
        self._held.close()

    def recommend(self, requests: Sequence[Request], k: int = 20, rules: Rules = NO_RULES) -> Future[Lists]:
        return self._submit(_Job(requests, (k, rules)))

    def similar(
        self, item: str, by: Likeness = "behaviour", k: int = 20, rules: Rules = NO_RULES
    ) -> Future[Lists]:
        return self._call(lambda own: Lists(own.model.name, [own.similar(item, by, k, rules).to_dicts()]))

    def explain(
        self, request: Request, item: str | None = None, k: int = 20, rules: Rules = NO_RULES
    ) -> Future[Explanation]:
        return self._call(lambda own: own.explain(from_requests([request]), item, k, rules))

    def check(self, rules: Rules) -> Future[None]:
        """Fails if the rules cannot be applied."""
        return self._call(lambda own: own.pipeline.ask_for(20, rules))

    def health(self) -> Health:
        return self._fleet.health()

    def _call(self, work: Callable[[Recommender], T]) -> Future[T]:
        return self._submit(_Job(work=work))

    def _submit(self, job: _Job) -> Future[Any]:
        with self._changed:
            if self._is_closed:
                raise RecsysError("The service is closed.")
            if len(self._waiting) >= MOST_WAITING:
                raise BusyError(f"{MOST_WAITING} calls are waiting. Try again shortly.")
            self._waiting.append(job)
            self._changed.notify()
        return job.answer

    def _work(self) -> None:
        while jobs := self._gather():
            with self._fleet.borrowed() as recommender:
                wanted = [job for job in jobs if job.answer.set_running_or_notify_cancel()]
                outcomes = _outcomes(recommender, wanted) if wanted else []
            with self._changed:
                self._callers = self._in_progress + len(self._waiting)
                self._in_progress -= len(jobs)
            for job, outcome in zip(wanted, outcomes, strict=True):
                settle = job.answer.set_exception if isinstance(outcome, Exception) else job.answer.set_result
                settle(outcome)

    def _gather(self) -> list[_Job]:
        """The oldest job, and this worker's share of those that can join its batch. Empty once closed."""
        with self._gathering, self._changed:
            self._changed.wait_for(lambda: self._waiting or self._is_closed)
            if not self._waiting:
                return []
            share = -(-max(self._callers, self._in_progress + len(self._waiting)) // len(self._workers))
            self._changed.wait_for(lambda: len(self._waiting) >= share, GATHER_SECONDS)
            jobs = [self._waiting.popleft()]
            room = 0 if jobs[0].work else MOST_IN_BATCH - len(jobs[0].requests)
            for job in list(self._waiting):
                if len(jobs) < share and 0 < len(job.requests) <= room and job.terms == jobs[0].terms:
                    self._waiting.remove(job)
                    jobs.append(job)
                    room -= len(job.requests)
            self._in_progress += len(jobs)
            return jobs


def _outcomes(recommender: Recommender, jobs: list[_Job]) -> list[Any]:
    """Each job's answer, or its error."""
    try:
        return [jobs[0].work(recommender)] if jobs[0].work else _lists(recommender, jobs)
    except BaseException as error:  # noqa: BLE001 (a Polars panic is no Exception, and must not end the worker)
        if len(jobs) == 1:
            return [error if isinstance(error, Exception) else RuntimeError(repr(error))]
    # One bad request must not fail the others.
    return _outcomes(recommender, jobs[: len(jobs) // 2]) + _outcomes(recommender, jobs[len(jobs) // 2 :])


def _lists(recommender: Recommender, jobs: list[_Job]) -> list[Lists]:
    requests = [request for job in jobs for request in job.requests]
    rows = recommender.recommend(from_requests(requests), *jobs[0].terms)
    by_number = rows.drop("user_id").rows_by_key("request_id", named=True)
    lists = (by_number.get(str(number + 1), []) for number in range(len(requests)))
    return [Lists(recommender.model.name, list(islice(lists, len(job.requests)))) for job in jobs]
