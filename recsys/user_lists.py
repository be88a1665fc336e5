"""Reads a list of users."""

from recsys.warehouse.errors import RecsysError
from recsys.warehouse.readers import Source, read_item_ids
from recsys.warehouse.readers.cells import read_cells
from recsys.warehouse.readers.columns import ITEM, USER
from recsys.warehouse.session import Session


def read_user_ids(source: Source) -> list[str]:
    """The ids of a table with a user column, or of a text file with one id a line."""
    with Session() as session:
        try:
            return read_cells(session, source, {"user_id": USER}, {})["user_id"].drop_nulls().to_list()
        except RecsysError as no_user_column:
            try:
                ids = read_item_ids(session, source)
            except RecsysError:
                raise no_user_column from None
            try:
                read_cells(session, source, {"item_id": ITEM}, {})
            except RecsysError:
                return ids
            raise  # The ids are those of an item column.
