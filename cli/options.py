"""Options that several commands share, alone or in groups (see `groups.py`)."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

import recsys
from recsys import RecsysError
from recsys.cli.groups import Group
from recsys.cli.terminal import Format, Rows, choose_format, emit, pieces_of, print_json
from recsys.warehouse.engine.limits import MEMORY, THREADS, set_limits

Keywords = dict[str, Any]
"""Keyword arguments for a method of `Recsys`."""

DEFAULT_WAREHOUSE = Path("recsys-warehouse")

WarehouseOption = Annotated[
    Path, Option("--warehouse", envvar="RECSYS_WAREHOUSE", help="Folder of warehouse.duckdb and models/.")
]
ModelOption = Annotated[
    str | None,
    Option("--model", help="Model name. Default: the live one, or to evaluate the newest holdout one."),
]
ConfigOption = Annotated[Path | None, Option("--config", help="TOML file of settings.")]
FormatOption = Annotated[
    Format | None, Option("--format", help="Default: a table, or what the --output name implies.")
]
ReportFormatOption = Annotated[Literal["table", "json"], Option("--format")]
KeepFeaturesOption = Annotated[bool, Option("--keep-features", help="Record the ranking features too.")]


def limits(
    threads: Annotated[int | None, Option(envvar=THREADS, help="Default: one a core.")] = None,
    memory_limit: Annotated[str | None, Option(envvar=MEMORY, metavar="SIZE", help="As in 4GB.")] = None,
) -> None:
    """Every command has these options. Libraries read their limits as they load, so they apply first."""
    set_limits(threads, memory_limit)


def connect(warehouse: WarehouseOption = DEFAULT_WAREHOUSE) -> "recsys.Recsys":  # noqa: UP037 (slow to load)
    return recsys.Recsys(warehouse)


def _output(
    form: FormatOption = None,
    output: Annotated[
        str | None, Option(metavar="FILE", help="Write to this file or database table, not to stdout.")
    ] = None,
    warehouse: WarehouseOption = DEFAULT_WAREHOUSE,
) -> Callable[..., None]:
    from recsys.warehouse.databases import Database
    from recsys.warehouse.destinations import check_destination

    if table := Database.named_by(output):
        if table.driver == "sqlite":
            check_destination(Path(table.address))
        table.check_writable()
        return lambda rows, _: table.replace_rows(pieces_of(rows))
    file = None if output is None else Path(output)
    return partial(emit, form=choose_format(form, file, warehouse), output=file)


def _screen(form: ReportFormatOption = "table") -> Callable[..., None]:
    from recsys.cli.screens import screen

    return screen if form == "table" else lambda result, **_: print_json(result)


def _engine(
    engine: Annotated[
        Literal["local", "ray"], Option(help="Make the lists here, or on a running Ray cluster.")
    ] = "local",
    shared: Annotated[
        Path | None, Option(help="A folder that all Ray nodes see. Default: the warehouse's.")
    ] = None,
) -> Keywords:
    return {"engine": engine, "shared": shared}


Project = Annotated["recsys.Recsys", Group(connect)]
Output = Annotated[Callable[[Rows, str], None], Group(_output)]
"""Writes a table, given its title. The destination is checked before the command does any work."""
Screen = Annotated[Callable[..., None], Group(_screen)]
"""Prints a result that consists of several tables."""
Engine = Annotated[Keywords, Group(_engine)]


def one_value_each[T](pairs: Iterable[tuple[str, T]]) -> dict[str, T]:
    """The NAME=VALUE pairs of a repeatable option. A name with two different values is refused."""
    values: dict[str, T] = {}
    for name, value in pairs:
        if name in values and values[name] != value:
            raise RecsysError(f"{name} was given as both {values[name]!r} and {value!r}. Give it once.")
        values[name] = value
    return values
