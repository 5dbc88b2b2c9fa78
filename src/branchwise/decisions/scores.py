"""What a model gives for some texts: a score for every node, or for a shortlist of them."""

from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True)
class Shortlist:
    """Shapes: nodes and values are (rows, shortlisted nodes). Each other node of the `width` scores `floor`."""

    nodes: np.ndarray
    values: np.ndarray
    width: int
    floor: float

    def __len__(self) -> int:
        return len(self.nodes)

    def __getitem__(self, rows: np.ndarray | slice) -> "Shortlist":
        return replace(self, nodes=self.nodes[rows], values=self.values[rows])


Scores = np.ndarray | Shortlist  # an array has the shape (rows, tree nodes), in float32


def to_dense(scores: Scores) -> np.ndarray:
    if isinstance(scores, np.ndarray):
        return scores
    dense = np.full((len(scores), scores.width), scores.floor, dtype=np.float32)
    np.put_along_axis(dense, scores.nodes, scores.values, axis=1)
    return dense
