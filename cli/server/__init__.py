"""The HTTP front of `Recsys.service`."""

import logging
import socket
from asyncio import CancelledError
from ipaddress import ip_address
from pathlib import Path

import uvicorn

from recsys import Recsys, RecsysError
from recsys.cli.server.config import read_server_config
from recsys.cli.server.connection import connection_within
from recsys.cli.server.routes import create_app

# How long calls that have arrived may take to be answered, once the server is told to stop.
SHUTDOWN_SECONDS = 5

log = logging.getLogger("recsys.serving.service")


def run(project: Recsys, model: str | None, config_file: Path | None, host: str, port: int) -> None:
    config = read_server_config(config_file)
    # Notices about single requests would flood the terminal with users' ids.
    logging.getLogger("recsys").setLevel(logging.WARNING)
    log.setLevel(logging.INFO)
    with _listen(host, port) as listener, project.service(model, workers=config.workers) as service:
        address, port = listener.getsockname()[:2]
        name = f"[{address}]" if ":" in address else address
        # A web page could point its own domain at this machine, so a local server answers only local names.
        names = ["localhost", name, host] if ip_address(address).is_loopback else ["*"]
        app = create_app(service, config, config.hosts or names)
        log.info("Serving %s on http://%s:%d (API: /openapi.json)", service.health().model, name, port)
        settings = uvicorn.Config(
            app,
            http=connection_within(config.request_seconds),
            ws="none",
            lifespan="off",
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
            log_level="warning",
            access_log=False,
        )
        logging.getLogger("uvicorn.error").addFilter(_is_news)
        uvicorn.Server(settings).run([listener])


def _is_news(record: logging.LogRecord) -> bool:
    """Uvicorn logs a traceback for each call that its own shutdown cancels."""
    return not (record.exc_info and isinstance(record.exc_info[1], CancelledError))


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise RecsysError(
            f"Cannot listen on {host}:{port}: {error}. Choose another --host or --port."
        ) from error
