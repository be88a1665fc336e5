"""Decides who may call what, before a call's body is read."""

import os
from dataclasses import dataclass, field
from hashlib import sha256
from hmac import compare_digest
from typing import Self

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from recsys import RecsysError

API_KEY, ADMIN_KEY = "RECSYS_API_KEY", "RECSYS_ADMIN_KEY"
LEAST_KEY_LENGTH = 16
_OPEN = ("/health", "/openapi.json")
_FOR_ADMIN = ("/items", "/explain", "/audience", "/erase")
_WRITES = ("/events", "/items", "/erase")


@dataclass(frozen=True)
class Access:
    digests: dict[str, bytes] = field(repr=False)
    """The SHA-256 of each key that is set, by the name of its variable."""
    has_gateway: bool = False

    @classmethod
    def from_environment(cls, *, has_gateway: bool) -> Self:
        keys = {name: key for name in (API_KEY, ADMIN_KEY) if (key := os.environ.get(name, "").strip())}
        for name, key in keys.items():
            if len(key) < LEAST_KEY_LENGTH or not key.isascii():
                raise RecsysError(
                    f"{name} must have at least {LEAST_KEY_LENGTH} characters, all of them ASCII."
                )
        if len(set(keys.values())) < len(keys):
            raise RecsysError(f"{API_KEY} and {ADMIN_KEY} must differ, or every caller could erase users.")
        return cls({name: _digest(key) for name, key in keys.items()}, has_gateway)

    def require_key_unless(self, is_loopback: bool) -> None:
        if not (is_loopback or self.digests or self.has_gateway):
            raise RecsysError(
                f"Other machines could reach this address. Set {API_KEY}, and {ADMIN_KEY} to change items, "
                "explain or erase. If your own gateway checks callers, pass --no-auth."
            )

    def keys_in(self, headers: Headers) -> list[str]:
        scheme, _, key = headers.get("authorization", "").partition(" ")
        given = _digest(key.strip() if scheme.lower() == "bearer" else "")
        return [name for name, digest in self.digests.items() if compare_digest(given, digest)]

    def refusal(self, method: str, path: str, headers: Headers) -> tuple[int, str] | None:
        """The status and the reason, if the call may not be made."""
        if self.digests and path not in _OPEN:
            if not (held := self.keys_in(headers)):
                return 401, "Send a valid key, as the header `Authorization: Bearer KEY`."
            if path in _FOR_ADMIN and ADMIN_KEY not in held:
                return 403, f"This needs the key of {ADMIN_KEY}."
        if method == "POST" and path in _WRITES:
            # A browser lets any page post a form to any address, but neither as JSON nor with a key.
            if headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
                return 415, "Send JSON, with the header `Content-Type: application/json`."
            if "origin" in headers and not (self.digests or self.has_gateway):
                return 403, "A web page may not write to a server that has no key."
        return None


class Guard:
    """ASGI middleware."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if refusal := self._access.refusal(scope["method"], scope["path"].rstrip("/"), Headers(scope=scope)):
            status, reason = refusal
            answer = JSONResponse(
                {"detail": reason}, status, {"WWW-Authenticate": "Bearer"} if status == 401 else {}
            )
        await answer(scope, receive, send)


def _digest(key: str) -> bytes:
    """Digests have one length, so comparing them takes the same time whatever was sent."""
    return sha256(key.encode()).digest()
