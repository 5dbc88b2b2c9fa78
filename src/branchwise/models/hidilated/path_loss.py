"""For single-path data: the loss of the answer itself, a softmax over outcomes."""

import math

import torch
from torch import Tensor, nn

from branchwise.labels.space import LabelSpace


class PathLoss(nn.Module):
    """An outcome's score is the sum of the logits on its path, its leaf repeated down to the last level."""

    paths: Tensor

    def __init__(self, space: LabelSpace, smoothing: float) -> None:
        super().__init__()
        lineage, leaves = torch.from_numpy(space.lineage[space.leaves]), torch.from_numpy(space.leaves)
        self.register_buffer("paths", torch.where(lineage >= 0, lineage, leaves[:, None]))
        self.smoothing = smoothing

    def forward(self, logits: Tensor, allowed: Tensor) -> Tensor:
        """Shapes: (batch, nodes). `allowed` marks the row's path and, below a partial label, every node."""
        on_paths = logits.index_select(1, self.paths.flatten()).view(len(logits), *self.paths.shape)
        outcomes = on_paths.sum(dim=2).log_softmax(dim=1)
        right = outcomes.masked_fill(~allowed[:, self.paths[:, -1]], -math.inf).logsumexp(dim=1)
        return -((1 - self.smoothing) * right.mean() + self.smoothing * outcomes.mean())
