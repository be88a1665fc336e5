"""Takes a million events from PostgreSQL to lists in PostgreSQL, and times the load beside that of CSV.

Run it as `PYTHONPATH=tests python benchmarks/databases.py FOLDER`. It starts its own server.
"""

import sys
from pathlib import Path
from statistics import median

import polars as pl
from measure import RECSYS, measure, print_table, recsys

from support import postgresql

REPEATS = 3


def main(folder: Path) -> None:
    data = folder / "data"
    measure(RECSYS, "generate", data, "--users=6000", "--items=4000", "--events=1000000")
    with postgresql.server() as address:
        with postgresql.transaction(address) as cursor:
            cursor.adbc_ingest("events", pl.read_csv(data / "events.csv", try_parse_dates=True).to_arrow())
        sources = {"CSV": data / "events.csv", "PostgreSQL": f"{address}#events"}
        turns = [
            [
                recsys(folder / f"{name}-{turn}", "build-features", source).seconds
                for name, source in sources.items()
            ]
            for turn in range(REPEATS)
        ]
        seconds = dict(zip(sources, map(median, zip(*turns, strict=True)), strict=True))
        warehouse = folder / "PostgreSQL-0"
        seconds["pull"] = recsys(warehouse, "build-features", sources["PostgreSQL"], "--append").seconds
        seconds["train"] = recsys(warehouse, "train", "--preset=fast").seconds
        seconds["lists"] = recsys(warehouse, "recommend", "--all", f"--output={address}#lists").seconds
        print_table([seconds | {"rows": postgresql.execute(address, "select count(*) from lists")[0][0]}])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
