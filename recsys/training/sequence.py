"""Trains the sequence retriever at every position of the event stream, with a sampled softmax."""

from dataclasses import dataclass

import numpy as np

from recsys.arrays import Array
from recsys.context import RETRIEVER_FILE, Context
from recsys.progress import log, track
from recsys.retrievers import Fitted
from recsys.training.averaging import Averages, memory_for
from recsys.training.backend import export, keras, seed_everything, tf
from recsys.training.sequence_batches import LOOKAHEAD, Stream
from recsys.training.sequence_network import SequenceNetwork
from recsys.vocabulary import FIRST_CODE
from recsys.warehouse.errors import RecsysError

INPUTS = ("items", "reactions", "gaps", "waits", "lengths")
TARGET_DECAY = 0.25
MIN_STEPS_PER_EPOCH = 200
VALIDATION_BATCHES = 40
PATIENCE = 2
DROPOUT_MASKS = 1024


def target_weights(wanted: tf.Tensor, new_basket: tf.Tensor, positions: int) -> tf.Tensor:
    """The weight [n, p, following] of each following event as a target of each position.

    It fades with distance, except that a position before a basket wants all of that basket alike.
    """
    offsets = np.arange(wanted.shape[1]) - np.arange(positions)[:, None]
    ahead = ((offsets >= 0) & (offsets < LOOKAHEAD)).astype(np.float32)
    baskets = tf.cumsum(new_basket, axis=1)
    in_next_basket = tf.equal(baskets[:, None], baskets[:, :positions, None]) & (
        new_basket[:, :positions, None] > 0
    )
    weights = tf.where(in_next_basket, 1.0, (TARGET_DECAY ** np.abs(offsets)).astype(np.float32))
    weights *= ahead * wanted[:, None] * wanted[:, :positions, None]
    return weights * tf.math.rsqrt(tf.maximum(tf.reduce_sum(weights, axis=2, keepdims=True), 1))


