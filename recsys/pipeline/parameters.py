"""The `$parameters` of the SQL, grouped by how long they last. Those of a model are its settings."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

# The last split that a request may see, as `split_order` in features.events.
TRAIN, VALIDATION, TEST, EVERYTHING = 1, 2, 3, 4
WindowRule = Literal["log_share", "user_share", "user_latest"]


@dataclass(frozen=True)
class Training:
    """For one training: the events that it learns from, and which of them are its label window."""

    learned_split: int
    window_rule: WindowRule


@dataclass(frozen=True)
class RecallFit:
    """For the fit of one recall model."""

    with_window: bool
    learns_likes_only: bool


@dataclass(frozen=True)
class Holdout:
    """For one validation or test: the events that count as its targets."""

    target_split: int
    all_targets: bool = False
    within_visit: bool = False


@dataclass(frozen=True)
class Baselines:
    """For one judgement of the ranker's scores: the baselines that are judged beside them."""

    baselines: list[str]


@dataclass(frozen=True)
class Visibility:
    """For as long as a model is open: the last split that its requests see."""

    last_split: int


@dataclass(frozen=True)
class Channels:
    """For as long as a model is open. The lists have an entry for each channel, the model's first."""

    channel_names: list[str]
    channel_sizes: list[int]
    probe_bit: int
    entry_bits: int
    """The channels that propose what a rule lets in."""
    given_bits: int
    """Those of them that a list of given items keeps."""
    short_list: int
    reach: int


@dataclass(frozen=True)
class Scoring:
    """For as long as a model is open."""

    scores_are_logits: bool


@dataclass(frozen=True)
class Cursors:
    """For a batch. What depends on these alone also serves the next batches, if they have the same."""

    cursors: list[int]
    max_seq: int
    # The first and last cursor, but none beyond the last item's debut, since later ones offer the same items.
    min_debut: int
    max_debut: int


@dataclass(frozen=True)
class Moment:
    """For a batch: its first vote, the whole hours that it spans, and the attributes to diversify by."""

    min_vote: int
    first_time: datetime
    last_time: datetime
    diversity_attributes: list[str]
