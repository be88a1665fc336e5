"""The calls that wait for a pipeline, and how they are dealt into shared batches."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from threading import Condition, Lock
from typing import Any

from recsys.serving.answers import Asked
from recsys.serving.open_model import Copy
from recsys.warehouse import BusyError, RecsysError

MOST_WAITING = 1024
MOST_IN_BATCH = 256
# A batch costs little more than one request, so callers who were just answered are given time to ask again.
GATHER_SECONDS = 0.02


@dataclass(frozen=True, eq=False)
class Job:
    """Some requests, each with its own `k` and rules, or else any other `work`."""

    requests: Sequence[Asked] = ()
    work: Callable[[Copy], Any] | None = None
    answer: Future[Any] = field(default_factory=Future)


class Waiting:
    def __init__(self, workers: int) -> None:
        self._jobs: deque[Job] = deque()
        self._changed, self._gathering = Condition(), Lock()
        self._workers, self._in_progress, self._callers, self._is_closed = workers, 0, 0, False

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify()

    def add(self, job: Job) -> Future[Any]:
        with self._changed:
            if self._is_closed:
                raise RecsysError("The service is closed.")
            if len(self._jobs) >= MOST_WAITING:
                raise BusyError(f"{MOST_WAITING} calls are waiting. Try again shortly.")
            self._jobs.append(job)
            self._changed.notify()
        return job.answer

    def gather(self) -> list[Job]:
        """The oldest job, and one worker's share of those that can join its batch. Empty once closed."""
        with self._gathering, self._changed:
            self._changed.wait_for(lambda: self._jobs or self._is_closed)
            if not self._jobs:
                return []
            share = -(-max(self._callers, self._in_progress + len(self._jobs)) // self._workers)
            self._changed.wait_for(lambda: len(self._jobs) >= share, GATHER_SECONDS)
            jobs = [self._jobs.popleft()]
            room = 0 if jobs[0].work else MOST_IN_BATCH - len(jobs[0].requests)
            for job in list(self._jobs):
                if len(jobs) < share and 0 < len(job.requests) <= room:
                    self._jobs.remove(job)
                    jobs.append(job)
                    room -= len(job.requests)
            self._in_progress += len(jobs)
            return jobs

    def finish(self, jobs: list[Job]) -> None:
        with self._changed:
            self._callers = self._in_progress + len(self._jobs)
            self._in_progress -= len(jobs)
