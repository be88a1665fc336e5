"""Keeps a model open on a private copy of the warehouse, so that it blocks no writer."""

import shutil
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from threading import Condition

from recsys.models import ModelStore
from recsys.pipeline import Pipeline, UnmetRuleError
from recsys.requests import Request, Requests, Terms
from recsys.warehouse import Session, Warehouse


class OpenModel:
    """Lends out `size` pipelines. When the warehouse or its models change, `follow` replaces them."""

    def __init__(self, warehouse: Warehouse, name: str | None, size: int = 1, *, warm: bool = False) -> None:
        """`warm` has new pipelines answer a trial request before they take over."""
        self._warehouse, self._name, self._size, self._warm = warehouse, name, size, warm
        self._returned = Condition()
        self.stamp = self.current_stamp()
        self.pipelines, self.close = self._open()
        self._idle = list(self.pipelines)

    def current_stamp(self) -> object:
        """A value that changes with the warehouse or its models."""
        return self._warehouse.stamp(), ModelStore(self._warehouse.models).stamp()

    def is_stale(self) -> bool:
        # Large queries spill into the temporary folders, which a cleaner of old files may have removed.
        has_folders = all(pipeline.session.scratch.is_dir() for pipeline in self.pipelines)
        return self.stamp != self.current_stamp() or not has_folders

    def follow(self) -> None:
        """Open new pipelines beside the old ones, which go on serving if that fails."""
        stamp = self.current_stamp()
        pipelines, close = self._open()
        close_earlier, leaving = self.close, self._idle
        with self._returned:
            self.stamp, self.pipelines, self.close, self._idle = stamp, pipelines, close, list(pipelines)
            self._returned.wait_for(lambda: len(leaving) == self._size)
        close_earlier()

    @contextmanager
    def borrowed(self) -> Iterator[Pipeline]:
        """No more threads may borrow at once than there are pipelines."""
        with self._returned:
            idle = self._idle
            pipeline = idle.pop()
        try:
            yield pipeline
        finally:
            with self._returned:
                idle.append(pipeline)
                self._returned.notify()

    def _open(self) -> tuple[list[Pipeline], Callable[[], object]]:
        with ExitStack() as stack:
            sessions = [stack.enter_context(Session(share=1 / self._size)) for _ in range(self._size)]
            stack.enter_context(self._warehouse.snapshot(*sessions))
            model = (
                ModelStore(self._warehouse.models).load(self._name).copied_to(sessions[0].scratch / "models")
            )
            pipelines = [Pipeline(session, model) for session in sessions]
            for pipeline in pipelines:
                pipeline.session.hold_mounts()
                _ = pipeline.context.retriever
                if self._warm:
                    user = pipeline.session.select(
                        "select user_id from features.users where user_key = 1"
                    ).item()
                    with suppress(UnmetRuleError):
                        pipeline.answer(Requests.of([Request(user)], Terms()))
            # Open files with no name are safe from a cleaner, and keep no erased user on view.
            shutil.rmtree(model.folder, ignore_errors=True)
            return pipelines, weakref.finalize(self, stack.pop_all().close)
