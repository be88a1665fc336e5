"""Turns the rules of a batch's requests into rows that the SQL reads."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from recsys.pipeline.pools import Pools, attribute_named, filter_of, require_attributes
from recsys.pipeline.predicates import column_named
from recsys.requests import Requests, Rules, Terms
from recsys.requests.rules import LIST_RULES
from recsys.settings import MAX_K, Exclusion, Settings
from recsys.warehouse import RecsysError, Session, in_folder

RULE_NAMES = in_folder("rules")
# These channels propose what a rule lets in.
ENTRY_CHANNELS = ("favoured", "given", "pinned")
NO_LIMIT = 2**30
# Past the places of a short list, a diversity rule or a quota may reach this far ahead into the tail.
SHORT_LIST, REACH = 20, 40
_VALUES: dict[str, Any] = {"rule_set": int, "rule": str, "value": str}
_PREFERENCES: dict[str, Any] = {"rule_set": int, "number": int, "pool": int, "factor": float, "share": float}
_PREFERENCES |= {"item_id": str, "place": int}


class RuleBook:
    """Filters on items (`where`, `match`, `allow`) make pools. Other hard rules are files of sql/rules."""

    def __init__(self, session: Session, settings: Settings, channel_names: list[str]) -> None:
        self._session, self._settings, self._channel_names = session, settings, channel_names
        self.pools, self._has_preferences = Pools(session), False
        self.diversity_attributes: list[str] = []
        self._has_order_rules = False

    def apply(self, batch: Requests) -> pl.DataFrame:
        """Put a batch's rules in force. Returns the columns that they add to its rows of `batch.members`."""
        sizes = Counter(batch.rows["rule_set"])
        terms = {number: batch.terms[number] for number in sizes}
        filters = {number: filter_of(terms[number].rules, size) for number, size in sizes.items()}
        favoured = [
            filter_of(own.rules, sizes[number], where)
            for number, own in terms.items()
            for where, _ in (*own.rules.quotas, *own.rules.boosts)
        ]
        pools = self.pools.numbers_of([*filters.values(), *favoured])
        self._exclude(
            {n: replace(own.rules, deny=()) if filters[n].deny else own.rules for n, own in terms.items()}
        )
        self._prefer({number: own.rules for number, own in terms.items()}, pools[len(terms) :])
        runs = [self._longest_runs(own.rules) for own in terms.values()]
        wanted = {name: None for own in runs for name in own}
        if not wanted.keys() <= set(self.diversity_attributes):
            self.diversity_attributes = list(wanted)
        self._has_order_rules = bool(wanted) or any(rules.quota or rules.pin for _, rules in terms.values())
        rows = [self._member(*own) for own in zip(terms.values(), pools, runs, strict=False)]
        places = {number: place for place, number in enumerate(terms)}
        columns = {name: [row[name] for row in rows] for name in rows[0]}
        return pl.DataFrame(columns)[[places[number] for number in batch.rows["rule_set"]]]

    def apply_to_scores(self) -> None:
        """Few lists need reordering, and the walk that does it takes long to plan even for none."""
        is_walked = self._has_order_rules and len(self._session.read("batch.unruly"))
        self._session.unite("batch.picks", {0: "batch.diversified"} if is_walked else {})

    def check(self, rules: Rules) -> None:
        """Raise an error if the rules name what the items lack."""
        wheres = [(), *(where for where, _ in (*rules.quotas, *rules.boosts))]
        self.pools.numbers_of(filter_of(rules, also=where) for where in wheres)
        self._longest_runs(rules)
        for name in rules.fields:
            column_named(self._session, name, "return")

    def exclusion(self, rules: Rules) -> str | None:
        """Given items are all ranked, and a popular list is the same with any model or none."""
        if rules.exclude or rules.given:
            return rules.exclude
        return having(self._session) if rules.window else self._settings.exclusion

    def _member(self, terms: Terms, pool: int, runs: dict[str, int]) -> dict[str, object]:
        rules, last = terms.rules, terms.k + terms.rules.offset
        depth = last + len(rules.pin) + REACH * (last > SHORT_LIST)
        # A list that is not ranked has no head. If rules reorder it, they choose from all that it can have.
        if rules.channels:
            depth = MAX_K if runs or rules.boost or rules.quota else last + len(rules.pin)
        return {
            "k": last,
            "skipped": rules.offset,
            "depth": depth,
            "pool": pool,
            "exclusion": self.exclusion(rules),
            "is_ranked": not rules.channels,
            "is_given": bool(rules.given),
            "window_seconds": rules.window and int(rules.window.total_seconds()),
            "quotas": self._quotas(rules, 1 if rules.given else depth),
            "max_runs": [runs.get(name, NO_LIMIT) for name in self.diversity_attributes],
        }

    def _exclude(self, rule_sets: dict[int, Rules]) -> None:
        """A rule named after a field of `Rules` runs only if some request gives that field a value."""
        rows = [
            (number, name, value)
            for number, rules in rule_sets.items()
            for name in LIST_RULES
            for value in _values(rules, name)
        ]
        if rows or any(rules.given for rules in rule_sets.values()):
            self._session.put("batch.rule_values", pl.DataFrame(rows, _VALUES, orient="row"))
        unused = set(LIST_RULES) - {name for _, name, _ in rows}
        parts = {part: f"rules.{name}" for part, name in enumerate(RULE_NAMES) if name not in unused}
        self._session.unite("batch.excluded", parts)

    def _prefer(self, rule_sets: dict[int, Rules], pools: list[int]) -> None:
        """`pools` has one for each quota and then each boost of each rule set."""
        rows: list[tuple[object, ...]] = []
        pool = iter(pools)
        for own, rules in rule_sets.items():
            rows += [
                (own, n, next(pool), None, share, None, None) for n, (_, share) in enumerate(rules.quotas, 1)
            ]
            rows += [(own, 0, next(pool), factor, None, None, None) for _, factor in rules.boosts]
            rows += [(own, 0, None, None, None, item, place) for place, item in rules.pin.items()]
        if rows or self._has_preferences:
            self._session.put("batch.preferences", pl.DataFrame(rows, _PREFERENCES, orient="row"))
        self._has_preferences = bool(rows)
        self._session.unite("batch.marks", {0: "batch.preferred"} if rows else {})

    def _quotas(self, rules: Rules, depth: int) -> list[int]:
        """Any one channel may have to fill a list by itself, so none has a quota below the list's depth."""
        recall = self._settings.recall
        for named, known in (rules.without, recall.channels), (rules.channels, self._channel_names):
            if unknown := [name for name in named if name not in known]:
                raise RecsysError(f"The model has no channel {unknown[0]!r}. It has: {', '.join(known)}.")
        quotas = dict.fromkeys(rules.channels, depth) or {
            name: max(recall.size_of(name), depth) for name in recall.channels if name not in rules.without
        }
        is_favouring = rules.quota or any(factor > 1 for _, factor in rules.boosts)
        entering = is_favouring and not (rules.channels or rules.given), rules.given, rules.pin
        quotas |= {name: NO_LIMIT for name, is_used in zip(ENTRY_CHANNELS, entering, strict=True) if is_used}
        return [quotas.get(name, 0) for name in self._channel_names]

    def _longest_runs(self, rules: Rules) -> dict[str, int]:
        require_attributes(self._session, list(rules.max_run), "diversify by")
        if min(rules.max_run.values(), default=0) < 0:
            raise RecsysError("A longest run cannot be negative. Use 0 to lift a rule.")
        of_model = {} if rules.channels or rules.given else self._settings.diversity.max_run
        given = [*of_model.items(), *rules.max_run.items()]
        longest = {attribute_named(self._session, name): min(places, NO_LIMIT) for name, places in given}
        return {name: places for name, places in longest.items() if name and places}


def having(session: Session) -> Exclusion:
    """The exclusion that leaves out what a user has: on a log with views and purchases, not the views."""
    summary = session.memo("summary", ["features.totals"], lambda: session.first("from features.summary"))
    return "bought" if summary["has_funnel"] else "seen"


def _values(rules: Rules, name: str) -> Sequence[object]:
    """A given item that the warehouse lacks is in no pool, so the lists of ids are applied to it here."""
    if name != "given" or not rules.given:
        return tuple(getattr(rules, name))
    allowed = set(rules.given if rules.allow is None else rules.allow) - set(rules.deny)
    return [item for item in rules.given if item in allowed]
