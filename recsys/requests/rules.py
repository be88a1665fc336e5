"""The rules of a request. They apply before any list is cut, so lists stay full."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields as fields_of
from datetime import timedelta
from typing import Any, NamedTuple, get_args

from recsys.requests.conditions import Condition, Where, conditions
from recsys.requests.ids import Id, as_text, several
from recsys.settings import MAX_K, Exclusion
from recsys.warehouse import RecsysError

Match = Mapping[str, Id | Sequence[Id]]
MOST_PREFERENCES = 16
MOST_FACTOR = 1e9


class Preference(NamedTuple):
    """A boost or a quota."""

    where: tuple[Condition, ...]
    amount: float
    """A boost's factor, or a quota's share."""


@dataclass(frozen=True)
class Rules:
    """A field whose default is `()` is a list of values. The file of its name in sql/rules applies it."""

    where: Where | Sequence[Where | Condition] | None = None
    """A SQL predicate over `features.item_details`, a structured condition, or several that all hold."""
    allow: Sequence[Id] | None = None
    deny: Sequence[Id] = ()
    match: Match = field(default_factory=dict)
    """For each of some attributes, the values of which an item needs one."""
    max_run: Mapping[str, int] = field(default_factory=dict)
    """Diversity rules, over the model's own. Zero lifts one."""
    without: Sequence[str] = ()
    """Channels of the model that propose nothing."""
    channels: Sequence[str] = ()
    """Channels to use in place of the model's. Their own scores order the list, and not the ranker's."""
    seeds: Sequence[Id] = ()
    """The items that the `alike` and `bought_together` channels start from."""
    exclude: Exclusion | None = None
    """Which of the user's own items are not offered again, if not those that the model was trained for."""
    variants_of: Sequence[Id] = ()
    """Items whose variants are left out."""
    given: Sequence[Id] = ()
    """The items to rank, if the list is to have just these."""
    window: timedelta | None = None
    """The time that the `most_bought` and `rising` channels look back."""
    boost: Sequence[Mapping[str, Any] | Preference] = field(default_factory=tuple)
    """Each has a condition `where`, and the factor `by` for the items that meet it. Below 1, it buries."""
    quota: Sequence[Mapping[str, Any] | Preference] = field(default_factory=tuple)
    """Each has a condition `where`, and the least `share` of the places for the items that meet it."""
    pin: Mapping[int, Id] | Mapping[str, Id] = field(default_factory=dict)
    """The item for each of some places."""
    offset: int = 0
    """The places that come before this page of the list."""
    fields: Sequence[str] = field(default_factory=tuple)
    """Attributes to return with each item."""

    def __post_init__(self) -> None:
        """Values are copied as text, so that equal rules compare equal however they were given."""

        def texts(given: object) -> tuple[str, ...]:
            return tuple(map(as_text, several(given)))

        if self.exclude not in (None, *get_args(Exclusion)):
            raise RecsysError(f"exclude is one of {', '.join(get_args(Exclusion))}, not {self.exclude!r}.")
        if not isinstance(self.offset, int) or not 0 <= self.offset < MAX_K:
            raise RecsysError(f"offset must be from 0 to {MAX_K - 1}, not {self.offset!r}.")
        vars(self).update(
            {name: texts(getattr(self, name)) for name in LIST_RULES},
            where=conditions(self.where),
            allow=None if self.allow is None else texts(self.allow),
            match={name: texts(values) for name, values in self.match.items()},
            max_run=dict(self.max_run),
            boost=_preferences(self.boost, "boost", "by", MOST_FACTOR),
            quota=_preferences(self.quota, "quota", "share", 1),
            pin=_pins(self.pin),
            fields=tuple(dict.fromkeys(texts(self.fields))),
        )
        if sum(share for _, share in self.quotas) > 1 + 1e-9:
            raise RecsysError("The quotas' shares add up to more than 1.")

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return self.where  # type: ignore[return-value]

    @property
    def boosts(self) -> tuple[Preference, ...]:
        return self.boost  # type: ignore[return-value]

    @property
    def quotas(self) -> tuple[Preference, ...]:
        return self.quota  # type: ignore[return-value]

    def __hash__(self) -> int:
        return hash((self.where, *self.deny[:8], *(self.allow or ())[:8], *self.seeds, *self.given[:8]))

    def __and__(self, other: Rules) -> Rules:
        """Rules that hold both. Where only one can, as for `exclude` or a pinned place, `other` decides."""
        if NO_RULES in (self, other):
            return self if other == NO_RULES else other
        if twice := self.match.keys() & other.match.keys():
            raise RecsysError(f"Both a request and its call match {min(twice)!r}. Keep one of the two.")
        allowed = [set(ids) for ids in (self.allow, other.allow) if ids is not None]
        kept_pins: dict[Any, Id] = {
            place: item for place, item in self.pin.items() if item not in other.pin.values()
        }
        joined = (*LIST_RULES, "where", "boost", "quota", "fields")
        values: dict[str, Any] = {name: (*getattr(self, name), *getattr(other, name)) for name in joined}
        values |= {
            name: getattr(other, name) or getattr(self, name) for name in ("exclude", "window", "offset")
        }
        values |= {name: getattr(self, name) | getattr(other, name) for name in ("match", "max_run")}
        values |= {
            "pin": kept_pins | dict(other.pin.items()),
            "allow": sorted(set.intersection(*allowed)) if allowed else None,
        }
        return Rules(**values)

    def described(self) -> dict[str, object]:
        """What a recorded run says of them."""

        def as_given(where: tuple[Condition, ...]) -> object:
            given = [condition.as_given() for condition in where]
            return given if len(given) > 1 else next(iter(given), None)

        plain = ("match", "max_run", "without", "channels", "seeds", "pin", "offset")
        return {name: getattr(self, name) for name in plain} | {
            "where": as_given(self.conditions),
            "window_seconds": self.window and self.window.total_seconds(),
            "boost": [{"where": as_given(where), "by": by} for where, by in self.boosts],
            "quota": [{"where": as_given(where), "share": share} for where, share in self.quotas],
        }


def _preferences(given: object, rule: str, amount: str, most: float) -> tuple[Preference, ...]:
    found = []
    for own in [given] if isinstance(given, Mapping) else several(given):
        if not isinstance(own, Preference):
            if not isinstance(own, Mapping) or own.keys() != {"where", amount}:
                raise RecsysError(f"Each {rule} has `where` and `{amount}`, and nothing else.")
            own = Preference(conditions(own["where"]), own[amount])
        if not isinstance(own.amount, int | float) or not 0 < own.amount <= most:
            raise RecsysError(f"A {rule}'s `{amount}` is above 0 and at most {most:g}, not {own.amount!r}.")
        found.append(own)
    if len(found) > MOST_PREFERENCES:
        raise RecsysError(f"A list may have {MOST_PREFERENCES} of {rule}, and this one has {len(found):,}.")
    return tuple(found)


def _pins(given: Mapping[int, Id] | Mapping[str, Id]) -> dict[int, str]:
    if odd := [
        place for place in given if not (str(place)[:9].isdecimal() and 1 <= int(str(place)[:9]) <= MAX_K)
    ]:
        raise RecsysError(f"An item is pinned to a place from 1 to {MAX_K}, not to {odd[0]!r}.")
    pins = {int(str(place)[:9]): as_text(item) for place, item in given.items()}
    if len(set(pins.values())) < len(given):
        raise RecsysError("An item, or a place, is pinned twice. Pin each once.")
    return pins


LIST_RULES = [rule.name for rule in fields_of(Rules) if rule.default == ()]
NO_RULES = Rules()
