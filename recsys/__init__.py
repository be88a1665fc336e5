"""A two-stage recommender whose every stage is a DuckDB table."""

from typing import TYPE_CHECKING

from recsys.warehouse.errors import RecsysError

if TYPE_CHECKING:
    from recsys.api import Recsys

__all__ = ["Recsys", "RecsysError"]


def __getattr__(name: str) -> object:
    # Importing the API costs half a second, which `recsys --help` should not pay.
    if name == "Recsys":
        from recsys.api import Recsys

        return Recsys
    raise AttributeError(name)
