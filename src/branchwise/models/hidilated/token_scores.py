"""A score for every node at every token, pooled by log-sum-exp: one telling phrase is enough in a long text."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from branchwise.models.hidilated.text_encoder import padding_penalty

_NAME_SCORE = 6.0  # at the start, of a place where the text spells out the node's name
FORMAT_1_NAME_SCORE = 6.0  # model format 1 does not store it


class TokenScores(nn.Module):
    """Each node's query starts as its name, so a name in the text counts before any row has taught it."""

    name_score: Tensor

    def __init__(self, names: Tensor, token_width: int) -> None:
        """Shape of names: (nodes, width), the sum of each name's embeddings."""
        super().__init__()
        width = names.shape[1]
        self.queries = nn.Parameter(names * width / names.square().sum(dim=1, keepdim=True).clamp(min=width / 2))
        self.context = nn.Linear(token_width, width, bias=False)
        self.register_buffer("name_score", torch.tensor(_NAME_SCORE))

    def forward(self, embedded: Tensor, states: Tensor, mask: Tensor) -> Tensor:
        """Shape (batch, nodes). Padding in `embedded` must be zero."""
        framed = F.pad(embedded, (0, 0, 1, 1))
        keys = framed[:, :-2] + embedded + framed[:, 2:] + self.context(states)
        scores = F.linear(keys, self.queries * (self.name_score / keys.shape[2]))
        pooled = torch.logsumexp(scores + padding_penalty(mask, scores), dim=1)
        return pooled.float() - mask.sum(dim=1, keepdim=True).log()
