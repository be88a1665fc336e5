"""Typed training settings. A preset, a config file and `--set` each override the one before."""

import tomllib
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, ValidationError

from recsys.warehouse.errors import RecsysError

MAX_K = 1000

Share = Annotated[float, Field(ge=0, lt=1)]
ListLength = Annotated[int, Field(ge=1, le=MAX_K)]
UserGroup = Literal["warm", "short_history", "unseen_user", "no_history"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True)


class Retriever(Section):
    kind: str = "youtube"
    """The retrieval network."""
    dimensions: PositiveInt = 16
    """Width of the embeddings."""
    hidden: list[PositiveInt] = [64, 32]
    """Widths of the hidden layers."""
    user_fields: list[str] = ["user_id"]
    """User attributes to embed."""
    item_fields: list[str] = []
    """Item attributes to embed."""
    epochs: PositiveInt = 3
    """Passes over the samples."""
    batch_size: PositiveInt = 128
    """Samples a step."""
    learning_rate: PositiveFloat = 0.001
    """Adam's step size."""
    negatives: PositiveInt = 20
    """Sampled negatives a step."""
    temperature: PositiveFloat = 0.1
    """Softmax temperature."""


class Recall(Section):
    channels: Annotated[list[str], Field(min_length=1)] = ["retriever", "popular"]
    """The channels, in merge order."""
    groups: dict[str, list[UserGroup]] = {}
    """The user groups that a channel serves, where it does not serve all."""
    per_channel: ListLength = 100
    """Candidates from each channel."""
    neighbours: ListLength = 50
    """Neighbours kept for each item."""
    seeds: PositiveInt = 3
    """Latest liked items whose neighbours are recalled."""


class Merge(Section):
    budget: ListLength = 100
    """Candidates that go on to the ranker."""


class Lists(Section):
    history_share: Annotated[float, Field(gt=0, lt=1)] = 0.8
    """Share of each user's events that is history, not label window, for the ranker's training lists."""


class Ranker(Section):
    kind: str = "dcn"
    """The ranking model."""
    signals: Annotated[list[str], Field(min_length=1)] = ["channels", "basics"]
    """Groups of numeric features."""
    user_fields: list[str] = []
    """User attributes to embed."""
    item_fields: list[str] = []
    """Item attributes to embed."""
    dimensions: PositiveInt = 16
    """Width of the embeddings."""
    cross_layers: PositiveInt = 3
    """Full-rank cross layers."""
    hidden: list[PositiveInt] = [64, 32]
    """Widths of the hidden layers."""
    dropout: Share = 0.1
    """Dropout after each hidden layer."""
    l2: Share = 1e-6
    """L2 penalty on embeddings, cross layers and dense kernels."""
    epochs: PositiveInt = 20
    """Most passes over the lists."""
    patience: PositiveInt = 3
    """Epochs without a gain on validation before training stops."""
    batch_size: PositiveInt = 32
    """Lists a step."""
    learning_rate: PositiveFloat = 0.001
    """Adam's step size."""


class Diversity(Section):
    max_run: dict[str, PositiveInt] = {}
    """For each item attribute, the most places in a row that may share its (first) value."""
    places: ListLength | None = None
    """Places that the rules apply to; all that are shown when unset."""
    strict: bool = False
    """Fail when a rule cannot be met, and count a missing value as a value."""


class Settings(Section):
    holdout: bool = False
    """Learn from the train split only, to be evaluated."""
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    """Seed of all randomness."""
    history_size: ListLength = 10
    """Latest liked items that make a request's history."""
    short_history: PositiveInt = 5
    """Liked items that make a user warm."""
    retriever: Retriever = Field(default_factory=Retriever)
    recall: Recall = Field(default_factory=Recall)
    merge: Merge = Field(default_factory=Merge)
    lists: Lists = Field(default_factory=Lists)
    ranker: Ranker = Field(default_factory=Ranker)
    diversity: Diversity = Field(default_factory=Diversity)

    def sql_parameters(self) -> dict[str, Any]:
        """Every setting under its name in `sql/`: `merge.budget` is `$merge_budget`."""
        parameters: dict[str, Any] = {}
        for name, value in self:
            if isinstance(value, Section):
                parameters |= {f"{name}_{key}": setting for key, setting in value}
            else:
                parameters[name] = value
        return parameters


def load_settings(preset: str, config: Path | None, overrides: Mapping[str, object]) -> Settings:
    """The settings of a preset, overridden by a config file's `[train]` table, then by dotted keys."""
    presets = {file.name.removesuffix(".toml"): file for file in (files("recsys") / "presets").iterdir()}
    if preset not in presets:
        raise RecsysError(f"There is no preset {preset!r}. Choose one of: {', '.join(sorted(presets))}.")
    values = tomllib.loads(presets[preset].read_text(encoding="utf-8"))
    if config:
        values = _overlay(values, read_config(config).get("train", {}))
    for key, value in overrides.items():
        nested: Any = value
        for part in reversed(key.split(".")):
            nested = {part: nested}
        values = _overlay(values, nested)
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise RecsysError(f"Invalid settings ({problems}). docs/settings.md lists them all.") from error


def read_config(path: Path) -> dict[str, Any]:
    try:
        config = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise RecsysError(f"Cannot read the config file {path}: {error}") from error
    for key, table in config.items():
        if key not in ("source", "train") or not isinstance(table, dict):
            raise RecsysError(f"{path} has an unknown entry {key!r}. Settings go under [source] or [train].")
    return config


def _overlay(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Merge nested tables. An empty table empties the one below it."""
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _overlay(base[key], value) if both_tables and value else value
    return merged
