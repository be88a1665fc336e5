"""The commands that make lists, and `recsys explain`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from recsys.cli.groups import Group
from recsys.cli.options import Engine, KeepFeaturesOption, Keywords, ModelOption, Output, Project, Screen
from recsys.cli.rules import AsOf, Exclude, ListRules

Window = Annotated[str | None, Option(help="How far a popular list looks back, such as 12h. Default: 7d.")]
Record = Annotated[bool | None, Option(help="Record a run. Default: yes, except for one request.")]


def _visitor(
    *,
    user: Annotated[str | None, Option(help="One user's id.")] = None,
    session: Annotated[
        str | None, Option(help="A session's id. Its stored events count, with or without --user.")
    ] = None,
    events: Annotated[
        Path | None, Option(help="File of recent events that count for this request alone.")
    ] = None,
    rules: ListRules,
    model: ModelOption = None,
) -> Keywords:
    return {"user": user, "session": session, "events": events, "model": model} | rules


Asked = Annotated[Keywords, Group(_visitor)]
"""Whom a list is for, its rules and its model."""


def recommend(
    *,
    asked: Asked,
    all_users: Annotated[bool, Option("--all", help="Every user.")] = False,
    requests: Annotated[
        Path | None, Option(help="File of user_id, session_id or both and, optionally, as_of, request_id.")
    ] = None,
    item: Annotated[
        list[str] | None, Option(help="An item for a scenario that needs some; repeatable.")
    ] = None,
    distinct: Annotated[
        bool, Option("--distinct", help="Keep an item out of all lists after its first.")
    ] = False,
    record: Record = None,
    keep_features: KeepFeaturesOption = False,
    engine: Engine,
    write: Output,
    project: Project,
) -> None:
    """Recommend items."""
    project.recommend(
        requests=requests,
        all_users=all_users,
        items=item or (),
        distinct=distinct,
        record=record,
        keep_features=keep_features,
        stream=lambda pieces: write(pieces, "Recommendations"),
        **asked | engine,
    )


def similar(
    *,
    item: Annotated[list[str], Option(help="The item's id; repeat it for a whole cart.")],
    by: Annotated[
        Literal["behaviour", "content", "order"] | None,
        Option(help="What makes items alike; `order` gives those bought together. Default: behaviour."),
    ] = None,
    asked: Asked,
    record: Record = None,
    write: Output,
    project: Project,
) -> None:
    """List the items most like some, or most often bought with them."""
    write(
        project.similar(item, by=by, record=record, **asked),
        f"Like {', '.join(item)}" + f", by {by}" * bool(by),
    )


def rank(
    *,
    items: Annotated[Path, Option(help="File of the item ids to put in order.")],
    asked: Asked,
    record: Record = None,
    write: Output,
    project: Project,
) -> None:
    """Order given items, such as search results, for a user or a session."""
    write(project.rank(items=items, record=record, **asked), "Ranked")


def popular(
    *,
    window: Window = None,
    by: Annotated[Literal["sales", "trending"] | None, Option(help="Default: sales.")] = None,
    asked: Asked,
    record: Record = None,
    write: Output,
    project: Project,
) -> None:
    """List best sellers, or what is rising. It needs no model."""
    write(project.popular(window, by=by, record=record, **asked), "Popular")


def audience(
    *,
    item: Annotated[str, Option(help="The item's id.")],
    k: Annotated[int, Option("-k", help="Users to list.")] = 100,
    as_of: AsOf = None,
    exclude: Exclude = None,
    model: ModelOption = None,
    engine: Engine,
    write: Output,
    project: Project,
) -> None:
    """List the users who are most likely to want an item."""
    write(
        project.audience(item, k, as_of=as_of, exclude=exclude, model=model, **engine), f"Audience of {item}"
    )


def explain(
    *,
    item: Annotated[str | None, Option(help="An item, shown or not. Default: the whole list.")] = None,
    asked: Asked,
    kind: Annotated[
        Literal["similar", "rank", "popular"] | None, Option(help="Another kind of list.")
    ] = None,
    of: Annotated[list[str] | None, Option(help="An item that such a list is made from; repeatable.")] = None,
    by: Annotated[str | None, Option(help="As for similar or popular.")] = None,
    window: Window = None,
    show: Screen,
    project: Project,
) -> None:
    """Say why a list shows an item, or why not."""
    explanation = project.explain(item=item, kind=kind, items=of or (), by=by, window=window, **asked)
    show(explanation, one_item=item is not None)
