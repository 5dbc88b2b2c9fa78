"""A bidirectional GRU that never reads padding."""

import torch
from torch import Tensor, nn


class BidirectionalGru(nn.Module):
    """Two one-way GRUs. The second reads each text reversed within its own length, so padding comes last for both."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.ahead, self.back = (nn.GRU(inputs, outputs // 2, batch_first=True) for _ in range(2))

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        """(batch, length, inputs) to (batch, length, outputs)."""
        batch, length = mask.shape
        places = torch.arange(length, device=mask.device)
        mirrored = torch.where(mask, mask.sum(dim=1, keepdim=True) - 1 - places, places)
        mirrored = (mirrored + length * torch.arange(batch, device=mask.device)[:, None]).flatten()

        def reverse(sequences: Tensor) -> Tensor:
            return sequences.flatten(0, 1).index_select(0, mirrored).view(batch, length, -1)

        return torch.cat([self.ahead(states)[0], reverse(self.back(reverse(states))[0])], dim=2)
