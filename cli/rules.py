"""The options that shape a list. One that is added here reaches every command that makes lists."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from recsys import RecsysError
from recsys.cli.groups import Group
from recsys.cli.options import Keywords, one_value_each

AsOf = Annotated[
    str | None,
    Option(metavar="TIME", help="Time of the request. Default: now, or the end of a historical log."),
]
Exclude = Annotated[
    Literal["seen", "bought", "none"] | None,
    Option(help="Which of the user's own items are not offered again. Default: as the model was trained."),
]
Pairs = list[str] | None


def _preferences(
    boost: Annotated[
        Pairs,
        Option(metavar="FACTOR:CONDITION", help="Favour these items or, below 1, bury them; repeatable."),
    ] = None,
    quota: Annotated[
        Pairs, Option(metavar="SHARE:CONDITION", help="Give these items a share of the places; repeatable.")
    ] = None,
    pin: Annotated[Pairs, Option(metavar="PLACE=ITEM", help="Put an item in a place; repeatable.")] = None,
) -> Keywords:
    found: Keywords = {"pin": one_value_each(_split(pin, "=", "--pin takes PLACE=ITEM, such as 2=17."))}
    for name, amount, given in ("boost", "by", boost), ("quota", "share", quota):
        usage = f'--{name} takes a number, a colon and a condition, such as "0.5:price < 20".'
        try:
            found[name] = [
                {amount: float(number), "where": where} for number, where in _split(given, ":", usage)
            ]
        except ValueError:
            raise RecsysError(usage) from None
    return found


def _rules(
    *,
    k: Annotated[int | None, Option("-k", help="Items in each list. Default: the scenario's, or 20.")] = None,
    offset: Annotated[int, Option(help="Places that come before this page of the list.")] = 0,
    scenario: Annotated[str | None, Option(help="A name from the warehouse's scenarios.toml.")] = None,
    as_of: AsOf = None,
    where: Annotated[
        str | None, Option(help="SQL predicate, or JSON condition, over item attributes.")
    ] = None,
    match: Annotated[
        Pairs, Option(metavar="ATTRIBUTE=VALUE", help="Only items with this value; repeatable.")
    ] = None,
    allow: Annotated[Path | None, Option(help="File of the only item ids to show.")] = None,
    deny: Annotated[Path | None, Option(help="File of item ids never to show.")] = None,
    max_run: Annotated[
        Pairs, Option(metavar="ATTRIBUTE=N", help="At most N in a row share a value; 0 lifts a rule.")
    ] = None,
    exclude: Exclude = None,
    preferences: Annotated[Keywords, Group(_preferences)],
    fields: Annotated[Pairs, Option(metavar="NAMES", help="Attributes to add, between commas.")] = None,
) -> Keywords:
    values: dict[str, list[str]] = {}
    for name, value in _split(match, "=", "--match takes ATTRIBUTE=VALUE, such as genre=Comedy."):
        values.setdefault(name, []).append(value)
    try:
        runs = [(name.strip(), int(most)) for name, most in (rule.rsplit("=", 1) for rule in max_run or [])]
    except ValueError:
        raise RecsysError("--max-run takes ATTRIBUTE=N, such as genre=2.") from None
    names = [name.strip() for listed in fields or [] for name in listed.split(",")]
    page = {"k": k, "offset": offset, "scenario": scenario, "as_of": as_of, "fields": names}
    filters = {"where": where, "match": values, "allow": allow, "deny": deny, "exclude": exclude}
    return page | filters | preferences | {"max_run": one_value_each(runs)}


def _split(pairs: Pairs, mark: str, usage: str) -> list[tuple[str, str]]:
    if any(mark not in pair for pair in pairs or []):
        raise RecsysError(usage)
    return [(name.strip(), value) for name, value in (pair.split(mark, 1) for pair in pairs or [])]


ListRules = Annotated[Keywords, Group(_rules)]
