"""The HTTP front of `Recsys.service`."""

import logging
import socket
from asyncio import CancelledError
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path

import uvicorn

from recsys import RecsysError
from recsys.cli.server.access import Access
from recsys.cli.server.config import ServerConfig, read_server_config
from recsys.cli.server.connection import connection_within
from recsys.cli.server.routes import create_app
from recsys.cli.server.workers import Workers
from recsys.privacy.erasing import sweep
from recsys.serving.service import Service
from recsys.warehouse import Warehouse

# How long calls that have arrived may take to be answered, once the server is told to stop.
SHUTDOWN_SECONDS = 5

log = logging.getLogger("recsys.service")


@dataclass(frozen=True)
class Server:
    """What each process needs to answer on the same socket."""

    folder: Path
    model: str | None
    config: ServerConfig
    access: Access
    hosts: Sequence[str]
    listener: socket.socket

    def __call__(self, on_ready: Callable[[str], object]) -> None:
        """Serve until a signal comes. `on_ready` is given the model's name."""
        # Notices about single requests would flood the terminal with users' ids.
        logging.getLogger("recsys").setLevel(logging.WARNING)
        log.setLevel(logging.INFO)
        config = self.config
        limits = 1 / config.workers, config.max_k, config.keep_days
        with Service(Warehouse(self.folder), self.model, 1, *limits) as service:
            settings = uvicorn.Config(
                create_app(service, config, self.hosts, self.access),
                http=connection_within(config.request_seconds),
                ws="none",
                lifespan="off",
                timeout_graceful_shutdown=SHUTDOWN_SECONDS,
                log_level="warning",
                access_log=False,
            )
            logging.getLogger("uvicorn.error").addFilter(_is_news)
            on_ready(service.health().model or "no-model")
            uvicorn.Server(settings).run([self.listener])


def run(
    folder: Path,
    model: str | None,
    config_file: Path | None,
    host: str,
    port: int,
    workers: int | None,
    *,
    has_gateway: bool,
) -> None:
    config = read_server_config(config_file)
    config = config.model_copy(update={"workers": workers or config.workers})
    access = Access.from_environment(has_gateway=has_gateway)
    sweep(Warehouse(folder))
    with _listen(host, port, access) as listener:
        address, port = listener.getsockname()[:2]
        name = f"[{address}]" if ":" in address else address
        # A web page could point its own domain at this machine, so a local server answers only local names.
        names = ["localhost", name, host] if ip_address(address).is_loopback else ["*"]
        server = Server(folder, model, config, access, config.hosts or names, listener)
        with Workers(server, config.workers - 1) as others:

            def announce(served: str) -> None:
                others.wait_until_ready()
                log.info("Serving %s on http://%s:%d (API: /openapi.json)", served, name, port)

            server(announce)


def _is_news(record: logging.LogRecord) -> bool:
    """Uvicorn logs a traceback for each call that its own shutdown cancels."""
    return not (record.exc_info and isinstance(record.exc_info[1], CancelledError))


def _listen(host: str, port: int, access: Access) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        address = str(socket.getaddrinfo(host or "0.0.0.0", port, family)[0][4][0])
        access.require_key_unless(ip_address(address).is_loopback)
        return socket.create_server((address, port), family=family, backlog=2048)
    except OSError as error:
        raise RecsysError(
            f"Cannot listen on {host}:{port}: {error}. Choose another --host or --port."
        ) from error
