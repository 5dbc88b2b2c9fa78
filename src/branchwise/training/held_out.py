"""What held-out rows say of a model: its scores, and the evidence for its error rates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from branchwise.bundle.folder import Bundle
from branchwise.decisions.decider import Decider
from branchwise.decisions.error_control import ErrorControl
from branchwise.decisions.evidence import Evidence
from branchwise.evaluation.metrics import TOP_K, Scoreboard
from branchwise.labels.space import Label, LabelSpace
from branchwise.prediction.predict import PredictOptions, decide, predict_stream

_CHOOSE_SCORES = 1 << 26  # rows times nodes held at once


@dataclass(frozen=True)
class HeldOut:
    """`choose` and `promise` are row numbers. `counts` marks the one row that speaks for each group."""

    texts: Sequence[str]
    labels: Sequence[Label]
    choose: np.ndarray
    promise: np.ndarray
    counts: np.ndarray

    def figures(self, decider: Decider, scores: Sequence[np.ndarray]) -> dict[str, Any] | None:
        """On the choose rows, whose `scores` these are. None when there are none."""
        if not len(self.choose):
            return None
        board = Scoreboard(decider.space, decider.space.partial)
        found = decide(decider, [self.texts[row] for row in self.choose], scores, PredictOptions(top_k=max(TOP_K)))
        for row, reply in zip(self.choose, found, strict=True):
            board.add(self.labels[row], reply.answer)
        return board.figures()

    def with_evidence(self, parts: Bundle, scores: Sequence[np.ndarray]) -> Bundle:
        asking, once = PredictOptions(claims=True), self.counts[self.choose]
        rows, scores = self.choose[once], [member[once] for member in scores]
        found = decide(parts.decider, [self.texts[row] for row in rows], scores, asking) if len(rows) else []
        both = (
            zip(rows, found, strict=True),
            predict_stream(parts, self.promise[self.counts[self.promise]], self.texts.__getitem__, asking),
        )
        choose, promise = (
            Evidence.gathered(parts.decider.space, ((self.labels[row], r.full, r.claim) for row, r in part if r.claim))
            for part in both
        )
        return replace(parts, control=ErrorControl(choose, promise))


def within_memory(choose: np.ndarray, space: LabelSpace) -> np.ndarray:
    """In a large tree, the first choose rows are enough."""
    return choose[: max(200, _CHOOSE_SCORES // len(space.tree))]
