"""Turns Ctrl-C, SIGTERM and SIGHUP into one KeyboardInterrupt, so that every `with` block cleans up."""

import _thread
import gc
import signal
import socket
import sys
import time
from contextlib import suppress
from types import FrameType
from typing import Self

RETRY_SECONDS = 0.01
# A signal that is not handled after this long has found the main thread inside compiled code.
STUCK_SECONDS = 0.2
# A signal waits for these functions: a broken import can abort the process, and a removal would leave files.
UNBROKEN_FUNCTIONS = ("_find_and_load", "cleanup", "rmtree")


class Signals:
    """Within the block, a signal unwinds the program. It then exits with 128 plus the signal's number."""

    def __init__(self) -> None:
        self.received: int | None = None
        self._is_raised = self._is_over = False
        self._handlers = {signal.SIGINT: self._stop, signal.SIGTERM: self._stop}
        if sys.platform != "win32":
            self._handlers[signal.SIGHUP] = self._hang_up

    def __enter__(self) -> Self:
        self._alarm, self._bell = socket.socketpair()
        self._bell.setblocking(False)
        signal.set_wakeup_fd(self._bell.fileno(), warn_on_full_buffer=False)
        _thread.start_new_thread(self._interrupt_queries, ())
        for number, handler in self._handlers.items():
            if signal.getsignal(number) != signal.SIG_IGN:  # `nohup` must keep working.
                signal.signal(number, handler)
        return self

    def __exit__(self, *_: object) -> None:
        # What remains is the removal of temporary folders at exit, which must not be cut short.
        self._is_over = True
        for number in self._handlers:
            signal.signal(number, signal.SIG_IGN)
        # Libraries wrap an interruption in errors of their own, so the kind of error says nothing.
        if self.received:
            sys.exit(128 + self.received)

    def _interrupt_queries(self) -> None:
        """Python runs a handler only between its own instructions, so a long query must be stopped first."""
        while signal.getsignal(self._alarm.recv(1)[0]) not in self._handlers.values():
            pass  # Uvicorn has taken this signal, and lets its queries finish.
        while True:
            time.sleep(STUCK_SECONDS)
            if self.received or self._is_over:
                return
            _interrupt_sessions()

    def _hang_up(self, number: int, frame: FrameType | None) -> None:
        # While Uvicorn runs, it has its own handler for SIGTERM, and none for SIGHUP.
        signal.raise_signal(signal.SIGTERM)

    def _stop(self, number: int, frame: FrameType | None) -> None:
        is_cleaning_up = self._is_raised and sys.exception() is not None
        if self._is_over or is_cleaning_up:
            return
        self.received = self.received or number
        if _must_finish(frame):
            _repeat_soon(number)
            return
        # Python drops an exception that is raised inside a finaliser, and only prints it.
        sys.unraisablehook = lambda _: None if self._is_over else _repeat_soon(number)
        self._is_raised = True
        raise KeyboardInterrupt


def _interrupt_sessions() -> None:
    from duckdb import ConnectionException

    from recsys.warehouse import Session

    for session in [found for found in gc.get_objects() if type(found) is Session]:
        with suppress(AttributeError, ConnectionException):  # It is not open yet, or no longer.
            session.db.interrupt()


def _must_finish(frame: FrameType | None) -> bool:
    while frame and frame.f_code.co_name not in UNBROKEN_FUNCTIONS:
        frame = frame.f_back
    return frame is not None


def _repeat_soon(number: int) -> None:
    def repeat() -> None:
        time.sleep(RETRY_SECONDS)
        _thread.interrupt_main(signal.Signals(number))

    # The `threading` module is avoided, since it takes locks that the interrupted code may hold.
    _thread.start_new_thread(repeat, ())
