"""Erases users from the warehouse, its models, and whatever killed commands left behind."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl
from filelock import FileLock

from recsys.common import log
from recsys.models import ModelStore
from recsys.privacy.scrubbing import scrub, scrub_models
from recsys.warehouse import LockedError, RecsysError, Session, Warehouse
from recsys.warehouse.digests import stamps
from recsys.warehouse.engine import scratch
from recsys.warehouse.export import replacing
from recsys.warehouse.removal import own_sessions, remove_users, stored_spellings

_UNFINISHED = "unfinished"


def erase(warehouse: Warehouse, user_ids: Sequence[str]) -> None:
    """Each step can be repeated, so a second try finishes what a kill interrupted."""
    if not user_ids or not all(user_ids):
        raise RecsysError("Name at least one user to erase, and no empty id.")
    user_ids = stored_spellings(warehouse, user_ids)
    with warehouse.loading(), _turn(warehouse):
        state = _state_file(warehouse)
        is_second_try = state.exists() and state.read_text(encoding="utf-8") == _UNFINISHED
        sessions = own_sessions(warehouse, user_ids)
        # Once the events are gone, only this note tells a second try which sessions the models must lose.
        note = warehouse.folder / ".erasure-sessions"
        pending = [*sessions, *(json.loads(note.read_bytes()) if note.exists() else ())]
        if sessions:
            with replacing(note) as partial:
                partial.write_text(json.dumps(pending), encoding="utf-8")
        found = remove_users(warehouse, [*user_ids, *sessions])
        _set_state(warehouse, _UNFINISHED)
        if sweep(warehouse, unclaimed=True):
            log.info("A running command has copies of the events. It drops them and these users as it ends")
        found |= scrub_models(ModelStore(warehouse.models), [*user_ids, *pending])
        note.unlink(missing_ok=True)
        warehouse.wipe_deleted_rows()
        _set_state(warehouse, "finished")
    if not is_second_try and (unknown := [user for user in user_ids if user not in found]):
        who = f"the user {unknown[0]!r}" + (f" and {len(unknown) - 1:,} more" if unknown[1:] else "")
        message = f"Nothing is stored about {who}. Their events until now will be left out of later loads."
        if not found:
            raise RecsysError(message)
        log.info("%s", message)


def sweep(warehouse: Warehouse, *, unclaimed: bool = False) -> list[Path]:
    """Delete what killed commands left. Returns the folders that running ones use in the warehouse's."""
    scratch.sweep_temporary()
    places = [
        (scratch.DRAFT, warehouse.models),
        (scratch.DRAFT, warehouse.inbox.folder),
        (scratch.RAY, warehouse.folder),
        (scratch.REWRITE, warehouse.file.resolve().parent),
    ]
    return [used for kind, place in places for used in scratch.sweep(place, kind, unclaimed=unclaimed)]


class ErasureWatch:
    """Keeps the users who are erased during a training out of its model. Make it before the snapshot."""

    def __init__(self, warehouse: Warehouse) -> None:
        self._warehouse = warehouse
        self._stamp = stamps([_state_file(warehouse)])

    @contextmanager
    def publishing(self, snapshot: Session, draft: Path) -> Iterator[None]:
        """Scrub the draft. No erasure runs during the block, so the next one finds the published model."""
        with _turn(self._warehouse):
            if stamps([_state_file(self._warehouse)]) != self._stamp:
                # A user who was erased before the training and has come back is in both lists, and stays.
                earlier = snapshot.select("from meta.erased_in('features.users')")
                erased = self._erased_among(snapshot.select("select user_id from features.users"))
                scrub(draft, erased.join(earlier, earlier.columns, "anti")["user_id"].to_list())
            yield

    def _erased_among(self, users: pl.DataFrame) -> pl.DataFrame:
        with Session() as session:
            session.put("incoming.named_users", users)
            while True:
                try:
                    with self._warehouse.reading(session):
                        return session.select("from meta.erased_in('incoming.named_users')")
                except LockedError as error:
                    log.info("Waiting to see who was erased during the training: %s", error)


def _turn(warehouse: Warehouse) -> FileLock:
    # The lock file is empty, and every OS user who shares the warehouse must be able to open it.
    return FileLock(warehouse.folder / ".erasure.lock", mode=0o666)


def _state_file(warehouse: Warehouse) -> Path:
    return warehouse.folder / ".erasure"


def _set_state(warehouse: Warehouse, state: str) -> None:
    _state_file(warehouse).unlink(missing_ok=True)  # It may be another OS user's.
    _state_file(warehouse).write_text(state, encoding="utf-8")
