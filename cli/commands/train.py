"""`recsys train`."""

import os
import tomllib
from typing import Annotated

from typer import Option

from recsys import RecsysError
from recsys.cli.options import ConfigOption, Engine, Project, one_value_each


def train(
    preset: Annotated[str, Option(help="The settings to start from.")] = "default",
    config: ConfigOption = None,
    assignments: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Override a setting; repeatable.")
    ] = None,
    holdout: Annotated[bool, Option("--holdout", help="Learn from the train split only.")] = False,
    repeats: Annotated[bool, Option("--repeats", help="Recommend items met before, too.")] = False,
    seed: Annotated[int | None, Option(help="Seed of all randomness. Default: 0.")] = None,
    minutes: Annotated[float | None, Option(help="Time budget: stop the networks early.")] = None,
    name: Annotated[str | None, Option(help="Name of the new model. Default: PRESET-N.")] = None,
    recall_from: Annotated[
        str | None, Option(metavar="MODEL", help="Train only the ranker, on this model's recall stage.")
    ] = None,
    promote: Annotated[bool, Option(help="Make it the live model, unless it is clearly worse.")] = True,
    *,
    engine: Engine,
    project: Project,
) -> None:
    """Train a retriever and a ranker into a new model folder."""
    from recsys.cli.views import verdict_sentence

    pairs = [parse_assignment(assignment) for assignment in assignments or []]
    pairs += [(flag, True) for flag, given in (("holdout", holdout), ("repeats", repeats)) if given]
    pairs += [(key, value) for key, value in (("seed", seed), ("minutes", minutes)) if value is not None]
    settings = one_value_each(pairs)
    # This spares TensorFlow the time to load Keras 3, which nothing in this process uses.
    os.environ["TF_USE_LEGACY_KERAS"] = "1"
    model = project.train(
        preset,
        config=config,
        settings=settings,
        name=name,
        recall_from=recall_from,
        promote=promote,
        **engine,
    )
    training = model.manifest.training
    print(verdict_sentence(training["verdict"], "validation"))
    print(f"Trained {model.name}. On {training['validation_requests']:,} validation requests:")
    labels = {"validation": "this model"} | {name: name.replace("_", " ") for name in training["baselines"]}
    for stage, label in labels.items():
        recall, ndcg = training[stage]["recall@20"], training[stage]["ndcg@20"]
        print(f"  {label:<15}  Recall@20 {recall:.4f}  NDCG@20 {ndcg:.4f}")
    if model.promotion:
        print(model.promotion)


def parse_assignment(assignment: str) -> tuple[str, object]:
    """A KEY=VALUE pair. The value is TOML, or else plain text."""
    key, equals, text = assignment.partition("=")
    if not equals:
        raise RecsysError(f"--set takes KEY=VALUE, such as ranker.epochs=5, not {assignment!r}.")
    try:
        return key.strip(), tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return key.strip(), text
