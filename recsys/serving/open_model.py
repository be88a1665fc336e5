"""Keeps a model open on a private copy of the warehouse, which follows the inbox and blocks no writer."""

import shutil
import time
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from threading import Lock

from recsys.models import ModelStore
from recsys.pipeline import Pipeline, UnmetRuleError
from recsys.requests import Request, Requests
from recsys.warehouse import Session, Warehouse
from recsys.warehouse.live.folding import fold, position_of

# Folded rows take memory until a checkpoint writes them to the copy's file.
CHECKPOINT_SECONDS = 30


class Copy:
    """A pipeline on the warehouse as it was copied, and on the inbox's entries up to `position`."""

    def __init__(self, warehouse: Warehouse, name: str | None, share: float, *, warm: bool) -> None:
        self._warehouse, self.stamp = warehouse, stamp_of(warehouse)
        self._has_gap, self._checkpointed_at = False, time.monotonic()
        with ExitStack() as stack:
            session = stack.enter_context(Session(share))
            self._folder = stack.enter_context(warehouse.snapshot(session, with_records=False))
            store = ModelStore(warehouse.models)
            has_model = name is not None or bool(store.names())
            model = store.load(name).copied_to(session.scratch / "models") if has_model else None
            self.pipeline, self.position = Pipeline(session, model), position_of(session)
            session.hold_mounts()
            if model:
                _ = self.pipeline.context.retriever
            if model and warm:
                user = session.select("select user_id from features.users where user_key = 1").item()
                with suppress(UnmetRuleError):
                    self.pipeline.answer(Requests.of([Request(user)]))
            self.totals = self.pipeline.intake.totals
            # Open files with no name are safe from a cleaner, and keep no erased user on view.
            shutil.rmtree(session.scratch / "models", ignore_errors=True)
            self.close = weakref.finalize(self, stack.pop_all().close)

    def is_stale(self) -> bool:
        """Whether only a new copy can be up to date."""
        # Large queries spill into the temporary folder, which a cleaner of old files may have removed.
        is_whole = self._folder.is_dir() and self._warehouse.inbox.state().dropped <= self.position
        return self._has_gap or not is_whole or self.stamp != stamp_of(self._warehouse)

    def catch_up(self) -> None:
        session, state = self.pipeline.session, self._warehouse.inbox.state()
        had_gap = self._has_gap or state.dropped > self.position or not self._folder.is_dir()
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
        self._has_gap = True  # Unless the fold ends well.
        folded = fold(session, self._warehouse.inbox, state.last, with_records=False)
        self.pipeline.follow(folded.changed)
        self.position, self.totals = folded.position, self.pipeline.intake.totals
        self._has_gap = had_gap or bool(folded.faults)

    def tidy(self) -> None:
        if time.monotonic() > self._checkpointed_at + CHECKPOINT_SECONDS and self._folder.is_dir():
            self.pipeline.session.db.execute("checkpoint warehouse")
            self._checkpointed_at = time.monotonic()


class OpenModel:
    """Lends out its copy to one thread at a time."""

    def __init__(
        self, warehouse: Warehouse, name: str | None, share: float = 1, *, warm: bool = False
    ) -> None:
        """`warm` has a new pipeline answer a trial request before it takes over."""
        self._new_copy = partial(Copy, warehouse, name, share, warm=warm)
        self._turn, self._reopening = Lock(), Lock()
        self.copy = self._new_copy()

    def close(self) -> None:
        with self._turn:
            self.copy.close()

    def is_stale(self) -> bool:
        with self._turn:
            return self.copy.is_stale()

    def reopen_if_stale(self) -> bool:
        """Open a new copy beside the old one, which goes on serving until then, or if that fails."""
        with self._reopening:
            if not self.is_stale():
                return False
            fresh = self._new_copy()
            with self._turn:
                earlier, self.copy = self.copy, fresh
            earlier.close()
            return True

    @contextmanager
    def borrowed(self, position: int) -> Iterator[Copy]:
        """The copy, once it has the inbox's entries up to this position."""
        with self._turn:
            if self.copy.position < position:
                self.copy.catch_up()
            yield self.copy


def stamp_of(warehouse: Warehouse) -> tuple[str, object]:
    """A value that changes with the models, and with the warehouse other than by its inbox."""
    return warehouse.base(), ModelStore(warehouse.models).stamp()
