"""What turns scores into answers. There is one way for a single path, and one for several."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np
from scipy import sparse

from branchwise.decisions.answers import Answer
from branchwise.decisions.multi_path import MultiPathDecider
from branchwise.decisions.scores import Scores
from branchwise.decisions.single_path import SinglePathDecider
from branchwise.labels.space import LabelSpace, Targets


class Decider(Protocol):
    """`scores` always has one item for each member of the blend."""

    @property
    def space(self) -> LabelSpace: ...

    def arrays(self) -> dict[str, np.ndarray]:
        """All that is saved: `weights` (members, levels), and arrays with one value for each node."""

    def probabilities(self, scores: Sequence[Scores]) -> np.ndarray:
        """Shape (rows, taxonomy nodes)."""

    def log_loss(self, scores: Sequence[Scores], targets: Targets) -> float: ...

    def answers(
        self, texts: Sequence[str], scores: Sequence[Scores], top_k: int | None, under: sparse.csr_array | None = None
    ) -> list[Answer]:
        """`under` marks, per row, the tree nodes that the answer is known to lie at or below. None marked is any."""

    def label_probabilities(self, scores: Sequence[Scores], targets: Targets, unknown: Targets) -> np.ndarray:
        """Shape (rows,): how likely each row's label is. Nothing is asked of the nodes that `unknown` leaves open."""

    def allow_for_unseen(self, scores: Sequence[Scores], targets: Targets, unseen: float) -> "Decider":
        """The same answers, with confidences that allow for a share of rows whose class was never learned."""


def fit_decider(scores: Sequence[Scores], targets: Targets) -> Decider:
    """Fit on held-out rows, of which there may be none."""
    return (MultiPathDecider if targets.space.multi_path else SinglePathDecider).fit(scores, targets)


def restore_decider(space: LabelSpace, arrays: Mapping[str, np.ndarray]) -> Decider:
    return MultiPathDecider(space, **arrays) if space.multi_path else SinglePathDecider(space, **arrays)
