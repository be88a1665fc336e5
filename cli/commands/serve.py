"""`recsys serve`."""

from typing import Annotated

from typer import Option

from recsys.cli.options import ConfigOption, ModelOption, Project


def serve(
    host: Annotated[str, Option(help="Address to listen on. There is no authentication.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    config: ConfigOption = None,
    model: ModelOption = None,
    *,
    project: Project,
) -> None:
    """Answer requests over HTTP, following new events and models."""
    from recsys.common import require

    for library in ("fastapi", "uvicorn"):
        require(library)

    from recsys.cli.server import run

    run(project, model, config, host, port)
