"""The digest by which sources, model files and generated files are recognised."""

import hashlib
from pathlib import Path


def sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
