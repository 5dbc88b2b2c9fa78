"""Training the bag: plain gradient steps for the n-grams that a batch has, and Adam for the nodes."""

import math
import time
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from branchwise.data.corpus import Corpus
from branchwise.decisions.probabilities import softmax
from branchwise.labels.space import Targets
from branchwise.models.bag.settings import Settings
from branchwise.support.progress import Deadline, progress
from branchwise.support.schedule import Schedule

BATCH = 64
_MEAN_DECAY, _SQUARE_DECAY = 0.9, 0.999


class Weights(NamedTuple):
    """Shapes: ngrams is (features, width), and nodes (width + 1, tree nodes), with the biases last."""

    ngrams: np.ndarray
    nodes: np.ndarray


def train_weights(
    weights: Weights, vectors: sparse.csr_array, corpus: Corpus, settings: Settings, seed: int, deadline: Deadline
) -> None:
    """In place. The rates fall to zero by the last epoch or by the deadline, whichever comes first."""
    assert settings.epochs
    targets = corpus.targets
    rng, per_epoch = np.random.default_rng(seed), math.ceil(len(targets) / BATCH)
    epochs = (np.array_split(rng.permutation(len(targets)), per_epoch) for _ in range(settings.epochs))
    mean, square = np.zeros_like(weights.nodes), np.zeros_like(weights.nodes)
    schedule, started = Schedule(settings.epochs * per_epoch, deadline.seconds_left()), time.monotonic()
    with progress("Training") as report:
        for step, rows in enumerate((rows for epoch in epochs for rows in epoch), 1):
            batch = vectors[rows]
            batch.data *= _dropout_mask(rng, batch.data.shape, settings.ngram_dropout)
            batch.eliminate_zeros()
            used, columns = np.unique(batch.indices, return_inverse=True)
            batch = sparse.csr_array((batch.data, columns, batch.indptr), (len(rows), len(used)))
            used_weights, kept = (
                weights.ngrams[used],
                _dropout_mask(rng, (len(rows), settings.width), settings.ngram_dropout / 2),
            )
            hidden = np.column_stack([batch @ used_weights * kept, np.ones(len(rows), dtype=np.float32)])
            slopes = score_gradients(hidden @ weights.nodes, targets[rows], settings.label_smoothing)
            slopes *= corpus.weights[rows, None]
            used_weights -= batch.T @ (slopes @ weights.nodes[:-1].T * kept * (settings.ngram_lr * (1 - schedule.done)))
            weights.ngrams[used] = used_weights
            gradient = hidden.T @ slopes
            mean += (1 - _MEAN_DECAY) * (gradient - mean)
            square += (1 - _SQUARE_DECAY) * (gradient * gradient - square)
            unbiased = math.sqrt(1 - _SQUARE_DECAY**step) / (1 - _MEAN_DECAY**step)
            weights.nodes[:] -= settings.node_lr * (1 - schedule.done) * unbiased * mean / (np.sqrt(square) + 1e-7)
            schedule.advance(time.monotonic() - started - schedule.elapsed)
            report(schedule.done)
            if schedule.done >= 1:
                break


def score_gradients(scores: np.ndarray, targets: Targets, smoothing: float) -> np.ndarray:
    """Of each row's cross-entropy: over whole paths or, for several paths, node by node. Shape (rows, tree nodes)."""
    space = targets.space
    if space.multi_path:
        return np.where(targets.unknown.toarray(), 0, expit(scores) - targets.positive.toarray())
    paths = space.outcome_paths
    slopes = softmax(np.ascontiguousarray(scores @ paths.T))
    right = (slopes + 1e-30) * targets.right_outcomes()
    slopes -= (1 - smoothing) * right / right.sum(axis=1, keepdims=True) + smoothing / paths.shape[0]
    return np.asarray(slopes @ paths)


def _dropout_mask(rng: np.random.Generator, shape: tuple[int, ...], dropout: float) -> np.ndarray:
    return (rng.random(shape, dtype=np.float32) >= dropout) / np.float32(1 - dropout)
