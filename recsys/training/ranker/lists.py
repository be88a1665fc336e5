"""The ranker's training lists, made by the pipeline that will serve it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from recsys.batch.cluster import Cluster
from recsys.models import Context, Rows
from recsys.pipeline import Candidates
from recsys.pipeline.signals import candidate_rows
from recsys.requests import Requests, Rules, Terms
from recsys.settings import Settings
from recsys.warehouse import RecsysError, Session

FEATURE = "feature "
# By the `rule_set` of fit.requests.
_RULE_SETS = Terms(1), Terms(1, Rules(exclude="seen"))


def training_lists(
    context: Context, last_split: int, requests: pl.DataFrame, cluster: Cluster | None
) -> tuple[Rows, dict[str, int]]:
    """Labelled candidates for these requests, without the lists that have no positive, and their counts."""
    candidates = Candidates(context, last_split, disguises=True)
    if cluster is None:
        lists = concatenate(_labelled(candidates, requests))
    else:
        work = partial(_write_labelled, context.settings, last_split)
        with cluster.run(context.session, work, context.recall_folder, requests, ["fit.labels"]) as folders:
            lists = concatenate([_read_labelled(file for folder in folders for file in folder.iterdir())])
    if lists.pairs.is_empty():
        raise RecsysError(
            "The ranker has nothing to learn from: towards the end of the log, no user liked a new item that "
            "recall could propose. It needs more events, or `--repeats` if users mostly "
            "return to the same items."
        )
    counts = {"requests": len(requests), "kept": lists.pairs["request"].n_unique()}
    return lists, counts | dict(sorted(lists.pairs["label"].value_counts().iter_rows()))


def _labelled(candidates: Candidates, requests: pl.DataFrame) -> Iterator[Rows]:
    """A request whose target is a new item makes a second list, of new items alone, under its negative."""
    session, candidates.rules.pools.reports_size = candidates.session, False
    yield from _lists(candidates, Requests(requests, _RULE_SETS))
    again = requests.join(session.query("fit.new_item_requests"), "request", "semi", maintain_order="left")
    if len(again) and session.is_mounted("model.term_vectors"):
        new = session.select("select item_id from run.catalogue where first_seq is null")["item_id"].to_list()
        terms = [Terms(1, replace(own.rules, allow=new)) for own in _RULE_SETS]
        for rows in _lists(candidates, Requests(again, terms)):
            yield replace(rows, pairs=rows.pairs.with_columns(-pl.col("request")))


def _lists(candidates: Candidates, requests: Requests) -> Iterator[Rows]:
    for _ in candidates.batches(requests, "Training lists"):
        rows = candidate_rows(candidates.context)
        labelled = candidates.session.query("fit.labelled_candidates")
        kept = labelled["has_positive"].fill_null(value=False)
        yield Rows(labelled.filter(kept), rows.names, rows.features[kept.to_numpy()])


def _write_labelled(
    settings: Settings, last_split: int, session: Session, model: Path, requests: pl.DataFrame, results: Path
) -> None:
    candidates = Candidates(Context(session, settings, model), last_split, disguises=True)
    for number, rows in enumerate(_labelled(candidates, requests)):
        features = pl.DataFrame(rows.features, [FEATURE + name for name in rows.names], orient="row")
        rows.pairs.hstack(features).write_parquet(results / f"{number}.parquet")


def _read_labelled(files: Iterable[Path]) -> Rows:
    rows = pl.read_parquet(list(files), glob=False, hive_partitioning=False).sort(
        pl.col("request") < 0, pl.col("request").abs(), maintain_order=True
    )
    features = [column for column in rows.columns if column.startswith(FEATURE)]
    return Rows(
        rows.drop(features), [name.removeprefix(FEATURE) for name in features], rows[features].to_numpy()
    )


def concatenate(parts: Iterable[Rows]) -> Rows:
    """The features grow in place as the parts come, so that they are never held twice."""
    pairs, names, features = [], [], np.empty((0, 0), np.float32)
    for part in parts:
        start, names = len(features), part.names
        features.resize((start + len(part.pairs), len(names)), refcheck=False)
        features[start:] = part.features
        pairs.append(part.pairs)
    return Rows(pl.concat(pairs) if pairs else pl.DataFrame(), names, features)
