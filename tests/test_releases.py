"""What each released format wrote opens whole, and can be worked on."""

import shutil
from pathlib import Path

import polars as pl
import pytest

from recsys import Recsys
from support.tables import connect, rows

KEPT = """select schema_name || '.' || table_name from duckdb_tables()
where schema_name in ('raw', 'stages', 'eval', 'live')
or table_name in ('notes', 'sources', 'attributes', 'erasures')"""
ARCHIVES = sorted((Path(__file__).parent / "releases").glob("*.zip"))


@pytest.fixture(params=ARCHIVES, ids=lambda archive: archive.stem)
def released(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path / "released")
    return tmp_path / "released"


def test_everything_stored_is_still_there(released, tmp_path):
    untouched = shutil.copytree(released, tmp_path / "untouched")
    project = Recsys(released)
    assert project.runs()["kind"].to_list() == ["evaluate", "recommend"]
    assert project.models()["model"].to_list() == ["classic", "mf", "holdout", "serving"]
    sizes = {}
    for (name,) in [*rows(untouched, KEPT), ("liked",)]:
        with connect(untouched) as db:
            columns = ", ".join(f'"{column}"' for column in db.sql(f"from {name}").columns)
        query = f"select {columns} from {name} order by all"
        assert rows(released, query) == rows(untouched, query), name
        sizes[name] = len(rows(released, query))
    expected = {"raw.events": 1500, "raw.items": 120, "raw.users": 60, "raw.rejected_events": 1}
    assert sizes.items() >= (expected | {"main.notes": 1}).items()
    assert min(sizes["liked"], sizes["eval.metrics"], sizes["stages.final"]) > 0
    assert rows(released, "select format_version from meta.format") == [(2,)]


@pytest.mark.parametrize("model", ["serving", "holdout", "classic", "mf"])
def test_each_model_gives_lists(released, model):
    assert Recsys(released).recommend("1", k=5, model=model)["item_id"].n_unique() == 5


def test_the_holdout_model_is_evaluated(released):
    project = Recsys(released)
    project.evaluate("holdout")
    recall = (
        "select value from eval.metrics where stage = 'reranked' and metric = 'recall@20' order by run_id"
    )
    earlier, now = project.sql(recall)["value"]
    assert now == pytest.approx(earlier, abs=0.1)


def test_events_are_appended_and_a_user_is_erased(released):
    project = Recsys(released)
    new = pl.DataFrame({"user_id": "new", "item_id": ["1", "2"], "rating": 5, "timestamp": "2024-01-01"})
    assert project.build_features(new, append=True)["added_events"] == 2
    others = rows(released, "from liked where user_id != '7' order by all")
    project.remove_user("7")
    assert rows(released, "from liked order by all") == others
    assert rows(released, "from raw.rejected_events") == []
    assert len(project.recommend("new", k=5)) == 5


@pytest.mark.parametrize("released", ARCHIVES[1:], ids=lambda archive: archive.stem, indirect=True)
def test_scenarios_served_lists_and_erasures_last(released):
    project = Recsys(released)
    assert len(project.recommend("1", scenario="home")) == 4
    assert project.sql("select user_id, scenario from live.lists").rows() == [("1", "home")]
    assert project.sql("select count(*) from meta.erasures").item() == 1
