"""A page of rows: lists in which no item appears twice."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import polars as pl

from recsys.requests import Requests, Rules, Terms
from recsys.warehouse import RecsysError

MOST_ROWS = 32


def distinct_lists(answer: Callable[[Requests], pl.DataFrame], requests: Requests) -> pl.DataFrame:
    """Each list is made with the earlier ones' items denied, so it is full and keeps its own rules."""
    require_few(len(requests.rows))
    lists: list[pl.DataFrame] = []
    shown: Sequence[str] = []
    for row in requests.rows.iter_slices(1):
        k, rules = requests.terms[row["rule_set"].item()]
        own = replace(
            requests, rows=row.with_columns(rule_set=0), terms=[Terms(k, rules & Rules(deny=shown))]
        )
        lists.append(answer(own))
        shown = [*shown, *lists[-1]["item_id"]]
    return pl.concat(lists, how="diagonal_relaxed") if lists else answer(requests)


def require_few(rows: int) -> None:
    if rows > MOST_ROWS:
        raise RecsysError(f"Up to {MOST_ROWS} lists can be distinct, and these are {rows:,}.")
