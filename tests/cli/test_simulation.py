import polars as pl

from benchmarks.simulation import USERS, Loop
from recsys import Recsys
from support.command import run
from support.tables import rows


def test_shoppers_drive_the_whole_loop_and_results_recover_the_true_lift(tmp_path):
    loop = Loop(tmp_path, {"retriever.epochs": 2, "ranker.epochs": 2, "lists.most": 1500})
    loop.run()
    assert loop.served == ["first", "second", "first", "second"]
    assert "clearly worse than the best baseline" in loop.said["promote bad"]
    assert rows(tmp_path, "select model, outcome from live.promotions order by decided_at") == [
        ("first", "promoted"),
        ("bad", "refused"),
        ("bad", "refused"),
        ("second", "promoted"),
        ("first", "rolled back to"),
        ("second", "promoted"),
    ]
    results = Recsys(tmp_path).results()
    orders = results.experiments.filter(metric="orders", variant="personal").row(0, named=True)
    assert (orders["verdict"], orders["lower"] < loop.true_lift < orders["upper"]) == ("better", True)
    credited = results.credited.filter(scenario="home")
    assert credited["lists"].sum() == USERS
    assert credited.select((pl.col("clicks") > pl.col("orders")).all() & (pl.col("revenue") > 0).all()).item()
    assert "better" in run(tmp_path, "results", "--by", "channel").stdout
    run(tmp_path, "report", "--output", tmp_path / "report.html")
    assert "home: personal" in (tmp_path / "report.html").read_text()
