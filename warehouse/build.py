"""Loads a source into the warehouse and rebuilds the features, all or nothing."""

from pathlib import Path
from typing import Any

from recsys.warehouse.errors import RecsysError
from recsys.warehouse.readers.movielens import read_movielens
from recsys.warehouse.session import Session
from recsys.warehouse.store import Warehouse, install
from recsys.warehouse.validation import validate


def build_features(warehouse: Warehouse, source: Path, *, replace: bool = False) -> dict[str, Any]:
    """Store `source` as the warehouse's log, and return the row of `features.summary`."""
    with Session() as session:
        read_movielens(session, source)
        with warehouse.writing(session, create=True):
            dropped = 0 if replace else session.query("load.dropped_events").item()
            if dropped:
                raise RecsysError(
                    f"This build would drop {dropped:,} stored events that {source} lacks. "
                    "Pass --replace to drop them, or build in another --warehouse."
                )
            session.run("load.replace")
            install(session, ["raw", "checks"])
            validate(session)
            install(session, ["features"])
            return session.row("features.summary")
