"""Model folders: a manifest of every file, written once and checked on every load."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import polars as pl
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from recsys.settings import Settings
from recsys.warehouse.digests import sha256, stamps
from recsys.warehouse.errors import RecsysError
from recsys.warehouse.session import Session

FORMAT_VERSION = 1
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
    """That of features.summary when the model was trained."""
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
    """Its folder in `models/`. `folder` is that, or a copy without `audit/`."""

    @property
    def name(self) -> str:
        return self.origin.name.removeprefix(_SET_ASIDE)

    @property
    def settings(self) -> Settings:
        return self.manifest.settings

    def copied_to(self, parent: Path) -> "Model":
        """A copy of what recommending needs."""
        return replace(self, folder=shutil.copytree(self.folder, parent / self.name, ignore=WITHOUT_AUDIT))

    def is_current(self, session: Session) -> bool:
        """Whether the warehouse's events and splits are still those that it was trained on."""
        return bool(session.row("features.summary")["fingerprint"] == self.manifest.fingerprint)


class ModelStore:
    """The `models/` folder of a warehouse."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def names(self) -> list[str]:
        # A kill between the two renames of `replace` leaves the model set aside.
        for aside in self.folder.glob(f"{_SET_ASIDE}*"):
            original = aside.with_name(aside.name.removeprefix(_SET_ASIDE))
            if not original.exists():
                aside.rename(original)
        return sorted(
            path.name for path in self.folder.glob("*") if path.is_dir() and _NAME.fullmatch(path.name)
        )

    def stamp(self) -> list[tuple[int, int, int]]:
        """A value that changes when a model is added, replaced, renamed or removed."""
        return stamps(sorted(self.folder.glob("[!.]*")))

    def all(self) -> list[Model]:
        """Every model, oldest first. Only their manifests are checked."""
        return sorted(map(self._read, self.names()), key=lambda model: model.manifest.created_at)

    def load(self, name: str | None, *, prefer_holdout: bool = False, whole: bool = False) -> Model:
        """The named model, or else the newest of the preferred kind, with its files checked.

        `audit/` grows with the log and only training reads it, so only `whole` checks what its files hold.
        """
        if name is None:
            models = self.all()
            if not models:
                raise RecsysError(f"There is no model in {self.folder}. Run `recsys train` first.")
            name = ([m for m in models if m.settings.holdout == prefer_holdout] or models)[-1].name
        self.require(name)
        model = self._read(name)
        expected = model.manifest.files
        trusted = (
            {} if whole else {file: digest for file, digest in expected.items() if file.startswith("audit/")}
        )
        actual = _digests(model.folder, trusted)
        for file in sorted(expected.keys() | actual.keys()):
            if expected.get(file) != actual.get(file):
                fault = (
                    "is missing" if file not in actual else "was changed" if file in expected else "was added"
                )
                raise _damaged(name, f"{file} {fault}")
        _check_vectors(model)
        return model

    def require(self, name: str) -> None:
        if name not in self.names():
            hint = f"Choose from: {', '.join(self.names())}." if self.names() else "Run `recsys train` first."
            raise RecsysError(f"There is no model {name!r}. {hint}")

    def check_new_name(self, name: str) -> None:
        if not _NAME.fullmatch(name):
            raise RecsysError(
                f"{name!r} cannot name a model. Use up to 100 letters, digits, '.', '-' and '_'."
            )
        if (self.folder / name).exists():
            raise RecsysError(
                f"A model named {name!r} exists and is never overwritten. Choose another --name."
            )

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """A hidden folder to train into. It is removed unless `publish` renames it."""
        self.folder.mkdir(exist_ok=True)
        parent = Path(mkdtemp(prefix=".draft-", dir=self.folder))
        try:
            (parent / "model").mkdir()
            yield parent / "model"
        finally:
            shutil.rmtree(parent)

    def publish(self, draft: Path, name: str | None, manifest: Manifest) -> Model:
        """Seal a draft and give it `name` or, if that is unset or was taken meanwhile, a numbered one."""
        manifest = _seal(draft, manifest)
        if name is None or name in self.names():
            stem = name or manifest.preset
            taken = (re.fullmatch(rf"{re.escape(stem)}-(\d+)", other) for other in self.names())
            name = f"{stem}-{max((int(match[1]) for match in taken if match), default=0) + 1}"
        folder = draft.rename(self.folder / name)
        return Model(folder, manifest, folder)

    def replace(self, draft: Path, model: Model) -> None:
        """Seal an edited copy of a model, and put it in that model's place."""
        _seal(draft, model.manifest)
        aside = model.folder.with_name(_SET_ASIDE + model.name)
        self.discard_replaced(model.name)
        model.folder.rename(aside)
        draft.rename(model.folder)
        aside.rename(draft)

    def discard_replaced(self, name: str) -> None:
        """Delete the earlier version of a model, if a kill during `replace` left it behind."""
        shutil.rmtree(self.folder / f"{_SET_ASIDE}{name}", ignore_errors=True)

    def remove(self, name: str) -> None:
        self.require(name)
        with self.draft() as draft:
            self.discard_replaced(name)
            (self.folder / name).rename(draft.with_name("removed"))

    def _read(self, name: str) -> Model:
        folder = self.folder / name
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
        except (OSError, ValueError, KeyError, TypeError, ValidationError) as error:
            raise _damaged(name, f"{MANIFEST_FILE} cannot be read") from error


def _seal(folder: Path, manifest: Manifest) -> Manifest:
    manifest = manifest.model_copy(update={"files": _digests(folder, {})})
    (folder / MANIFEST_FILE).write_text(manifest.model_dump_json(indent=2), encoding="utf-8")
    (folder / MANIFEST_DIGEST_FILE).write_text(sha256(folder / MANIFEST_FILE), encoding="utf-8")
    return manifest


def _check_vectors(model: Model) -> None:
    codes = pl.read_parquet(model.folder / "recall" / "items.parquet", glob=False)["item_code"]
    vectors = pl.read_parquet(model.folder / "recall" / "item_vectors.parquet", glob=False)
    if not codes.is_sorted() or not codes.equals(vectors["item_code"]):
        raise _damaged(model.name, "its item vectors are not in the order of its vocabulary")
    if (vectors["vector"].list.len() != model.settings.retriever.dimensions).any():
        raise _damaged(model.name, "its item vectors do not have the width that its settings state")


def _damaged(name: str, fault: str) -> RecsysError:
    return RecsysError(
        f"The model {name!r} is damaged: {fault}. Restore it from a copy, or remove it and train again."
    )


def _digests(folder: Path, trusted: dict[str, str]) -> dict[str, str]:
    # Hidden files are a file manager's, not the model's.
    files = {file.relative_to(folder).as_posix(): file for file in folder.rglob("[!.]*") if file.is_file()}
    return {
        name: trusted.get(name) or sha256(file)
        for name, file in sorted(files.items())
        if file.name not in (MANIFEST_FILE, MANIFEST_DIGEST_FILE)
    }
