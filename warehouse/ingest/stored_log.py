"""What a warehouse remembers of how its log is read, and which options of an append it takes up."""

import json
from dataclasses import dataclass
from typing import Self

from recsys.warehouse import RecsysError, Session
from recsys.warehouse.ingest.readers.events import FIELDS, Layout
from recsys.warehouse.ingest.readers.roles import Attribute
from recsys.warehouse.ingest.source_options import NOT_STORED, SourceOptions, flag

# Given with an append, these options apply to its files alone, and the stored ones stay.
ONE_LOAD = ("filter", "time_format", "date_order", *(f"{field}_column" for field in FIELDS))
ID_COLUMNS = {"item": "items_id_column", "user": "users_id_column"}


@dataclass(frozen=True)
class StoredLog:
    options: SourceOptions
    layout: Layout
    attributes: list[Attribute]
    # This holds "item" if items are stored, and "user" if users are.
    entities: frozenset[str]
    unliked_events: list[str]
    # For each type of the stored events, whether it is liked.
    event_types: dict[str, bool]
    has_real_dates: bool
    is_strict: bool

    @classmethod
    def read(cls, session: Session) -> Self | None:
        """The log of the attached warehouse; None if it has never had one."""
        logs = session.read("meta.log").to_dicts()
        if not logs:
            return None
        log, profile = logs[0], session.query("load.stored_profile").row(0, named=True)
        values = {name: log[name] for name in ("split", "liked_from", "low_to")}
        values |= json.loads(log["options"] or "{}")
        # An option such as --rating-column '' is dropped if the stored events do have that column.
        refuted = {f"{f}_column" for f in ("rating", "event") if profile[f"has_{f}"]}
        values = {k: v for k, v in values.items() if k not in NOT_STORED and not (k in refuted and v == "")}
        layout = Layout(**json.loads(log["layout"] or "{}"))
        layout.learn({field: values[f"{field}_column"] for field in FIELDS if values.get(f"{field}_column")})
        return cls(
            SourceOptions.parse(values),
            layout,
            [Attribute(**row) for row in session.read("meta.attributes").to_dicts()],
            frozenset(entity for entity in ID_COLUMNS if profile[f"has_{entity}"]),
            log["unliked_events"] or [],
            dict(session.select("select event_type, liked from raw.event_types").iter_rows()),
            profile["has_real_dates"],
            log["is_strict"],
        )

    def require_same_judgement(self, given: SourceOptions) -> None:
        """Refuse options that, given with new events, would judge the stored ones anew."""
        stored = self.options
        changed = [
            name
            for name in ("liked_from", "low_to")
            if None not in (new := getattr(given, name), old := getattr(stored, name)) and new != old
        ]
        is_liked = dict.fromkeys(stored.liked_events, True) | dict.fromkeys(self.unliked_events, False)
        is_liked |= self.event_types
        changed += ["liked_events"] * any(is_liked.get(kind) is False for kind in given.liked_events)
        changed += ["unliked_events"] * any(is_liked.get(kind, False) for kind in given.unliked_events)
        if changed:
            raise RecsysError(
                f"This {flag(changed[0])} would change how the stored events are judged. Leave it out or, to "
                "change the rule for the whole log, first run build-features --append with it and no SOURCE."
            )

    def lasting(self, used: SourceOptions) -> SourceOptions:
        """The options to store after events were appended with `used`."""
        stored = self.options
        restored = {name: getattr(stored, name) for name in ONE_LOAD}
        # Once an append has read a column, the stored '' that said the log has none is no longer true.
        restored |= {name: None for name in ONE_LOAD if restored[name] == "" and getattr(used, name)}
        restored |= {ID_COLUMNS[entity]: getattr(stored, ID_COLUMNS[entity]) for entity in self.entities}
        restored["returns"] = stored.returns or used.returns
        # A type that the log has is ignored for this load alone.
        logged = set(self.event_types) - set(stored.ignored_events)
        restored["ignored_events"] = sorted(set(used.ignored_events) - logged)
        kept_kinds = {
            name: set(getattr(stored, name)) - set(used.event_worth)
            for name in ("liked_events", "unliked_events")
        }
        return SourceOptions.parse(kept_kinds).over(used.model_copy(update=restored))
