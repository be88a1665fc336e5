"""`recsys recommend`."""

from pathlib import Path
from typing import Annotated

import typer

from recsys.cli.options import (
    DEFAULT_WAREHOUSE,
    AllowOption,
    AsOfOption,
    DenyOption,
    EngineOption,
    EventsOption,
    FormatOption,
    KeepFeaturesOption,
    KOption,
    MatchOption,
    MaxRunOption,
    ModelOption,
    OutputOption,
    SharedOption,
    WarehouseOption,
    WhereOption,
    connect,
    parse_matches,
    parse_max_runs,
)
from recsys.cli.terminal import choose_format, emit


def recommend(
    user: Annotated[str | None, typer.Option(help="One user's id.")] = None,
    events: EventsOption = None,
    everyone: Annotated[bool, typer.Option("--all", help="Every user.")] = False,
    requests: Annotated[
        Path | None, typer.Option(help="File of user_id and, optionally, as_of, request_id.")
    ] = None,
    as_of: AsOfOption = None,
    k: KOption = 20,
    where: WhereOption = None,
    match: MatchOption = None,
    allow: AllowOption = None,
    deny: DenyOption = None,
    max_run: MaxRunOption = None,
    record: Annotated[
        bool | None,
        typer.Option("--record/--no-record", help="Record a run. Default: yes, except for one request."),
    ] = None,
    keep_features: KeepFeaturesOption = False,
    engine: EngineOption = "local",
    shared: SharedOption = None,
    model: ModelOption = None,
    form: FormatOption = None,
    output: OutputOption = None,
    warehouse: WarehouseOption = DEFAULT_WAREHOUSE,
) -> None:
    """Recommend items."""
    form = choose_format(form, output, warehouse)
    connect(warehouse).recommend(
        user,
        events=events,
        requests=requests,
        all_users=everyone,
        as_of=as_of,
        k=k,
        model=model,
        where=where,
        match=parse_matches(match),
        allow=allow,
        deny=deny or (),
        max_run=parse_max_runs(max_run),
        record=record,
        keep_features=keep_features,
        engine=engine,
        shared=shared,
        deliver=lambda lists: emit(lists, "Recommendations", form, output),
    )
