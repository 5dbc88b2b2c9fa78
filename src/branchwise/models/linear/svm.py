"""One squared-hinge SVM per node, all solved together by dual coordinate descent (Hsieh et al., 2008)."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from branchwise.support.progress import Deadline, progress

_CELLS = 1 << 27  # dense numbers held at once, which decides how many nodes are solved together
BLANK_BIAS = -1.0  # on the margin of "no", so that only rows near a node's border get a coefficient


class Prior(NamedTuple):
    """What the weights (features, nodes) and biases (nodes,) are without rows."""

    weights: sparse.csc_array
    biases: np.ndarray

    def columns(self, nodes: np.ndarray) -> "Prior":
        return Prior(self.weights[:, nodes], self.biases[nodes])


def fit_svms(
    vectors: sparse.csr_array,
    positive: sparse.csc_array,
    unknown: sparse.csc_array,
    *,
    prior: Prior | None = None,
    c: float | np.ndarray,
    epochs: int,
    prune: float,
    seed: int,
    deadline: Deadline,
) -> tuple[sparse.csr_array, np.ndarray]:
    """Weights (features, nodes), without those smaller than `prune`, and biases (nodes,).

    Shapes: vectors is (rows, features); positive and unknown are (rows, nodes); c may be (rows,).
    """
    (rows, nodes), features = positive.shape, vectors.shape[1]
    # Most features occur in one row. They only add to that row's own margin, so they need no dense weights.
    is_shared = np.bincount(vectors.indices, minlength=features) > 1
    shared = sparse.hstack([vectors[:, is_shared], np.ones((rows, 1), dtype=np.float32)], format="csr")
    diagonal = 1 / (2 * c) + vectors[:, ~is_shared].power(2).sum(axis=1)
    blocks = np.array_split(np.arange(nodes), min(nodes, math.ceil(nodes * (shared.shape[1] + 2 * rows) / _CELLS)))
    by_feature, weights, biases = vectors.T.tocsr(), [], []
    with progress("Training") as report:
        for number, block in enumerate(blocks):
            signs = np.where(positive[:, block].toarray("C"), np.float32(1), np.float32(-1))
            signs[unknown[:, block].nonzero()] = 0
            share = Deadline(deadline.seconds_left() / (len(blocks) - number))
            advance = lambda done, number=number: report((number + done) / len(blocks))  # noqa: E731
            start = prior and prior.columns(block)
            goals = signs - (vectors @ start.weights).toarray("C") - (start.biases - BLANK_BIAS) if start else signs
            coefficients = sparse.csr_array(_coefficients(shared, diagonal, signs, goals, epochs, seed, share, advance))
            block_weights = by_feature @ coefficients + start.weights if start else by_feature @ coefficients
            block_weights.data[np.abs(block_weights.data) < prune] = 0
            block_weights.eliminate_zeros()
            weights.append(block_weights.copy())  # a copy frees what was pruned
            biases.append((start.biases if start else BLANK_BIAS) + coefficients.sum(axis=0))
    return sparse.hstack(weights, format="csr"), np.concatenate(biases)


def _coefficients(
    vectors: sparse.csr_array,
    diagonal: np.ndarray,
    signs: np.ndarray,
    goals: np.ndarray,
    epochs: int,
    seed: int,
    deadline: Deadline,
    report: Callable[[float], None],
) -> np.ndarray:
    """The signed dual variables. `signs` are 1, -1, or 0 to ignore, and `goals` those less the prior's margins.

    Shapes: both, and the result, are (rows, nodes).
    """
    rng, nodes = np.random.default_rng(seed), signs.shape[1]
    weights = np.zeros((vectors.shape[1], nodes), dtype=np.float32)
    weights[-1] = BLANK_BIAS
    flat, coefficients = weights.reshape(-1), np.zeros_like(signs)
    step = 1 / (vectors.power(2).sum(axis=1) + diagonal)
    steps, kept = step.tolist(), (1 - diagonal * step).tolist()
    columns = vectors.indices.astype(np.intp)
    entries = [(columns[start:stop], vectors.data[start:stop]) for start, stop in pairwise(vectors.indptr.tolist())]
    for epoch in range(epochs):
        for row in rng.permutation(len(signs)).tolist():
            (features, values), sign, old = entries[row], signs[row], coefficients[row]
            new = (goals[row] - values @ weights.take(features, axis=0)) * steps[row] + old * kept[row]
            new *= new * sign > 0
            moved = (new != old).nonzero()[0]
            if len(moved):
                flat[features[:, None] * nodes + moved] += values[:, None] * (new[moved] - old[moved])
                old[:] = new
        report((epoch + 1) / epochs)
        if deadline.seconds_left() < 0:
            break
    return coefficients
