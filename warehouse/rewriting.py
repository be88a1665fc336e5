"""Copies a database into a new file, since deleted rows stay in the free blocks of the old one."""

import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

import duckdb

from recsys.warehouse import RecsysError, Session, literal
from recsys.warehouse.engine.scratch import REWRITE, Scratch


def rewrite(session: Session, file: Path) -> None:
    """Replace `file`, which is attached for writing as `warehouse`, and detach it."""
    file, db = file.resolve(), session.db
    tags = db.execute("select tags from duckdb_databases() where database_name = 'warehouse'").fetchall()
    version = tags[0][0]["storage_version"].removesuffix("+")
    # This empties the write-ahead log, which would otherwise be replayed into the new file.
    db.execute("checkpoint warehouse")
    with Scratch(REWRITE, file.parent) as folder:
        fresh = folder / file.name
        db.execute(f"attach {literal(fresh)} as fresh (storage_version {literal(version)})")
        try:
            db.execute("copy from database warehouse to fresh; checkpoint fresh")
            _copy_permissions(file, fresh)
            if sys.platform == "win32":  # There, an open file can be neither renamed nor replaced.
                db.execute("use memory; detach warehouse; detach fresh")
            fresh.replace(file)
        except (duckdb.ConstraintException, duckdb.CatalogException, duckdb.BinderException) as error:
            raise RecsysError(
                f"The rows are deleted, but {file} still has their bytes, because DuckDB cannot copy one of "
                f"your own tables into a new file: {error} Change or drop that table, then run this again."
            ) from error
        finally:
            # Closing the old file may delete the write-ahead log whose name both files share. The new file
            # is detached last, so that its lock keeps writers out until then.
            with suppress(duckdb.FatalException):
                db.execute("use memory; detach database if exists warehouse; detach database if exists fresh")


def _copy_permissions(source: Path, target: Path) -> None:
    if sys.platform != "win32":
        status = source.stat()
        # Any member may give a file to a group, but only root to another owner.
        for owner, group in (-1, status.st_gid), (status.st_uid, -1):
            with suppress(PermissionError):
                os.chown(target, owner, group)
    shutil.copystat(source, target)
    os.utime(target)