class Trainer:
    """A network, its optimiser and a running average of its weights, which is what gets judged and kept."""

    def __init__(self, context: Context, stream: Stream, targets: Array) -> None:
        self.settings = settings = context.settings.retriever
        self.random = seed_everything(context.settings.seed)
        self.stream = stream
        self.shares = stream.sampling_shares(targets)
        self.negatives = min(settings.negatives, stream.catalogue - FIRST_CODE)
        samples = np.clip(targets.sum() // MIN_STEPS_PER_EPOCH, 128, settings.batch_size)
        self.chunks_per_step = max(int(samples) // stream.positions, 1)
        self.network = SequenceNetwork(settings, stream.catalogue - FIRST_CODE)
        self.example = stream.batch(stream.chunks(targets)[:512], targets, np.array([FIRST_CODE]))
        self.network(*(self.example[name] for name in INPUTS))
        self.weights = list(self.network.trainable_variables)
        self.averages = Averages(self.weights)
        rate = settings.learning_rate * (samples / settings.batch_size) ** 0.5
        self.optimizer = keras.optimizers.AdamW(rate, settings.weight_decay, beta_2=0.98, jit_compile=False)
        self.optimizer.build(self.weights)
        # Drawing fresh random bits would take a third of each step.
        kept = self.random.random((DROPOUT_MASKS, settings.dimensions)) >= settings.dropout
        self.dropout_masks = tf.constant(kept / (1 - settings.dropout), tf.float32)
        self._step = tf.function(self._train_step, jit_compile=True)
        self._judge = tf.function(self._loss, jit_compile=True)

    def train(self, chunks: Array, targets: Array, description: str) -> float:
        steps = self._steps(self.random.permutation(chunks))
        memory = memory_for(len(steps))
        losses = [
            self._step(self._batch(step, targets, self.random), memory) for step in track(steps, description)
        ]
        return float(np.mean(losses))

    def validation_loss(self, targets: Array) -> float:
        random = np.random.default_rng(0)
        steps = self._steps(random.permutation(self.stream.chunks(targets)))[:VALIDATION_BATCHES]
        with self.averages.applied():
            return float(np.mean([self._judge(self._batch(step, targets, random)) for step in steps]))

    def _steps(self, chunks: Array) -> list[Array]:
        """Equal batches, since the step is compiled for one shape. The last one wraps around."""
        count = -(-len(chunks) // self.chunks_per_step)
        return list(np.resize(chunks, (count, self.chunks_per_step, 2)))

    def _batch(self, chunks: Array, targets: Array, random: np.random.Generator) -> dict[str, Array]:
        # Priority sampling (Duffield, Lund and Thorup, 2007) draws distinct items, with unbiased weights.
        priorities = self.shares / (1 - random.random(len(self.shares)))
        order = np.argpartition(-priorities, self.negatives)
        negatives = np.sort(order[: self.negatives]).astype(np.int32)
        chances = self.shares[negatives] / np.maximum(
            self.shares[negatives], priorities[order[self.negatives]]
        )
        span = self.stream.context + self.stream.positions - 1
        return self.stream.batch(chunks, targets, negatives) | {
            "negatives": negatives,
            "log_chances": np.log(chances).astype(np.float32),
            "masks": random.integers(DROPOUT_MASKS, size=(len(chunks), span), dtype=np.int32),
        }

    def _loss(self, batch: dict[str, tf.Tensor], keep: tf.Tensor | None = None) -> tf.Tensor:
        network, positions = self.network, self.stream.positions
        vectors = network(**{name: batch[name] for name in INPUTS}, keep=keep)
        negatives, following = batch["negatives"], batch["following"]
        logits = tf.einsum("npd,kd->npk", vectors, tf.gather(network.items, negatives))
        logits += tf.gather(network.biases, negatives) - batch["log_chances"]
        # What the user has met is never recommended, so the network need not learn to push it down.
        logits = tf.where(batch["first_met"][:, None] < tf.range(positions)[:, None], -1e4, logits)
        scores = tf.matmul(vectors, tf.gather(network.items, following), transpose_b=True)
        scores += tf.gather(network.biases, following)[:, None]
        losses = tf.nn.softplus(tf.reduce_logsumexp(logits, axis=2, keepdims=True) - scores)
        weights = target_weights(batch["wanted"], batch["new_basket"], positions)
        return tf.reduce_sum(weights * losses) / tf.maximum(tf.reduce_sum(weights), 1)

    def _train_step(self, batch: dict[str, tf.Tensor], memory: tf.Tensor) -> tf.Tensor:
        keep = tf.gather(self.dropout_masks, batch["masks"])
        with tf.GradientTape() as tape:
            loss = self._loss(batch, keep)
        gradients = map(tf.convert_to_tensor, tape.gradient(loss, self.weights))
        self.optimizer.apply_gradients(zip(gradients, self.weights, strict=True))
        self.averages.update(memory)
        return loss


@dataclass(frozen=True)
class State:
    item_ids: list[str]
    network: SequenceNetwork


def fit(context: Context, earlier: Fitted | None) -> Fitted:
    """Train until the label window's loss stops falling or, given such a fit, catch up with that window."""
    session, settings = context.session, context.settings
    item_ids = session.read("model.items")["item_id"].to_list()
    events = session.query("fit.stream")
    stream = Stream(
        events,
        len(item_ids),
        settings.retriever.context,
        repeats=settings.repeats,
        use_wait=settings.use_wait,
    )
    targets = stream.is_target if earlier else stream.is_target & ~stream.in_window
    if not targets.any():
        raise RecsysError(
            "The retriever has nothing to learn from: it needs events from before the log's end."
        )
    trainer = Trainer(context, stream, targets)
    if earlier:
        _start_from(trainer, earlier.state, item_ids)
        epochs = _catch_up(trainer, targets)
    else:
        epochs = _train_until_flat(trainer, targets)
    trainer.averages.assign(trainer.averages.values())

    network, width = trainer.network, settings.retriever.context
    examples = {name: trainer.example[name][:, -(1 if name in INPUTS[3:] else width) :] for name in INPUTS}
    error = export(lambda *inputs: network(*inputs)[:, 0], examples, context.recall_folder / RETRIEVER_FILE)
    record = {"samples": int(targets.sum()), "epochs": epochs, "export_error": error}
    vectors, biases = network.items[FIRST_CODE:].numpy(), network.biases[FIRST_CODE:].numpy()
    return Fitted(vectors, biases, record, State(item_ids, network))


def _train_until_flat(trainer: Trainer, targets: Array) -> list[dict[str, float]]:
    stream = trainer.stream
    chunks, held_back = stream.chunks(targets), stream.is_target & stream.in_window
    epochs: list[dict[str, float]] = []
    best_epoch, best_loss, best_weights = 0, np.inf, []
    affordable = max(round(trainer.settings.sample_budget / targets.sum()), 1)
    for epoch in range(1, min(trainer.settings.epochs, affordable) + 1):
        loss = trainer.train(chunks, targets, f"Retriever, epoch {epoch}")
        validation_loss = trainer.validation_loss(held_back) if held_back.any() else loss
        epochs.append({"epoch": epoch, "loss": loss, "validation_loss": validation_loss})
        log.info("Retriever epoch %d: loss %.4f, validation loss %.4f", epoch, loss, validation_loss)
        if validation_loss < best_loss:
            best_epoch, best_loss = epoch, validation_loss
            best_weights = trainer.averages.values()
        elif epoch - best_epoch >= PATIENCE:
            break
    trainer.averages.assign(best_weights)
    return epochs


def _start_from(trainer: Trainer, earlier: State, item_ids: list[str]) -> None:
    """Copy the earlier network's weights. Its items are a subset of these, in the same order."""
    kept = FIRST_CODE + np.flatnonzero(np.isin(item_ids, earlier.item_ids))
    values = []
    for weight, source in zip(trainer.weights, earlier.network.trainable_variables, strict=True):
        value = source.numpy()
        if weight is trainer.network.items or weight is trainer.network.biases:
            known, value = value[FIRST_CODE:], weight.numpy()
            value[kept] = known
        values.append(value)
    trainer.averages.assign(values)


def _catch_up(trainer: Trainer, targets: Array) -> list[dict[str, float]]:
    """Passes over the label window, each mixed with as many older events so that those are not forgotten."""
    stream = trainer.stream
    fresh, every = stream.chunks(targets & stream.in_window), stream.chunks(targets)
    passes = trainer.settings.catch_up_passes
    older = trainer.random.choice(every, passes * len(fresh))
    loss = trainer.train(np.concatenate([*[fresh] * passes, older]), targets, "Retriever, catching up")
    log.info("Retriever caught up: loss %.4f", loss)
    return [{"epoch": 1, "loss": loss}]
