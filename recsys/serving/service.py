"""Answers many callers at once, by putting their requests into shared batches, and takes their writes."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from threading import BoundedSemaphore, Event, Thread
from typing import Any, Self

from recsys.common import one_blas_thread
from recsys.evaluation.explain import Explanation, explain
from recsys.pipeline.audience import audience
from recsys.privacy.erasing import erase
from recsys.requests import NO_RULES, Request, Requests, Rules, Terms
from recsys.requests.clock import utc
from recsys.requests.ids import Id, as_text, several
from recsys.requests.new_rows import NewRows
from recsys.serving.answers import Asked, Lists, pages, whole_lists
from recsys.serving.arrivals import Arrivals
from recsys.serving.kept_lists import KeptLists
from recsys.serving.open_model import Copy, OpenModel, stamp_of
from recsys.serving.scenario_watch import ScenarioWatch
from recsys.serving.waiting import MOST_WAITING, Job, Waiting
from recsys.serving.writes import Writes
from recsys.settings import MAX_K
from recsys.warehouse import BusyError, RecsysError, Session, Warehouse

POLL_SECONDS = 1.0
# A reload that failed is tried again at the next change, or after this long.
RETRY_SECONDS = 120.0

log = logging.getLogger("recsys.service")


@dataclass(frozen=True)
class Health:
    model: str | None
    events: int
    newest_event_at: datetime
    reload_error: str | None
    """Why the latest events or model are not being served yet."""
    scenario_error: str | None
    """Why the latest scenarios.toml is not."""


class Service:
    """Every method may be called from any thread, and returns at once."""

    def __init__(
        self, warehouse: Warehouse, model: str | None, workers: int = 1, share: float = 1, max_k: int = MAX_K
    ) -> None:
        """Each of the `workers` has a thread and a copy. Together they use this `share` of the limits."""
        self._warehouse, self._kept, self._max_k = warehouse, KeptLists(), max_k
        self._arrivals, self._waiting = Arrivals(warehouse.inbox), Waiting(workers)
        self._models = [OpenModel(warehouse, model, share / workers, warm=True) for _ in range(workers)]
        self._scenarios = ScenarioWatch(warehouse.folder, self.check)
        self._writes = Writes(warehouse, self._current_session)
        # Events have a thread of their own, so that they never wait behind items or an erasure.
        self._for_events, self._for_others = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._places_for_writes = BoundedSemaphore(MOST_WAITING)
        self._held, self._closing = ExitStack(), Event()
        self._held.enter_context(one_blas_thread())
        self._held.enter_context(warehouse.inbox.kept_open())
        self._reload_error: str | None = None
        self._threads = [Thread(target=self._work, args=[own], daemon=True) for own in self._models]
        self._threads.append(Thread(target=self._watch, daemon=True))
        for thread in self._threads:
            thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Answer what is waiting, then stop."""
        self._for_events.shutdown()
        self._for_others.shutdown()
        self._closing.set()
        self._waiting.close()
        for thread in self._threads:
            thread.join()
        for model in self._models:
            model.close()
        self._writes.close()
        self._held.close()
        with Session() as session:
            self._warehouse.deliver(session)

    def recommend(
        self,
        requests: Sequence[Request],
        k: int | None = None,
        rules: Rules = NO_RULES,
        *,
        distinct: bool = False,
    ) -> Future[Lists]:
        """Lists of any kind. With `distinct`, an item is in no list after its first."""
        asked = [Asked.of(self._resolved(own, k, rules), own.page) for own in requests]
        self._arrivals.poll()
        position = max((self._arrivals.needed_by(own.whole) for own in asked), default=0)
        if distinct or not asked:
            if any(own.whole is not own.request for own in asked):
                raise RecsysError("Distinct lists have no pages. Ask for longer ones.")
            return self._call(lambda copy: pages(asked, whole_lists(copy, asked, distinct=True)))
        is_plain = len(asked) == 1 and not asked[0].bookmark.shown
        if is_plain and (kept := self._kept.get(asked[0].whole, self._models[0].copy.stamp, position)):
            answer: Future[Lists] = Future()
            answer.set_result(pages(asked, [kept]))
            return answer
        return self._waiting.add(Job(position, asked))

    def similar(
        self, item: Id | Sequence[Id], by: str | None = None, k: int | None = None, rules: Rules = NO_RULES
    ) -> Future[Lists]:
        return self.recommend([Request(kind="similar", items=list(several(item)), by=by)], k, rules)

    def audience(
        self, item: Id, k: int = 100, rules: Rules = NO_RULES, as_of: datetime | None = None
    ) -> Future[list[dict[str, Any]]]:
        rules = self._scenarios.scenarios.always & rules
        return self._call(
            lambda copy: audience(copy.pipeline, as_text(item), k, rules, utc(as_of)).to_dicts()
        )

    def explain(
        self, request: Request, item: str | None = None, k: int | None = None, rules: Rules = NO_RULES
    ) -> Future[Explanation]:
        requests = Requests.of([self._resolved(request, k, rules)])
        return self._call(lambda copy: explain(copy.pipeline, requests, item))

    def check(self, rules: Rules) -> None:
        """Raise an error if the rules do not fit the items. Unlike the other methods, it waits."""
        with self._models[0].borrowed(self._arrivals.poll()) as copy:
            copy.pipeline.rules.check(rules)

    def add_events(self, events: NewRows) -> Future[int]:
        base, _ = self._models[0].copy.stamp
        return self._write(self._for_events, lambda: self._writes.add_events(events, base))

    def update_items(self, items: NewRows) -> Future[dict[str, int]]:
        return self._write(self._for_others, lambda: self._writes.update_items(items))

    def remove_users(self, users: Sequence[Id]) -> Future[None]:
        def erase_and_reopen() -> None:
            try:
                erase(self._warehouse, list(dict.fromkeys(map(as_text, several(users)))))
            finally:
                for model in self._models:
                    model.reopen_if_stale()

        return self._write(self._for_others, erase_and_reopen)

    def health(self) -> Health:
        served = self._models[0].copy
        totals = served.totals
        errors = self._reload_error, self._scenarios.error
        return Health(served.pipeline.model_name, totals["events"], totals["last_at"], *errors)

    def _resolved(self, request: Request, k: int | None, rules: Rules) -> Request:
        call, default = Request(k=k, rules=rules), min(Terms().k, self._max_k)
        whole = self._scenarios.scenarios.resolved(request, call, default)
        # Every given item is ranked, however many there are.
        if (whole.k or 0) > self._max_k and not whole.rules.given:
            raise RecsysError(f"k is {whole.k:,}, and this server allows {self._max_k:,}.")
        if (whole.k or 0) < 1:
            raise RecsysError(f"k must be from 1 to {MAX_K}, not {whole.k}.")
        return whole

    @contextmanager
    def _current_session(self) -> Iterator[Session]:
        with self._models[0].borrowed(self._arrivals.poll()) as copy:
            yield copy.pipeline.session

    def _write[T](self, executor: ThreadPoolExecutor, write: Callable[[], T]) -> Future[T]:
        if not self._places_for_writes.acquire(blocking=False):
            raise BusyError(f"{MOST_WAITING} writes are waiting. Try again shortly.")
        answer = executor.submit(write)
        answer.add_done_callback(lambda _: self._places_for_writes.release())
        return answer

    def _call[T](self, work: Callable[[Copy], T]) -> Future[T]:
        return self._waiting.add(Job(self._arrivals.poll(), work=work))

    def _watch(self) -> None:
        failed_stamp, retry_at = None, 0.0
        items: object = None
        while not self._closing.wait(POLL_SECONDS):
            try:
                self._warehouse.dispatch_courier()
                self._kept.prune()
                earlier, items = items, (self._warehouse.inbox.state().last_load, self._models[0].copy.stamp)
                self._scenarios.follow(items_changed=items != earlier)
                stamp = stamp_of(self._warehouse)
                if stamp != failed_stamp or time.monotonic() > retry_at:
                    failed_stamp, retry_at = stamp, time.monotonic() + RETRY_SECONDS
                    reopened = [model.reopen_if_stale() for model in self._models]
                    failed_stamp, self._reload_error, health = None, None, self.health()
                    if any(reopened):
                        log.info("Now serving %s on %s events", health.model, f"{health.events:,}")
                for model in self._models:
                    with model.borrowed(self._arrivals.poll()) as copy:
                        copy.tidy()
            except Exception as error:  # noqa: BLE001 (the earlier copies go on serving)
                if str(error) != self._reload_error:
                    log.warning("Still serving the earlier events and model: %s", error)
                self._reload_error = str(error)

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
            with model.borrowed(max(job.position for job in jobs)) as copy:
                return [jobs[0].work(copy)] if jobs[0].work else self._lists(copy, jobs)
        except BaseException as error:  # noqa: BLE001 (a Polars panic is no Exception, and must not end the worker)
            if len(jobs) == 1:
                return [error if isinstance(error, Exception) else RuntimeError(repr(error))]
        # One bad request must not fail the others.
        return self._outcomes(model, jobs[: len(jobs) // 2]) + self._outcomes(model, jobs[len(jobs) // 2 :])

    def _lists(self, copy: Copy, jobs: list[Job]) -> list[Lists]:
        made = iter(whole_lists(copy, [own for job in jobs for own in job.requests], distinct=False))
        wholes = [list(islice(made, len(job.requests))) for job in jobs]
        for job, own in zip(jobs, wholes, strict=True):
            if len(own) == 1 and not job.requests[0].bookmark.shown:
                self._kept.put(job.requests[0].whole, own[0])
        return [pages(job.requests, own) for job, own in zip(jobs, wholes, strict=True)]
