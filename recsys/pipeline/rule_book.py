"""Turns the rules of a batch's requests into rows that the SQL reads."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import duckdb
import polars as pl

from recsys.common import log
from recsys.requests import NO_RULES, Requests, Rules, Terms
from recsys.requests.ids import several
from recsys.requests.rules import LIST_RULES
from recsys.settings import Settings
from recsys.warehouse import RecsysError, Session, in_folder

GENRE = "genre"
RULE_NAMES = in_folder("rules")
# A predicate may read the clock, so its result is kept no longer than this.
PREDICATE_SECONDS = 10
# A deny list costs a row for each request and id. Past these sizes it is cheaper to give it a pool.
MOST_DENIED, MOST_DENIED_ROWS = 4096, 20_000
NO_LIMIT = 2**30
_CONDITION = ("pool", "condition", "is_barred", "attribute")


class RuleBook:
    """Filters on items (`where`, `match`, `allow`) make pools. Every other rule is a file of sql/rules."""

    def __init__(self, session: Session, settings: Settings, channel_names: list[str]) -> None:
        self._session, self._settings, self._channel_names = session, settings, channel_names
        self._pools: list[Rules] = []
        self._evaluated_at = 0.0
        self.diversity_attributes: list[str] = []

    def apply(self, batch: Requests) -> pl.DataFrame:
        """Put a batch's rules in force. Returns the columns that they add to its rows of `batch.members`."""
        sizes = Counter(batch.rows["rule_set"])
        terms = {number: batch.terms[number] for number in sizes}
        filters = {number: filter_of(terms[number].rules, size) for number, size in sizes.items()}
        pools = self.pools_of(filters.values())
        self._exclude(
            {n: replace(own.rules, deny=()) if filters[n].deny else own.rules for n, own in terms.items()}
        )
        runs = [self._longest_runs(own.rules) for own in terms.values()]
        wanted = {name: None for own in runs for name in own}
        if not wanted.keys() <= set(self.diversity_attributes):
            self.diversity_attributes = list(wanted)
        self._session.unite("batch.picks", {0: "batch.diversified"} if wanted else {})
        columns = {
            "k": [own.k for own in terms.values()],
            "pool": pools,
            "exclusion": [own.rules.exclude or self._settings.exclusion for own in terms.values()],
            "is_ranked": [not own.rules.channels for own in terms.values()],
            "quotas": [self._quotas(own) for own in terms.values()],
            "max_runs": [[own.get(name, NO_LIMIT) for name in self.diversity_attributes] for own in runs],
        }
        places = {number: place for place, number in enumerate(terms)}
        return pl.DataFrame(columns)[[places[number] for number in batch.rows["rule_set"]]]

    def pools_of(self, filters: Iterable[Rules]) -> list[int]:
        """The pool of each filter. Earlier pools, and all made from them, are kept while they serve."""
        filters = list(filters)
        if not set(filters) <= set(self._pools):
            pools = list(dict.fromkeys(filters))
            conditions = [self._conditions(rules) for rules in pools]
            rows = [
                pl.DataFrame({"attribute_value": values}, {"attribute_value": pl.String}).with_columns(
                    map(pl.Expr.alias, map(pl.lit, (pool, number, is_barred, attribute)), _CONDITION)
                )
                for pool, own in enumerate(conditions)
                for number, (is_barred, attribute, values) in enumerate(own)
            ]
            self._session.put("moment.conditions", pl.concat(rows))
            counts = [sum(not is_barred for is_barred, _, _ in own) for own in conditions]
            self._session.put("moment.pools", pl.DataFrame({"conditions": counts}).with_row_index("pool"))
            self._pools, self._evaluated_at = pools, time.monotonic()
            if len(pools) == 1 and pools != [NO_RULES]:
                count = self._session.select("select count(*) from moment.permitted").item()
                log.info("The rules let %s items through", f"{count:,}")
        return [self._pools.index(rules) for rules in filters]

    def expire_predicates(self, *, at_once: bool = False) -> None:
        is_due = at_once or time.monotonic() > self._evaluated_at + PREDICATE_SECONDS
        if is_due and any(own.where or own.match for own in self._pools):
            self._pools = []

    def without_predicate(self, rules: Rules) -> Rules:
        """The same rules, with the items that meet `where` as an allow list."""
        return (
            rules
            if rules.where is None
            else replace(rules, where=None) & Rules(allow=self._matching(rules.where))
        )

    def _conditions(self, rules: Rules) -> list[tuple[bool, str, Sequence[object]]]:
        """Whether each is barred, its attribute and its values."""
        require_attributes(self._session, list(rules.match), "match")
        wanted = {self._attribute(name): list(several(values)) for name, values in rules.match.items()}
        if None in wanted:
            raise RecsysError(
                "Items have no genre to match. Name the attribute with build-features --genre-column."
            )
        if len(wanted) < len(rules.match):
            raise RecsysError("The genre attribute is matched twice. Give all its values under one name.")
        id_lists = rules.allow, None if rules.where is None else self._matching(rules.where)
        return [
            (True, "item_id", rules.deny),
            *((False, "item_id", ids) for ids in id_lists if ids is not None),
            *((False, str(name), values) for name, values in wanted.items()),
        ]

    def _matching(self, where: str) -> list[str]:
        items = self._session.relation("from features.item_details")
        try:
            return pl.DataFrame(items.filter(where).select("item_id"))["item_id"].to_list()
        except (duckdb.Error, pl.exceptions.ComputeError) as error:
            raise RecsysError(
                f"Cannot filter items by {where!r}: {str(error).splitlines()[0]} "
                f"The columns are: {', '.join(items.columns)}."
            ) from error

    def _exclude(self, rule_sets: dict[int, Rules]) -> None:
        """A rule named after a field of `Rules` runs only if some request gives that field a value."""
        rows = [
            (number, name, value)
            for number, rules in rule_sets.items()
            for name in LIST_RULES
            for value in getattr(rules, name)
        ]
        if rows:
            self._session.put(
                "batch.rule_values", pl.DataFrame(rows, ["rule_set", "rule", "value"], orient="row")
            )
        unused = set(LIST_RULES) - {name for _, name, _ in rows}
        parts = {part: f"rules.{name}" for part, name in enumerate(RULE_NAMES) if name not in unused}
        self._session.unite("batch.excluded", parts)

    def _quotas(self, terms: Terms) -> list[int]:
        """Any one channel may have to fill a list by itself, so none has a quota below `k`."""
        recall, rules = self._settings.recall, terms.rules
        for named, known in (rules.without, recall.channels), (rules.channels, self._channel_names):
            if unknown := [name for name in named if name not in known]:
                raise RecsysError(f"The model has no channel {unknown[0]!r}. It has: {', '.join(known)}.")
        quotas = dict.fromkeys(rules.channels, terms.k) or {
            name: max(recall.size_of(name), terms.k) for name in recall.channels if name not in rules.without
        }
        return [quotas.get(name, 0) for name in self._channel_names]

    def _longest_runs(self, rules: Rules) -> dict[str, int]:
        require_attributes(self._session, list(rules.max_run), "diversify by")
        if min(rules.max_run.values(), default=0) < 0:
            raise RecsysError("A longest run cannot be negative. Use 0 to lift a rule.")
        given = [
            *({} if rules.channels else self._settings.diversity.max_run).items(),
            *rules.max_run.items(),
        ]
        longest = {self._attribute(name): min(places, NO_LIMIT) for name, places in given}
        return {name: places for name, places in longest.items() if name and places}

    def _attribute(self, name: str) -> str | None:
        session = self._session
        stored = session.memo("log", ["meta.log"], lambda: session.row("meta.log"))
        return stored["genre_attribute"] if name == GENRE else name


def filter_of(rules: Rules, requests: int = MOST_DENIED_ROWS + 1) -> Rules:
    """The part of some rules that makes their pool, when this many requests have them."""
    is_pooled = len(rules.deny) > MOST_DENIED or len(rules.deny) * requests > MOST_DENIED_ROWS
    return Rules(rules.where, rules.allow, rules.deny if is_pooled else (), rules.match)


def require_attributes(session: Session, names: Sequence[str], purpose: str) -> None:
    """Refuse a rule on an attribute that no item has. `genre` stands for the log's genre attribute."""
    for name in set(names) - {GENRE}:
        query = "select distinct attribute from features.attributes where entity = 'item' order by 1"
        known = session.memo("item attributes", ["features.items"], partial(session.select, query))[
            "attribute"
        ]
        if name not in known:
            raise RecsysError(
                f"Items have no attribute {name!r} to {purpose}. They have: {', '.join(known)}."
            )
