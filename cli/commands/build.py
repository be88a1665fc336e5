"""`recsys build-features`."""

from pathlib import Path
from typing import Annotated

import typer

from recsys.cli.options import DEFAULT_WAREHOUSE, WarehouseOption, connect


def build_features(
    source: Annotated[Path, typer.Argument(help="A MovieLens-1M folder or zip.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Drop stored events that the source lacks.")
    ] = False,
    warehouse: WarehouseOption = DEFAULT_WAREHOUSE,
) -> None:
    """Load and check a log, and build the feature tables."""
    summary = connect(warehouse).build_features(source, replace=replace)
    print(
        f"Stored {summary['events']:,} events of {summary['users']:,} users and {summary['items']:,} items."
    )
