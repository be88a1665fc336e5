"""Typed training settings. A preset, a config file and `--set` each override the one before."""

import tomllib
from collections.abc import Mapping
from importlib.resources import files
from itertools import pairwise
from math import log10
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_validator,
)

from recsys.warehouse import RecsysError

MAX_K = 1000
_SIGNALS_OF_REPEATS = ["repeats", "own_items", "habits", "retriever"]

Share = Annotated[float, Field(ge=0, lt=1)]
ListLength = Annotated[int, Field(ge=1, le=MAX_K)]
Exclusion = Literal["seen", "bought", "none"]
UserGroup = Literal["warm", "short_history", "unseen_user", "no_history", "cold_start"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True)


class Retriever(Section):
    kind: str = "sequence"
    """The retrieval network: `sequence` or `youtube`."""
    dimensions: PositiveInt = 64
    """Width of the embeddings."""
    hidden: list[PositiveInt] = [256]
    """Widths of the hidden layers."""
    epochs: PositiveInt = 20
    """Passes over the events. `sequence` stops sooner when validation stops improving."""
    batch_size: PositiveInt = 1024
    """Samples a step. `sequence` takes fewer on a small log."""
    learning_rate: PositiveFloat = 0.005
    """Adam's step size."""
    negatives: PositiveInt = 384
    """Sampled negatives a step."""
    sample_budget: PositiveInt = 10_000_000
    """`sequence`: it takes only as many epochs as hold about this many samples, and at least one."""
    catch_up_passes: PositiveInt = 3
    """`sequence`: passes over the label window once the ranker's lists no longer need it hidden."""
    context: ListLength = 48
    """`sequence`: latest events that it reads."""
    dropout: Share | None = None
    """`sequence`: dropout on what it reads, and on items' ids. Unset, it falls as events per item rise."""
    weight_decay: Share | None = None
    """`sequence`: AdamW's decoupled weight decay. Unset, it falls likewise."""
    user_fields: list[str] = ["user_id"]
    """`youtube`: user attributes to embed."""
    item_fields: list[str] = []
    """`youtube`: item attributes to embed."""
    temperature: PositiveFloat = 0.1
    """`youtube`: softmax temperature."""


class Recall(Section):
    channels: Annotated[list[str], Field(min_length=1)] = [
        "retriever",
        "new_items",
        "met_together",
        "trending",
        "content_neighbours",
        "newest",
    ]
    """The channels, in merge order."""
    groups: dict[str, list[UserGroup]] = {}
    """The user groups that a channel serves, where it does not serve all."""
    per_channel: ListLength = 100
    """Candidates from each channel."""
    sizes: dict[str, ListLength] = {
        "new_items": 20,
        "taste": 50,
        "met_together": 30,
        "trending": 50,
        "content_neighbours": 20,
        "newest": 20,
        "buy_again": 50,
        "recently_viewed": 20,
        "best_sellers": 30,
    }
    """Other numbers for some channels. The merge takes from the channels in these proportions."""
    windows: tuple[PositiveInt, PositiveInt, PositiveInt] = (256, 2048, 16384)
    """The trending windows, in votes of the whole log. Each is a multiple of the one before."""
    neighbours: ListLength = 50
    """Neighbours kept for each item."""
    seeds: PositiveInt = 3
    """Latest items whose neighbours are recalled."""
    buy_again_days: PositiveFloat | None = None
    """`buy_again`: days in which a purchase loses half its weight. It is 90 on a shop's log."""
    approximate_from: Annotated[int, Field(ge=100)] = 200_000
    """Items from which vectors are searched with an approximate index."""

    def size_of(self, channel: str) -> int:
        return self.sizes.get(channel, self.per_channel)

    @field_validator("windows")
    @classmethod
    def _nest(cls, windows: tuple[int, int, int]) -> tuple[int, int, int]:
        if any(longer <= shorter or longer % shorter for shorter, longer in pairwise(windows)):
            raise ValueError("each window must be a multiple of the one before")
        return windows


class Content(Section):
    dimensions: PositiveInt = 48
    """Most dimensions kept of an item's text or supplied vector."""
    genre_weight: NonNegativeFloat = 0.0
    """Weight of an item's genres beside its text, in dimensions of their own."""
    alpha: PositiveFloat = 10.0
    """`content_mf`: a user's own items have confidence 1 + alpha."""
    regularisation: PositiveFloat = 10.0
    """`content_mf`: the penalty lambda on the user vector."""


class Cooccurrence(Section):
    window: Annotated[int, Field(ge=1, le=100)] = 5
    """`cooccurrence_mf`: liked events on each side of the centre."""
    window_seconds: PositiveInt | None = None
    """`cooccurrence_mf`: most time between the centre and an item in its window."""
    keep: PositiveInt = 200
    """`cooccurrence_mf`: largest counts kept for each centre."""
    dimensions: PositiveInt = 64
    """`cooccurrence_mf`: factors."""
    alpha: PositiveFloat = 1.0
    """`cooccurrence_mf`: a count r has confidence 1 + alpha r."""
    regularisation: PositiveFloat = 10.0
    """`cooccurrence_mf`: the penalty on the factors."""
    measure: Literal["jaccard", "cosine"] = "jaccard"
    """`set_neighbours`: the similarity of two sets of users."""
    user_items: ListLength = 100
    """`set_neighbours`: latest liked items of each user that count."""


