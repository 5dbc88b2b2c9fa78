"""What a model says about one text."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from branchwise.labels.taxonomy import NodePath, Taxonomy, deepest
from branchwise.support.errors import InputError

Status = Literal["complete", "partial", "unsure", "empty"]

CONFIDENCE_DIGITS = 6

_FEW_COLUMNS = 20


@dataclass(frozen=True, slots=True)
class Prediction:
    """A node, and the probability that the text belongs there."""

    path: NodePath
    id: str | None
    confidence: float

    def to_dict(self) -> dict[str, Any]:
        identified = {} if self.id is None else {"id": self.id}
        return {"path": list(self.path), **identified, "confidence": self.confidence}


@dataclass(frozen=True, slots=True)
class Answer:
    """The predicted nodes for one text and, under `top_k`, the next most likely ones.

    `source` is "model" or "index" when the model has an index.
    """

    text: str
    status: Status
    predicted: tuple[Prediction, ...] = ()
    alternatives: tuple[Prediction, ...] | None = None
    multi_path: bool = False
    source: Literal["model", "index"] | None = None

    @property
    def path(self) -> NodePath | None:
        """The predicted path, or None when nothing is predicted."""
        return self._only.path if self._only else None

    @property
    def id(self) -> str | None:
        return self._only.id if self._only else None

    @property
    def confidence(self) -> float | None:
        return self._only.confidence if self._only else None

    @property
    def _only(self) -> Prediction | None:
        if self.multi_path:
            raise InputError("A multi-path model can give several paths for a text. Read them from answer.predicted.")
        return self.predicted[0] if self.predicted else None

    def to_dict(self) -> dict[str, Any]:
        """The answer as it appears in JSON Lines."""
        fields = {
            "text": self.text,
            "status": self.status,
            "predicted": [prediction.to_dict() for prediction in self.predicted],
        }
        if self.alternatives is not None:
            fields["alternatives"] = [prediction.to_dict() for prediction in self.alternatives]
        if self.source:
            fields["source"] = self.source
        return fields


def predictions(taxonomy: Taxonomy, nodes: list[int], confidences: list[float]) -> tuple[Prediction, ...]:
    return tuple(
        Prediction(taxonomy.nodes[node].path, taxonomy.nodes[node].id, round(confidence, CONFIDENCE_DIGITS))
        for node, confidence in zip(nodes, confidences, strict=True)
    )


def deepest_predictions(taxonomy: Taxonomy, chosen: np.ndarray, probabilities: np.ndarray) -> tuple[Prediction, ...]:
    """The deepest chosen node of each path, the most likely first. Both arrays have the shape (nodes,)."""
    ends = [taxonomy.index[path] for path in deepest(taxonomy[node].path for node in np.flatnonzero(chosen))]
    ends.sort(key=lambda node: -probabilities[node])
    return predictions(taxonomy, ends, probabilities[ends].tolist())


def best_columns(values: np.ndarray, count: int) -> np.ndarray:
    """Shape (rows, count): the columns of each row's largest values, largest first, ties to the lowest column."""
    if count == 1:
        return values.argmax(axis=1)[:, None]
    if count > _FEW_COLUMNS or count > values.shape[1]:
        return np.argsort(-values, axis=1, kind="stable")[:, :count]
    left, best = np.array(values, order="C"), np.empty((len(values), count), dtype=np.intp)
    for rank in range(count):  # far faster than sorting thousands of columns
        best[:, rank] = left.argmax(axis=1)
        left[np.arange(len(left)), best[:, rank]] = -np.inf
    return best
