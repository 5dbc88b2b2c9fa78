"""The Hierarchy-GCN and its priors."""

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn


def top_down_priors(parent: ArrayLike, counts: ArrayLike) -> np.ndarray:
    """Shape (nodes,): N(node) / N(parent), where N counts rows. 0 at the top level, and 0/0 is 0."""
    parent, counts = np.asarray(parent), np.asarray(counts)
    above = np.where(parent >= 0, counts[parent], 0)
    return np.divide(counts, above, out=np.zeros(len(counts)), where=above > 0).astype(np.float32)


class HierarchyGCN(nn.Module):
    """S[i] = ReLU(prior[i] V[parent] W1 + (sum of V[child]) W2 + V[i] W3), along the edges alone.

    `parent` has each node's parent, -1 at the top level. `priors` is from `top_down_priors`.
    """

    parent: Tensor
    priors: Tensor

    def __init__(self, parent: ArrayLike, priors: ArrayLike, inputs: int, outputs: int) -> None:
        super().__init__()
        parents = torch.tensor(np.asarray(parent), dtype=torch.int64)
        self.register_buffer("parent", parents, persistent=False)
        self.register_buffer("priors", torch.tensor(np.asarray(priors), dtype=torch.float32) * (parents >= 0))
        self.top_down, self.bottom_up, self.self_loop = (nn.Linear(inputs, outputs, bias=False) for _ in range(3))

    def forward(self, vectors: Tensor) -> Tensor:
        """(nodes, batch, inputs) to (nodes, batch, outputs). With nodes first, an edge moves one block of memory."""
        from_parent = vectors.index_select(0, self.parent.clamp(min=0)) * self.priors[:, None, None]
        with_root = vectors.new_zeros(len(self.parent) + 1, *vectors.shape[1:])
        from_children = with_root.index_add(0, self.parent + 1, vectors)[1:]
        return torch.relu(self.top_down(from_parent) + self.bottom_up(from_children) + self.self_loop(vectors))
