"""One path per text: a softmax over outcomes, with weights fitted by log-loss."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from branchwise.decisions.answers import Answer, best_columns, predictions
from branchwise.decisions.probabilities import node_probabilities, path_weights, softmax
from branchwise.decisions.scores import Scores, to_dense
from branchwise.labels.space import LabelSpace, Targets

_MAX_CELLS = 1 << 26  # of all terms together; past it, the first rows are enough to fit a few weights
_PRIOR_ROWS = 0.05  # keeps the weights finite when a few held-out rows are all right


class SinglePathDecider:
    """Turns the members' scores into answers. `weights` has the shape (members, levels)."""

    def __init__(self, space: LabelSpace, weights: np.ndarray) -> None:
        self.space, self.weights = space, weights
        self._mixers = [path_weights(space, member) for member in weights]

    @classmethod
    def fit(cls, scores: Sequence[Scores], targets: Targets) -> "SinglePathDecider":
        """Calibrate, and blend, the members' scores on held-out rows."""
        space, depth = targets.space, targets.space.tree.depth
        rows = slice(rows_to_fit(space, len(scores) * depth))
        levels = [path_weights(space, one_hot) for one_hot in np.eye(depth)]
        terms = np.stack(
            [member @ level.T for member in (to_dense(member[rows]) for member in scores) for level in levels]
        )
        return cls(space, fit_weights(terms, targets[rows]).reshape(len(scores), depth))

    def allow_for_unseen(self, scores: Sequence[Scores], targets: Targets, unseen: float) -> "SinglePathDecider":
        """Such a row is always wrong, and is as confident as one of these would be without its right outcome."""
        from scipy.optimize import minimize_scalar  # slow to import, and prediction does not need it

        probabilities = self.outcome_probabilities(scores)
        logs, accuracy = np.log(probabilities + 1e-30), (1 - unseen) * probabilities.max(axis=1).mean()
        kinds = (1 - unseen, logs), (unseen, np.where(targets.right_outcomes(), np.float32(-1e4), logs))

        def gap(factor: float) -> float:
            confidence = sum(share * softmax(np.float32(factor) * logits).max(axis=1).mean() for share, logits in kinds)
            return float(abs(confidence - accuracy))

        best = minimize_scalar(gap, bounds=(0.1, 1), method="bounded", options={"xatol": 1e-3})
        return SinglePathDecider(self.space, self.weights * best.x)

    def arrays(self) -> dict[str, np.ndarray]:
        return {"weights": self.weights}

    def outcome_probabilities(self, scores: Sequence[Scores], allowed: np.ndarray | None = None) -> np.ndarray:
        first, *others = (mixer @ to_dense(member).T for mixer, member in zip(self._mixers, scores, strict=True))
        summed = sum(others, first).T
        return softmax(summed if allowed is None else np.where(allowed, summed, -np.inf))

    def probabilities(self, scores: Sequence[Scores]) -> np.ndarray:
        return node_probabilities(self.space, self.outcome_probabilities(scores))

    def label_probabilities(self, scores: Sequence[Scores], targets: Targets, unknown: Targets) -> np.ndarray:
        return (targets.right_outcomes() * self.outcome_probabilities(scores)).sum(axis=1)

    def log_loss(self, scores: Sequence[Scores], targets: Targets) -> float:
        return float(-np.log(self.label_probabilities(scores, targets, targets) + 1e-12).mean())

    def answers(
        self, texts: Sequence[str], scores: Sequence[Scores], top_k: int | None, under: sparse.csr_array | None = None
    ) -> list[Answer]:
        allowed = None
        if under is not None:
            allowed = (under @ self.space.outcome_paths.T).toarray() > 0
            allowed[~allowed.any(axis=1)] = True
        probabilities = self.outcome_probabilities(scores, allowed)
        if allowed is not None:
            probabilities[~allowed] = -1
        best = best_columns(probabilities, top_k or 1)
        nodes, confidences = self.space.outcomes[best].tolist(), np.take_along_axis(probabilities, best, 1).tolist()
        ranked = (predictions(self.space.taxonomy, *row) for row in zip(nodes, confidences, strict=True))
        return [
            Answer(
                text, "complete", row[:1], tuple(other for other in row[1:] if other.confidence >= 0) if top_k else None
            )
            for text, row in zip(texts, ranked, strict=True)
        ]


def rows_to_fit(space: LabelSpace, terms: int) -> int:
    """How many held-out rows to give `fit_weights`, so that its memory is bounded."""
    return max(50, _MAX_CELLS // (terms * len(space.leaves)))


def fit_weights(terms: np.ndarray, targets: Targets) -> np.ndarray:
    """The weights, none negative, whose sum of `terms` gives the softmax with the lowest log-loss.

    Shapes: terms is (terms, rows, outcomes), the result (terms,). With no rows, every weight is 1.
    """
    from scipy.optimize import minimize  # slow to import, and prediction does not need it

    count, rows, _ = terms.shape
    if not rows:
        return np.ones(count)
    flat = (terms - terms.max(axis=2, keepdims=True)).reshape(count, -1)
    row, outcome = targets.right_outcomes().nonzero()

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = np.einsum("t,tc->c", weights.astype(np.float32), flat).reshape(rows, -1)
        probabilities = softmax(np.maximum(scores - scores.max(axis=1, keepdims=True), -80))
        right = np.bincount(row, probabilities[row, outcome], minlength=rows)
        probabilities[row, outcome] *= 1 - 1 / right[row]
        loss = -np.log(right).sum() + _PRIOR_ROWS * np.square(weights - 1).sum()
        gradient = np.einsum("tc,c->t", flat, probabilities.ravel()) + 2 * _PRIOR_ROWS * (weights - 1)
        return loss / rows, gradient / rows

    start, bounds = np.full(count, 1 / count), [(0, None)] * count
    fitted = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-5})
    return np.asarray(fitted.x)
