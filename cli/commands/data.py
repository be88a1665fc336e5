"""`recsys download` and `recsys generate`: logs to try the product on."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument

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
) -> None:
    """Write a synthetic log with structure to learn."""
    from recsys.warehouse.datasets import synthetic

    synthetic.generate(folder, users=users, items=items, events=events, seed=seed, layout=layout)
    print(f"Wrote a synthetic log to {folder}")
