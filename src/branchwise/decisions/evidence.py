"""How sure a model was of held-out rows, and whether it was right. No text is kept."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from branchwise.decisions.answers import CONFIDENCE_DIGITS, Answer
from branchwise.labels.space import LabelSpace
from branchwise.labels.taxonomy import Label, with_ancestors


class Claim(NamedTuple):
    """A full answer's confidence, and the nodes that a partial answer may keep, each with its own."""

    confidence: float
    nodes: np.ndarray
    node_confidences: np.ndarray

    @classmethod
    def of(cls, space: LabelSpace, answer: Answer, probabilities: np.ndarray) -> "Claim":
        """A multi-path answer's confidence is the share of its nodes that are expected to be right."""
        paths = with_ancestors(prediction.path for prediction in answer.predicted)
        nodes = np.array(sorted(space.taxonomy.index[path] for path in paths), dtype=np.int64)
        if not space.multi_path:
            nodes = nodes[~space.taxonomy.is_leaf[nodes]]
        confidences = probabilities[nodes].astype(np.float64).round(CONFIDENCE_DIGITS)
        if not answer.predicted:
            return cls(0.0, nodes, confidences)
        return cls(
            float(confidences.mean() if space.multi_path else answer.predicted[0].confidence), nodes, confidences
        )


def answer_error(label: Label, answer: Answer) -> float:
    """Of a full answer: 0 or 1 for a single path, and the share of wrong nodes for several."""
    truth, predicted = with_ancestors(label), with_ancestors(prediction.path for prediction in answer.predicted)
    return len(predicted - truth) / len(predicted) if answer.multi_path and predicted else float(predicted != truth)


@dataclass(frozen=True)
class Evidence:
    """Shapes: confidences and errors are (rows,). The other three have one entry for each node of each claim."""

    confidences: np.ndarray
    errors: np.ndarray
    node_rows: np.ndarray
    node_confidences: np.ndarray
    node_errors: np.ndarray

    def __len__(self) -> int:
        return len(self.confidences)

    @classmethod
    def gather(cls, space: LabelSpace, rows: Iterable[tuple[Label, Answer, Claim]]) -> "Evidence":
        """A partial label cannot say whether a full answer is right, so its row is left out."""
        whole: list[tuple[float, float]] = []
        nodes: list[tuple[int, float, bool]] = []
        for label, answer, claim in rows:
            if not any(map(space.is_partial, label)):
                truth = with_ancestors(label)
                wrong = [space.taxonomy[node].path not in truth for node in claim.nodes]
                nodes += zip([len(whole)] * len(wrong), claim.node_confidences, wrong, strict=True)
                whole.append((claim.confidence, answer_error(label, answer)))
        by_row, by_node = np.reshape(whole, (-1, 2)).T.copy(), np.reshape(nodes, (-1, 3)).T.copy()
        return cls(by_row[0], by_row[1], by_node[0].astype(np.int64), by_node[1], by_node[2])
