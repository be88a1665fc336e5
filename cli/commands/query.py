"""`recsys sql` and `recsys features`."""

from typing import Annotated

from typer import Argument, Option

from recsys.cli.options import Output, Project


def sql(
    query: Annotated[str, Argument(help="DuckDB SQL.")],
    write: Annotated[bool, Option("--write", help="Allow changes to the warehouse.")] = False,
    *,
    emit: Output,
    project: Project,
) -> None:
    """Query the warehouse."""
    emit(project.sql(query, write=write), "Result")


def features(
    source: Annotated[str, Argument(help="File of user_id, item_id and as_of.")],
    emit: Output,
    project: Project,
) -> None:
    """Give the as-of features of (user, item, time) rows."""
    emit(project.features(source), "Features")
