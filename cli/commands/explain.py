"""`recsys explain`."""

from typing import TYPE_CHECKING, Annotated

import typer

from recsys.cli.options import (
    DEFAULT_WAREHOUSE,
    AllowOption,
    AsOfOption,
    DenyOption,
    EventsOption,
    KOption,
    MatchOption,
    MaxRunOption,
    ModelOption,
    ReportFormatOption,
    WarehouseOption,
    WhereOption,
    connect,
    parse_matches,
    parse_max_runs,
)
from recsys.cli.terminal import print_json, printable, show

if TYPE_CHECKING:
    from recsys.evaluation.explain import Explanation

SHOWN_EVENTS = 10


def explain(
    user: Annotated[str | None, typer.Option(help="The user's id.")] = None,
    item: Annotated[str | None, typer.Option(help="An item, shown or not. Default: the whole list.")] = None,
    events: EventsOption = None,
    as_of: AsOfOption = None,
    k: KOption = 20,
    where: WhereOption = None,
    match: MatchOption = None,
    allow: AllowOption = None,
    deny: DenyOption = None,
    max_run: MaxRunOption = None,
    model: ModelOption = None,
    form: ReportFormatOption = "table",
    warehouse: WarehouseOption = DEFAULT_WAREHOUSE,
) -> None:
    """Say why a user is shown an item, or why not."""
    result = connect(warehouse).explain(
        user,
        item,
        events=events,
        as_of=as_of,
        k=k,
        model=model,
        where=where,
        match=parse_matches(match),
        allow=allow,
        deny=deny or (),
        max_run=parse_max_runs(max_run),
    )
    if form == "json":
        print_json(result)
    else:
        _show(result, one_item=item is not None)


def _show(result: "Explanation", *, one_item: bool) -> None:
    import polars as pl

    from recsys.cli.views import reasons_table

    print(
        printable(
            f"User {result.user_id} at {result.as_of}: group {result.user_group}, "
            f"{len(result.history):,} events."
        )
        + "\n"
    )
    if len(result.history):
        show(result.history.head(SHOWN_EVENTS), "Latest events")
    if not one_item:
        show(reasons_table(result), "Recommendations")
        return
    fate = result.items.row(0, named=True)
    verdict = (
        "Shown" if fate["reason"] == "shown" else f"Not shown: {fate['reason']} (stage: {fate['stage']})"
    )
    show(result.items.drop("reason", "stage", "proposed_by"), verdict)
    if len(result.proposals):
        show(result.proposals.drop("item_id").with_columns(pl.col("because").list.join("; ")), "Proposed by")
    if len(result.effects):
        show(result.effects.drop("item_id"), "Features that moved its score most")
