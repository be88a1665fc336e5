"""Lets a list go on where its last page ended. The token holds all that takes, so any process can do it."""

import struct
from base64 import b64decode, urlsafe_b64encode
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from hashlib import blake2b
from typing import Any, Self

from recsys.requests import Request
from recsys.settings import MAX_K
from recsys.warehouse import RecsysError

Row = dict[str, Any]
_EPOCH, _MICROSECOND = datetime(1970, 1, 1), timedelta(microseconds=1)  # noqa: DTZ001 (times are naive UTC)
_TIME = struct.Struct(">q")
_MARK_BYTES = 5


@dataclass(frozen=True)
class Bookmark:
    as_of: datetime | None = None
    """The time of the first page. Later ones are made as of then, so that clicks do not reshuffle them."""
    shown: tuple[bytes, ...] = ()
    """A short hash of each item so far. They are passed over, in case stock or the model has changed."""

    @classmethod
    def read(cls, token: str | None) -> Self:
        if token is None:
            return cls()
        try:
            data = b64decode(token + "=" * (-len(token) % 4), b"-_", validate=True)
            (microseconds,), marks = _TIME.unpack_from(data), data[_TIME.size :]
            if not marks or len(marks) % _MARK_BYTES or len(marks) >= MAX_K * _MARK_BYTES:
                raise ValueError(token)
            as_of = _EPOCH + microseconds * _MICROSECOND
        except ValueError, OverflowError, struct.error:
            raise RecsysError("That is no page token. Send the `next_page` of an earlier answer.") from None
        return cls(
            as_of, tuple(marks[start : start + _MARK_BYTES] for start in range(0, len(marks), _MARK_BYTES))
        )

    def whole_list(self, request: Request) -> Request:
        """The request for all places up to the end of the page."""
        assert request.k is not None
        if self.shown and request.rules.offset:
            raise RecsysError("Give a page token or an offset, not both.")
        k = min(len(self.shown) + request.k, MAX_K) if self.shown else request.rules.offset + request.k
        if not request.rules.offset and not self.shown:
            return request
        return replace(
            request, k=k, as_of=self.as_of or request.as_of, rules=replace(request.rules, offset=0)
        )

    def page_of(
        self, whole: list[Row], request: Request, as_of: datetime | None
    ) -> tuple[list[Row], str | None]:
        """The page's rows, and the token for the next, unless the list has ended."""
        offset, earlier = request.rules.offset, set(self.shown)
        before = [*self.shown, *map(_mark, whole[:offset])]
        rows = [row for row in whole[offset:] if not earlier or _mark(row) not in earlier]
        page = [row | {"rank": rank} for rank, row in enumerate(rows[: request.k], len(before) + 1)]
        if as_of is None or len(page) != request.k or len(before) + len(page) >= MAX_K:
            return page, None
        data = b"".join([_TIME.pack((as_of - _EPOCH) // _MICROSECOND), *before, *map(_mark, page)])
        return page, urlsafe_b64encode(data).decode().rstrip("=")


def _mark(row: Row) -> bytes:
    return blake2b(row["item_id"].encode(), digest_size=_MARK_BYTES).digest()
