"""`recsys train`."""

import tomllib
from typing import Annotated

import typer

from recsys import RecsysError
from recsys.cli.options import DEFAULT_WAREHOUSE, ConfigOption, WarehouseOption, connect


def train(
    preset: Annotated[str, typer.Option(help="The settings to start from.")] = "classic",
    config: ConfigOption = None,
    assignments: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a setting; repeatable.")
    ] = None,
    holdout: Annotated[bool, typer.Option("--holdout", help="Learn from the train split only.")] = False,
    seed: Annotated[int | None, typer.Option(help="Seed of all randomness. Default: 0.")] = None,
    name: Annotated[str | None, typer.Option(help="Name of the new model. Default: PRESET-N.")] = None,
    recall_from: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Train only the ranker, on this model's recall stage.")
    ] = None,
    warehouse: WarehouseOption = DEFAULT_WAREHOUSE,
) -> None:
    """Train a retriever and a ranker into a new model folder."""
    settings = parse_assignments(assignments or [])
    if holdout:
        settings["holdout"] = True
    if seed is not None:
        settings["seed"] = seed
    model = connect(warehouse).train(
        preset, config=config, settings=settings, name=name, recall_from=recall_from
    )
    validation = model.manifest.training["validation"]
    print(
        f"Trained {model.name}: validation Recall@20 {validation['recall@20']:.4f}, "
        f"NDCG@20 {validation['ndcg@20']:.4f}."
    )


def parse_assignments(assignments: list[str]) -> dict[str, object]:
    """KEY=VALUE pairs. A value is TOML, or else plain text."""
    settings: dict[str, object] = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise RecsysError(f"--set takes KEY=VALUE, such as ranker.epochs=5, not {assignment!r}.")
        try:
            settings[key.strip()] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            settings[key.strip()] = text
    return settings
