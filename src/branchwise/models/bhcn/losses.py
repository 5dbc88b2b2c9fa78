"""DB-BHCN's two loss terms.

Shapes: log_probabilities holds (batch, classes) per level; classes is (batch, levels), -1 where a partial
label says nothing.
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor


def local_loss(log_probabilities: Sequence[Tensor], classes: Tensor, gamma: float, smoothing: float = 0.0) -> Tensor:
    """The levels' negative log-likelihoods, weighted from 1 + gamma at the top to 1 - gamma at the bottom."""
    depth = len(log_probabilities)
    weights = torch.linspace(1 + gamma, 1 - gamma, depth).tolist() if depth > 1 else [1.0]
    sums = [
        weight * F.cross_entropy(level, truth, ignore_index=-1, label_smoothing=smoothing, reduction="sum")
        for weight, level, truth in zip(weights, log_probabilities, classes.T, strict=True)
    ]
    return torch.stack(sums).sum() / len(classes)


def hierarchical_loss(log_probabilities: Sequence[Tensor], classes: Tensor, parent_of: Sequence[Tensor]) -> Tensor:
    """Each level's surprise at the parent of the next level's answer, counted most where that answer is right."""
    total = log_probabilities[0].new_zeros(())
    for depth in range(1, len(log_probabilities)):
        child, truth = log_probabilities[depth].detach(), classes[:, depth, None]
        lowest, highest = child.aminmax(dim=1, keepdim=True)
        weight = (child.gather(1, truth.clamp(min=0)) - lowest) / (highest - lowest).clamp(min=1e-12) * (truth >= 0)
        parent = parent_of[depth][child.argmax(dim=1, keepdim=True)]
        total = total - (weight * log_probabilities[depth - 1].gather(1, parent)).mean()
    return total
