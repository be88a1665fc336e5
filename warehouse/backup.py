"""Copies a warehouse's database, with all that waits in its inbox, while others go on using it."""

from pathlib import Path

from recsys.warehouse import Session, Warehouse, literal
from recsys.warehouse.store import STORAGE_VERSION


def copy_database(warehouse: Warehouse, folder: Path) -> None:
    file = folder / warehouse.file.name
    with Session() as session, warehouse.reading(session):
        session.db.execute(f"attach {literal(file)} as backup (storage_version {literal(STORAGE_VERSION)})")
        session.db.execute("copy from database warehouse to backup; detach backup")
    file.chmod(warehouse.file.stat().st_mode & 0o777)
