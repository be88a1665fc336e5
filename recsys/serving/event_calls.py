"""The calls that bring events. Those that wait together share one statement and one write to disk."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from recsys.requests.new_rows import NewRows
from recsys.serving.waiting import MOST_WAITING
from recsys.serving.writes import Writes
from recsys.warehouse import BusyError

# A longer call gains nothing from company.
FEW_EVENTS, MOST_TOGETHER = 100, 64


class _Call(NamedTuple):
    events: Any
    answer: Future[int]

    @property
    def is_short(self) -> bool:
        return isinstance(self.events, list) and len(self.events) <= FEW_EVENTS


class EventCalls:
    """It has a thread of its own, so that events keep their order and never wait behind other writes."""

    def __init__(self, writes: Writes, base: Callable[[], str]) -> None:
        self._writes, self._base = writes, base
        self._calls: deque[_Call] = deque()
        self._thread = ThreadPoolExecutor(1)

    def close(self) -> None:
        """Answer what is waiting, then stop."""
        self._thread.shutdown()

    def add(self, events: NewRows) -> Future[int]:
        if len(self._calls) >= MOST_WAITING:
            raise BusyError(f"{MOST_WAITING} calls are waiting. Try again shortly.")
        self._calls.append(call := _Call(events, Future()))
        self._thread.submit(self._answer_next)
        return call.answer

    def _answer_next(self) -> None:
        calls = self._take()
        if len(calls) > 1 and (kept := self._judged_together(calls)):
            with _failing(calls):
                self._writes.store(kept)
                for call in calls:
                    call.answer.set_result(len(call.events))
        else:
            for call in calls:
                with _failing([call]):
                    call.answer.set_result(self._writes.add_events(call.events, self._base()))

    def _take(self) -> list[_Call]:
        """The oldest call, and those after it that can join it."""
        calls: list[_Call] = []
        while self._calls and len(calls) < MOST_TOGETHER:
            if calls and not (calls[0].is_short and self._calls[0].is_short):
                break
            if (call := self._calls.popleft()).answer.set_running_or_notify_cancel():
                calls.append(call)
        return calls

    def _judged_together(self, calls: list[_Call]) -> list[dict[str, Any]]:
        """Nothing if any event is refused or ignored, since each call must hear only of its own."""
        with suppress(BaseException):
            kept = self._writes.judged([call.events for call in calls], self._base())
            if len(kept) == sum(len(call.events) for call in calls):
                return kept
        return []


@contextmanager
def _failing(calls: list[_Call]) -> Iterator[None]:
    """Give the block's error to these callers."""
    try:
        yield
    except BaseException as error:  # noqa: BLE001 (a Polars panic is no Exception, and its caller is waiting)
        for call in calls:
            call.answer.set_exception(error)
