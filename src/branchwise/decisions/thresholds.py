"""Which answers are safe at one error rate."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from branchwise.data.seen_rows import SeenRows
from branchwise.decisions.answers import Answer, deepest_predictions
from branchwise.decisions.evidence import Claim, measure_disagreement
from branchwise.labels.space import LabelSpace
from branchwise.labels.taxonomy import Label

WORST_ROW = 10  # no accepted answer's own chance of being wrong is more than this many times the rate


@dataclass(frozen=True)
class Thresholds:
    """The least confidence of a complete answer, and of each node of a partial one. Infinity accepts nothing.

    Of a text that `seen` has in several rows, nothing is accepted that its labels deny more often than `max_error`.
    `by_nodes` judges several paths by all their nodes, as the promise of model format 1 does.
    """

    complete: float
    partial: float
    max_error: float = 1.0
    seen: SeenRows | None = None
    by_nodes: bool = False

    def apply(self, space: LabelSpace, answers: Sequence[Answer], claims: Sequence[Claim]) -> list[Answer]:
        repeated = self.seen.labels_of([answer.text for answer in answers]) if self.seen else {}
        return [
            self._cut_back(space, *pair, repeated.get(row))
            for row, pair in enumerate(zip(answers, claims, strict=True))
        ]

    def _cut_back(self, space: LabelSpace, answer: Answer, claim: Claim, labels: Counter[Label] | None) -> Answer:
        """An answer that is cut back becomes the first of its own alternatives."""
        if not answer.predicted:
            return answer
        disagreement, by_node = measure_disagreement(space, labels, answer, claim) if labels else (0.0, 0.0)
        confidence = claim.node_confidences.mean() if self.by_nodes else claim.confidence
        if confidence >= self.complete and disagreement <= self.max_error:
            return answer
        probabilities = np.full(len(space.taxonomy), -1.0)
        probabilities[claim.nodes] = np.where(by_node <= self.max_error, claim.node_confidences, -1)
        safe, others = (
            deepest_predictions(space.taxonomy, probabilities >= self.partial, probabilities),
            answer.alternatives,
        )
        if others:
            others = (*(prediction for prediction in answer.predicted if prediction not in safe), *others)[
                : len(others)
            ]
        return replace(answer, status="partial" if safe else "unsure", predicted=safe, alternatives=others)
