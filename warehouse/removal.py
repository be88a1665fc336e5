"""Removes a run, or a user's data, from the warehouse."""

from recsys.warehouse.errors import RecsysError
from recsys.warehouse.export import resolve_run
from recsys.warehouse.session import Session
from recsys.warehouse.store import Warehouse, install


def remove_run(warehouse: Warehouse, run_id: int) -> None:
    with Session() as session, warehouse.writing(session):
        session.run("load.remove_run", run_id=resolve_run(session, run_id))


def remove_user(session: Session, user_id: str) -> bool:
    """Inside `Warehouse.writing`, delete the user's rows and rebuild the features. Says if there were any."""
    if not session.query("load.user_rows", user_id=user_id).item():
        return False
    session.run("load.remove_user", user_id=user_id)
    if session.select("from raw.events limit 1").is_empty():
        raise RecsysError(
            f"All the stored events are those of {user_id!r}. Delete the warehouse folder instead."
        )
    install(session, ["features"])
    return True
