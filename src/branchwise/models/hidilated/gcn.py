"""The Hierarchy-GCN and its priors."""

import numpy as np
import torch
from torch import Tensor, nn


def top_down_priors(parent: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Shape (nodes,): N(node) / N(parent), where N counts rows. 0 at the top level, and 0/0 is 0."""
    above = np.where(parent >= 0, counts[parent], 0)
    return np.divide(counts, above, out=np.zeros(len(counts)), where=above > 0).astype(np.float32)


class HierarchyGcn(nn.Module):
    """S[i] = ReLU(prior[i] V[parent] W1 + (sum of V[child]) W2 + V[i] W3), along the edges alone."""

    parent: Tensor
    priors: Tensor

    def __init__(self, parent: np.ndarray, priors: np.ndarray, inputs: int, outputs: int) -> None:
        super().__init__()
        self.top = int((parent < 0).sum())  # the top level is numbered first
        self.register_buffer("parent", torch.tensor(parent).clamp(min=0), persistent=False)
        self.register_buffer("priors", torch.tensor(priors))
        self.top_down, self.bottom_up, self.self_loop = (nn.Linear(inputs, outputs, bias=False) for _ in range(3))

    def forward(self, vectors: Tensor) -> Tensor:
        """(nodes, batch, inputs) to (nodes, batch, outputs). With nodes first, an edge moves one block of memory."""
        from_parent = vectors.index_select(0, self.parent) * self.priors[:, None, None]
        from_children = torch.zeros_like(vectors).index_add(0, self.parent[self.top :], vectors[self.top :])
        return torch.relu(self.top_down(from_parent) + self.bottom_up(from_children) + self.self_loop(vectors))
