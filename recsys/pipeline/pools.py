"""Filters on items make pools: the items that some requests may be shown, or that they favour."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from recsys.common import log
from recsys.pipeline.predicates import GENRE, matching
from recsys.requests import NO_RULES, Rules
from recsys.requests.conditions import Condition
from recsys.requests.ids import several
from recsys.requests.rules import Preference
from recsys.warehouse import RecsysError, Session

# A predicate that may read the clock or the events is evaluated again after this long.
PREDICATE_SECONDS = 10
# A deny list costs a row for each request and id. Past these sizes it is cheaper to give it a pool.
MOST_DENIED, MOST_DENIED_ROWS = 4096, 20_000
# Pools that a batch does not need stay for later ones while there are no more than these, of so many items.
MOST_KEPT, MOST_KEPT_ITEMS = 12, 5_000_000
_CONDITION = ("condition", "is_barred", "attribute")


class Pools:
    def __init__(self, session: Session) -> None:
        self._session, self._evaluated_at = session, 0.0
        self.reports_size = True
        self._filters: list[Rules] = []
        self._rows: dict[Rules, tuple[pl.DataFrame, int]] = {}
        self._asked: dict[int, int] = {}

    def numbers_of(self, filters: Iterable[Rules]) -> list[int]:
        """The pool of each filter. Earlier pools, and all made from them, are kept while they serve."""
        filters = list(filters)
        needed = list(dict.fromkeys(filters))
        if not set(needed) <= set(self._filters):
            self._make(needed)
        if len(self._asked) > 100 * MOST_KEPT:
            self._asked.clear()
        for rules in needed:
            self._asked[hash(rules)] = self._asked.get(hash(rules), 0) + 1
        return [self._filters.index(rules) for rules in filters]

    def expire(self, *, items_changed: bool = False) -> None:
        is_due = time.monotonic() > self._evaluated_at + PREDICATE_SECONDS
        for rules in list(self._rows):
            if (is_due and any(own.may_change for own in rules.conditions)) or (
                items_changed and (rules.where or rules.match)
            ):
                self._filters = []
                del self._rows[rules]

    def without_sql(self, rules: Rules) -> Rules:
        """The same rules, with the items that meet each condition in its place."""

        def listed(where: tuple[Condition, ...]) -> tuple[Condition, ...]:
            ids = (matching(self._session, own, rules.seeds).to_list() for own in where)
            return Rules([{"item_id": own} for own in ids]).conditions

        boost, quota = (
            [Preference(listed(where), n) for where, n in own] for own in (rules.boosts, rules.quotas)
        )
        return replace(rules, where=listed(rules.conditions), boost=boost, quota=quota)

    def _make(self, needed: list[Rules]) -> None:
        # A filter that was asked for only once is most likely a single request's.
        others = [own for own in self._filters if own not in needed and self._asked.get(hash(own), 0) > 1]
        items = self._session.first("select count(*) + 1 as items from features.items")["items"]
        room = max(min(MOST_KEPT, MOST_KEPT_ITEMS // items) - len(needed), 0)
        filters = [*needed, *others[:room]]
        if not any(own.may_change for rules in filters if rules in self._rows for own in rules.conditions):
            self._evaluated_at = time.monotonic()
        self._rows = {rules: self._rows.get(rules) or self._conditions(rules) for rules in filters}
        rows = [own.with_columns(pool=pool) for pool, (own, _) in enumerate(self._rows.values())]
        counts = [count for _, count in self._rows.values()]
        self._session.put("moment.conditions", pl.concat(rows))
        self._session.put("moment.pools", pl.DataFrame({"conditions": counts}).with_row_index("pool"))
        self._filters = filters
        if self.reports_size and len(filters) == 1 and filters != [NO_RULES]:
            count = self._session.select("select count(*) from moment.permitted").item()
            log.info("The rules let %s items through", f"{count:,}")

    def _conditions(self, rules: Rules) -> tuple[pl.DataFrame, int]:
        """A filter's rows of moment.conditions, and how many conditions an item must meet."""
        session = self._session
        require_attributes(session, list(rules.match), "match")
        wanted = {attribute_named(session, name): list(several(own)) for name, own in rules.match.items()}
        if None in wanted:
            raise RecsysError(
                "Items have no genre to match. Name the attribute with build-features --genre-column."
            )
        if len(wanted) < len(rules.match):
            raise RecsysError("The genre attribute is matched twice. Give all its values under one name.")
        id_lists = [rules.allow, *(matching(session, own, rules.seeds) for own in rules.conditions)]
        parts = [
            (True, "item_id", rules.deny),
            *((False, "item_id", ids) for ids in id_lists if ids is not None),
            *((False, name, values) for name, values in wanted.items()),
        ]
        rows = [
            pl.DataFrame({"attribute_value": values}, {"attribute_value": pl.String}).with_columns(
                map(pl.Expr.alias, map(pl.lit, (number, is_barred, attribute)), _CONDITION, strict=True)
            )
            for number, (is_barred, attribute, values) in enumerate(parts)
        ]
        return pl.concat(rows), len(parts) - 1


def filter_of(rules: Rules, requests: int = MOST_DENIED_ROWS + 1, also: tuple[Condition, ...] = ()) -> Rules:
    """The part of some rules that makes their pool, when this many requests have them."""
    is_pooled = len(rules.deny) > MOST_DENIED or len(rules.deny) * requests > MOST_DENIED_ROWS
    where = (*rules.conditions, *also)
    seeds = rules.seeds if any(own.names_seeds for own in where) else ()
    return Rules(where, rules.allow, rules.deny if is_pooled else (), rules.match, seeds=seeds)


def attribute_named(session: Session, name: str) -> str | None:
    """`genre` stands for the log's genre attribute."""
    stored = session.memo("log", ["meta.log"], partial(session.first, "from meta.log"))
    return stored["genre_attribute"] if name == GENRE else name


def require_attributes(session: Session, names: Sequence[str], purpose: str) -> None:
    """Refuse a rule on an attribute that no item has."""
    for name in set(names) - {GENRE}:
        query = "select distinct attribute from features.attributes where entity = 'item' order by 1"
        known = session.memo("item attributes", ["features.items"], partial(session.select, query))[
            "attribute"
        ]
        if name not in known:
            raise RecsysError(
                f"Items have no attribute {name!r} to {purpose}. They have: {', '.join(known)}."
            )
