"""The branching head."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from branchwise.support.limits import refuse_large_layer
from branchwise.support.option_names import spell


class BranchingHead(nn.Module):
    """One linear layer per level. Each reads the text's vector, followed by the level above's activated logits."""

    def __init__(self, width: int, level_sizes: Sequence[int], dropout: float = 0.1, nonlinear: str = "relu") -> None:
        super().__init__()
        shapes = [(width + above, size) for above, size in zip([0, *level_sizes], level_sizes, strict=False)]
        refuse_large_layer(
            sum(inputs * outputs for inputs, outputs in shapes),
            "DB-BHCN's head, which grows with the product of neighbouring levels' widths,",
            f"Use {spell('model', 'linear')} or {spell('model', 'hidilated')}, which grow linearly.",
        )
        self.fc_layers = nn.ModuleList(nn.Linear(*shape) for shape in shapes)
        self.dropout = nn.Dropout(dropout)
        self.phi = {"relu": torch.relu, "tanh": torch.tanh}[nonlinear]
        for name, parameter in self.named_parameters():
            (nn.init.xavier_uniform_ if name.endswith("weight") else nn.init.zeros_)(parameter)

    def forward(self, x: Tensor) -> list[Tensor]:
        """(batch, width) to the logits of each level, (batch, classes)."""
        top, *lower = self.fc_layers
        logits = [top(self.dropout(x)).float()]
        for layer in lower:
            above = F.layer_norm(self.phi(logits[-1]), logits[-1].shape[1:])
            logits.append(layer(torch.cat([x, self.dropout(above)], dim=1)).float())
        return logits
