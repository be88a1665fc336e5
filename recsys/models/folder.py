"""Model folders: a manifest of every file, written once and checked on every load."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import BaseModel
from pydantic_core import from_json

from recsys.common import in_parallel, log
from recsys.common.arrays import vector_width
from recsys.models import succession
from recsys.settings import Settings
from recsys.warehouse import RecsysError, Session
from recsys.warehouse.digests import sha256, stamps
from recsys.warehouse.engine.scratch import DRAFT, Scratch

FORMAT_VERSION = 2
MANIFEST_FILE = "manifest.json"
MANIFEST_DIGEST_FILE = "manifest.sha256"
WITHOUT_AUDIT = shutil.ignore_patterns("audit")
_SET_ASIDE = ".replaced-"
_NAME = re.compile(r"\w[\w.-]{0,99}")


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    code_version: str
    created_at: datetime
    preset: str
    settings: Settings
    recall_from: str | None
    """The model whose recall stage this one reuses."""
    sources: list[dict[str, str]]
    fingerprint: str
    """The fingerprint of the events and splits (see features.summary) that the model was trained on."""
    learned_until: datetime
    sizes: dict[str, int]
    training: dict[str, Any]
    files: dict[str, str] = {}
    """The SHA-256 of every other file."""


@dataclass(frozen=True)
class Model:
    folder: Path
    manifest: Manifest
    origin: Path
    """The model's place in `models/`. `folder` is the same place, or a private copy without `audit/`."""
    promotion: str | None = None
    """For a model that has just been trained, whether it went live and why."""

    @property
    def name(self) -> str:
        return self.origin.name.removeprefix(_SET_ASIDE)

    @property
    def settings(self) -> Settings:
        return self.manifest.settings

    @property
    def reign(self) -> succession.Reign:
        return succession.Reign(self.name, self.manifest.created_at)

    def copied_to(self, parent: Path) -> Model:
        """Copy the files that recommending needs, and return the model that reads them there."""
        self.copy_parts(("recall", "ranker"), parent / self.name)
        return replace(self, folder=parent / self.name)

    def copy_parts(self, parts: tuple[str, ...], target: Path) -> None:
        """Copy the model's own files in these folders, and nothing that was left beside them."""
        for file in self.manifest.files:
            if file.partition("/")[0] in parts:
                (target / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(self.folder / file, target / file)

    def is_current(self, session: Session) -> bool:
        """Whether the warehouse's events and splits are still those that it was trained on."""
        query = "select fingerprint = meta.fingerprint_of(?) from features.summary"
        return bool(session.select(query, self.manifest.fingerprint).item())


class ModelStore:
    """The `models/` folder of a warehouse."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def names(self) -> list[str]:
        """The names of the folders, whether or not they hold a sound model."""
        names = {path.name.removeprefix(_SET_ASIDE) for path in self.folder.glob("*") if path.is_dir()}
        return sorted(filter(_NAME.fullmatch, names))

    def folder_of(self, name: str) -> Path:
        """Where a model is. If `swap` was killed between its renames, that is the folder it set aside."""
        folder, aside = self.folder / name, self.folder / f"{_SET_ASIDE}{name}"
        return aside if aside.exists() and not folder.exists() else folder

    def stamp(self) -> list[tuple[int, ...]]:
        """A value that changes when a model is added, replaced, renamed or removed, or gains a file."""
        return stamps(sorted([*self.folder.glob("[!.]*"), *self.folder.glob("[!.]*/*")]))

    def all(self) -> list[Model]:
        """Every model that can be loaded, oldest first. A notice names each other folder."""
        return list(self._sound([]))[::-1]

    def load(self, name: str | None, *, prefer_holdout: bool = False, whole: bool = False) -> Model:
        """The named model, or else the live one or the newest holdout one, with its files checked.

        Only training reads `audit/`, which grows with the log, so its digests are checked only if `whole`.
        """
        if name is not None:
            self.require(name)
            return _checked(self._read(name), whole=whole)
        faults: list[RecsysError] = []
        if model := next(self._sound(faults, prefer_holdout, whole=whole), None):
            return model
        if faults:
            raise faults[-1]
        raise RecsysError(f"There is no model in {self.folder}. Run `recsys train` first.")

    def require(self, name: str) -> None:
        if name not in self.names():
            hint = f"Choose from: {', '.join(self.names())}." if self.names() else "Run `recsys train` first."
            raise RecsysError(f"There is no model {name!r}. {hint}")

    def check_new_name(self, name: str) -> None:
        if not _NAME.fullmatch(name):
            raise RecsysError(
                f"{name!r} cannot name a model. Use up to 100 letters, digits, '.', '-' and '_'."
            )
        if self.folder_of(name).exists():
            raise RecsysError(
                f"A model named {name!r} exists and is never overwritten. Choose another --name."
            )

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """A hidden folder to train into. It is removed unless `publish` renames it."""
        self.folder.mkdir(exist_ok=True)
        with Scratch(DRAFT, self.folder) as parent:
            (parent / "model").mkdir()
            yield parent / "model"

    def publish(self, draft: Path, name: str | None, manifest: Manifest) -> Model:
        """Seal a draft and give it `name` or, if that is unset or was taken meanwhile, a numbered one."""
        manifest = _seal(draft, manifest)
        if name is None or self.folder_of(name).exists():
            stem = name or manifest.preset
            others = [*self.names(), *(path.name for path in self.folder.iterdir())]
            taken = (re.fullmatch(rf"{re.escape(stem)}-(\d+)", other) for other in others)
            name = f"{stem}-{max((int(match[1]) for match in taken if match), default=0) + 1}"
        folder = draft.rename(self.folder / name)
        return Model(folder, manifest, folder)

    def swap(self, draft: Path, folder: Path) -> None:
        """Put an edited copy in a folder's place. The earlier version is deleted with the draft."""
        aside = folder.rename(folder.with_name(_SET_ASIDE + folder.name))
        draft.rename(folder)
        aside.rename(draft)

    def finish_swaps(self) -> None:
        """Restore or delete the earlier versions that a kill during `swap` left behind."""
        for aside in self.folder.glob(f"{_SET_ASIDE}*"):
            original = aside.with_name(aside.name.removeprefix(_SET_ASIDE))
            if original.exists():
                self._discard(aside)
            else:
                aside.rename(original)

    def remove(self, name: str) -> None:
        self.require(name)
        # A version that `swap` set aside is deleted first, or a kill here would bring it back as the model.
        for folder in self.folder / f"{_SET_ASIDE}{name}", self.folder / name:
            if folder.exists():
                self._discard(folder)

    def _discard(self, folder: Path) -> None:
        with self.draft() as draft:
            folder.rename(draft.with_name("removed"))

    def _sound(
        self, faults: list[RecsysError], holdout: bool | None = None, *, whole: bool = False
    ) -> Iterator[Model]:
        """The models that pass their checks, newest first, beginning with those of the kind `holdout`.

        Unless a holdout model is wanted, the live one comes before all, and then those that were live.
        """

        @contextmanager
        def skipping(name: str) -> Iterator[None]:
            try:
                yield
            except RecsysError as fault:
                log.info("Skipped %s. %s", self.folder / name, fault)
                faults.append(fault)

        models = []
        for name in self.names():
            with skipping(name):
                models.append(self._read(name))
        places = {} if holdout is None else {own: n for n, own in enumerate(succession.read(self.folder), 1)}

        def preference(model: Model) -> tuple[object, ...]:
            place = 0 if holdout and model.settings.holdout else places.get(model.reign, 0)
            is_of_kind = model.settings.holdout == holdout
            return bool(holdout) and is_of_kind, place, is_of_kind, model.manifest.created_at

        models.sort(key=preference)
        for model in reversed(models):
            with skipping(model.name):
                yield _checked(model, whole=whole)

    def _read(self, name: str) -> Model:
        folder = self.folder_of(name)
        try:
            content = (folder / MANIFEST_FILE).read_bytes()
            version = from_json(content)["format_version"]
            if version > FORMAT_VERSION:
                raise RecsysError(
                    f"The model {name!r} has format version {version}, and this release reads up to version "
                    f"{FORMAT_VERSION}. Upgrade recsys."
                )
            if sha256(folder / MANIFEST_FILE) != (folder / MANIFEST_DIGEST_FILE).read_text(encoding="utf-8"):
                raise _damaged(name, f"{MANIFEST_FILE} was changed")
            return Model(folder, Manifest.model_validate_json(content), folder)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise _damaged(name, f"{MANIFEST_FILE} cannot be read") from error


def _seal(folder: Path, manifest: Manifest) -> Manifest:
    manifest = manifest.model_copy(update={"files": _digests(folder)})
    (folder / MANIFEST_FILE).write_text(manifest.model_dump_json(indent=2), encoding="utf-8")
    (folder / MANIFEST_DIGEST_FILE).write_text(sha256(folder / MANIFEST_FILE), encoding="utf-8")
    return manifest


def own_tables(recall_folder: Path) -> list[Path]:
    """The Parquet files of a recall model, without any that were put beside them after it was sealed."""
    tables, manifest = list(recall_folder.glob("*.parquet")), recall_folder.parent / MANIFEST_FILE
    if recall_folder.name != "recall" or not manifest.exists():
        return tables
    listed = from_json(manifest.read_bytes())["files"]
    return [table for table in tables if f"recall/{table.name}" in listed]


def _checked(model: Model, *, whole: bool) -> Model:
    def check(file: str) -> None:
        path = model.folder / file
        try:
            if not path.is_file():
                raise _damaged(model.name, f"{file} is missing")
            if (whole or not file.startswith("audit/")) and sha256(path) != model.manifest.files[file]:
                raise _damaged(model.name, f"{file} was changed")
        except OSError as error:
            raise _damaged(model.name, f"{file} cannot be read") from error

    in_parallel(check, list(model.manifest.files))
    _check_vectors(model)
    return model


def _check_vectors(model: Model) -> None:
    scan = partial(pl.scan_parquet, glob=False, hive_partitioning=False)
    items, vectors = (scan(model.folder / "recall" / f"{name}.parquet") for name in ("items", "item_vectors"))
    codes = items.select("item_code").collect()
    if not codes["item_code"].is_sorted() or not codes.equals(vectors.select("item_code").collect()):
        raise _damaged(model.name, "its item vectors are not in the order of its vocabulary")
    if vector_width(vectors) != model.settings.retriever.dimensions:
        raise _damaged(model.name, "its item vectors do not have the width that its settings state")


def _damaged(name: str, fault: str) -> RecsysError:
    return RecsysError(
        f"The model {name!r} is damaged: {fault}. Restore it from a copy, or remove it and train again."
    )


def _digests(folder: Path) -> dict[str, str]:
    # Hidden files are left out, since file managers add and change them.
    files = {file.relative_to(folder).as_posix(): file for file in folder.rglob("[!.]*") if file.is_file()}
    own = (name for name in sorted(files) if files[name].name not in (MANIFEST_FILE, MANIFEST_DIGEST_FILE))
    return {name: sha256(files[name]) for name in own}
