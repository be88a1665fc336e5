"""What each channel said of a candidate."""

from collections.abc import Iterator

import polars as pl

from recsys.channels import CHANNELS
from recsys.context import Context


def features(context: Context) -> Iterator[pl.DataFrame]:
    for index, name in enumerate(context.settings.recall.channels):
        frame = context.session.query(
            "signals.channels", channel_index=index, score_is_count=CHANNELS[name].score_is_count
        )
        yield frame.rename({column: f"{name}_{column}" for column in frame.columns[1:]})
