"""How a log is read and judged: the flags of `build-features`, and the `[source]` table of a config file."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError, field_validator

from recsys.warehouse import RecsysError

Role = Literal["category", "multi", "number", "text", "id", "vector"]
EVENT_LISTS = ("liked_events", "unliked_events", "ignored_events")
# These options describe one load's files. Applied to a later load, they could misread it without any error.
NOT_STORED = {"encoding", "delimiter", "quote", "header", "reject_invalid", "keep_catalogue"}


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


class SourceOptions(BaseModel):
    """docs/input.md explains each. A column left unset is found by its name; '' says there is none."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True)

    user_column: str | None = None
    item_column: str | None = None
    time_column: str | None = None
    rating_column: str | None = None
    event_column: str | None = None
    event_id_column: str | None = None
    quantity_column: str | None = None
    order_column: str | None = None
    session_column: str | None = None
    value_column: str | None = None
    recommendation_column: str | None = None
    title_column: str | None = None
    items_id_column: str | None = None
    users_id_column: str | None = None
    genre_column: str | None = None
    ignored_columns: list[str] = []
    real_ids: list[str] = []
    roles: dict[str, Role] = {}
    filter: str | None = None
    rating_scale: tuple[FiniteFloat, FiniteFloat] | None = None
    liked_from: FiniteFloat | None = None
    low_to: FiniteFloat | None = None
    event_worth: dict[str, Annotated[FiniteFloat, Field(ge=-1, le=1)]] = {}
    liked_events: list[str] = []
    unliked_events: list[str] = []
    ignored_events: list[str] = []
    returns: Literal["ignore", "unliked"] | None = None
    date_order: Literal["day-first", "month-first"] | None = None
    time_format: str | None = None
    split: Literal["leave-last-out", "time"] | None = None
    reject_invalid: bool = False
    keep_catalogue: bool | None = None
    encoding: str = "utf-8"
    delimiter: str | None = None
    quote: Literal["double", "backslash", "none"] | None = None
    header: list[str] = []

    @field_validator("quote", mode="before")
    @classmethod
    def _quote_style(cls, value: object) -> object:
        return "none" if value == "" else "double" if value == '"' else value

    @classmethod
    def parse(cls, values: Mapping[str, object]) -> Self:
        try:
            options = cls.model_validate(values)
        except ValidationError as error:
            problems = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            raise RecsysError(f"Invalid source options ({problems}). docs/input.md lists them.") from error
        lists = {
            name: sorted({kind.strip().lower() for kind in getattr(options, name)})
            for name in EVENT_LISTS
            if name in values
        }
        kinds = [kind for mapped in lists.values() for kind in mapped]
        worths = {kind.strip().lower(): worth for kind, worth in options.event_worth.items()}
        # An ignored type may keep a worth, for the events that were stored before.
        kinds += [kind for kind in worths if kind not in lists.get("ignored_events", ())]
        if twice := [kind for kind in kinds if kinds.count(kind) > 1]:
            raise RecsysError(f"The event type {twice[0]!r} is mapped twice. Keep it in one list.")
        return options.model_copy(update={**lists, "event_worth": worths})

    def over(self, earlier: Self) -> Self:
        """These options, with earlier ones filling the gaps. Roles and lists add up."""
        values = earlier.model_dump(exclude_unset=True) | self.model_dump(exclude_unset=True)
        remapped = {kind for name in (*EVENT_LISTS, "event_worth") for kind in getattr(self, name)}
        listed = {*self.liked_events, *self.unliked_events}
        values["event_worth"] = {k: v for k, v in earlier.event_worth.items() if k not in listed}
        values["event_worth"] |= self.event_worth
        for name in EVENT_LISTS:
            values[name] = [*(set(getattr(earlier, name)) - remapped), *getattr(self, name)]
        for name in ("ignored_columns", "real_ids"):
            values[name] = sorted({*getattr(earlier, name), *getattr(self, name)})
        return self.parse(values | {"roles": earlier.roles | self.roles})

    def with_defaults(self, **defaults: Any) -> Self:
        return self.model_copy(update={k: v for k, v in defaults.items() if getattr(self, k) is None})

    def to_store(self) -> str:
        return self.model_dump_json(exclude=NOT_STORED, exclude_defaults=True)
