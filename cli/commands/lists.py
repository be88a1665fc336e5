"""`recsys recommend`, `recsys similar` and `recsys explain`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from recsys.cli.options import Engine, KeepFeaturesOption, ModelOption, Output, Project, Screen
from recsys.cli.rules import Filters, ListRules

SessionId = Annotated[
    str | None, Option(help="A session's id. Its stored events count, with or without --user.")
]
OwnEvents = Annotated[Path | None, Option(help="File of recent events that count for this request alone.")]


def recommend(
    *,
    user: Annotated[str | None, Option(help="One user's id.")] = None,
    session: SessionId = None,
    events: OwnEvents = None,
    all_users: Annotated[bool, Option("--all", help="Every user.")] = False,
    requests: Annotated[
        Path | None, Option(help="File of user_id, session_id or both and, optionally, as_of, request_id.")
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
        session=session,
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
    session: SessionId = None,
    events: OwnEvents = None,
    rules: ListRules,
    model: ModelOption = None,
    show: Screen,
    project: Project,
) -> None:
    """Say why a user is shown an item, or why not."""
    explanation = project.explain(user, item, session=session, events=events, model=model, **rules)
    show(explanation, one_item=item is not None)
