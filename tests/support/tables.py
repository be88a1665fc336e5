"""Reading and comparing tables."""

from contextlib import contextmanager
from pathlib import Path

import duckdb
import pytest

from recsys.models.context import Context
from recsys.models.retrievers import RETRIEVERS
from recsys.pipeline import TEST, TRAIN, Candidates
from recsys.pipeline.parameters import Holdout, RecallFit, Training
from recsys.requests import NO_RULES, Requests, Terms
from recsys.settings import load_settings
from recsys.warehouse.engine.session import Session
from recsys.warehouse.store import Warehouse


def connect(warehouse: Path, *, read_only=True):
    """A plain DuckDB connection, with nothing of the product's."""
    return duckdb.connect(warehouse / "warehouse.duckdb", read_only=read_only)


def rows(warehouse: Path, query: str) -> list[tuple]:
    with connect(warehouse) as db:
        return db.sql(query).fetchall()


def close_to(table):
    return [pytest.approx(row, abs=1e-5) for row in table]


@contextmanager
def candidates_of(warehouse: Path, overrides, recall_folder: Path | None = None, preset="classic"):
    """The recall stage. The model tables that `recall_folder` lacks are fitted on the train split."""
    settings = load_settings(preset, None, overrides)
    with Session() as session, Warehouse(warehouse).reading(session):
        session.set(Training(TRAIN, "user_share" if settings.lists.window == "user_share" else "log_share"))
        session.set(RecallFit(True, RETRIEVERS[settings.retriever.kind].learns_likes_only))
        session.set(Holdout(TEST))
        yield Candidates(Context(session, settings, recall_folder or session.scratch), TRAIN)


def run_batch(candidates: Candidates, request: int | None = None, k=1, rules=NO_RULES) -> None:
    """Recall for every test request, or for one."""
    requests = candidates.session.query("intake.holdout_requests")
    if request is not None:
        requests = requests.filter(request=request)
    assert len(list(candidates.batches(Requests(requests, [Terms(k, rules)]), "Testing"))) == 1


def proposals(session: Session, channel_index: int = 0) -> list[tuple]:
    """A channel's (request, item, score) rows, in rank order."""
    found = session.read("batch.recall").filter(channel_index=channel_index)
    return found.sort("request", "rank").select("request", "item_key", "score").rows()
