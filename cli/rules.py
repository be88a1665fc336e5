"""The options that shape a list. One that is added here reaches every command that makes lists."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from recsys import RecsysError
from recsys.cli.groups import Group
from recsys.cli.options import Keywords, one_value_each


def _filters(
    k: Annotated[int, Option("-k", help="Items in each list.")] = 20,
    where: Annotated[str | None, Option(help="SQL predicate over item attributes.")] = None,
    match: Annotated[
        list[str] | None, Option(metavar="ATTRIBUTE=VALUE", help="Only items with this value; repeatable.")
    ] = None,
) -> Keywords:
    values: dict[str, list[str]] = {}
    for name, equals, value in (pair.partition("=") for pair in match or []):
        if not equals:
            raise RecsysError("--match takes ATTRIBUTE=VALUE, such as genre=Comedy.")
        values.setdefault(name.strip(), []).append(value)
    return {"k": k, "where": where, "match": values}


Filters = Annotated[Keywords, Group(_filters)]
"""For any list of items."""


def _rules(
    *,
    as_of: Annotated[
        str | None,
        Option(metavar="TIME", help="Time of the request. Default: now, or the end of a historical log."),
    ] = None,
    filters: Filters,
    allow: Annotated[Path | None, Option(help="File of the only item ids to show.")] = None,
    deny: Annotated[Path | None, Option(help="File of item ids never to show.")] = None,
    max_run: Annotated[
        list[str] | None,
        Option(metavar="ATTRIBUTE=N", help="At most N in a row share a value; 0 lifts a rule."),
    ] = None,
    exclude: Annotated[
        Literal["seen", "bought", "none"] | None,
        Option(
            help="Which of the user's own items are not offered again. Default: as the model was trained."
        ),
    ] = None,
) -> Keywords:
    try:
        runs = [(name.strip(), int(most)) for name, most in (rule.rsplit("=", 1) for rule in max_run or [])]
    except ValueError:
        raise RecsysError("--max-run takes ATTRIBUTE=N, such as genre=2.") from None
    rules = {"allow": allow, "deny": deny or (), "max_run": one_value_each(runs), "exclude": exclude}
    return filters | rules | {"as_of": as_of}


ListRules = Annotated[Keywords, Group(_rules)]
"""For a list that is made for someone."""
