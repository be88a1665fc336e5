"""Imports the libraries that only some options need."""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from recsys.warehouse import RecsysError

# Each of these libraries is installed by the extra that stands beside it.
EXTRAS = {"implicit": "mf", "ray": "ray", "xgboost": "mf"}
EXTRAS |= dict.fromkeys(("fastapi", "prometheus_client", "uvicorn"), "serve")


def require(module: str) -> None:
    library = module.partition(".")[0]
    if find_spec(library) is not None:
        return
    if library not in EXTRAS:
        raise RecsysError(f"This needs {library}, which the install for serving lacks. Run: pip install .")
    raise RecsysError(
        f"This needs {library}, which is part of the extra {EXTRAS[library]!r}. "
        f'In the project\'s folder, run: pip install ".[{EXTRAS[library]}]"'
    )


def optional(module: str) -> ModuleType:
    require(module)
    return import_module(module)
