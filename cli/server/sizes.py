"""Checks the sizes in a call before its entries are validated, which takes far more time and memory."""

from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress

from fastapi import Request

from recsys import RecsysError
from recsys.cli.server.config import ServerConfig

MOST_KEYS = 100


def size_check(config: ServerConfig) -> Callable[[Request], Awaitable[None]]:
    """The check is a FastAPI dependency, since those run before an endpoint's arguments are validated."""

    async def check(request: Request) -> None:
        names = Counter(name for name, _ in request.query_params.multi_items())
        require_at_most("The number of query parameters", len(names), MOST_KEYS)
        for name, times in names.items():
            require_at_most(f"The number of values for {name}", times, 1)
        if request.method == "POST":
            with suppress(ValueError, RecursionError):  # Validation refuses a body that is not JSON.
                _check_body(await request.json(), config)

    return check


def require_at_most(name: str, size: int, most: int) -> None:
    if size > most:
        raise RecsysError(f"{name} is {size:,}, and this server allows {most:,}.")


def _check_body(body: object, config: ServerConfig) -> None:
    if not isinstance(body, dict):
        return
    requests = _entries(body, "requests")
    require_at_most("The number of requests", len(requests), config.max_batch)
    events = [event for visitor in (body, *requests) for event in _entries(visitor, "events")]
    require_at_most("The number of events", len(events), config.max_events)
    items = [item for part in (body, *requests) for item in _entries(part, "items")]
    require_at_most("The number of items", len(items), config.max_items)
    objects = [part for part in (body, *body.values(), *requests, *events, *items) if isinstance(part, dict)]
    require_at_most("The number of keys in one object", max(map(len, objects)), MOST_KEYS)


def _entries(message: object, name: str) -> list[object]:
    entries = message.get(name) if isinstance(message, dict) else None
    return entries if isinstance(entries, list) else []
