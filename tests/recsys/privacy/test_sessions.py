"""A user's data includes what they did in their sessions before they signed in."""

import polars as pl
import pytest

from recsys import Recsys
from recsys.privacy import erasing
from recsys.privacy.user_export import export_user
from recsys.warehouse import Warehouse
from support.tables import rows

LOG = pl.DataFrame(
    {
        "user_id": [None, "a", None, "a", "b", None],
        "session_id": ["own", "own", "shared", "shared", "shared", "other"],
        "item_id": range(6),
        "timestamp": range(6),
    }
)
OTHERS = [("session:shared",), ("b",), ("session:other",)]


def users(folder):
    return rows(folder, "select user_id from features.events order by seq")


def test_an_export_has_the_users_own_sessions(tmp_path):
    Recsys(tmp_path / "w").build_features(LOG)
    export_user(Warehouse(tmp_path / "w"), tmp_path / "out", "a")
    assert sorted(pl.read_csv(tmp_path / "out" / "user-raw-events.csv")["item_id"]) == [0, 1, 3]


@pytest.mark.parametrize("stored", [LOG, LOG.drop("session_id").drop_nulls()], ids=["sessions", "none"])
def test_no_load_brings_an_erased_users_sessions_back(tmp_path, stored):
    Recsys(tmp_path).build_features(stored)
    erasing.erase(Warehouse(tmp_path), ["a"])
    assert ("session:own",) not in users(tmp_path)
    Recsys(tmp_path).build_features(LOG)
    assert users(tmp_path) == OTHERS


def test_a_second_try_takes_the_sessions_out_of_models(tmp_path, monkeypatch):
    Recsys(tmp_path).build_features(LOG)
    learned = tmp_path / "models" / "m" / "users.parquet"
    learned.parent.mkdir(parents=True)
    pl.DataFrame({"user_id": ["a", "session:own", "b"]}).write_parquet(learned)
    with monkeypatch.context() as patch:
        patch.setattr(erasing, "scrub_models", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            erasing.erase(Warehouse(tmp_path), ["a"])
    erasing.erase(Warehouse(tmp_path), ["a"])
    assert users(tmp_path) == OTHERS
    assert pl.read_parquet(learned)["user_id"].to_list() == ["b"]
    assert not (tmp_path / ".erasure-sessions").exists()
