"""`recsys recommend`, `recsys similar` and `recsys explain`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from recsys.cli.options import Engine, KeepFeaturesOption, ModelOption, Output, Project, ReportFormatOption
from recsys.cli.rules import Filters, ListRules
from recsys.cli.terminal import print_json, printable, show

if TYPE_CHECKING:
    from recsys.evaluation.explain import Explanation

SHOWN_EVENTS = 10

OwnEvents = Annotated[Path | None, Option(help="File of recent events that count for this request alone.")]


def recommend(
    *,
    user: Annotated[str | None, Option(help="One user's id.")] = None,
    events: OwnEvents = None,
    all_users: Annotated[bool, Option("--all", help="Every user.")] = False,
    requests: Annotated[
        Path | None, Option(help="File of user_id and, optionally, as_of, request_id.")
    ] = None,
    rules: ListRules,
    record: Annotated[bool | None, Option(help="Record a run. Default: yes, except for one request.")] = None,
    keep_features: KeepFeaturesOption = False,
    engine: Engine,
    model: ModelOption = None,
    write: Output,
    project: Project,
) -> None:
    """Recommend items."""
    project.recommend(
        user,
        events=events,
        requests=requests,
        all_users=all_users,
        model=model,
        record=record,
        keep_features=keep_features,
        deliver=lambda lists: write(lists, "Recommendations"),
        **rules | engine,
    )


def similar(
    *,
    item: Annotated[str, Option(help="The item's id.")],
    by: Annotated[Literal["behaviour", "content"], Option(help="What makes items alike.")] = "behaviour",
    filters: Filters,
    model: ModelOption = None,
    write: Output,
    project: Project,
) -> None:
    """List the items most like one item."""
    write(project.similar(item, by=by, model=model, **filters), f"Like {item}, by {by}")


def explain(
    *,
    user: Annotated[str | None, Option(help="The user's id.")] = None,
    item: Annotated[str | None, Option(help="An item, shown or not. Default: the whole list.")] = None,
    events: OwnEvents = None,
    rules: ListRules,
    model: ModelOption = None,
    form: ReportFormatOption = "table",
    project: Project,
) -> None:
    """Say why a user is shown an item, or why not."""
    result = project.explain(user, item, events=events, model=model, **rules)
    if form == "json":
        print_json(result)
    else:
        _show(result, one_item=item is not None)


def _show(result: "Explanation", *, one_item: bool) -> None:
    import polars as pl

    from recsys.cli.views import reasons_table

    who = f"User {result.user_id} at {result.as_of}: group {result.user_group}"
    print(printable(f"{who}, {len(result.history):,} events."), end="\n\n")
    if len(result.history):
        show(result.history.head(SHOWN_EVENTS), "Latest events")
    if not one_item:
        show(reasons_table(result), "Recommendations")
        return
    fate = result.items.row(0, named=True)
    why_not = f"Not shown: {fate['reason']} (stage: {fate['stage']})"
    verdict = "Shown" if fate["reason"] == "shown" else why_not
    show(result.items.drop("reason", "stage", "proposed_by"), verdict)
    if len(result.proposals):
        show(result.proposals.drop("item_id").with_columns(pl.col("because").list.join("; ")), "Proposed by")
    if len(result.effects):
        show(result.effects.drop("item_id"), "Features that moved its score most")
