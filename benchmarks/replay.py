"""Replays the last tenth of real logs through the command line: replay.py [ml-1m] [news] [retail]

The model is trained on the first nine tenths. Each user who later likes an item new to them has one request
about one such item: at the cut, before the rest is appended (a mailing), and a second before the event
(live).
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
from measure import data_folder, print_spread, recsys

SEEDS = (0, 1, 2)
CUT_OFF_SAMPLE = 3


def load(db: duckdb.DuckDBPyConnection, log: str) -> None:
    """The tables `events` (user_id, item_id, timestamp, perhaps rating) and `catalogue`."""
    if log == "ml-1m":
        folder, options = (
            data_folder("ml-1m"),
            "delim = '::', header = false, quote = '', encoding = 'latin-1'",
        )
        events = (
            f"from read_csv('{folder}/ratings.dat', {options}) as t (user_id, item_id, rating, timestamp)"
        )
        catalogue = f"from read_csv('{folder}/movies.dat', {options}) as t (item_id, title, genres)"
    elif log == "news":
        folder = data_folder("caixin-news")
        events = f"from '{folder}/clicks.csv' as t (user_id, item_id, timestamp)"
        catalogue = f"from '{folder}/news.csv' as t (item_id, title)"
    else:
        lines = f"""read_csv('{data_folder("online-retail")}/online_retail.csv.gz',
            types = {{'InvoiceNo': 'text'}})
            where CustomerID is not null and Quantity > 0"""
        events = f"""select CustomerID user_id, StockCode item_id, epoch(InvoiceDate)::bigint as timestamp
            from {lines}"""
        catalogue = f"select StockCode item_id, min(Description) title from {lines} group by all"
    db.execute(f"create table events as {events}; create table catalogue as {catalogue}")


def prepare(db: duckdb.DuckDBPyConnection, folder: Path) -> None:
    ((cut,),) = db.sql("select quantile_disc(timestamp, 0.9) from events").fetchall()
    liked = "max(rating) >= 4" if "rating" in db.table("events").columns else "true"
    db.execute(f"""
        create table targets as
        select distinct on (user_id) user_id, item_id, min(timestamp) as met_at from events
        group by user_id, item_id having met_at > {cut} and {liked}
        order by user_id, md5(concat(user_id, ':', item_id));
        create table items as
        from catalogue
        join (select item_id, min(timestamp) as available_from from events group by all) using (item_id)""")
    for name, rows in {
        "past": f"from events where timestamp <= {cut}",
        "future": f"from events where timestamp > {cut}",
        "items": f"from items where available_from <= {cut} order by all",
        "new_items": f"from items where available_from > {cut} order by all",
        "mailing": f"select user_id, {cut} as as_of from targets",
        "live": "select user_id, met_at - 1 as as_of from targets",
    }.items():
        db.execute(f"copy ({rows}) to '{folder}/{name}.csv'")


def answer(db: duckdb.DuckDBPyConnection, folder: Path, warehouse: Path, kind: str) -> dict[str, float]:
    lists = folder / f"{kind}.parquet"
    recsys(warehouse, "recommend", "--requests", folder / f"{kind}.csv", "--output", lists)
    ((recall, ndcg),) = db.sql(f"""
        select count(rank) / count(*), sum(1 / log2(rank + 1)) / count(*) from targets
        left join '{lists}' l
            on l.user_id = targets.user_id::text and l.item_id = targets.item_id::text""").fetchall()
    return {f"{kind} Recall@20": recall, f"{kind} NDCG@20": ndcg}


def check_cut_off(db: duckdb.DuckDBPyConnection, folder: Path, trained: Path) -> None:
    """A warehouse that ends at a request's time must give the list that the whole log gave."""
    sample = db.sql(
        f"select user_id, met_at - 1 from targets order by md5(user_id::text) limit {CUT_OFF_SAMPLE}"
    )
    for user, as_of in sample.fetchall():
        warehouse = shutil.copytree(trained, folder / f"cut-{user}")
        db.execute(f"copy (from events where timestamp <= {as_of}) to '{folder}/part.csv'")
        recsys(
            warehouse, "build-features", folder / "part.csv", "--items", folder / "new_items.csv", "--append"
        )
        recsys(warehouse, "recommend", "--user", user, "--as-of", as_of, "--output", folder / "one.parquet")
        alone, whole = (
            db.sql(
                f"select item_id from '{folder}/{name}.parquet' where user_id = '{user}' order by rank"
            ).fetchall()
            for name in ("one", "live")
        )
        if alone != whole:
            sys.exit(f"Later events changed the list of user {user}: {alone} against {whole}")


def replay(db: duckdb.DuckDBPyConnection, folder: Path, seed: int) -> dict[str, float]:
    trained = folder / f"seed-{seed}"
    recsys(trained, "build-features", folder / "past.csv", "--items", folder / "items.csv")
    recsys(trained, "train", "--seed", seed)
    appended = shutil.copytree(trained, folder / f"appended-{seed}")
    figures = answer(db, folder, appended, "mailing")
    recsys(appended, "build-features", folder / "future.csv", "--items", folder / "new_items.csv", "--append")
    figures |= answer(db, folder, appended, "live")
    if seed == SEEDS[0]:
        check_cut_off(db, folder, trained)
    return figures


if __name__ == "__main__":
    for name in sys.argv[1:] or ("ml-1m", "news", "retail"):
        with TemporaryDirectory() as scratch, duckdb.connect() as connection:
            load(connection, name)
            prepare(connection, Path(scratch))
            print_spread(name, [replay(connection, Path(scratch), seed) for seed in SEEDS])
