"""The multi-scale gated dilated convolution."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

DILATIONS = (1, 2, 3)


class MGDC(nn.Module):
    """A * sigmoid(B), where A and B are stacks of three convolutions of kernel 2.

    Each output reads 7 tokens with no gaps: its own and three on each side.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.values, self.gates = _Stack(inputs, outputs), _Stack(inputs, outputs)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        """(batch, length, inputs) to (batch, length, outputs). Padding is read as zeros, like the text's ends."""
        reach = sum(DILATIONS) // 2
        framed = F.pad(states * mask[..., None], (0, 0, reach, reach))
        return self.values(framed) * torch.sigmoid(self.gates(framed))


class _Stack(nn.Module):
    """A convolution of kernel 2 is a linear layer on two tokens side by side, which spares a CPU two transposes."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(2 * width, outputs) for width in (inputs, outputs, outputs))

    def forward(self, states: Tensor) -> Tensor:
        for layer, dilation in zip(self.layers, DILATIONS, strict=True):
            states = layer(torch.cat([states[:, :-dilation], states[:, dilation:]], dim=2))
        return states
