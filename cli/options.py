"""Options that several commands share."""

from collections.abc import Callable, Iterable
from functools import update_wrapper
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

import typer

from recsys import RecsysError
from recsys.cli.terminal import Format
from recsys.warehouse.engine.limits import MEMORY, THREADS, set_limits

if TYPE_CHECKING:
    from recsys import Recsys

T = TypeVar("T")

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
ReportFormatOption = Annotated[Literal["table", "json"], typer.Option("--format")]
KeepFeaturesOption = Annotated[bool, typer.Option("--keep-features", help="Record the ranking features too.")]
KOption = Annotated[int, typer.Option("-k", help="Items in each list.")]
AsOfOption = Annotated[
    str | None,
    typer.Option(
        "--as-of", metavar="TIME", help="Time of the request. Default: now, or the end of a historical log."
    ),
]
WhereOption = Annotated[str | None, typer.Option("--where", help="SQL predicate over item attributes.")]
MatchOption = Annotated[
    list[str] | None,
    typer.Option("--match", metavar="ATTRIBUTE=VALUE", help="Only items with this value; repeatable."),
]
EventsOption = Annotated[
    Path | None, typer.Option("--events", help="File of recent events that count for this request alone.")
]
EngineOption = Annotated[
    Literal["local", "ray"],
    typer.Option("--engine", help="Make the lists here, or on a running Ray cluster."),
]
SharedOption = Annotated[
    Path | None, typer.Option("--shared", help="A folder that all Ray nodes see. Default: the warehouse's.")
]
AllowOption = Annotated[Path | None, typer.Option("--allow", help="File of the only item ids to show.")]
DenyOption = Annotated[Path | None, typer.Option("--deny", help="File of item ids never to show.")]
MaxRunOption = Annotated[
    list[str] | None,
    typer.Option(
        "--max-run", metavar="ATTRIBUTE=N", help="At most N in a row share a value; 0 lifts a rule."
    ),
]


def one_value_each(pairs: Iterable[tuple[str, T]]) -> dict[str, T]:
    """The NAME=VALUE pairs of a repeatable option, of which none may undo another."""
    values: dict[str, T] = {}
    for name, value in pairs:
        if name in values and values[name] != value:
            raise RecsysError(f"{name} was given as both {values[name]!r} and {value!r}. Give it once.")
        values[name] = value
    return values


def parse_max_runs(rules: list[str] | None) -> dict[str, int]:
    try:
        pairs = [
            (name.strip(), int(places)) for name, places in (rule.rsplit("=", 1) for rule in rules or [])
        ]
    except ValueError:
        raise RecsysError("--max-run takes ATTRIBUTE=N, such as genre=2.") from None
    return one_value_each(pairs)


def parse_matches(pairs: list[str] | None) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for name, equals, value in (pair.partition("=") for pair in pairs or []):
        if not equals:
            raise RecsysError("--match takes ATTRIBUTE=VALUE, such as genre=Comedy.")
        values.setdefault(name.strip(), []).append(value)
    return values


def with_limits(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options that limit the process. They apply before it imports any library."""

    def limited(
        *,
        threads: Annotated[int | None, typer.Option(envvar=THREADS, help="Default: one a core.")] = None,
        memory_limit: Annotated[
            str | None, typer.Option(envvar=MEMORY, metavar="SIZE", help="As in 4GB.")
        ] = None,
        **arguments: object,
    ) -> None:
        set_limits(threads, memory_limit)
        command(**arguments)

    parameters = [*signature(command).parameters.values(), *list(signature(limited).parameters.values())[:-1]]
    limited.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    limited.__annotations__ |= command.__annotations__
    return update_wrapper(limited, command, ("__name__", "__doc__"))


def connect(warehouse: Path) -> "Recsys":
    from recsys import Recsys

    return Recsys(warehouse)
