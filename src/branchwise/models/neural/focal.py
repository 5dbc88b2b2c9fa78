"""The loss for one sigmoid per node."""

import torch
import torch.nn.functional as F
from torch import Tensor


def focal_balanced_loss(logits: Tensor, targets: Tensor, beta: float = 2.0, unknown: Tensor | None = None) -> Tensor:
    """The mean of -[y (1-p)^beta log p + (1-y) p^beta log(1-p)]. Cells marked `unknown` count as 0.

    Shapes: all are (batch, nodes).
    """
    for_truth = torch.where(targets.bool(), logits, -logits).float()
    # In logarithms, because the gradient of p^beta at p = 0 is not finite for beta below 1.
    losses = -torch.exp(beta * F.logsigmoid(-for_truth)) * F.logsigmoid(for_truth)
    return (losses if unknown is None else losses.masked_fill(unknown, 0)).mean()
