"""Imports the libraries that only some options need."""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from recsys.warehouse import RecsysError

# Each of these libraries is installed by the extra that stands beside it.
EXTRAS = {"fastapi": "serve", "implicit": "mf", "ray": "ray", "uvicorn": "serve", "xgboost": "mf"}


def require(module: str) -> None:
    library = module.partition(".")[0]
    if find_spec(library) is None:
        raise RecsysError(
            f"This needs {library}, which is part of the extra {EXTRAS[library]!r}. "
            f'In the project\'s folder, run: pip install ".[{EXTRAS[library]}]"'
        )


def optional(module: str) -> ModuleType:
    require(module)
    return import_module(module)
