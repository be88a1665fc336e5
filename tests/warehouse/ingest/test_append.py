import numpy as np
import polars as pl
import pytest

from benchmarks.soak import features_of as features
from recsys import Recsys, RecsysError
from support.logs import build
from support.tables import rows


def log(*events, columns=("user_id", "item_id", "timestamp")):
    return pl.DataFrame(list(events), list(columns), orient="row")


@pytest.mark.parametrize("with_ids", [False, True])
@pytest.mark.parametrize("seed", range(2))
def test_overlapping_exports_in_any_order_equal_a_rebuild(tmp_path, seed, with_ids):
    random = np.random.default_rng(seed)
    # So few values that identical rows are common.
    whole = pl.DataFrame(
        {name: random.integers(top, size=200) for name, top in (("user", 3), ("item", 4), ("time", 20))}
    )
    whole = whole.with_columns(rating=pl.col("item") + 2, title=pl.format("At {}", "time"))
    whole = whole.with_row_index("event_id") if with_ids else whole
    Recsys(tmp_path / "whole").build_features(whole)
    periods = random.permutation([(0, 9), (6, 15), (12, 19)])
    for index, period in enumerate(periods):
        export = whole.filter(pl.col("time").is_between(*period))
        export.write_csv(tmp_path / f"export{index}.csv")
        built = Recsys(tmp_path / "parts").build_features(export, append=index > 0)
        assert built["added_events"] + built["skipped_events"] == len(export)
    Recsys(tmp_path / "glob").build_features(tmp_path / "export*.csv")
    assert features(tmp_path / "parts") == features(tmp_path / "whole") == features(tmp_path / "glob")


def test_an_append_reuses_the_options_and_fails_whole(tmp_path):
    recsys, columns = Recsys(tmp_path), ("who", "item", "time", "event")
    recsys.build_features(log(("a", "x", 1, "buy"), columns=columns), user_column="who", liked_events=["buy"])
    more = log(("a", "y", 2, "buy"), ("a", "z", 3, "shown"), columns=columns)
    before = features(tmp_path)
    with pytest.raises(RecsysError, match="duplicate_items"):
        recsys.build_features(
            more, items=pl.DataFrame({"id": ["x", "x"]}), append=True, ignored_events=["shown"]
        )
    assert features(tmp_path) == before
    built = recsys.build_features(more, append=True, ignored_events=["shown"])
    assert (built["events"], built["liked_events"], built["ignored_rows"]) == (2, 2, 1)


def test_an_appended_row_updates_the_columns_it_has(tmp_path):
    recsys = Recsys(tmp_path)
    items = pl.DataFrame({"id": ["x", "y"], "title": ["X", "Y"], "price": [1, 2]})
    recsys.build_features(log(("a", "x", 1)), items=items)
    built = recsys.build_features(items=pl.DataFrame({"id": ["y", "z"], "Price": [2.5, None]}), append=True)
    assert (built["added_items"], built["updated_items"]) == (1, 1)
    stored = rows(tmp_path, "select item_id, title, price from raw.items order by all")
    assert stored == [("x", "X", 1), ("y", "Y", 2.5), ("z", None, None)]


def test_movielens_takes_new_users_and_re_ratings(tmp_path):
    warehouse = build(tmp_path, [(1, 1, 5, 10)])
    more = log(("1", "1", 2, 20), ("new", "1", 4, 30), columns=("user", "item", "rating", "time"))
    Recsys(warehouse).build_features(more, append=True)
    assert rows(warehouse, "select liked from features.events order by seq") == [(True,), (False,), (True,)]
