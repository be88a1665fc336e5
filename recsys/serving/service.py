"""Answers many callers at once, takes their writes, and follows the warehouse and its scenarios."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime
from threading import BoundedSemaphore, Event, Thread
from typing import Any, Self

from recsys.common import one_blas_thread
from recsys.evaluation.explain import Explanation, explain
from recsys.pipeline.audience import audience
from recsys.pipeline.rows import MOST_ROWS, require_few
from recsys.privacy.erasing import erase
from recsys.requests import NO_RULES, Request, Requests, Rules, Terms
from recsys.requests.clock import utc
from recsys.requests.ids import Id, as_text, several
from recsys.requests.new_rows import NewRows
from recsys.serving.answers import Asked, Lists
from recsys.serving.arrivals import Arrivals
from recsys.serving.event_calls import EventCalls
from recsys.serving.lane import Lane
from recsys.serving.open_model import Copy, OpenModel, stamp_of
from recsys.serving.scenario_watch import ScenarioWatch
from recsys.serving.shown import KEEP_DAYS, ShownLog
from recsys.serving.waiting import MOST_WAITING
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
    """Why the latest events or model are not being served."""
    scenario_error: str | None
    """Why the latest scenarios.toml is not."""
    model_created_at: datetime | None
    waiting: int
    """The events, served lists, loads and runs that have not yet reached `warehouse.duckdb`."""


class Service:
    """Every method may be called from any thread, and returns at once."""

    def __init__(
        self,
        warehouse: Warehouse,
        model: str | None,
        workers: int = 1,
        share: float = 1,
        max_k: int = MAX_K,
        keep_days: float = KEEP_DAYS,
    ) -> None:
        """Each of the `workers` has a thread and a copy. Together they use this `share` of the limits."""
        self._warehouse, self._workers, self._share, self._max_k = warehouse, workers, share, max_k
        self._arrivals, self._shown = Arrivals(warehouse.inbox), ShownLog(warehouse.inbox, keep_days)
        self._writes = Writes(warehouse, self._current_session)
        self._reload_error: str | None = None
        self._waiting, self._closing = 0, Event()
        self._places = BoundedSemaphore(MOST_WAITING)
        self._lanes: dict[str | None, Lane] = {}
        with ExitStack() as stack:
            stack.callback(self._close_lanes)
            self._main = self._lanes[None] = self._new_lane(model)
            self._scenarios = ScenarioWatch(warehouse.folder, self.check)
            stack.enter_context(one_blas_thread())
            stack.enter_context(warehouse.inbox.kept_open())
            for job in (self._watch, self._keep_records):
                thread = Thread(target=job, daemon=True)
                thread.start()
                stack.callback(thread.join)
            stack.callback(self._closing.set)
            self._events = EventCalls(self._writes, lambda: self._main.models[0].copy.stamp[0])
            stack.callback(self._events.close)
            pools = [stack.enter_context(ThreadPoolExecutor(size)) for size in (1, MOST_ROWS)]
            self._for_writes, self._for_rows = pools
            self._held = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Answer what is waiting, then stop."""
        self._held.close()
        self._shown.flush()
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
        if not (asked := [self._asked(own, k, rules) for own in requests]):
            raise RecsysError("There are no requests to answer.")
        if distinct:
            require_few(len(asked))
            if any(own.whole is not own.request for own in asked):
                raise RecsysError("Distinct lists have no pages. Ask for longer ones.")
            return self._submit(self._for_rows, lambda: self._distinct(asked))
        if len({own.model for own in asked}) > 1:
            return self._submit(self._for_rows, lambda: self._mixed(asked))
        return self._lists(asked)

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
        asked = self._asked(request, k, rules)
        return self._call(
            lambda copy: explain(copy.pipeline, Requests.of([asked.request]), item), asked.model
        )

    def check(self, rules: Rules, model: str | None = None) -> None:
        """Raise an error if the rules do not fit the items. It opens the model, and waits."""
        if model not in self._lanes:
            self._lanes[model] = self._new_lane(model)
        with self._lanes[model].models[0].borrowed(self._arrivals.poll()) as copy:
            copy.pipeline.rules.check(rules)

    def add_events(self, events: NewRows) -> Future[int]:
        return self._events.add(events)

    def update_items(self, items: NewRows) -> Future[dict[str, int]]:
        return self._submit(self._for_writes, lambda: self._writes.update_items(items))

    def remove_users(self, users: Sequence[Id]) -> Future[None]:
        def erase_and_reopen() -> None:
            self._shown.flush()
            try:
                erase(self._warehouse, list(dict.fromkeys(map(as_text, several(users)))))
            finally:
                for model in self._open_models():
                    model.reopen_if_stale()

        return self._submit(self._for_writes, erase_and_reopen)

    def health(self) -> Health:
        served = self._main.models[0].copy
        model, totals = served.pipeline.trained, served.totals
        return Health(
            served.pipeline.model_name,
            totals["events"],
            totals["last_at"],
            self._reload_error,
            self._scenarios.error,
            model.manifest.created_at if model else None,
            self._waiting,
        )

    def _asked(self, request: Request, k: int | None, rules: Rules) -> Asked:
        call, default = Request(k=k, rules=rules), min(Terms().k, self._max_k)
        asked = Asked.of(self._scenarios.scenarios, request, call, default)
        length = asked.request.k or 0
        # Every given item is ranked, however many there are.
        if length > self._max_k and not asked.request.rules.given:
            raise RecsysError(f"k is {length:,}, and this server allows {self._max_k:,}.")
        if length < 1:
            raise RecsysError(f"k must be from 1 to {MAX_K}, not {length}.")
        return asked

    def _lists(self, asked: Sequence[Asked]) -> Future[Lists]:
        return self._lanes[asked[0].model].lists(asked)

    def _distinct(self, asked: Sequence[Asked]) -> Lists:
        parts: list[Lists] = []
        for own in asked:
            shown = [row["item_id"] for part in parts for row in part.lists[0]]
            parts.append(self._lists([own.without(shown)]).result())
        return Lists.joined(parts)

    def _mixed(self, asked: Sequence[Asked]) -> Lists:
        """Each model's requests still share a batch, since they wait together."""
        return Lists.joined([answer.result() for answer in [self._lists([own]) for own in asked]])

    def _call[T](self, work: Callable[[Copy], T], model: str | None = None) -> Future[T]:
        return self._lanes[model].call(work)

    def _submit[T](self, executor: ThreadPoolExecutor, work: Callable[[], T]) -> Future[T]:
        if not self._places.acquire(blocking=False):
            raise BusyError(f"{MOST_WAITING} calls are waiting. Try again shortly.")
        answer = executor.submit(work)
        answer.add_done_callback(lambda _: self._places.release())
        return answer

    @contextmanager
    def _current_session(self) -> Iterator[Session]:
        with self._main.models[0].borrowed(self._arrivals.poll()) as copy:
            yield copy.pipeline.session

    def _new_lane(self, model: str | None) -> Lane:
        share = self._share / self._workers
        models = [OpenModel(self._warehouse, model, share, warm=True) for _ in range(self._workers)]
        return Lane(models, self._shown, self._arrivals)

    def _open_models(self) -> list[OpenModel]:
        return [model for lane in list(self._lanes.values()) for model in lane.models]

    def _close_lanes(self) -> None:
        for lane in self._lanes.values():
            lane.close()
        self._writes.close()

    def _keep_records(self) -> None:
        """It has its own thread, so that a long reload holds none back."""
        while not self._closing.wait(POLL_SECONDS):
            self._shown.flush()

    def _watch(self) -> None:
        failed_stamp, retry_at = None, 0.0
        items: object = None
        while not self._closing.wait(POLL_SECONDS):
            try:
                # This comes a round after the scenarios changed, when no request is still on its way there.
                for name in self._lanes.keys() - self._scenarios.scenarios.models() - {None}:
                    self._lanes.pop(name).close()
                self._warehouse.dispatch_courier()
                state, stamp = self._warehouse.inbox.state(), stamp_of(self._warehouse)
                earlier, items = items, (state.last_load, stamp)
                self._waiting = state.waiting_events + state.waiting_loads
                self._scenarios.follow(items_changed=items != earlier)
                if stamp != failed_stamp or time.monotonic() > retry_at:
                    failed_stamp, retry_at = stamp, time.monotonic() + RETRY_SECONDS
                    if any([model.reopen_if_stale() for model in self._open_models()]):  # noqa: C419 (all of them)
                        log.info(
                            "Now serving %s on %s events", self.health().model, f"{self.health().events:,}"
                        )
                    failed_stamp = None
                self._catch_up()
                self._reload_error = self._reload_error if failed_stamp else None
            except Exception as error:  # noqa: BLE001 (the earlier copies go on serving)
                if str(error) != self._reload_error:
                    log.warning("Still serving the earlier events and model: %s", error)
                self._reload_error = str(error)

    def _catch_up(self) -> None:
        for lane in self._lanes.values():
            lane.kept.prune()
        for model in self._open_models():
            with model.borrowed(self._arrivals.poll()) as copy:
                copy.tidy()
