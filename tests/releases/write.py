"""Stores a small warehouse as the installed release writes it: `python write.py OUTPUT.zip`.

Run it once for each release that has a new format, with that release installed. The log is synthetic.
"""

import shutil
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from recsys import Recsys, Request
from recsys.warehouse.datasets import synthetic

QUICK = {"retriever.epochs": 2, "retriever.dimensions": 16, "retriever.hidden": [32], "ranker.epochs": 2}
WINDOWS = {"recall.windows": [32, 128, 512]}


def write(folder: Path, log: Path) -> None:
    synthetic.generate(log, users=60, items=120, events=1500)
    with (log / "events.csv").open("a") as events:
        events.write("7,3,5,not a time\n")
    project = Recsys(folder)
    project.build_features(
        log / "events.csv", items=log / "items.csv", users=log / "users.csv", reject_invalid=True
    )
    project.add_events([{"user_id": "gone", "item_id": "1"}])
    project.remove_user("gone")
    project.train("classic", name="classic", settings=QUICK | {"diversity.max_run": {}})
    project.train("mf", name="mf", settings=QUICK)
    project.train(name="holdout", settings=QUICK | WINDOWS | {"holdout": True})
    project.train(name="serving", settings=QUICK | WINDOWS)
    project.evaluate("holdout")
    project.recommend(all_users=True, k=5)
    (folder / "scenarios.toml").write_text("[home]\nk = 4\n")
    with project.service() as service:
        service.recommend([Request("1", scenario="home")]).result()
    project.sql("create table notes as select 'kept' as note", write=True)
    project.sql("create view liked as select user_id, item_id from features.events where liked", write=True)


if __name__ == "__main__":
    archive = Path(sys.argv[1]).resolve().with_suffix("")
    # Relative paths keep this machine's folders out of the stored rows.
    with TemporaryDirectory() as scratch, chdir(scratch):
        write(Path("warehouse"), Path("log"))
        shutil.make_archive(str(archive), "zip", "warehouse")
