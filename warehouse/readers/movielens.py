"""Stages MovieLens-1M, from its folder or zip, in the `incoming` schema."""

import hashlib
import zipfile
from pathlib import Path

import duckdb
import polars as pl

from recsys.warehouse.errors import RecsysError
from recsys.warehouse.session import Session

FILES = ("ratings.dat", "movies.dat", "users.dat")


def read_movielens(session: Session, source: Path) -> None:
    folder = source
    if zipfile.is_zipfile(source):
        folder = session.scratch / "unzipped"
        with zipfile.ZipFile(source) as archive:
            archive.extractall(folder)
    paths = {name: next(folder.rglob(name), None) for name in FILES}
    found = {name: path for name, path in paths.items() if path}
    if len(found) < len(FILES):
        missing = ", ".join(name for name in FILES if name not in found)
        raise RecsysError(f"{source} is not a MovieLens-1M folder or zip: it has no {missing}.")
    try:
        session.run("load.movielens_1m", **{path.stem: str(path) for path in found.values()})
    except duckdb.InvalidInputException as error:
        raise RecsysError(f"Cannot read {source}: {str(error).partition('Possible')[0].strip()}") from error
    digests = [hashlib.sha256(path.read_bytes()).hexdigest() for path in found.values()]
    session.put("incoming.sources", pl.DataFrame({"source_name": list(found), "sha256": digests}))
