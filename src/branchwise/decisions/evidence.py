"""How sure a model was of held-out rows, and whether it was right. No text is kept."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from branchwise.decisions.answers import CONFIDENCE_DIGITS, Answer
from branchwise.labels.space import LabelSpace
from branchwise.labels.taxonomy import Label, NodePath, with_ancestors


class Claim(NamedTuple):
    """A full answer's confidence, and the nodes that a partial answer may keep, each with its own."""

    confidence: float
    nodes: np.ndarray
    node_confidences: np.ndarray

    @classmethod
    def of(cls, space: LabelSpace, answer: Answer, probabilities: np.ndarray) -> "Claim":
        """The confidence is the share of the answer's paths that are expected to be right."""
        paths = with_ancestors(prediction.path for prediction in answer.predicted)
        nodes = np.array(sorted(space.taxonomy.index[path] for path in paths), dtype=np.int64)
        if not space.multi_path:
            nodes = nodes[~space.taxonomy.is_leaf[nodes]]
        confidence = sum(prediction.confidence for prediction in answer.predicted) / max(1, len(answer.predicted))
        return cls(confidence, nodes, probabilities[nodes].astype(np.float64).round(CONFIDENCE_DIGITS))


def count_unconfirmed(label: Label, answer: Answer, is_partial: Callable[[NodePath], bool]) -> int:
    """How many of an answer's paths the label does not confirm. A partial label confirms nothing below itself."""
    paths = tuple(prediction.path for prediction in answer.predicted)
    if answer.multi_path or answer.status == "partial":
        return len(set(paths) - with_ancestors(label))
    return len(paths) * (paths != label or is_partial(label[0]))


def measure_disagreement(
    space: LabelSpace, labels: Counter[Label], answer: Answer, claim: Claim
) -> tuple[float, np.ndarray]:
    """For a text that people labelled in several rows: how often they did not confirm the answer, and each node."""
    if labels.total() < 2 or not answer.predicted:
        return 0.0, np.zeros(len(claim.nodes))
    rows = np.array(list(labels.values())) / labels.total()
    wrong = [count_unconfirmed(label, answer, space.is_partial) / len(answer.predicted) for label in labels]
    paths = [space.taxonomy[node].path for node in claim.nodes]
    wrong_nodes = np.array([[path not in truth for path in paths] for truth in map(with_ancestors, labels)])
    return round(float(rows @ wrong), 9), (rows @ wrong_nodes).round(9)


@dataclass(frozen=True)
class Evidence:
    """The first six arrays have one entry for each row, and the others one for each node of each row's claim.

    A row stands for a text never seen, for a random row of the next file, or for both. `node_parents` has the entry of
    each node's parent, or -1.
    """

    confidences: np.ndarray
    paths: np.ndarray
    wrong_paths: np.ndarray
    disagreements: np.ndarray
    is_new_text: np.ndarray
    is_random_row: np.ndarray
    node_rows: np.ndarray
    node_parents: np.ndarray
    node_confidences: np.ndarray
    node_errors: np.ndarray
    node_disagreements: np.ndarray

    @classmethod
    def gather(
        cls, space: LabelSpace, rows: Iterable[tuple[Label, Answer, Claim, Counter[Label], bool, bool]]
    ) -> "Evidence":
        """A row comes with the labels of the other rows that have its text, and with what it stands for."""
        by_row: list[tuple[Any, ...]] = []
        by_node: list[tuple[Any, ...]] = []
        for label, answer, claim, other_labels, *kinds in rows:
            disagreement, node_disagreements = measure_disagreement(space, other_labels, answer, claim)
            truth, entries = (
                with_ancestors(label),
                {node: len(by_node) + n for n, node in enumerate(claim.nodes.tolist())},
            )
            for node, confidence, of_node in zip(entries, claim.node_confidences, node_disagreements, strict=True):
                parent = entries.get(int(space.taxonomy.parent[node]), -1)
                by_node.append((len(by_row), parent, confidence, space.taxonomy[node].path not in truth, of_node))
            wrong = count_unconfirmed(label, answer, space.is_partial)
            by_row.append((claim.confidence, len(answer.predicted), wrong, disagreement, *kinds))
        columns = [*np.reshape(by_row, (-1, 6)).T, *np.reshape(by_node, (-1, 5)).T]
        types = (float, np.int32, np.int32, float, bool, bool, np.int32, np.int32, float, bool, float)
        return cls(*(np.ascontiguousarray(column, dtype=kind) for column, kind in zip(columns, types, strict=True)))
