"""Trains the sequence retriever to predict, at each point of a history, the events that follow."""

from collections.abc import Callable, Iterator
from itertools import count

import numpy as np

from recsys.common import Array, track
from recsys.models import FIRST_CODE
from recsys.settings import Settings
from recsys.training.averaging import Averages, memory_for
from recsys.training.backend import keras, seed_everything, tf
from recsys.training.retriever.item_pages import CODED_INPUTS, ItemPages
from recsys.training.retriever.negatives import negatives
from recsys.training.retriever.sequence_batches import LOOKAHEAD, Shards, Stream
from recsys.training.retriever.sequence_network import INITIAL_DEVIATION, SequenceNetwork
from recsys.training.retriever.term_bags import TermBags

EVENT_INPUTS, POSITION_INPUTS = ("reactions", "gaps"), ("waits", "lengths")
TARGET_DECAY = 0.25
MIN_STEPS_PER_EPOCH = 200
VALIDATION_BATCHES = 40
DROPOUT_MASKS = 1024
# `ItemPages` is faster than a whole table once there are this many times more items than a step can use.
PAGED_FROM = 8

Plan = Callable[[Stream], tuple[Array, Array]]
"""Gives the chunks of a shard to train on, and its events that are targets."""


def target_weights(wanted: tf.Tensor, new_basket: tf.Tensor, positions: int) -> tf.Tensor:
    """The weight [n, p, following] of each following event as a target of each position.

    The next event weighs 1, and each later one TARGET_DECAY times the one before. The items of a basket
    have no true order, so they all weigh 1 for the position just before it. `wanted` scales each weight.
    """
    offsets = np.arange(wanted.shape[1]) - np.arange(positions)[:, None]
    ahead = ((offsets >= 0) & (offsets < LOOKAHEAD)).astype(np.float32)
    baskets = tf.cumsum(new_basket, axis=1)
    in_next_basket = tf.equal(baskets[:, None], baskets[:, :positions, None]) & (
        new_basket[:, :positions, None] > 0
    )
    weights = tf.where(in_next_basket, 1.0, (TARGET_DECAY ** np.abs(offsets)).astype(np.float32))
    weights *= ahead * wanted[:, None] * tf.sign(wanted[:, :positions, None])
    return weights * tf.math.rsqrt(tf.maximum(tf.reduce_sum(weights, axis=2, keepdims=True), 1))


