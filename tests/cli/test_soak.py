import polars as pl

from benchmarks.soak import Soak, features_of
from recsys import Recsys
from support.logs import QUICK


def test_acknowledged_events_survive_kills_shells_and_a_training(live_copy, live_source, tmp_path):
    known = Recsys(live_copy).sql("select user_id, item_id, rating, occurred_at from raw.events")
    sent = known.sample(600, seed=0).with_row_index("event_id").cast({"event_id": pl.Int64})
    sent = sent.with_columns(
        event_id=pl.format("e{}", "event_id"),
        user_id=pl.col("user_id").shuffle(1)
        + pl.when(pl.col("event_id") % 7 == 0).then(pl.lit("n")).otherwise(pl.lit("")),
        occurred_at=(pl.col("occurred_at").max() + pl.duration(minutes=pl.col("event_id") - 50)).dt.to_string(
            "%FT%T"
        ),
    )
    soak = Soak(live_copy, sent, kills=3, seconds=6, seed=1)
    soak.run([f"--set={name}={value}" for name, value in QUICK.items()])
    assert soak.failures == []
    assert min(soak.lists, soak.shells) > 0
    assert soak.stored_ids() == sorted(sent["event_id"])
    assert features_of(live_copy) == features_of(soak.rebuilt(tmp_path / "whole", live_source / "items.csv"))
