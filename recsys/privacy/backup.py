"""Backs a warehouse up. No erasure runs meanwhile, so none is half in the copy."""

import shutil
from pathlib import Path

from recsys.requests.scenarios import FILE_NAME
from recsys.warehouse import RecsysError, Warehouse
from recsys.warehouse.backup import copy_database
from recsys.warehouse.destinations import refuse_warehouse_files
from recsys.warehouse.engine.scratch import DRAFT, Scratch, sweep


def back_up(warehouse: Warehouse, target: Path) -> None:
    """`target` becomes a warehouse folder in one rename, so a kill leaves no half of one."""
    warehouse.require_file()
    refuse_warehouse_files(target, warehouse)
    if target.exists():
        raise RecsysError(f"{target} exists, and a backup overwrites nothing. Name a new folder.")
    target.parent.mkdir(parents=True, exist_ok=True)
    sweep(target.parent, DRAFT)
    with Scratch(DRAFT, target.parent) as scratch, warehouse.loading():
        (folder := scratch / "backup").mkdir()
        shutil.copymode(warehouse.folder, folder)
        copy_database(warehouse, folder)
        if warehouse.models.exists():
            shutil.copytree(warehouse.models, folder / "models", ignore=shutil.ignore_patterns(f"{DRAFT}*"))
        if (warehouse.folder / FILE_NAME).exists():
            shutil.copy2(warehouse.folder / FILE_NAME, folder)
        folder.rename(target)
