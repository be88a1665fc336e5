"""The rules of a request. They apply before any list is cut, so lists stay full."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import get_args

from recsys.requests.ids import Id, as_text, several
from recsys.settings import Exclusion
from recsys.warehouse import RecsysError

Match = Mapping[str, Id | Sequence[Id]]


@dataclass(frozen=True)
class Rules:
    """A field whose default is `()` is a list of values. The file of its name in sql/rules applies it."""

    where: str | None = None
    """A SQL predicate over `features.item_details`."""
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
    """The items that the `alike` channels start from."""
    exclude: Exclusion | None = None
    """Which of the user's own items are not offered again, if not those that the model was trained for."""

    def __post_init__(self) -> None:
        """Values are copied as text, so that equal rules compare equal however they were given."""

        def texts(given: object) -> tuple[str, ...]:
            return tuple(map(as_text, several(given)))

        if self.exclude not in (None, *get_args(Exclusion)):
            raise RecsysError(f"exclude is one of {', '.join(get_args(Exclusion))}, not {self.exclude!r}.")
        vars(self).update(
            {name: texts(getattr(self, name)) for name in LIST_RULES},
            allow=None if self.allow is None else texts(self.allow),
            match={name: texts(values) for name, values in self.match.items()},
            max_run=dict(self.max_run),
        )

    def __hash__(self) -> int:
        return hash((self.where, *self.deny[:8], *(self.allow or ())[:8], *self.seeds))

    def __and__(self, other: "Rules") -> "Rules":
        """Rules that hold both. Where both give `exclude`, or an attribute's longest run, `other` decides."""
        if NO_RULES in (self, other):
            return self if other == NO_RULES else other
        if twice := self.match.keys() & other.match.keys():
            raise RecsysError(f"Both a request and its call match {min(twice)!r}. Keep one of the two.")
        allowed = [set(ids) for ids in (self.allow, other.allow) if ids is not None]
        return Rules(
            " and ".join(f"({where})" for where in (self.where, other.where) if where) or None,
            sorted(set.intersection(*allowed)) if allowed else None,
            match={**self.match, **other.match},
            max_run={**self.max_run, **other.max_run},
            exclude=other.exclude or self.exclude,
            **{name: (*getattr(self, name), *getattr(other, name)) for name in LIST_RULES},
        )


LIST_RULES = [rule.name for rule in fields(Rules) if rule.default == ()]
NO_RULES = Rules()
