"""`recsys download` and `recsys generate`: logs to try the product on."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

Folder = Annotated[Path, Argument(help="Where the files go.")]


def download(folder: Folder = Path()) -> None:
    """Download MovieLens-1M from GroupLens and check its digest."""
    from recsys.warehouse.datasets.download import download_movielens

    print(download_movielens(folder))


def generate(
    folder: Folder,
    users: int = 600,
    items: int = 400,
    events: int = 30_000,
    seed: int = 0,
    layout: Literal["csv", "parquet", "movielens"] = "csv",
    shop: Annotated[
        bool, Option("--shop", help="Write a shop's views, carts, orders and returns, in place of ratings.")
    ] = False,
) -> None:
    """Write a synthetic log with structure to learn."""
    from recsys.warehouse.datasets import synthetic, synthetic_shop

    write = synthetic_shop.generate if shop else synthetic.generate
    write(folder, users=users, items=items, events=events, seed=seed, layout=layout)
    print(f"Wrote a synthetic log to {folder}")
