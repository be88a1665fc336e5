"""A two-stage recommender whose every stage is a DuckDB table."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

# In a clone, `warehouse`, `sql` and `cli` lie beside this package. Once installed, they are inside it.
if not os.path.isdir(os.path.join(__path__[0], "warehouse")):  # noqa: PTH112, PTH118 (pathlib is slow to load)
    __path__.append(os.path.dirname(__path__[0]))  # noqa: PTH120

from recsys.warehouse.engine.limits import set_limits
from recsys.warehouse.errors import RecsysError

if TYPE_CHECKING:
    from recsys.api import Recsys
    from recsys.requests import Event, Request, Rules

__all__ = ["Event", "Recsys", "RecsysError", "Request", "Rules", "set_limits"]
_HOMES = {"Recsys": "recsys.api"} | dict.fromkeys(("Event", "Request", "Rules"), "recsys.requests")

# These libraries report to their makers unless told otherwise before they load. Python runs this file before
# any other of ours, in a Ray worker too, and child processes inherit the variables.
os.environ.update(ORT_DISABLE_TELEMETRY="1", RAY_USAGE_STATS_ENABLED="0")


def __getattr__(name: str) -> object:
    # Importing the API costs half a second, which `recsys --help` should not pay.
    if name in _HOMES:
        set_limits()  # Those of the environment, before the libraries load.
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(name)
