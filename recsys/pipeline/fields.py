"""Adds items' attributes to finished lists."""

import polars as pl

from recsys.pipeline.predicates import column_named
from recsys.warehouse import RecsysError, Session, quoted
from recsys.warehouse.ingest.readers.tables import select_list

# A list has these anyway.
_ALWAYS = ("item_id", "title")


def with_fields(session: Session, lists: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    if not (names := [name for name in names if name not in _ALWAYS]):
        return lists
    columns = [quoted(column_named(session, name, "return")[0]) for name in names]
    if taken := [name for name in names if name in lists.columns]:
        raise RecsysError(
            f"A list has its own {taken[0]!r}. Ask for that attribute in capitals, or rename it."
        )
    # The names are users' text, so they stay out of the query.
    numbered = select_list({str(number): column for number, column in enumerate(columns)})
    query = (
        f"select item_id, {numbered} from features.item_details where item_id in (select unnest(?::text[]))"
    )
    details = pl.DataFrame(session.db.sql(query, params=[lists["item_id"].unique().to_list()]))
    details.columns = ["item_id", *names]
    return lists.join(details, "item_id", "left", maintain_order="left")
