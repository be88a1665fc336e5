"""What a service is asked and answers, and the making of whole lists as plain rows."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from recsys.pipeline.batching import seconds_to_next_change
from recsys.requests import Request, Requests, Rules, Scenarios
from recsys.requests.experiments import visitor_of
from recsys.serving.kept_lists import KEPT_SECONDS, KeptList
from recsys.serving.open_model import Copy
from recsys.serving.pages import Bookmark, Row

_COLUMNS = ("rank", "item_id", "title", "score", "sources")


@dataclass(frozen=True)
class Lists:
    model: str | None
    """That of the first request."""
    lists: list[list[Row]]
    """For each request, its rows of rank, item_id, title, score and sources, and any `fields`."""
    next_pages: list[str | None]
    """For each request, the `page` that continues its list, unless that has ended."""
    recommendation_ids: list[str]
    variants: list[str | None]

    @classmethod
    def joined(cls, parts: Sequence[Lists]) -> Lists:
        names = ("lists", "next_pages", "recommendation_ids", "variants")
        return cls(
            parts[0].model, *([own for part in parts for own in getattr(part, name)] for name in names)
        )


class Slot(NamedTuple):
    """Where a list is shown, as in live.lists."""

    scenario: str | None = None
    variant: str | None = None
    experiment: str | None = None
    share: float | None = None
    is_control: bool | None = None


@dataclass(frozen=True)
class Asked:
    """A resolved request, where its list left off, and the model that its variant names."""

    request: Request
    bookmark: Bookmark
    slot: Slot
    model: str | None

    @cached_property
    def whole(self) -> Request:
        return self.bookmark.whole_list(self.request)

    @classmethod
    def of(cls, scenarios: Scenarios, request: Request, call: Request, k: int) -> Asked:
        """A request that names nobody gets the control, and is no part of the experiment."""
        slot, variant = Slot(request.scenario), None
        if experiment := scenarios.experiments.get(request.scenario or ""):
            variant = control = experiment.variants[0]
            if (visitor := visitor_of(request)) is not None:
                variant = experiment.variant_of(visitor)
                slot = Slot(
                    request.scenario, variant.name, experiment.name, variant.share, variant is control
                )
        resolved = scenarios.resolved(request, call, k, variant)
        return cls(resolved, Bookmark.read(request.page), slot, variant.model if variant else None)

    def without(self, item_ids: Sequence[str]) -> Asked:
        return replace(self, request=replace(self.request, rules=self.request.rules & Rules(deny=item_ids)))


def whole_lists(copy: Copy, asked: Sequence[Asked]) -> list[KeptList]:
    pipeline = copy.pipeline
    # A list must not outlive the availability of its items.
    expires_at = time.monotonic() + min(KEPT_SECONDS, seconds_to_next_change(pipeline.session))
    requests = Requests.of([own.whole for own in asked]).shown_now(
        [bool(own.bookmark.shown) for own in asked]
    )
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
