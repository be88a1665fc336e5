"""Which model is live, and which were before it."""

import json
import os
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from recsys.warehouse import RecsysError

FILE_NAME = "live.json"


class Reign(NamedTuple):
    name: str
    created_at: datetime
    """That of the model, since a later one may take a deleted one's name."""


def read(models: Path) -> list[Reign]:
    """The live model comes last. There are none in a folder that release 0.1.0 wrote."""
    file = models / FILE_NAME
    try:
        listed = json.loads(file.read_bytes()) if file.exists() else []
        return [Reign(own["name"], datetime.fromisoformat(own["created_at"])) for own in listed]
    except (ValueError, KeyError, TypeError) as error:
        raise RecsysError(f"{file} is damaged. Delete it, then run `recsys promote NAME --force`.") from error


def write(models: Path, reigns: list[Reign]) -> None:
    """Call it under the lock of promotions."""
    listed, partial = (
        [{"name": name, "created_at": time.isoformat()} for name, time in reigns],
        models / ".live",
    )
    with partial.open("w", encoding="utf-8") as file:
        json.dump(listed, file, indent=2)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(models / FILE_NAME)
