"""One served model: the calls that wait for it, the threads that answer them, and its kept lists."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from itertools import islice
from threading import Thread
from typing import Any

from recsys.serving.answers import Asked, Lists, whole_lists
from recsys.serving.arrivals import Arrivals
from recsys.serving.kept_lists import KeptList, KeptLists
from recsys.serving.open_model import Copy, OpenModel
from recsys.serving.shown import ShownLog
from recsys.serving.waiting import Job, Waiting


class Lane:
    def __init__(self, models: Sequence[OpenModel], shown: ShownLog, arrivals: Arrivals) -> None:
        """Each of the `models`, which are the same one, gets a thread."""
        self.models, self.kept, self._shown = models, KeptLists(), shown
        self._arrivals = arrivals
        self._waiting = Waiting(len(models))
        self._threads = [Thread(target=self._work, args=[own], daemon=True) for own in models]
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        """Answer what is waiting, then stop."""
        self._waiting.close()
        for thread in self._threads:
            thread.join()
        for model in self.models:
            model.close()

    def lists(self, asked: Sequence[Asked]) -> Future[Lists]:
        """They see what the inbox has for them by now. A batch looks there once, for all of its calls."""
        job, stamp = Job(asked), self.models[0].copy.stamp
        if _can_be_kept(asked) and (
            kept := self.kept.get(asked[0].whole, stamp, lambda: self._needed_by([job]))
        ):
            answer: Future[Lists] = Future()
            answer.set_result(self._pages(asked, [kept]))
            return answer
        return self._waiting.add(job)

    def call[T](self, work: Callable[[Copy], T]) -> Future[T]:
        return self._waiting.add(Job(work=work))

    def _needed_by(self, jobs: list[Job]) -> int:
        """The last entry of the inbox that these must see. Work other than lists sees all."""
        last = self._arrivals.poll()
        return max(
            (self._arrivals.needed_by(own.whole) for job in jobs for own in job.requests), default=last
        )

    def _work(self, model: OpenModel) -> None:
        while jobs := self._waiting.gather():
            wanted = [job for job in jobs if job.answer.set_running_or_notify_cancel()]
            outcomes = self._outcomes(model, wanted) if wanted else []
            self._waiting.finish(jobs)
            for job, outcome in zip(wanted, outcomes, strict=True):
                settle = job.answer.set_exception if isinstance(outcome, Exception) else job.answer.set_result
                settle(outcome)

    def _outcomes(self, model: OpenModel, jobs: list[Job]) -> list[Any]:
        """Each job's answer, or its error."""
        try:
            with model.borrowed(self._needed_by(jobs)) as copy:
                return [jobs[0].work(copy)] if jobs[0].work else self._lists(copy, jobs)
        except BaseException as error:  # noqa: BLE001 (a Polars panic is no Exception, and must not end the worker)
            if len(jobs) == 1:
                return [error if isinstance(error, Exception) else RuntimeError(repr(error))]
        # One bad request must not fail the others.
        return self._outcomes(model, jobs[: len(jobs) // 2]) + self._outcomes(model, jobs[len(jobs) // 2 :])

    def _lists(self, copy: Copy, jobs: list[Job]) -> list[Lists]:
        made = iter(whole_lists(copy, [own for job in jobs for own in job.requests]))
        wholes = [list(islice(made, len(job.requests))) for job in jobs]
        for job, own in zip(jobs, wholes, strict=True):
            if _can_be_kept(job.requests):
                self.kept.put(job.requests[0].whole, own[0])
        return [self._pages(job.requests, own) for job, own in zip(jobs, wholes, strict=True)]

    def _pages(self, asked: Sequence[Asked], wholes: Sequence[KeptList]) -> Lists:
        parts = []
        for own, whole in zip(asked, wholes, strict=True):
            rows, token = own.bookmark.page_of(whole.items, own.request, whole.as_of)
            recommendation_id = self._shown.note(own, whole.model, rows)
            parts.append(Lists(whole.model, [rows], [token], [recommendation_id], [own.slot.variant]))
        return Lists.joined(parts)


def _can_be_kept(asked: Sequence[Asked]) -> bool:
    return len(asked) == 1 and not asked[0].bookmark.shown
