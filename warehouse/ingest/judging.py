"""Decides what each row of `incoming.rows` is: an event to store, one to leave out, or invalid."""

import re
import shlex
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from recsys.warehouse import OptionError, RecsysError, Session
from recsys.warehouse.ingest.readers.columns import listed, plain
from recsys.warehouse.ingest.readers.event_types import event_types
from recsys.warehouse.ingest.readers.events import EventReader
from recsys.warehouse.ingest.readers.times import SPELLINGS, date_order
from recsys.warehouse.ingest.source_options import EVENT_LISTS, SourceOptions

MAX_ID_LENGTH = 256
# Up to this share of ratings may lie above a scale without widening it. They count as invalid rows.
STRAY_SHARE = 0.1
# Reviews' headlines differ from user to user, and an item's title seldom does.
LEAST_TITLE_AGREEMENT = 0.5
_REVIEW_COLUMNS = r"(review|comment)s?(text|body|content|id)?|text|body|helpful(votes?)?|verified(purchase)?"
DATE_ORDER_FIX = "Pass --date-order day-first or --date-order month-first."


@dataclass(frozen=True)
class RowRules:
    """The parameters of the SQL that judges a load's rows. Those with a default depend on the rows."""

    files: list[str]
    ignored_events: list[str]
    real_ids: list[str]
    returns: str | None
    time_format: str | None
    has_types: bool
    has_real_dates: bool
    max_id_length: int
    date_order: str | None = None
    rating_min: float | None = None
    rating_max: float | None = None
    needs_rating: bool = False
    missing_users: tuple[str, ...] = ()
    missing_items: tuple[str, ...] = ()
    missing_sessions: tuple[str, ...] = ()


def judge(
    session: Session, reader: EventReader, options: SourceOptions, name: str, *, has_real_dates: bool
) -> tuple[SourceOptions, dict[str, int]]:
    """Stage `incoming.events`. Returns the options with what was inferred, and the rows of each outcome."""
    rules = RowRules(
        files=reader.files,
        ignored_events=options.ignored_events,
        real_ids=options.real_ids,
        returns=options.returns,
        time_format=options.time_format or None,
        has_types="event" in reader.columns,
        has_real_dates=has_real_dates,
        max_id_length=MAX_ID_LENGTH,
    )
    session.set(rules)
    rows = session.select("select count(*) from incoming.rows").item()
    session.run("load.drop_totals")
    profile = session.query("load.event_profile").row(0, named=True)
    _require_mappings(session, reader.columns, options)
    options = _with_rating_rule(options, profile, name)
    if options.date_order is None and not options.time_format:
        order = date_order(session, name, "incoming.wanted_rows", "time_text", DATE_ORDER_FIX)
        options = options.with_defaults(date_order=order)
    lowest, highest = options.rating_scale or (None, None)
    missing = session.query("load.missing_ids")
    rules = replace(
        rules,
        date_order=options.date_order,
        rating_min=lowest,
        rating_max=highest,
        needs_rating=options.liked_from is not None and options.rating_column != "" and not rules.has_types,
        missing_users=tuple(missing.filter(entity="user")["id"]),
        missing_items=tuple(missing.filter(entity="item")["id"]),
        missing_sessions=tuple(missing.filter(entity="session")["id"]),
    )
    session.set(rules)
    session.run("load.reject_rows")
    counts = dict(session.query("load.outcomes").iter_rows())
    if totals := rows - sum(counts.values()):
        counts["total"] = totals
    if counts.get("rejected") and not options.reject_invalid:
        message = _invalid_rows(session, counts["rejected"], missing["id"].unique().sort().to_list())
        raise OptionError(message, reject_invalid=True) if counts.get("kept") else RecsysError(message)
    if "title" in reader.columns:
        _stage_titles(session, reader, is_named=bool(options.title_column))
    session.run("load.stage_events")
    if len(reader.files) > 1 or "event_id" in reader.columns:
        session.run("load.drop_overlaps")
    return options, counts


