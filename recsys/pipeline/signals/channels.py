"""What each channel said of a candidate."""

from collections.abc import Iterator

import numpy as np

from recsys.common.arrays import Columns
from recsys.models.context import Context
from recsys.pipeline.channels import CHANNELS


def features(context: Context) -> Iterator[Columns]:
    names = context.settings.recall.channels
    are_counts = [CHANNELS[name].score_is_count for name in names]
    rows = context.session.arrays("signals.channels", score_is_count=are_counts)
    for index, name in enumerate(names):
        own = np.flatnonzero(rows["channel_index"] == index)
        yield {
            "candidate": rows["candidate"][own],
            f"{name}_present": np.ones(len(own), np.float32),
            f"{name}_score": rows["score"][own],
            f"{name}_reciprocal_rank": rows["reciprocal_rank"][own],
        }
