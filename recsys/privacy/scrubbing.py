"""Takes users out of the files of models, whether or not this release can load them."""

import json
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

from recsys.models.folder import MANIFEST_DIGEST_FILE, MANIFEST_FILE, ModelStore
from recsys.warehouse.digests import sha256

UNREADABLE = (pl.exceptions.PolarsError, pl.exceptions.PanicException)
_TABLES_OF_USERS = ("events", "users", "vocabulary")


def scrub_models(store: ModelStore, user_ids: Sequence[str]) -> set[str]:
    """Scrub every folder in `models/`, each in one swap. Returns the users that any of them named."""
    store.finish_swaps()
    found: set[str] = set()
    # Links come last, so that one to another model finds it clean and stays a link.
    for folder in sorted(store.folder.glob("[!.]*"), key=Path.is_symlink):
        if naming := _files_naming(folder, user_ids):
            found.update(*naming.values())
            with store.draft() as draft:
                shutil.copytree(folder, draft, dirs_exist_ok=True, ignore_dangling_symlinks=True)
                scrub(draft, user_ids)
                store.swap(draft, folder)
    return found


def scrub(draft: Path, user_ids: Sequence[str]) -> None:
    """Drop the rows that name these users, and bring the digests in the manifests up to date."""
    for file, named in _files_naming(draft, user_ids).items():
        if not named:
            file.unlink()
            continue
        digest, rows, rest = sha256(file), scan(file), file.with_suffix(".rest")
        rows.remove(_user_of(rows).is_in(named)).sink_parquet(rest)
        rest.replace(file)
        for folder in file.relative_to(draft).parents:
            _update_manifest(draft / folder, file, digest)


def scan(file: Path) -> pl.LazyFrame:
    return pl.scan_parquet(file, glob=False, hive_partitioning=False)


def _files_naming(folder: Path, user_ids: Sequence[str]) -> dict[Path, list[str]]:
    """The users that each table names. A table of users that cannot be read may name any, and lists none."""
    naming = {}
    for file in filter(Path.is_file, folder.rglob("*.parquet")):
        try:
            rows = scan(file)
            users = rows.select(user=_user_of(rows)).filter(pl.col("user").is_in(user_ids)).unique()
            if named := users.collect(engine="streaming")["user"].to_list():
                naming[file] = named
        except UNREADABLE:
            if file.stem in _TABLES_OF_USERS:
                naming[file] = []
    return naming


def _user_of(rows: pl.LazyFrame) -> pl.Expr:
    columns = rows.collect_schema()
    if "user_id" in columns:
        return pl.col("user_id").cast(pl.String)
    if "field_value" in columns:
        return pl.when(entity="user", field="user_id").then("field_value")
    return pl.lit(None, pl.String)


def _update_manifest(folder: Path, file: Path, earlier_digest: str) -> None:
    """Record the file's new digest, unless the file or the manifest was already damaged."""
    manifest, seal = folder / MANIFEST_FILE, folder / MANIFEST_DIGEST_FILE
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        content, name = json.loads(manifest.read_bytes()), file.relative_to(folder).as_posix()
        if content["files"][name] == earlier_digest and seal.read_text(encoding="utf-8") == sha256(manifest):
            content["files"][name] = sha256(file)
            manifest.write_text(json.dumps(content, indent=2), encoding="utf-8")
            seal.write_text(sha256(manifest), encoding="utf-8")