def _stage_titles(session: Session, reader: EventReader, *, is_named: bool) -> None:
    """Take the log's titles for the items', unless they belong to single events, as reviews' headlines do."""
    column = reader.columns["title"]
    is_known = column in reader.layout.read.get("title", [])
    are_titles = is_named or plain(column) not in ("title", "headline", "description")
    if not are_titles:
        agreement = session.query("load.title_agreement").item()
        has_reviews = any(re.fullmatch(_REVIEW_COLUMNS, plain(other)) for other in reader.unused)
        are_titles = (
            (is_known or not has_reviews) if agreement is None else agreement >= LEAST_TITLE_AGREEMENT
        )
    if are_titles:
        session.run("load.stage_titles")
        reader.layout.learn({"title": column})
        return
    del reader.columns["title"]
    reader.unused[column] = None
    reader.layout.learn({}, [column])
    reader.notices.append(
        f"The column {column!r} seems to describe single events, so it gives no titles to items. "
        f"To use it anyway, pass --title-column {column!r}."
    )


def _require_mappings(session: Session, columns: dict[str, str], options: SourceOptions) -> None:
    if "event" in columns:
        unknown = event_types(session, options).filter(pl.col("worth").is_null()).head(20)
        if len(unknown):
            found = ", ".join(f"{kind[:60]!r} ({rows:,})" for kind, rows, *_ in unknown.iter_rows())
            example = shlex.quote(f"{unknown['event_type'][0][:60]}=0.3")
            raise OptionError(
                f"The column {columns['event']!r} has event types that are not mapped: {found}. Give each a "
                f"worth, as in --event-worth {example}: a purchase has 1, a cart 0.5, a view 0.1, an "
                "impression 0 and a return -1. Or list it in --liked-events, --unliked-events (seen, but not "
                "liked) or --ignored-events (left out). If it holds no event types, pass --event-column ''.",
                ignored_events=[*options.ignored_events, *unknown["event_type"]],
            )
    elif options.event_column != "" and any(getattr(options, name) for name in (*EVENT_LISTS, "event_worth")):
        raise RecsysError(
            "Event types are mapped, but no column of them was found. Name it with --event-column, "
            "or pass --event-column '' if every row is liked."
        )


def _with_rating_rule(options: SourceOptions, profile: dict[str, Any], name: str) -> SourceOptions:
    if not profile["ratings"]:
        return options
    lowest, highest = profile["lowest"], profile["highest"]
    scale = options.rating_scale
    if scale is None and options.liked_from is not None:
        return options
    if scale is None:
        if profile["is_binary"]:
            return options.with_defaults(rating_scale=(-1, 1), liked_from=1, low_to=0)
        if profile["share_above_10"] > STRAY_SHARE or highest < 4:
            raise OptionError(
                f"The ratings of {name} run from {lowest:g} to {highest:g}, which is no usual scale. Pass "
                "--liked-from with the lowest liked rating, or --rating-column '' if these are not ratings.",
                liked_from=(lowest + highest) / 2,
            )
        scale = (1, 10) if profile["share_above_5"] > STRAY_SHARE else (0.5, 5)
    # A rating is liked from four stars of five and low up to two, or at the same places on another scale.
    bottom = 0 if 0 <= scale[0] <= scale[1] / 5 else scale[0]
    liked_from, low_to = (bottom + (scale[1] - bottom) * stars / 5 for stars in (4, 2))
    return options.with_defaults(rating_scale=scale, liked_from=liked_from, low_to=low_to)


def _invalid_rows(session: Session, count: int, placeholders: list[str]) -> str:
    as_missing = f"Taken as missing: {listed(placeholders)}. List any real id in --real-ids." * bool(
        placeholders
    )
    fixes = {
        "missing user": as_missing,
        "missing item": as_missing,
        "ambiguous time zone": "Write the zone as an offset or a place, as in +01:00 or Europe/London.",
        "placeholder time": "Among real dates, 0, 1970-01-01 and 1900-01-01 stand for a missing time.",
        "time in the future": "If these are not Unix times, pass a --time-format such as %y%m%d%H%M.",
        "unreadable time": f"{SPELLINGS} Or pass --time-format, as in --time-format %Y%m%d.",
        "missing rating": "Pass --rating-column '' to count every event as liked.",
        "rating outside the scale": "Pass --rating-scale MIN,MAX if the scale is wider.",
    }
    lines = [f"{count:,} row{'s are' if count > 1 else ' is'} invalid, so nothing was stored."]
    for reason, rows, examples in session.query("load.invalid_rows").iter_rows():
        lines.append(f"  {reason}: {rows:,}. {fixes.get(reason, '')}".rstrip())
        lines += [f"    {example}" for example in examples]
    lines.append("Fix these rows, or pass --reject-invalid to set them aside in raw.rejected_events.")
    return "\n".join(lines)
