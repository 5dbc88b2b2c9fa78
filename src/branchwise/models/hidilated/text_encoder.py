"""Multi-granularity fusion: a GRU beside self-attention, and MGDC over both."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from branchwise.encoders.attention import attend
from branchwise.models.hidilated.gru import BidirectionalGru
from branchwise.models.hidilated.mgdc import MGDC
from branchwise.models.hidilated.settings import HEAD_WIDTH, Settings


class SelfAttention(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.project = nn.Linear(inputs, 3 * outputs)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        """(batch, length, inputs) to (batch, length, outputs)."""
        queries, keys, values = self.project(states).unflatten(2, (3, -1, HEAD_WIDTH)).permute(2, 0, 3, 1, 4)
        return attend(queries, keys, values, mask)


class TextEncoder(nn.Module):
    """Shapes: embedded is (batch, length, width), mask (batch, length)."""

    def __init__(self, width: int, settings: Settings) -> None:
        super().__init__()
        hidden, kinds = settings.hidden_size, {BidirectionalGru: settings.gru, SelfAttention: settings.attention}
        self.readers = nn.ModuleList(kind(width, hidden) for kind, wanted in kinds.items() if wanted)
        joined = hidden * len(self.readers) or width
        self.mgdc = MGDC(joined, hidden) if settings.mgdc else None
        self.token_width = joined + hidden * settings.mgdc
        self.fuse = nn.Linear(2 * self.token_width, settings.text_size)
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, embedded: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Each token's state (batch, length, token_width), and the text vector t (batch, text_size)."""
        read = [reader(embedded, mask).to(embedded.dtype) for reader in self.readers]
        states = torch.cat(read, dim=2) if read else embedded
        if self.mgdc is not None:
            states = torch.cat([states, self.mgdc(states, mask)], dim=2)
        shares = (mask / mask.sum(dim=1, keepdim=True))[:, None].to(states.dtype)
        real = states + padding_penalty(mask, states)
        # Pooling has the faster backward pass, but it does not export for any length.
        peaks = F.adaptive_max_pool2d(real.mT[:, :, None], 1).flatten(1) if self.training else real.amax(dim=1)
        pooled = torch.cat([peaks, (shares @ states)[:, 0]], dim=1)
        return states, self.dropout(F.gelu(self.fuse(self.dropout(F.layer_norm(pooled, pooled.shape[1:])))))


def padding_penalty(mask: Tensor, like: Tensor) -> Tensor:
    """Shape (batch, length, 1): 0 at real tokens and minus infinity at padding."""
    return like.new_zeros(*mask.shape, 1).masked_fill_(~mask[..., None], -math.inf)
