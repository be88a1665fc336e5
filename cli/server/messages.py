"""What clients send and get. These models are also the OpenAPI schema."""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    FiniteFloat,
    StrictBool,
    StrictInt,
    StringConstraints,
    model_validator,
)

from recsys import Event, RecsysError, Request, Rules
from recsys.requests import NO_RULES, Kind
from recsys.settings import MAX_K, Exclusion
from recsys.warehouse.ingest.judging import MAX_ID_LENGTH

# Loading refuses longer ids too, so no stored id is out of a request's reach.
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_ID_LENGTH)]
Id = Text | StrictInt
Value = StrictBool | StrictInt | Annotated[FiniteFloat, Field(strict=True)] | str
T = TypeVar("T")
# Validation stops at the first bad entry, since an error for each would take far more memory than the body.
Entries = Annotated[list[T], Field(fail_fast=True)]


class Message(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class OwnEvent(Message):
    item_id: Id
    rating: FiniteFloat | None = None
    occurred_at: datetime | None = None
    """UTC, unless it has a zone. Without one, the event happens as the request is made."""
    event_type: Text | None = None


Condition = dict[str, Any]
"""A structured condition on items. It is never text, which would be SQL."""
Number = Annotated[FiniteFloat, Field(strict=True)]


class Boost(Message):
    where: Condition
    by: Number


class Quota(Message):
    where: Condition
    share: Number


class Terms(Message):
    k: Annotated[int, Field(ge=1, le=MAX_K)] | None = None
    """Items in each list. Default: the scenario's, or 20."""
    offset: int = 0
    """The places that come before this page."""
    scenario: Text | None = None
    filter: Text | None = None
    """The name of a filter in the server's config."""
    exclude: Exclusion | None = None
    """Which of the user's own items are not offered again. Default: as the model was trained."""


class ListRules(Terms):
    where: Condition | None = None
    match: dict[Text, Id | Entries[Id]] = {}
    """For each of some item attributes, the values of which an item needs one."""
    allow: Entries[Id] | None = None
    deny: Entries[Id] = []
    max_run: Annotated[dict[Text, Annotated[int, Field(ge=0, le=MAX_K)]], Field(max_length=8)] = {}
    """For each of some attributes, the most places in a row that share its value. 0 lifts a rule."""
    boost: Entries[Boost] = []
    quota: Entries[Quota] = []
    pin: dict[Text, Id] = {}
    """The item for each of some places."""
    fields: Annotated[Entries[Text], Field(max_length=100)] = []
    """Attributes to return with each item."""

    def rules(self, filters: Mapping[str, str]) -> Rules:
        if self.filter is not None and self.filter not in filters:
            raise RecsysError(
                f"There is no filter {self.filter!r}. This server has: {', '.join(filters) or 'none'}."
            )
        if not (given := self.model_fields_set & _RULE_NAMES):
            return NO_RULES
        named = [] if self.filter is None else [filters[self.filter]]
        return Rules([*named, self.where or {}], **self.model_dump(include=given - {"filter", "where"}))


_RULE_NAMES = ListRules.model_fields.keys() - {"k", "scenario"}


class ListQuery(Terms):
    """What a query string can say of a list."""

    user_id: Text | None = None
    session_id: Text | None = None
    page: Annotated[str, Field(max_length=10_000)] | None = None
    """The `next_page` of an earlier answer, whose list this continues."""


class Recommend(ListRules):
    user_id: Id | None = None
    session_id: Id | None = None
    """The session's stored events count too, but for those of a signed-in user other than `user_id`."""
    events: Entries[OwnEvent | Id] = []
    """Recent events, oldest first, that count for this request alone. A bare id is a liked item."""
    as_of: datetime | None = None
    """Default: now, or the end of a historical log."""
    page: Annotated[str, Field(max_length=10_000)] | None = None
    """The `next_page` of an earlier answer, whose list this continues."""
    kind: Kind | None = None
    """Default: the scenario's or the endpoint's."""
    item_id: Id | None = None
    items: Entries[Id] = []
    """Those to find similar ones to, or to rank. `item_id` is short for one."""
    by: Text | None = None
    """For `similar`: `behaviour`, `content` or `order`. For `popular`: `sales` or `trending`."""
    window: Text | None = None
    """For `popular`, such as `7d`."""

    def request(self, filters: Mapping[str, str], **changes: Any) -> Request:
        names = ("user_id", "session_id", "as_of", "k", "scenario", "kind", "by", "window", "page")
        own = {name: getattr(self, name) for name in names}
        own["events"] = [
            Event(**dict(event)) if isinstance(event, OwnEvent) else event for event in self.events
        ]
        own["items"] = [*([] if self.item_id is None else [self.item_id]), *self.items]
        return Request(rules=self.rules(filters), **own | changes)


class RecommendQuery(ListQuery):
    item_id: Text | None = None

    @model_validator(mode="after")
    def _names_someone(self) -> Self:
        if self.user_id is None and self.session_id is None and self.scenario is None:
            raise ValueError("give a user_id, a session_id or both")
        return self


class SimilarQuery(ListQuery):
    item_id: Text
    by: Text | None = None


class PopularQuery(ListQuery):
    by: Text | None = None
    window: Text | None = None


class RecommendBatch(ListRules):
    requests: Annotated[Entries[Recommend], Field(min_length=1)]
    """Each may have its own kind and rules, which hold beside those of the call."""
    distinct: bool = False
    """Keep an item out of all lists after its first."""


class Explain(Recommend):
    item_id: Id | None = None
    """The item to explain. Default: the whole list."""


class Audience(Message):
    item_id: Id
    k: Annotated[int, Field(ge=1, le=100_000)] = 100
    as_of: datetime | None = None
    exclude: Exclusion | None = None


class NewEvent(Message):
    item_id: Id
    user_id: Id | Literal[""] | None = None
    session_id: Id | Literal[""] | None = None
    event_type: Text | None = None
    rating: FiniteFloat | None = None
    occurred_at: Text | StrictInt | FiniteFloat | None = None
    """A time as in a file, UTC unless it has a zone. Default: now."""
    event_id: Id | None = None
    """An event whose id is stored already is not stored again, so a call can safely be repeated."""
    order_id: Id | None = None
    quantity: FiniteFloat | None = None
    value: FiniteFloat | None = None
    recommendation_id: Text | None = None


class NewEvents(Message):
    events: Entries[NewEvent]


class NewItem(BaseModel):
    """Any other key is `title`, `available_from`, `available_until` or an attribute. A null clears it."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[Text, Value | Entries[Value] | None]

    item_id: Id


class NewItems(Message):
    items: Entries[NewItem]


class Erase(Message):
    user_ids: Annotated[Entries[Id], Field(min_length=1)]


class Accepted(BaseModel):
    accepted: int


class Changed(BaseModel):
    added: int
    updated: int


class Item(BaseModel):
    """It also has the attributes that `fields` asks for."""

    model_config = ConfigDict(extra="allow")

    rank: int
    item_id: str
    title: str | None
    score: float
    sources: str


class Listed(BaseModel):
    model: str | None
    items: list[Item]
    next_page: str | None
    recommendation_id: str
    """Send it with the events that the list leads to."""
    variant: str | None


class ListedBatch(BaseModel):
    model: str | None
    lists: list[list[Item]]
    next_pages: list[str | None]
    recommendation_ids: list[str]
    variants: list[str | None]


class Member(BaseModel):
    rank: int
    user_id: str
    score: float


class Members(BaseModel):
    users: list[Member]


class Explained(BaseModel):
    model: str | None
    user_id: str | None
    as_of: datetime
    user_group: str
    history: list[dict[str, Any]]
    items: list[dict[str, Any]]
    proposals: list[dict[str, Any]]
    effects: list[dict[str, Any]]


class Problem(BaseModel):
    detail: str
