"""The `[serve]` table of a config file."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, PositiveInt

from recsys.serving.shown import KEEP_DAYS
from recsys.settings import ListLength, Section, read_config, validated


class ServerConfig(Section):
    max_k: ListLength = 100
    max_batch: ListLength = 100
    max_events: PositiveInt = 1000
    """The most events in one call, over all of its requests."""
    max_items: PositiveInt = 1000
    max_body_bytes: PositiveInt = 1_000_000
    request_seconds: Annotated[float, Field(gt=0, le=3600)] = 15
    """The time that a whole request has to arrive, from the start of its connection or the last answer."""
    workers: Annotated[int, Field(ge=1, le=256)] = 1
    """The number of processes that answer."""
    keep_days: Annotated[float, Field(ge=0, le=36_500)] = KEEP_DAYS
    """How long served lists stay in live.shown. With 0, none is recorded."""
    access_log: bool = False
    filters: dict[str, str] = Field(default_factory=dict)
    """SQL predicates over item attributes, which clients ask for by name."""
    hosts: list[str] = Field(default_factory=list)
    """The values of the Host header that are answered."""


def read_server_config(file: Path | None) -> ServerConfig:
    return validated(ServerConfig, read_config(file).get("serve", {}) if file else {}, "docs/serving.md")
