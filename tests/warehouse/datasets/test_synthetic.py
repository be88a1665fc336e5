import re
import time

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from recsys.warehouse.datasets import generating
from recsys.warehouse.datasets.synthetic import generate
from recsys.warehouse.errors import RecsysError

SMALL = {"users": 20, "items": 40, "events": 200}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    folder = tmp_path_factory.mktemp("synthetic")
    generate(folder)
    events, items = pl.read_csv(folder / "events.csv"), pl.read_csv(folder / "items.csv")
    joined = events.join(items, on="item_id", maintain_order="left")
    return joined.with_columns(genre=pl.col("genres").str.split("|").list.first())


def test_the_default_log_is_valid(log):
    assert log.height == log.n_unique(["user_id", "item_id"]) == 30_000
    assert set(log["user_id"]) == set(range(1, 601))
    assert set(log["rating"]) == {1, 2, 3, 4, 5}
    assert log["timestamp"].max() < time.time()
    assert log["title"].str.starts_with("Synthetic ").all()


def test_users_prefer_a_genre_and_rate_it_higher(log):
    favourite = pl.col("genre") == pl.col("genre").mode().min().over("user_id")
    inside, outside = log.filter(favourite), log.filter(~favourite)
    assert inside.height / log.height > 0.25
    assert inside["rating"].mean() > outside["rating"].mean() + 0.5


def test_an_item_predicts_the_next(log):
    pairs = log.select("item_id", following=pl.col("item_id").shift(-1).over("user_id")).drop_nulls()
    best_guesses = pairs.group_by("item_id", "following").len().group_by("item_id").agg(pl.max("len"))
    assert best_guesses["len"].sum() / pairs.height > 0.15


def test_events_come_in_sessions_with_tied_seconds(log):
    gaps = log.select(pl.col("timestamp").diff().over("user_id")).to_series().drop_nulls()
    assert gaps.min() == 0
    assert 0.15 < (gaps == 0).mean() < 0.35
    assert 0.1 < (gaps > 3600).mean() < 0.25


@pytest.mark.parametrize("column", ["user_id", "item_id"])
def test_activity_has_a_heavy_tail(log, column):
    counts = log.group_by(column).len()["len"]
    assert counts.max() > 4 * counts.median()


def test_items_debut_over_time(log):
    debuts = log.group_by("item_id").agg(pl.min("timestamp"))["timestamp"]
    assert (debuts > log["timestamp"].median()).sum() > 30


def test_the_seed_decides_the_files(tmp_path):
    for name, seed in {"a": 1, "b": 1, "c": 2}.items():
        generate(tmp_path / name, seed=seed, **SMALL)
    assert contents(tmp_path / "a") == contents(tmp_path / "b") != contents(tmp_path / "c")


def test_layouts_hold_the_same_data_across_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr(generating, "_CHUNK_EVENTS", 30)
    for layout in ("csv", "parquet", "movielens"):
        generate(tmp_path, layout=layout, **SMALL)
    for name, columns in {
        "events": ["user_id", "item_id", "rating", "timestamp"],
        "items": ["item_id", "title", "genres", "year"],
        "users": ["user_id", "gender", "age"],
    }.items():
        table = pl.read_csv(tmp_path / f"{name}.csv")
        assert table.columns == columns
        assert_frame_equal(table, pl.read_parquet(tmp_path / f"{name}.parquet"))
    rows = (tmp_path / "events.csv").read_text().replace(",", "::").splitlines()[1:]
    assert len(rows) == SMALL["events"]
    assert (tmp_path / "ratings.dat").read_text().splitlines() == rows


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("ratings.dat", r"\d+::\d+::[1-5]::\d{10}"),
        ("movies.dat", r"\d+::Synthetic [\w ]+ \(\d{4}\)::[\w-]+(\|[\w-]+)?"),
        ("users.dat", r"\d+::[FM]::(1|18|25|35|45|50|56)::\d\d?::\d{5}"),
    ],
)
def test_the_movielens_format(tmp_path, name, line):
    generate(tmp_path, layout="movielens", **SMALL)
    assert re.fullmatch(f"({line}\n)+", (tmp_path / name).read_text("ascii"))


@pytest.mark.parametrize(("users", "items", "events"), [(1, 2, 1), (50, 3, 50), (30, 41, 600)])
def test_extreme_sizes_are_met_exactly(tmp_path, users, items, events):
    generate(tmp_path, users=users, items=items, events=events)
    log = pl.read_csv(tmp_path / "events.csv")
    assert log.height == log.n_unique(["user_id", "item_id"]) == events


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"users": 0}, "users is 0"),
        ({"items": 1}, "items is 1"),
        ({"seed": -1}, "seed is -1"),
        ({"events": 19}, "20 to 400 events"),
        ({"events": 401}, "20 to 400 events"),
        ({"layout": "xml"}, "csv, parquet, movielens"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(tmp_path, mistake, message):
    with pytest.raises(RecsysError, match=message):
        generate(tmp_path, **SMALL | mistake)
    assert contents(tmp_path) == {}


def test_its_own_files_are_replaced(tmp_path):
    generate(tmp_path, **SMALL)
    generate(tmp_path, **SMALL | {"events": 100})
    assert pl.read_csv(tmp_path / "events.csv").height == 100


@pytest.mark.parametrize("name", ["users.csv", "synthetic.json"])
@pytest.mark.parametrize("generated_before", [False, True])
def test_other_files_are_never_replaced(tmp_path, name, generated_before):
    if generated_before:
        generate(tmp_path, **SMALL)
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(RecsysError, match=f"{name} was not generated"):
        generate(tmp_path, seed=1, **SMALL)
    assert contents(tmp_path) == before


def test_a_file_is_not_a_folder(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(RecsysError, match="Choose a writable folder"):
        generate(tmp_path / "file", **SMALL)
