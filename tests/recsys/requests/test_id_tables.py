"""A data frame is read by its id column where a file would be, and never as its columns' names."""

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from recsys import Recsys, RecsysError, Rules

pytestmark = pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])


def test_a_table_allows_denies_and_gives_items(released, table):
    project = Recsys(released)
    best = project.recommend("1", k=3)["item_id"].to_list()
    listed = table({"note": ["a", "b", "c"], "item_id": [int(item) for item in best]})
    assert not set(project.recommend("1", deny=listed)["item_id"]) & set(best)
    assert set(project.recommend("1", allow=listed)["item_id"]) == set(best)
    assert set(project.rank("1", items=listed)["item_id"]) == set(best)


def test_a_table_is_refused_where_only_a_list_will_do(released, table):
    project, listed = Recsys(released), table({"id": ["1", "2"]})
    for use in project.remove_user, project.similar, lambda ids: Rules(deny=ids):
        with pytest.raises(RecsysError, match="one of its columns"):
            use(listed)