class Trainer:
    """Holds a network and its optimiser. It is the average of the weights that is validated and kept."""

    def __init__(self, all_settings: Settings, shards: Shards, terms: TermBags) -> None:
        self.settings = settings = all_settings.retriever
        self.terms, self._dropout = terms, settings.dropout or 0.0
        self.random = seed_everything(all_settings.seed)
        self._shards, self._may_stop_early = shards, all_settings.minutes is not None
        self._negatives = min(settings.negatives, shards.items)
        samples = np.clip(shards.targets // MIN_STEPS_PER_EPOCH, 128, settings.batch_size)
        self._chunks_per_step = max(int(samples) // shards.positions, 1)
        touched = self._chunks_per_step * (settings.context + shards.positions + LOOKAHEAD) + self._negatives
        is_paged = shards.items > PAGED_FROM * touched
        self.network = SequenceNetwork(settings, touched if is_paged else shards.items)
        events, position = np.zeros((1, settings.context), np.int32), np.zeros((1, 1), np.int32)
        self.network(tf.gather(self.network.items, events), events, events, position, position)
        self._weights = list(self.network.trainable_variables)
        tables = self.network.items, self.network.biases
        self.item_parts = [[weight is table for weight in self._weights].index(True) for table in tables]
        self._averages = Averages(self._weights)
        rate = settings.learning_rate * (samples / settings.batch_size) ** 0.5
        self._optimizer = keras.optimizers.AdamW(
            rate, settings.weight_decay or 0.0, beta_2=0.98, jit_compile=False
        )
        self._optimizer.build(self._weights)
        # Dropout picks from a fixed stock of masks, since fresh random bits would take a third of each step.
        kept = self.random.random((DROPOUT_MASKS, settings.dimensions)) >= self._dropout
        self._dropout_masks = tf.constant(kept / (1 - self._dropout), tf.float32)
        self._pages = ItemPages(tables, self._optimizer, self._averages, shards.items) if is_paged else None
        if self._pages:
            vectors = self.random.standard_normal(
                (FIRST_CODE + shards.items, settings.dimensions), np.float32
            )
            self._pages.assign(INITIAL_DEVIATION * vectors, np.zeros(len(vectors), np.float32))
        self._step = tf.function(self._train_step, jit_compile=True)
        self._judge = tf.function(self._loss, jit_compile=True)
        self._steps_taken = count(1)

    def values(self) -> list[Array]:
        """The averaged weights, and last the terms'. Those at `item_parts` have a row for every item code."""
        values = self._averages.values()
        for part, rows in zip(self.item_parts, self._pages.averages() if self._pages else (), strict=False):
            values[part] = rows
        return [*values, self.terms.vectors.copy()]

    def assign(self, values: list[Array]) -> None:
        values, self.terms.vectors[:] = values[:-1], values[-1]
        if self._pages:
            self._pages.assign(*(values[part] for part in self.item_parts))
            for part in self.item_parts:
                values[part] = self._weights[part].numpy()
        self._averages.assign(values)

    def train(self, plan: Plan, description: str, is_late: Callable[[], bool]) -> float:
        """One pass over the shards, or as much of it as there is time for."""
        losses = []
        for index in self.random.permutation(len(self._shards)):
            stream = self._shards[int(index)]
            chunks, targets = plan(stream)
            steps = self._steps(self.random.permutation(chunks))
            for batch, rows in self._batches(stream, steps, targets, self.random, description):
                # Now and then an item must do without its id, as a new one will.
                batch["keeps_id"][rows] = self.random.random(len(rows)) >= self._dropout * self.terms.has_any
                horizon, taken = len(steps) * len(self._shards), next(self._steps_taken)
                # A time budget can end training at any step, so the average must soon forget the start.
                memory = memory_for(min(horizon, taken) if self._may_stop_early else horizon)
                loss, slopes = self._step(batch, tf.constant(memory))
                # Keeping the loss as a tensor would stop the heap from shrinking, and cost gigabytes.
                losses.append(float(loss))
                self.terms.learn(np.asarray(slopes)[rows])
                if self._pages:
                    self._pages.keep_step(memory)
                if is_late():
                    return float(np.mean(losses))
        return float(np.mean(losses))

    def validation_loss(self) -> float | None:
        """The loss on a sample of the events that are kept back for the ranker, if any are targets."""
        random, stream = np.random.default_rng(0), self._shards[0]
        targets = stream.is_target & stream.in_window
        steps = self._steps(random.permutation(stream.chunks(targets)))[:VALIDATION_BATCHES]
        losses = []
        for batch, _ in self._batches(stream, steps, targets, random, "Validation"):
            with self._averages.applied():
                losses.append(float(self._judge(batch)))
        return float(np.mean(losses)) if losses else None

    def _steps(self, chunks: Array) -> list[Array]:
        """Cut the chunks into batches of the one size that is compiled. The first chunks fill the last."""
        steps = -(-len(chunks) // self._chunks_per_step)
        return list(np.resize(chunks, (steps, self._chunks_per_step, 2)))

    def _batches(
        self,
        stream: Stream,
        steps: list[Array],
        targets: Array,
        random: np.random.Generator,
        description: str,
    ) -> Iterator[tuple[dict[str, Array], Array]]:
        """Each batch, and the rows of the network's item table that it names."""
        draws = negatives(self._shards.target_counts, self._negatives, random)
        span = stream.context + stream.positions - 1
        for chunks, (codes, chances) in zip(track(steps, description), draws, strict=False):
            batch = stream.batch(chunks, targets, codes) | {
                "negatives": codes,
                "log_chances": np.log(chances).astype(np.float32),
                "masks": random.integers(DROPOUT_MASKS, size=(len(chunks), span), dtype=np.int32),
            }
            named = np.concatenate([np.arange(FIRST_CODE), *(batch[name].ravel() for name in CODED_INPUTS)])
            rows = used = np.unique(named)
            if self._pages:
                batch, rows = self._pages.turn_to(batch, used), np.arange(len(used))
            batch["terms"] = np.zeros((self.network.items.shape[0], self.terms.vectors.shape[1]), np.float32)
            batch["terms"][rows] = self.terms.of_step(used)
            yield batch | {"keeps_id": np.ones(len(batch["terms"]), np.float32)}, rows

    def _loss(self, batch: dict[str, tf.Tensor], keep: tf.Tensor | None = None) -> tf.Tensor:
        """The weighted mean of log(1 + sum over negatives k of exp(s_k - log chance_k - s_target)).

        This is a sampled softmax of the scores s. Dividing by each negative's chance to be drawn makes their
        sum an estimate of the sum over the whole catalogue.
        """
        network, positions = self.network, self._shards.positions
        inputs = {name: batch[name] for name in (*EVENT_INPUTS, *POSITION_INPUTS)}
        items, biases = network.item_table(batch["terms"], batch["keeps_id"])
        is_known = tf.cast(batch["items"] >= FIRST_CODE, tf.float32)[:, :, None]
        vectors = network(tf.gather(items, batch["items"]) * is_known, **inputs, keep=keep)
        negatives, following = batch["negatives"], batch["following"]
        logits = tf.einsum("npd,kd->npk", vectors, tf.gather(items, negatives))
        logits += tf.gather(biases, negatives) - batch["log_chances"]
        # What the user has met is never recommended, so the network need not learn to push it down.
        logits = tf.where(batch["first_met"][:, None] < tf.range(positions)[:, None], -1e4, logits)
        scores = tf.matmul(vectors, tf.gather(items, following), transpose_b=True)
        scores += tf.gather(biases, following)[:, None]
        losses = tf.nn.softplus(tf.reduce_logsumexp(logits, axis=2, keepdims=True) - scores)
        weights = target_weights(batch["wanted"], batch["new_basket"], positions)
        return tf.reduce_sum(weights * losses) / tf.maximum(tf.reduce_sum(weights), 1)

    def _train_step(self, batch: dict[str, tf.Tensor], memory: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The loss, and its gradient with respect to what the terms add."""
        keep = tf.gather(self._dropout_masks, batch["masks"])
        with tf.GradientTape() as tape:
            tape.watch(batch["terms"])
            loss = self._loss(batch, keep)
        *gradients, slopes = map(tf.convert_to_tensor, tape.gradient(loss, [*self._weights, batch["terms"]]))
        self._optimizer.apply_gradients(zip(gradients, self._weights, strict=True))
        self._averages.update(memory)
        return loss, slopes
