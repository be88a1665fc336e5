"""`recsys serve`."""

import os
from typing import Annotated

from typer import Option

from recsys.cli.options import DEFAULT_WAREHOUSE, ConfigOption, ModelOption, WarehouseOption


def serve(
    host: Annotated[
        str, Option(help="Address to listen on. Off loopback, set RECSYS_API_KEY.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    workers: Annotated[int | None, Option(min=1, max=256, help="Processes that answer. Default: 1.")] = None,
    no_auth: Annotated[
        bool, Option("--no-auth", help="Need no key: your own gateway checks callers.")
    ] = False,
    config: ConfigOption = None,
    model: ModelOption = None,
    warehouse: WarehouseOption = DEFAULT_WAREHOUSE,
) -> None:
    """Answer requests and take events over HTTP, following new models."""
    from recsys.common import require
    from recsys.warehouse.engine.scratch import Scratch

    for library in ("fastapi", "prometheus_client", "uvicorn"):
        require(library)

    # Prometheus's client reads this as it loads.
    with Scratch() as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(folder)
        from recsys.cli.server import run

        run(warehouse.expanduser(), model, config, host, port, workers, has_gateway=no_auth)
