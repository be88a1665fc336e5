"""What clients send and get. These models are also the OpenAPI schema."""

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

from recsys import Event, Request
from recsys.requests import Likeness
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


class Visitor(Message):
    user_id: Id | None = None
    session_id: Id | None = None
    """The session's stored events count too, but for those of a signed-in user other than `user_id`."""
    events: Entries[OwnEvent | Id] = []
    """Recent events, oldest first, that count for this request alone. A bare id is a liked item."""
    as_of: datetime | None = None
    """Default: now, or the end of a historical log."""

    def request(self) -> Request:
        events = [Event(**dict(event)) if isinstance(event, OwnEvent) else event for event in self.events]
        return Request(self.user_id, events, self.as_of, session_id=self.session_id)


class Terms(Message):
    k: Annotated[int, Field(ge=1, le=MAX_K)] | None = None
    """Items in each list. Default: 20."""
    filter: Text | None = None
    """The name of a filter in the server's config."""


class Filters(Terms):
    match: dict[Text, Id | Entries[Id]] = {}
    """For each of some item attributes, the values of which an item needs one."""
    allow: Entries[Id] | None = None
    deny: Entries[Id] = []


class OwnTerms(Terms):
    exclude: Exclusion | None = None
    """Which of the user's own items are not offered again. Default: as the model was trained."""


class ListRules(Filters, OwnTerms):
    max_run: Annotated[dict[Text, Annotated[int, Field(ge=0, le=MAX_K)]], Field(max_length=8)] = {}
    """For each of some attributes, the most places in a row that share its value. 0 lifts a rule."""


class RecommendQuery(OwnTerms):
    user_id: Text | None = None
    session_id: Text | None = None

    @model_validator(mode="after")
    def _names_someone(self) -> Self:
        if self.user_id is None and self.session_id is None:
            raise ValueError("give a user_id, a session_id or both")
        return self


class Recommend(ListRules, Visitor):
    pass


class RecommendBatch(ListRules):
    requests: Annotated[Entries[Visitor], Field(min_length=1)]


class SimilarQuery(Terms):
    item_id: Text
    by: Likeness = "behaviour"


class Similar(Filters):
    item_id: Id
    by: Likeness = "behaviour"


class ExplainQuery(RecommendQuery):
    item_id: Text | None = None


class Explain(Recommend):
    item_id: Id | None = None
    """Default: the whole list."""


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
    rank: int
    item_id: str
    title: str | None
    score: float


class RecommendedItem(Item):
    sources: str


class Recommended(BaseModel):
    model: str
    items: list[RecommendedItem]


class RecommendedBatch(BaseModel):
    model: str
    lists: list[list[RecommendedItem]]


class SimilarItems(BaseModel):
    model: str
    items: list[Item]


class Explained(BaseModel):
    model: str
    user_id: str | None
    as_of: datetime
    user_group: str
    history: list[dict[str, Any]]
    items: list[dict[str, Any]]
    proposals: list[dict[str, Any]]
    effects: list[dict[str, Any]]


class Problem(BaseModel):
    detail: str
