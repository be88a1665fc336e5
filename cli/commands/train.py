"""`recsys train`."""

import os
import tomllib
from typing import Annotated

import typer

from recsys import RecsysError
from recsys.cli.options import (
    DEFAULT_WAREHOUSE,
    ConfigOption,
    EngineOption,
    SharedOption,
    WarehouseOption,
    connect,
    one_value_each,
)


def train(
    preset: Annotated[str, typer.Option(help="The settings to start from.")] = "default",
    config: ConfigOption = None,
    assignments: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a setting; repeatable.")
    ] = None,
    holdout: Annotated[bool, typer.Option("--holdout", help="Learn from the train split only.")] = False,
    repeats: Annotated[bool, typer.Option("--repeats", help="Recommend items met before, too.")] = False,
    seed: Annotated[int | None, typer.Option(help="Seed of all randomness. Default: 0.")] = None,
    minutes: Annotated[float | None, typer.Option(help="Time budget: stop the networks early.")] = None,
    name: Annotated[str | None, typer.Option(help="Name of the new model. Default: PRESET-N.")] = None,
    recall_from: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Train only the ranker, on this model's recall stage.")
    ] = None,
    engine: EngineOption = "local",
    shared: SharedOption = None,
    warehouse: WarehouseOption = DEFAULT_WAREHOUSE,
) -> None:
    """Train a retriever and a ranker into a new model folder."""
    pairs = [parse_assignment(assignment) for assignment in assignments or []]
    pairs += [(flag, True) for flag, given in (("holdout", holdout), ("repeats", repeats)) if given]
    pairs += [(key, value) for key, value in (("seed", seed), ("minutes", minutes)) if value is not None]
    settings = one_value_each(pairs)
    # TensorFlow then skips loading Keras 3, which nothing in this process uses.
    os.environ["TF_USE_LEGACY_KERAS"] = "1"
    model = connect(warehouse).train(
        preset,
        config=config,
        settings=settings,
        name=name,
        recall_from=recall_from,
        engine=engine,
        shared=shared,
    )
    training = model.manifest.training
    print(f"Trained {model.name}. On {training['validation_requests']:,} validation requests:")
    for label, metrics in ("this model", training["validation"]), ("popularity", training["popular"]):
        print(f"  {label}  Recall@20 {metrics['recall@20']:.4f}  NDCG@20 {metrics['ndcg@20']:.4f}")


def parse_assignment(assignment: str) -> tuple[str, object]:
    """A KEY=VALUE pair. The value is TOML, or else plain text."""
    key, equals, text = assignment.partition("=")
    if not equals:
        raise RecsysError(f"--set takes KEY=VALUE, such as ranker.epochs=5, not {assignment!r}.")
    try:
        return key.strip(), tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return key.strip(), text
