"""Recognises columns by their usual names, whatever their case or spacing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from recsys.warehouse import OptionError, RecsysError

# RecBole writes a type after each name.
TYPED_NAME = re.compile(r"(.+):((?:token|float)(?:_seq)?)")


def plain(name: str) -> str:
    """`User ID`, `userId` and `user_id` are all `userid`."""
    return re.sub(r"[\W_]+", "", (found[1] if (found := TYPED_NAME.fullmatch(name)) else name).casefold())


@dataclass(frozen=True)
class Field:
    """A column to look for. `tiers` hold its names, best first; two matches in one tier are ambiguous."""

    label: str
    tiers: tuple[str, ...]
    flag: str | None = None

    def matches(self, columns: Sequence[str], named: str | None = None) -> list[str]:
        if named is not None:
            exact = [column for column in columns if column == named]
            return exact or [column for column in columns if named and plain(column) == plain(named) != ""]
        for tier in self.tiers:
            if found := [column for column in columns if re.fullmatch(tier, plain(column))]:
                return found
        return []

    def find(self, source: str, columns: Sequence[str], named: str | None = None) -> str | None:
        found = self.matches(columns, named)
        if len(found) > 1:
            fix = f"Choose one with {self.flag}." if self.flag else "Rename all but one."
            message = f"{source} has several possible {self.label} columns: {listed(found)}. {fix}"
            raise OptionError(message, **self.naming(found[0]))
        if named and not found:
            raise self.missing(source, columns, named)
        return found[0] if found else None

    def require(self, source: str, columns: Sequence[str], named: str | None = None) -> str:
        if found := self.find(source, columns, named):
            return found
        raise self.missing(source, columns)

    def missing(
        self, source: str, columns: Sequence[str], named: str | None = None, likeliest: str | None = None
    ) -> RecsysError:
        what = f"column {named!r}" if named else f"{self.label} column that is known by name"
        fix = f"Name the {self.label} column with {self.flag}" if self.flag else f"Call it {self.label}_id"
        message = f"{source} has no {what}. Its columns are {listed(columns)}. {fix}."
        return OptionError(message, **self.naming(likeliest))

    def naming(self, column: str | None) -> dict[str, str]:
        """The option that names this field's column."""
        if column is None or not self.flag:
            return {}
        return {self.flag.split()[0].removeprefix("--").replace("-", "_"): column}


def listed(values: Sequence[object], most: int = 20) -> str:
    return ", ".join(repr(str(value)[:60]) for value in values[:most]) + ", ..." * (len(values) > most)


_USERS = "user|customer|visitor|member|client|account|reader|shopper|buyer|reviewer"
_ITEMS = "item|movie|product|article|news|book|song|track|video|content|game|listing"
_ACTS = "event|read|click|view|order|invoice|purchase|transaction|created|occurred|rated|rating|review"
_ORDERS = ("order", "invoice", "transaction", "basket", "receipt", "purchase")

USER: Field = Field("user", ("userid", f"({_USERS})id|uid", _USERS, "username"), "--user-column")
ITEM: Field = Field(
    "item",
    (
        "itemid",
        f"({_ITEMS})id|iid",
        "stockcode|sku|asin|isbn",
        _ITEMS,
        "parentasin|handle|(variant|lineitem)sku",
    ),
    "--item-column",
)
TIME = Field(
    "time",
    (
        "timestamp|unixreviewtime",
        f"time|date|datetime|ts|unixtime|timestamp(ms|utc)|({_ACTS})(at|date|time|datetime|timestamp|ts)",
    ),
    "--time-column",
)
RATING = Field("rating", ("rating", "ratings|stars|score|overall|(user|book|star)rating"), "--rating-column")
EVENT_TYPE = Field(
    "event type",
    (
        "eventtype",
        "(event|action|behaviou?r|interaction|activity)(type|name)?|type|(is)?(click(ed)?|liked?)",
        "feedbacktype",
    ),
    "--event-column",
)
EVENT_ID = Field("event id", ("eventid|interactionid",), "--event-id-column")
ORDER = Field(
    "order",
    (*(document + suffix for document in _ORDERS for suffix in ("id", "number", "no")), "invoice"),
    "--order-column",
)
RECOMMENDATION = Field("recommendation id", ("recommendationid",), "--recommendation-column")
QUANTITY = Field("quantity", ("quantity|qty",), "--quantity-column")
SESSION = Field("session", ("sessionid", "(user)?session(id|key|uuid)?|visitid"), "--session-column")
# Another key of users, such as `customer_email`, which is read only if it is named.
USER_KEY = Field("user", (f"({_USERS})(pseudo|unique)?(id|no|number|key|code|email|hash|uuid|ref)",))
UNIT_PRICE = Field("price", ("(unit|item|lineitem|product|sales?)?price(perunit|each|usd|eur|gbp)?",))
# A plain `total` comes last, since many exports repeat the whole order's on each of its lines.
VALUE = Field(
    "value",
    (
        "(line|lineitem|item|product)(total|value|revenue|amount)",
        "revenue",
        "value",
        "(sales?|net|purchase)?amount|sales(value)?",
        "unitprice",
        *UNIT_PRICE.tiers,
        "total(price|amount|value)?",
    ),
    "--value-column",
)
_TITLES = ("title", f"({_ITEMS})(title|name)|headline")
LOGGED_TITLE = Field("title", (*_TITLES, f"({_ITEMS})?description"), "--title-column")
TITLE = Field("title", (*_TITLES, "name"), "--title-column")
GENRE = Field("genre", ("genres?", "category|categories", "tags", "class"), "--genre-column")
AVAILABLE_FROM: Field = Field("available_from", ("availablefrom",))
AVAILABLE_UNTIL: Field = Field("available_until", ("available(until|to)",))
REQUEST_ID = Field("request", ("requestid",))
AS_OF = Field("as_of", ("asof", "requesttime", *TIME.tiers))
