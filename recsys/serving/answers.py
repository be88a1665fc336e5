"""Makes the whole lists of some requests as plain rows, and cuts the asked pages out of them."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from recsys.pipeline.batching import seconds_to_next_change
from recsys.pipeline.rows import distinct_lists
from recsys.requests import Request, Requests
from recsys.serving.kept_lists import KEPT_SECONDS, KeptList
from recsys.serving.open_model import Copy
from recsys.serving.pages import Bookmark, Row

_COLUMNS = ("rank", "item_id", "title", "score", "sources")


@dataclass(frozen=True)
class Lists:
    model: str | None
    lists: list[list[Row]]
    """For each request, its rows of rank, item_id, title, score and sources, and any `fields`."""
    next_pages: list[str | None] = field(default_factory=list)
    """For each request, the `page` that continues its list, unless that has ended."""


@dataclass(frozen=True)
class Asked:
    """A resolved request, and where its list left off."""

    request: Request
    bookmark: Bookmark
    whole: Request

    @classmethod
    def of(cls, request: Request, page: str | None) -> Asked:
        bookmark = Bookmark.read(page)
        return cls(request, bookmark, bookmark.whole_list(request))


def whole_lists(copy: Copy, asked: Sequence[Asked], *, distinct: bool) -> list[KeptList]:
    pipeline = copy.pipeline
    # A list must not outlive the availability of its items.
    expires_at = time.monotonic() + min(KEPT_SECONDS, seconds_to_next_change(pipeline.session))
    requests = Requests.of([own.whole for own in asked]).shown_now(
        [bool(own.bookmark.shown) for own in asked]
    )
    if distinct:
        rows, times = distinct_lists(pipeline.answer, requests), {}
    else:
        located = pipeline.intake.locate(requests)
        rows = pipeline.finished(pipeline.lists(located), requests)
        times = dict(located.rows.select("request_id", "as_of").iter_rows())
    by_id = rows.rows_by_key("request_id", named=True)
    made = KeptList(pipeline.model_name, [], None, copy.stamp, copy.position, expires_at)
    return [
        made._replace(
            items=[
                {name: row[name] for name in (*_COLUMNS, *own.whole.rules.fields)}
                for row in by_id.get(number, [])
            ],
            as_of=times.get(number),
        )
        for number, own in zip(requests.rows["request_id"], asked, strict=True)
    ]


def pages(asked: Sequence[Asked], wholes: Sequence[KeptList]) -> Lists:
    cut = [
        own.bookmark.page_of(whole.items, own.request, whole.as_of)
        for own, whole in zip(asked, wholes, strict=True)
    ]
    return Lists(wholes[0].model, [rows for rows, _ in cut], [token for _, token in cut])
