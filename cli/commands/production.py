"""The commands that run a live shop: `promote`, `rollback`, `results` and `backup`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from recsys.cli.options import Project, Screen


def promote(
    name: Annotated[str, Argument(help="The model to make live.")],
    force: Annotated[
        bool, Option("--force", help="Skip the test against the baselines and the live model.")
    ] = False,
    *,
    project: Project,
) -> None:
    """Make a model the live one, unless it is clearly worse."""
    print(project.promote(name, force=force))


def rollback(project: Project) -> None:
    """Return to the model that was live before."""
    print(project.rollback())


def results(
    by: Annotated[
        list[str] | None, Option(help="scenario, variant (the default), model, channel or day; repeatable.")
    ] = None,
    since: Annotated[str | None, Option(metavar="TIME", help="Count the lists shown from then on.")] = None,
    *,
    show: Screen,
    project: Project,
) -> None:
    """Show what served lists have earned, and how experiments stand."""
    show(project.results(by or "variant", since=since))


def backup(folder: Annotated[Path, Argument(help="A new folder.")], project: Project) -> None:
    """Copy the warehouse and its models, even while a server runs."""
    project.backup(folder)
    print(folder)
