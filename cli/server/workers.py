"""Runs further processes beside the server's own. They end with it, even if it is killed."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from threading import Event, Thread
from typing import Self

from recsys import RecsysError
from recsys.cli.signals import Signals

Serve = Callable[[Callable[[str], object]], None]
"""Serves until a signal comes, and calls its argument once it is ready."""

RESTART_SECONDS = 1.0


class Workers:
    def __init__(self, serve: Serve, count: int) -> None:
        self._serve, self._stopping = serve, Event()
        self._running = [self._start() for _ in range(count)]
        self._keeper = Thread(target=self._replace_the_dead, daemon=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        if self._keeper.is_alive():
            self._keeper.join()
        for process, _news in self._running:
            process.terminate()
        for process, _news in self._running:
            process.join()

    def wait_until_ready(self) -> None:
        for _, news in self._running:
            try:
                news.recv()
            except EOFError:
                raise RecsysError("A worker could not start. Try fewer --workers.") from None
        self._keeper.start()

    def _start(self) -> tuple[BaseProcess, Connection]:
        context = multiprocessing.get_context("spawn")
        news, teller = context.Pipe(duplex=False)
        process = context.Process(target=_work, args=(self._serve, teller))
        process.start()
        teller.close()
        return process, news

    def _replace_the_dead(self) -> None:
        while not self._stopping.wait(RESTART_SECONDS):
            # One that was told to stop has a positive code. Only a crash or a kill gives a negative one.
            self._running = [self._start() if (own[0].exitcode or 0) < 0 else own for own in self._running]


def _work(serve: Serve, teller: Connection) -> None:
    def end_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        wait([parent.sentinel])
        os.kill(os.getpid(), signal.SIGTERM)

    with Signals():
        Thread(target=end_with_parent, daemon=True).start()
        try:
            serve(teller.send)
        except RecsysError, BrokenPipeError:
            sys.exit(1)  # The server's own process meets the same fault and reports it, or is gone.
