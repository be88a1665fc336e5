"""Fetches MovieLens-1M, which may not be redistributed, from its publisher."""

import hashlib
import shutil
import tempfile
import urllib.request
import zipfile
import zlib
from http.client import HTTPException
from pathlib import Path

from recsys.warehouse import RecsysError

OFFICIAL_URL = "https://files.grouplens.org/datasets/movielens/ml-1m.zip"
RATINGS_MD5 = "a89aa3591bc97d6d4e0c89459ff39362"
_TIMEOUT_SECONDS = 60


def download_movielens(folder: Path, url: str = OFFICIAL_URL, md5: str = RATINGS_MD5) -> Path:
    """Return `folder/ml-1m.zip`, downloading it unless a sound copy is already there.

    `md5` is the digest of the `ratings.dat` inside. The zip appears only once it has passed the check.
    """
    target = folder / "ml-1m.zip"
    try:
        if target.exists():
            if defect := _defect(target, md5):
                raise RecsysError(f"{target} already exists, but {defect}. Delete it or use another folder.")
            return target
        folder.mkdir(parents=True, exist_ok=True)
        # Beside the target, so that the rename is atomic.
        with tempfile.TemporaryDirectory(dir=folder, prefix=".download-") as scratch:
            partial = Path(scratch, target.name)
            _fetch(url, partial)
            if defect := _defect(partial, md5):
                raise RecsysError(
                    f"Discarded the download from {url}: {defect}. Check the address and retry."
                )
            partial.replace(target)
    except OSError as error:
        raise RecsysError(f"Cannot save {target}: {error.strerror}. Choose a writable folder.") from error
    return target


def _fetch(url: str, path: Path) -> None:
    with path.open("wb") as file:
        try:
            with urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
                shutil.copyfileobj(response, file)
        except (OSError, HTTPException, ValueError) as error:
            raise RecsysError(
                f"Cannot download {url}: {error}. Check the address and your connection, "
                "or fetch the zip another way and give it to `recsys build-features`."
            ) from error


def _defect(path: Path, md5: str) -> str | None:
    """Say what is wrong with the archive, if anything is."""
    try:
        with zipfile.ZipFile(path) as archive:
            # The digest covers the ratings alone; the zip's own checksums cover the other files.
            if damaged := archive.testzip():
                return f"its {damaged} is damaged"
            found = hashlib.md5(archive.read("ml-1m/ratings.dat"), usedforsecurity=False).hexdigest()
    except zipfile.BadZipFile, zlib.error, EOFError:
        return "it is not a complete zip file"
    except KeyError:
        return "it holds no ml-1m/ratings.dat"
    return None if found == md5.lower() else f"its ratings.dat has the md5 {found}, not {md5}"
