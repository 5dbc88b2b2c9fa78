"""Several paths per text: a calibrated sigmoid and a threshold for every node."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy  # loads scipy.special only when it is used
from scipy import sparse

from branchwise.decisions.answers import Answer, best_columns, deepest_predictions, predictions
from branchwise.decisions.probabilities import cap_by_parent
from branchwise.decisions.scores import Scores, to_dense
from branchwise.labels.space import LabelSpace, Targets

_MAX_CELLS = 1 << 23  # held-out rows times nodes; past it, the first rows are enough
_NODE_BIAS_PRIOR = 30.0  # most nodes have a handful of held-out rows, so their own bias stays near their level's
_WEIGHT_PRIOR = 0.05
_MACRO_WEIGHT = 0.2  # macro-F1 is the noisier on few rows, and at full weight it buys many wrong rare nodes
_COMMON_THRESHOLDS = np.arange(0.25, 0.61, 0.05)
_RARE_THRESHOLDS = np.arange(0.1, 0.51, 0.05)


@dataclass(frozen=True)
class MultiPathDecider:
    """Turns the members' scores into answers.

    Shapes: weights is (members, levels); biases and thresholds are (nodes,).
    """

    space: LabelSpace
    weights: np.ndarray
    biases: np.ndarray
    thresholds: np.ndarray

    @classmethod
    def fit(cls, scores: Sequence[Scores], targets: Targets) -> "MultiPathDecider":
        """Calibrate the members' scores on held-out rows, then choose the thresholds there."""
        space, nodes = targets.space, len(targets.space.tree)
        decider = cls(space, np.ones((len(scores), space.tree.depth)), np.zeros(nodes), np.full(nodes, 0.5))
        if not len(targets):
            return decider
        rows = slice(max(50, _MAX_CELLS // nodes))
        dense, targets = [to_dense(member[rows]) for member in scores], targets[rows]
        weights, biases = _fit_sigmoids(dense, targets)
        decider = replace(decider, weights=weights, biases=biases)
        return replace(decider, thresholds=_best_thresholds(decider.probabilities(dense), targets))

    def arrays(self) -> dict[str, np.ndarray]:
        return {"weights": self.weights, "biases": self.biases, "thresholds": self.thresholds}

    def probabilities(self, scores: Sequence[Scores]) -> np.ndarray:
        return cap_by_parent(
            self.space.tree, scipy.special.expit(_logits(self.space, scores, self.weights, self.biases))
        )

    def log_loss(self, scores: Sequence[Scores], targets: Targets) -> float:
        """Per row, summed over the nodes."""
        logits = _logits(self.space, scores, self.weights, self.biases)
        return _cross_entropy(logits, targets.positive.toarray(), ~targets.unknown.toarray()) / len(targets)

    def label_probabilities(self, scores: Sequence[Scores], targets: Targets, unknown: Targets) -> np.ndarray:
        """Of the node that is least likely to be, or not to be, as the label says."""
        nodes = self.probabilities(scores)
        agreement = np.where(targets.positive.toarray(), nodes, 1 - nodes)
        return np.maximum(agreement, unknown.unknown.toarray()).min(axis=1)

    def allow_for_unseen(self, scores: Sequence[Scores], targets: Targets, unseen: float) -> "MultiPathDecider":
        """A node's sigmoid does not depend on which other nodes exist."""
        return self

    def answers(
        self, texts: Sequence[str], scores: Sequence[Scores], top_k: int | None, under: sparse.csr_array | None = None
    ) -> list[Answer]:
        taxonomy, probabilities = self.space.taxonomy, self.probabilities(scores)
        if under is not None:
            probabilities = _condition_on(self.space, probabilities, under)
        chosen = _add_ancestors(self.space, probabilities > self.thresholds)
        ranked = best_columns(np.where(chosen, -1, probabilities), top_k or 1)
        answers = []
        for text, marks, row, best in zip(texts, chosen, probabilities, ranked, strict=True):
            predicted = deepest_predictions(taxonomy, marks, row)
            others = best[~marks[best] & (row[best] >= 0)][: (top_k or 1) - 1]
            alternatives = predictions(taxonomy, others.tolist(), row[others].tolist()) if top_k else None
            answers.append(Answer(text, "complete" if predicted else "unsure", predicted, alternatives, True))
        return answers


def _condition_on(space: LabelSpace, probabilities: np.ndarray, known: sparse.csr_array) -> np.ndarray:
    """The probabilities once the `known` nodes, none above another, are certain. Other branches get -1."""
    above = (known.multiply(np.maximum(probabilities, 1e-30)) @ space.paths.T).toarray()
    given = np.divide(probabilities, above, out=np.full_like(probabilities, -1), where=above > 0)
    given[(known @ space.paths).nonzero()] = 1
    return np.where(np.diff(known.indptr)[:, None] > 0, given, probabilities)


def _logits(space: LabelSpace, scores: Sequence[Scores], weights: np.ndarray, biases: np.ndarray) -> np.ndarray:
    per_node = weights.astype(np.float32)[:, space.tree.level]
    return sum(
        (to_dense(member) * weight for member, weight in zip(scores, per_node, strict=True)), biases.astype(np.float32)
    )


def _cross_entropy(logits: np.ndarray, truth: np.ndarray, known: np.ndarray) -> float:
    losses = np.log1p(np.exp(-np.abs(logits))) + np.maximum(logits, 0) - logits * truth
    return float((losses * known).sum(dtype=np.float64))


def _add_ancestors(space: LabelSpace, chosen: np.ndarray) -> np.ndarray:
    """Add the ancestors of the chosen nodes. Shape (rows, nodes)."""
    row, node = np.nonzero(chosen)
    lineage = space.lineage[node]
    closed = np.zeros_like(chosen)
    closed[row[:, None], np.where(lineage >= 0, lineage, node[:, None])] = True
    return closed


def _fit_sigmoids(scores: Sequence[np.ndarray], targets: Targets) -> tuple[np.ndarray, np.ndarray]:
    """A slope per member and level, and a bias per node that is shrunk towards one per level."""
    from scipy.optimize import minimize  # slow to import, and prediction does not need it

    space, tree = targets.space, targets.space.tree
    truth, known = targets.positive.toarray(), ~targets.unknown.toarray()
    slopes = len(scores) * tree.depth
    # Shared parameters move the loss far more than one node's bias does; on one scale L-BFGS needs few steps.
    shared = 1 / np.sqrt(len(tree))
    scale = np.concatenate([np.full(slopes + tree.depth, shared), np.ones(len(tree))])

    def unpack(scaled: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        weights, level_biases, node_biases = np.split(scaled * scale, [slopes, slopes + tree.depth])
        return weights.reshape(len(scores), -1), level_biases[tree.level] + node_biases, node_biases

    def loss_and_gradient(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        weights, biases, node_biases = unpack(scaled)
        logits = _logits(space, scores, weights, biases)
        errors = (scipy.special.expit(logits) - truth) * known
        by_node = errors.sum(axis=0)
        by_weight = np.array([np.bincount(tree.level, (errors * member).sum(axis=0)) for member in scores])
        prior = _NODE_BIAS_PRIOR * np.square(node_biases).sum() + _WEIGHT_PRIOR * np.square(weights - 1).sum()
        gradient = [
            (by_weight + 2 * _WEIGHT_PRIOR * (weights - 1)).ravel(),
            np.bincount(tree.level, by_node),
            by_node + 2 * _NODE_BIAS_PRIOR * node_biases,
        ]
        return _cross_entropy(logits, truth, known) + prior, np.concatenate(gradient) * scale

    start = np.concatenate([np.full(slopes, 1 / shared), np.zeros(tree.depth + len(tree))])
    bounds = [(0, None)] * slopes + [(None, None)] * (tree.depth + len(tree))
    options = {"ftol": 1e-5, "maxiter": 100}
    fitted = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return unpack(fitted.x)[:2]


def _best_thresholds(probabilities: np.ndarray, targets: Targets) -> np.ndarray:
    """The thresholds with the best weighted sum of micro- and macro-F1.

    One threshold per node would fit the noise of its few rows. There are two, for the commonest node and
    for the rarest; the others lie between them by the logarithm of their expected number of rows.
    """
    truth, known = targets.positive.toarray(), ~targets.unknown.toarray()
    actual = truth.sum(axis=0)
    size = np.log1p(probabilities.sum(axis=0, dtype=np.float64))
    commonness = size / max(size.max(), 1e-9)

    def merit(thresholds: np.ndarray) -> float:
        chosen = _add_ancestors(targets.space, probabilities > thresholds) & known
        hits, either = (chosen & truth).sum(axis=0), chosen.sum(axis=0) + actual
        return float(hits.sum() / either.sum() + _MACRO_WEIGHT * np.mean(hits[either > 0] / either[either > 0]))

    pairs = [(rare, common) for common in _COMMON_THRESHOLDS for rare in _RARE_THRESHOLDS if rare < common + 0.01]
    pairs.sort(key=lambda pair: abs(pair[0] - 0.5) + abs(pair[1] - 0.5))  # a tie goes to the pair nearest a half
    return max((rare + (common - rare) * commonness for rare, common in pairs), key=merit)