class Merge(Section):
    budget: ListLength = 150
    """Candidates that go on to the ranker."""


class Lists(Section):
    window: Literal["latest", "user_share"] = "latest"
    """The events kept back to label the ranker's lists: the end of the log, or the end of each user's."""
    history_share: Annotated[float, Field(gt=0, lt=1)] = 0.9
    """Share of the events that comes before that window."""
    latest_events: PositiveInt = 6
    """Events of each user in the `latest` window of a leave-last-out holdout, which has no common end."""
    live_per_user: NonNegativeInt = 16
    """Most requests for a user just before an event of the window, beside the one at its start."""
    most: PositiveInt = 16_000
    """Most requests in all."""
    later_gain: Share = 0.3
    """A live request's gain from the event after the next. It falls further for later ones."""
    unliked_gain: Annotated[float, Field(ge=0, le=1)] = 0.0
    """The gain from an event that is not liked. Unset, it is 1 where `like_weight` can make up for that."""
    worth_power: PositiveFloat = 1.5
    """On a shop's log, an event's gain is its worth, as a share of the highest, to this power."""
    new_items_share: Share = 0.2
    """Share of the lists that leave seen items out, so that a model with repeats can serve that rule too."""
    disguised_share: Share = 0.1
    """Share of the items that pass for new ones in the lists, so that the ranker learns their worth."""


class Ranker(Section):
    kind: str = "dcn"
    """The ranking model: `dcn`, `xgboost` or `deepfm`."""
    signals: Annotated[list[str], Field(min_length=1)] = [
        "channels",
        "taste",
        "activity",
        "item_age",
        "visit",
        "approval",
        "content_neighbours",
        "affinity",
        "shared_words",
        "retriever",
    ]
    """Groups of numeric features."""
    user_fields: list[str] = []
    """User attributes to embed."""
    item_fields: list[str] = []
    """Item attributes to embed."""
    dimensions: PositiveInt = 16
    """Width of the embeddings."""
    least_scale: Share = 0.25
    """A feature's scale is its deviation, but at least this share of its range. So a rare one stays small."""
    compress: bool = True
    """`dcn`: read features through asinh. A rare one lies many deviations out, and crossing cubes that."""
    like_weight: NonNegativeFloat = 0.5
    """`dcn`: how much the score favours the chance that an item is liked once met, on a log that tells."""
    cross_layers: PositiveInt = 2
    """Full-rank cross layers."""
    hidden: list[PositiveInt] = [64, 32]
    """Widths of the hidden layers."""
    dropout: Share = 0.0
    """Dropout after each hidden layer."""
    l2: Share = 1e-3
    """L2 penalty on embeddings, cross layers and dense kernels."""
    average_weights: bool = True
    """Keep a running average of the weights, not the last step's."""
    epochs: PositiveInt = 8
    """Most passes over the lists."""
    patience: PositiveInt = 3
    """Epochs without a gain on validation before training stops."""
    batch_size: PositiveInt = 32
    """Lists a step."""
    learning_rate: PositiveFloat = 0.002
    """Adam's step size."""
    tree_depth: PositiveInt = 6
    """`xgboost`: depth of a tree. An epoch is 25 trees."""
    tree_rate: PositiveFloat = 0.1
    """`xgboost`: the learning rate."""


class Diversity(Section):
    max_run: dict[str, PositiveInt] = {"genre": 4}
    """For each item attribute, the most places in a row that share its first value. `genre` is the log's."""
    places: ListLength | None = None
    """Places that the rules apply to; all that are shown when unset."""
    strict: bool = False
    """Fail when a rule cannot be met, and count a missing value as a value."""


