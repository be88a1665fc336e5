"""A recommender that stays open. It reads a private copy of the warehouse, so it blocks no writer."""

import weakref
from contextlib import ExitStack

from recsys.model_folder import ModelStore
from recsys.recommender import Recommender
from recsys.warehouse.session import Session
from recsys.warehouse.store import Warehouse


def stamp(warehouse: Warehouse) -> object:
    """A value that changes with the warehouse or its models."""
    return warehouse.stamp(), ModelStore(warehouse.models).stamp()


class Resident:
    def __init__(self, warehouse: Warehouse) -> None:
        self.stamp = stamp(warehouse)
        self._models = ModelStore(warehouse.models)
        self._open: tuple[str | None, Recommender] | None = None
        with ExitStack() as stack:
            self._session = stack.enter_context(Session())
            stack.enter_context(warehouse.snapshot(self._session))
            self.close = weakref.finalize(self, stack.pop_all().close)

    def recommender(self, model: str | None) -> Recommender:
        """That of the named model, or of the default one. Only one is open at a time."""
        if self._open is None or self._open[0] != model:
            self._open = None
            self._open = model, Recommender(self._session, self._models.load(model))
        return self._open[1]
