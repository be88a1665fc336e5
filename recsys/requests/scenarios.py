"""The named kinds of list in a warehouse's scenarios.toml, and the rules that hold for every list."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, StrictInt

from recsys.requests.experiments import Experiment, Variant, shares_of
from recsys.requests.ids import several
from recsys.requests.kinds import channels_of, rules_of_kind
from recsys.requests.request import Kind, Request
from recsys.requests.rules import NO_RULES, Rules
from recsys.requests.tables import Terms
from recsys.settings import Exclusion, ListLength, Section, validated
from recsys.warehouse import RecsysError

FILE_NAME = "scenarios.toml"
_MANUAL = "docs/rules.md"
_OF_KIND = ("kind", "by", "window", "k")
_ANY_REQUEST = Request()


class _Always(Section):
    where: str | dict[str, Any] | None = None
    deny: list[str | StrictInt] = []  # noqa: RUF012 (Pydantic copies defaults)
    boost: list[dict[str, Any]] = []  # noqa: RUF012
    quota: list[dict[str, Any]] = []  # noqa: RUF012
    max_run: dict[str, int] = {}  # noqa: RUF012
    fields: list[str] = []  # noqa: RUF012


class _List(_Always):
    kind: Kind | None = None
    by: str | None = None
    window: str | None = None
    k: ListLength | None = None
    allow: list[str | StrictInt] | None = None
    exclude: Exclusion | None = None
    pin: dict[str, str | StrictInt] = {}  # noqa: RUF012


class _Variant(_List):
    model: str | None = None
    share: Annotated[float, Field(gt=0, lt=1)] | None = None


class _Scenario(_List):
    variants: dict[str, _Variant] = {}  # noqa: RUF012
    salt: str = ""


@dataclass(frozen=True)
class Scenarios:
    always: Rules = NO_RULES
    named: Mapping[str, Request] = field(default_factory=dict)
    experiments: Mapping[str, Experiment] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> Self:
        file = folder / FILE_NAME
        try:
            tables = tomllib.loads(file.read_text(encoding="utf-8-sig")) if file.exists() else {}
        except (OSError, ValueError) as error:
            raise RecsysError(f"Cannot read {file}: {error}") from error
        named, experiments = {}, {}
        for name, table in tables.items():
            try:
                section = _section(name, table)
                named[name] = _request(section)
                if isinstance(section, _Scenario) and section.variants:
                    experiments[name] = _experiment(name, section, named[name])
            except RecsysError as error:
                raise RecsysError(f"[{name}] of {file}: {error}") from error
        return cls(named.pop("always", _ANY_REQUEST).rules, named, experiments)

    def models(self) -> set[str]:
        """Those that variants name."""
        return {own.model for split in self.experiments.values() for own in split.variants if own.model}

    def resolved(
        self,
        request: Request,
        call: Request = _ANY_REQUEST,
        k: int = Terms().k,
        variant: Variant | None = None,
    ) -> Request:
        """The request with its length and all of its rules. What it leaves unset, its `call` may set."""
        scenario = variant.request if variant else self._scenario(request.scenario or call.scenario)
        if variant and variant.has_own_kind:
            request = _as_kind(replace(request, kind=self._scenario(request.scenario).kind), scenario.kind)
        # A request that names its own kind of list takes none of the call's.
        layers = [request, scenario] if request.scenario or request.kind else [request, call, scenario]
        chosen: dict[str, Any] = {
            name: next((value for own in layers if (value := getattr(own, name)) is not None), None)
            for name in _OF_KIND
        }
        if scenario.kind not in (None, chosen["kind"]):
            raise RecsysError(
                f"That scenario is for a {scenario.kind} list, and not a {chosen['kind']} list."
            )
        items = tuple(several(request.items)) or tuple(several(call.items)) * (call in layers)
        rules = self.always & scenario.rules & call.rules & request.rules
        rules &= rules_of_kind(replace(request, items=items, **chosen))
        lengths = chosen["k"], call.k, max(len(set(rules.given)) - rules.offset, 1) if rules.given else k
        length = next(own for own in lengths if own is not None)
        return Request(request.user_id, request.events, request.as_of, length, rules, request.session_id)

    def terms(self, call: Request) -> Terms:
        whole = self.resolved(call)
        assert whole.k is not None
        return Terms(whole.k, whole.rules)

    def _scenario(self, name: str | None) -> Request:
        if name is not None and name not in self.named:
            raise RecsysError(
                f"There is no scenario {name!r}. {FILE_NAME} has: {', '.join(self.named) or 'none'}."
            )
        return _ANY_REQUEST if name is None else self.named[name]


def _section(name: str, table: object) -> _Always:
    if not isinstance(table, dict):
        raise RecsysError("Rules go under [always], or under a scenario's name, such as [home].")
    # It would pass for a scenario, and its rules would hold for no list.
    if name != "always" and name.strip().lower() == "always":
        raise RecsysError("Write [always] in lower case.")
    return validated(_Always if name == "always" else _Scenario, table, _MANUAL)


def _request(section: _Always, base: Request = _ANY_REQUEST) -> Request:
    """A section, over the scenario that it varies. Another kind takes neither `by` nor `window` from that."""
    values = {name: value for name, value in section if name in _List.model_fields}
    inherited = _OF_KIND if values.get("kind") in (None, base.kind) else ("k",)
    of_kind: dict[str, Any] = {
        key: values.pop(key, None) or (getattr(base, key) if key in inherited else None) for key in _OF_KIND
    }
    channels_of(of_kind["kind"] or "recommend", of_kind["by"], of_kind["window"])
    return Request(rules=base.rules & Rules(**values), **of_kind)


def _experiment(name: str, section: _Scenario, base: Request) -> Experiment:
    shares = shares_of([own.share for own in section.variants.values()])
    variants = [
        Variant(
            label, share, own.model, _request(own, base), own.kind not in (None, base.kind or "recommend")
        )
        for (label, own), share in zip(section.variants.items(), shares, strict=True)
    ]
    return Experiment(f"{name}\0{section.salt}", variants)


def _as_kind(request: Request, kind: Kind | None) -> Request:
    """For a variant of another kind, such as best sellers in place of similar items, which it leaves out."""
    if kind in ("similar", "rank"):
        return replace(request, kind=kind, by=None, window=None)
    rules = request.rules & (
        Rules(allow=request.items) if request.kind == "rank" else Rules(deny=request.items)
    )
    return replace(request, kind=kind, by=None, window=None, items=(), rules=rules)
