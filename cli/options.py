"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from recsys.cli.terminal import Format

if TYPE_CHECKING:
    from recsys import Recsys

DEFAULT_WAREHOUSE = Path("recsys-warehouse")

WarehouseOption = Annotated[
    Path,
    typer.Option("--warehouse", envvar="RECSYS_WAREHOUSE", help="Folder of warehouse.duckdb and models/."),
]
ModelOption = Annotated[
    str | None, typer.Option("--model", help="Model name. Default: the newest that suits.")
]
ConfigOption = Annotated[Path | None, typer.Option("--config", help="TOML file of settings.")]
FormatOption = Annotated[
    Format | None, typer.Option("--format", help="Default: a table, or what the --output name implies.")
]
OutputOption = Annotated[Path | None, typer.Option("--output", help="Write to this file, not to stdout.")]
KOption = Annotated[int, typer.Option("-k", help="Items in each list.")]


def connect(warehouse: Path) -> "Recsys":
    from recsys import Recsys

    return Recsys(warehouse)
