"""Hangs up on clients that never finish a request. Uvicorn would wait for them for ever."""

from asyncio import Protocol, TimerHandle, Transport

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol


def connection_within(seconds: float) -> type[Protocol]:
    """A protocol for Uvicorn that gives each request this long to arrive."""

    class Connection(HttpToolsProtocol):
        _timer: TimerHandle

        def connection_made(self, transport: Transport) -> None:  # type: ignore[override]
            super().connection_made(transport)
            self._timer = self.loop.call_later(seconds, self._drop_unless_answering)

        def on_response_complete(self) -> None:
            self._timer.cancel()
            self._timer = self.loop.call_later(seconds, self._drop_unless_answering)
            super().on_response_complete()

        def shutdown(self) -> None:
            super().shutdown()
            if self.cycle and self.cycle.more_body:
                self.transport.close()

        def connection_lost(self, exc: Exception | None) -> None:
            self._timer.cancel()
            super().connection_lost(exc)

        def _drop_unless_answering(self) -> None:
            if not self.cycle or self.cycle.more_body or self.cycle.response_complete:
                self.transport.abort()

    return Connection
