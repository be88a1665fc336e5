"""Fits the sequence retriever: first without the label window, and then catching up with it."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from recsys.common import Array, log, vector_column
from recsys.models import FIRST_CODE, Fitted
from recsys.models.context import RETRIEVER_FILE, Context
from recsys.models.vocabulary import item_codes
from recsys.training.backend import CHECKED_ROWS, export
from recsys.training.retriever.sequence_batches import Shards, Stream
from recsys.training.retriever.sequence_trainer import EVENT_INPUTS, POSITION_INPUTS, Trainer
from recsys.training.retriever.term_bags import TermBags, Terms
from recsys.warehouse import RecsysError

PATIENCE = 2
# Of the time that is left in a budget.
FIRST_SHARE, CATCH_UP_SHARE = 0.45, 0.3


@dataclass(frozen=True)
class State:
    item_ids: pl.Series
    weights: list[Array]
    terms: Terms


def fit(context: Context, earlier: Fitted | None) -> Fitted:
    """Train until the label window's loss stops falling or, given such a fit, catch up with that window."""
    item_ids = context.session.read("model.items")["item_id"]
    shards = Shards(context, len(item_ids))
    if not shards.targets:
        raise RecsysError(
            "The retriever has nothing to learn from: it needs events from before the log's end."
        )
    terms = earlier.state.terms if earlier else Terms.of_log(context.session)
    bags = TermBags(terms.by_code(item_codes(context.session)), context.settings.retriever.dimensions + 1)
    trainer = Trainer(context.settings, shards, bags)
    if earlier:
        _start_from(trainer, earlier.state, item_ids)
        epochs = _catch_up(context, trainer) if shards.window_targets else []
    else:
        epochs = _train_until_flat(context, trainer, shards.targets)
    weights = trainer.values()
    trainer.assign(weights)
    network, (vectors, biases) = trainer.network, (weights[part] for part in trainer.item_parts)
    del trainer  # Its optimiser's state is three times the size of the weights.
    if len(terms.words):
        added = bags.of_all()
        vectors, biases = vectors + added[:, :-1], biases + added[:, -1]
        context.session.put(
            "model.term_vectors", terms.words.with_columns(vector_column("vector", bags.vectors))
        )

    stream, width = shards[0], context.settings.retriever.context
    chunks = stream.chunks(np.ones_like(stream.is_target))[:CHECKED_ROWS]
    batch = stream.batch(chunks, stream.is_target, np.array([FIRST_CODE]))
    examples = {"vectors": vectors[batch["items"][:, -width:]]}
    examples |= {name: batch[name][:, -width:] for name in EVENT_INPUTS}
    examples |= {name: batch[name][:, -1:] for name in POSITION_INPUTS}
    error = export(lambda *inputs: network(*inputs)[:, 0], examples, context.recall_folder / RETRIEVER_FILE)
    record = {"samples": shards.targets, "epochs": epochs, "export_error": error}
    return Fitted(vectors[FIRST_CODE:], biases[FIRST_CODE:], record, State(item_ids, weights, terms))


def _train_until_flat(context: Context, trainer: Trainer, samples: int) -> list[dict[str, float]]:
    def plan(stream: Stream) -> tuple[Array, Array]:
        targets = stream.is_target & ~stream.in_window
        return stream.chunks(targets), targets

    is_late = context.budget.stage(FIRST_SHARE)
    epochs: list[dict[str, float]] = []
    best_epoch, best_loss, best_weights = 0, np.inf, []
    affordable = max(round(trainer.settings.sample_budget / samples), 1)
    for epoch in range(1, min(trainer.settings.epochs, affordable) + 1):
        loss = trainer.train(plan, f"Retriever, epoch {epoch}", is_late)
        validation_loss = trainer.validation_loss() or loss
        epochs.append({"epoch": epoch, "loss": loss, "validation_loss": validation_loss})
        log.info("Retriever epoch %d: loss %.4f, validation loss %.4f", epoch, loss, validation_loss)
        if validation_loss < best_loss:
            best_epoch, best_loss, best_weights = epoch, validation_loss, trainer.values()
        if epoch - best_epoch >= PATIENCE or is_late():
            break
    trainer.assign(best_weights)
    return epochs


def _start_from(trainer: Trainer, earlier: State, item_ids: pl.Series) -> None:
    """Copy the earlier network's weights. Its items are a subset of these, in the same order."""
    kept = FIRST_CODE + np.flatnonzero(item_ids.is_in(earlier.item_ids.implode()))
    fresh, values = trainer.values(), list(earlier.weights)
    for part in trainer.item_parts:
        fresh[part][kept] = values[part][FIRST_CODE:]
        values[part] = fresh[part]
    trainer.assign(values)


def _catch_up(context: Context, trainer: Trainer) -> list[dict[str, float]]:
    """Passes over the label window, each mixed with as many older events so that those are not forgotten."""

    def plan(stream: Stream) -> tuple[Array, Array]:
        fresh, every = stream.chunks(stream.is_target & stream.in_window), stream.chunks(stream.is_target)
        passes = trainer.settings.catch_up_passes
        older = trainer.random.choice(every, passes * len(fresh))
        return np.concatenate([*[fresh] * passes, older]), stream.is_target

    loss = trainer.train(plan, "Retriever, catching up", context.budget.stage(CATCH_UP_SHARE))
    log.info("Retriever caught up: loss %.4f", loss)
    return [{"epoch": 1, "loss": loss}]
