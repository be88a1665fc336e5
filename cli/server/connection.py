"""Hangs up on clients that never finish a request. Uvicorn would wait for them for ever."""

from asyncio import Protocol, TimerHandle, Transport

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MOST_HEADER_BYTES = 100_000


def connection_within(seconds: float) -> type[Protocol]:
    """A protocol for Uvicorn that gives each request this long to arrive."""

    class Connection(HttpToolsProtocol):
        _timer: TimerHandle
        _header_bytes: int | None = None
        """The bytes of an unfinished header section so far, or None outside of one."""

        def connection_made(self, transport: Transport) -> None:  # type: ignore[override]
            super().connection_made(transport)
            self._timer = self.loop.call_later(seconds, self._drop_unless_answering)

        def on_message_begin(self) -> None:
            super().on_message_begin()
            self._header_bytes = 0

        def data_received(self, data: bytes | memoryview) -> None:
            was_in_headers = self._header_bytes is not None
            super().data_received(data)
            if was_in_headers and self._header_bytes is not None:
                self._header_bytes += len(data)
                if self._header_bytes > MOST_HEADER_BYTES:
                    self.transport.abort()

        def on_headers_complete(self) -> None:
            self._header_bytes = None
            super().on_headers_complete()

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
