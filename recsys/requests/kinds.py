"""Each kind of list is a request with its own channels and rules."""

import re
from datetime import timedelta
from typing import get_args

from recsys.requests.ids import Id, several
from recsys.requests.request import Event, Kind, Request
from recsys.requests.rules import NO_RULES, Rules
from recsys.settings import MAX_K
from recsys.warehouse import RecsysError

DEFAULT_WINDOW = timedelta(days=7)
LONGEST_WINDOW = timedelta(days=36_500)
# The first way of each kind is its default. Later channels fill the places that earlier ones leave.
_CHANNELS = {
    "similar": {
        "behaviour": ["alike_by_behaviour", "alike_by_content"],
        "content": ["alike_by_content"],
        "order": ["bought_together", "alike_by_behaviour", "alike_by_content"],
    },
    "popular": {"sales": ["most_bought"], "trending": ["rising"]},
}
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def rules_of_kind(request: Request) -> Rules:
    kind, items = request.kind or "recommend", list(several(request.items))
    channels = channels_of(kind, request.by, request.window)
    if kind == "similar":
        items = items or [own.item_id if isinstance(own, Event) else own for own in several(request.events)]
    _check_items(kind, items)
    if kind == "similar":
        variants_of = items if request.by == "order" else ()
        return Rules(channels=channels, seeds=items, deny=items, variants_of=variants_of)
    if kind == "popular":
        return Rules(channels=channels, window=_window(request.window))
    return Rules(given=items) if kind == "rank" else NO_RULES


def channels_of(kind: str, by: str | None, window: str | timedelta | None) -> list[str]:
    """It refuses a way or a window that does not go with the kind."""
    if kind not in get_args(Kind):
        raise RecsysError(f"A list's kind is one of {', '.join(get_args(Kind))}, not {kind!r}.")
    ways = _CHANNELS.get(kind, {})
    if by is not None and by not in ways:
        choices = " or by ".join(map(repr, ways))
        raise RecsysError(
            f"A {kind} list goes by {choices}, not by {by!r}." if ways else f"A {kind} list takes no `by`."
        )
    if window is not None and kind != "popular":
        raise RecsysError(f"A {kind} list takes no `window`.")
    _window(window)
    return ways[by or next(iter(ways))] if ways else []


def _check_items(kind: str, items: list[Id]) -> None:
    if kind in ("similar", "rank") and not 1 <= len(items) <= MAX_K:
        raise RecsysError(f"A {kind} list needs from 1 to {MAX_K:,} items, and has {len(items):,}.")
    if kind in ("recommend", "popular") and items:
        raise RecsysError(f"A {kind} list takes no items. Ask for the kind `similar` or `rank`.")


def _window(given: str | timedelta | None) -> timedelta:
    if given is None:
        return DEFAULT_WINDOW
    if isinstance(given, str) and (found := re.fullmatch(r"\s*(\d{1,6}(?:\.\d+)?) ?([mhdw])\s*", given)):
        given = timedelta(**{_UNITS[found[2]]: float(found[1])})
    if not isinstance(given, timedelta) or not timedelta(seconds=1) <= given <= LONGEST_WINDOW:
        raise RecsysError(
            f"A window is a time such as 90m, 12h, 7d or 4w, of up to 100 years, not {given!r}."
        )
    return given