class Settings(Section):
    holdout: bool = False
    """Learn from the train split only, to be evaluated."""
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    """Seed of all randomness."""
    minutes: PositiveFloat | None = None
    """A time budget. The networks stop early to meet it, so the result depends on the machine's speed."""
    repeats: bool = False
    """Recommend items that the user has met before, too. It adds the channels and signals of own items."""
    exclude: Exclusion | None = None
    """What is not offered again, unless a request says otherwise. Unset, it follows `repeats` and the log."""
    shop: bool | None = None
    """Ask at the start of a visit, and count what it buys. Unset, it follows the log's event types."""
    objective: Literal["worth", "value"] = "worth"
    """What the ranker gains from a purchase on a shop's log: the same from each, or the money it brings."""
    cold_start: bool = True
    """Answer for an unknown user, and label the list."""
    use_wait: bool = True
    """Let the retriever and the `visit` signal see the time from a user's last event to the request."""
    history_size: ListLength = 10
    """Latest liked items that make a request's history."""
    short_history: PositiveInt = 5
    """Liked items that make a user warm."""
    retriever: Retriever = Field(default_factory=Retriever)
    recall: Recall = Field(default_factory=Recall)
    content: Content = Field(default_factory=Content)
    cooccurrence: Cooccurrence = Field(default_factory=Cooccurrence)
    merge: Merge = Field(default_factory=Merge)
    lists: Lists = Field(default_factory=Lists)
    ranker: Ranker = Field(default_factory=Ranker)
    diversity: Diversity = Field(default_factory=Diversity)

    @property
    def exclusion(self) -> Exclusion:
        return self.exclude or ("none" if self.repeats else "seen")

    def for_log(self, summary: Mapping[str, Any], *, by_time: bool) -> Settings:
        """These settings with what the log implies, and the parts that others cannot work without.

        `summary` is the row of features.summary. Visits and repeats need a label window that is cut by time.
        """
        by_time = by_time and self.lists.window == "latest"
        shop = by_time and (summary["is_shop"] if self.shop is None else self.shop)
        has_funnel = shop and summary["has_funnel"]
        exclude = self.exclude or ("bought" if has_funnel and not self.repeats else self.exclusion)
        values = _overlay(_preset("shop") if shop else {}, self.model_dump(exclude_unset=True))
        repeats = self.repeats or exclude != "seen"
        own = ["own_items", *["buy_again"] * (exclude != "bought"), *["recently_viewed"] * has_funnel]
        channels = [*self.recall.channels, *own * repeats, *["best_sellers"] * shop]
        signals = [*self.ranker.signals, *_SIGNALS_OF_REPEATS * repeats, *["sales"] * shop]
        ranker = {"signals": list(dict.fromkeys(signals))}
        if self.ranker.kind == "deepfm":
            ranker["user_fields"] = self.ranker.user_fields or ["user_id"]
            ranker["item_fields"] = self.ranker.item_fields or ["item_id"]
        implied: dict[str, Any] = {"recall": {"channels": list(dict.fromkeys(channels))}, "ranker": ranker}
        # The first output then learns what is met, and the second what is liked. That needs mostly likes.
        has_second_output = self.ranker.kind == "dcn" and self.ranker.like_weight > 0
        is_mostly_liked = summary["events"] / 2 <= summary["liked_events"] < summary["events"]
        if (
            has_second_output
            and is_mostly_liked
            and not shop
            and "unliked_gain" not in values.get("lists", {})
        ):
            implied["lists"] = {"unliked_gain": 1}
        usual = _regularisation(summary["events"] / max(summary["items"], 1))
        implied["retriever"] = {name: usual[name] for name in usual if getattr(self.retriever, name) is None}
        implied = {section: own for section, own in implied.items() if own}
        return validated(
            Settings, _overlay(values, implied | {"shop": shop, "exclude": exclude, "repeats": repeats})
        )

    def sql_parameters(self) -> SimpleNamespace:
        """Every setting under its name in `sql/`: `merge.budget` is `$merge_budget`."""
        parameters: dict[str, Any] = {}
        for name, value in self:
            if isinstance(value, Section):
                parameters |= {f"{name}_{key}": setting for key, setting in value}
            else:
                parameters[name] = value
        return SimpleNamespace(**parameters | {"exclude": self.exclusion, "shop": bool(self.shop)})


def load_settings(preset: str, config: Path | None, overrides: Mapping[str, object]) -> Settings:
    """The settings of a preset, overridden by a config file's `[train]` table, then by dotted keys."""
    values = _preset(preset)
    if config:
        values = _overlay(values, read_config(config).get("train", {}))
    for key, value in overrides.items():
        nested: Any = value
        for part in reversed(key.split(".")):
            nested = {part: nested}
        values = _overlay(values, nested)
    return validated(Settings, values)


def validated[S: Section](kind: type[S], values: dict[str, Any], manual: str = "docs/settings.md") -> S:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise RecsysError(f"Invalid settings ({problems}). {manual} lists them all.") from error


def read_config(path: Path) -> dict[str, Any]:
    try:
        config = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise RecsysError(f"Cannot read the config file {path}: {error}") from error
    for key, table in config.items():
        if key not in ("source", "train", "serve") or not isinstance(table, dict):
            raise RecsysError(
                f"{path} has an unknown entry {key!r}. Settings go under [source], [train] or [serve]."
            )
    return config


def _regularisation(events_per_item: float) -> dict[str, float]:
    """Strongest up to 20 events an item, whose own vector then overfits, and weakest from 200 on."""
    density = min(log10(max(events_per_item / 20, 1)), 1)
    return {"dropout": round(0.5 - 0.45 * density, 2), "weight_decay": round(0.5 * 0.06**density, 2)}


def _preset(name: str) -> dict[str, Any]:
    presets = {file.name.removesuffix(".toml"): file for file in (files("recsys") / "presets").iterdir()}
    if name not in presets:
        raise RecsysError(f"There is no preset {name!r}. Choose one of: {', '.join(sorted(presets))}.")
    return tomllib.loads(presets[name].read_text(encoding="utf-8"))


def _overlay(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Merge nested tables. An empty table empties the one below it."""
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _overlay(base[key], value) if both_tables and value else value
    return merged
