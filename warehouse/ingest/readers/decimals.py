"""Decides whether `1.200` and `1,200` in an item or user file are thousands or decimals."""

from collections.abc import Iterable, Mapping
from typing import Any

Profile = Mapping[str, Any]


def marks_in(profiles: Iterable[Profile]) -> set[str]:
    """The decimal marks that these columns prove to be in use."""
    return {mark for profile in profiles for mark in profile["decimal_marks"] or ()} - {"?"}


def decimal_mark(column: Profile, in_file: set[str], *, had_commas: bool) -> str | None:
    """The mark that the column shows, or else its file does. None if it could be either.

    `had_commas` is whether an earlier file wrote this column with decimal commas.
    """
    if marks := marks_in([column]) or in_file:
        return min(marks) if len(marks) == 1 else None
    # A writer of decimals pads all of them or none, so `1.200` beside `35` looks like thousands.
    looks_grouped = column["has_padded_decimals"] and column["has_integers"]
    return None if looks_grouped or had_commas or column["with_commas"] else "."
