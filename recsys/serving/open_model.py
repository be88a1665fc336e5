"""Recommenders that stay open. They read a private copy of the warehouse, so they block no writer."""

import shutil
import weakref
from contextlib import ExitStack

from recsys.models.folder import ModelStore
from recsys.pipeline.recommender import Recommender
from recsys.warehouse.engine.session import Session
from recsys.warehouse.store import Warehouse


def stamp(warehouse: Warehouse) -> object:
    """A value that changes with the warehouse or its models."""
    return warehouse.stamp(), ModelStore(warehouse.models).stamp()


class Resident:
    def __init__(self, warehouse: Warehouse, count: int = 1) -> None:
        self.stamp = stamp(warehouse)
        self._models = ModelStore(warehouse.models)
        self._open: dict[str | None, list[Recommender]] = {}
        with ExitStack() as stack:
            self._sessions = [stack.enter_context(Session(share=1 / count)) for _ in range(count)]
            stack.enter_context(warehouse.snapshot(*self._sessions))
            stack.callback(self._open.clear)
            self.close = weakref.finalize(self, stack.pop_all().close)

    def recommenders(self, name: str | None) -> list[Recommender]:
        """Those of the named model, or of the default one. Only one model is open at a time."""
        if name not in self._open:
            model = self._models.load(name)
            self._open.clear()
            copies = self._sessions[0].scratch / "models"
            try:
                model = model.copied_to(copies)
                self._open[name] = [_holding_its_files(Recommender(own, model)) for own in self._sessions]
            finally:
                # Files with no name are safe from a cleaner of old files, and keep no erased user on view.
                shutil.rmtree(copies, ignore_errors=True)
        return self._open[name]

    def has_lost_a_folder(self) -> bool:
        """Whether a cleaner has removed a temporary folder, which large queries spill into."""
        return not all(session.scratch.is_dir() for session in self._sessions)


def _holding_its_files(recommender: Recommender) -> Recommender:
    recommender.session.hold_mounts()
    _ = recommender.pipeline.context.retriever
    return recommender
