"""`recsys serve`."""

from typing import Annotated

import typer

from recsys.cli.options import DEFAULT_WAREHOUSE, ConfigOption, ModelOption, WarehouseOption, connect


def serve(
    host: Annotated[
        str, typer.Option(help="Address to listen on. There is no authentication.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    config: ConfigOption = None,
    model: ModelOption = None,
    warehouse: WarehouseOption = DEFAULT_WAREHOUSE,
) -> None:
    """Answer requests over HTTP, following new events and models."""
    from recsys.common.extras import require

    for library in ("fastapi", "uvicorn"):
        require(library)
    project = connect(warehouse)

    from recsys.cli.server import run

    run(project, model, config, host, port)
