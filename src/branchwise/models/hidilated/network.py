"""HiDilated's parts, joined."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from branchwise.models.hidilated.node_head import NodeHead
from branchwise.models.hidilated.settings import Settings
from branchwise.models.hidilated.text_encoder import TextEncoder
from branchwise.models.hidilated.token_scores import TokenScores

_LENGTH_MULTIPLE = 4  # the CPU's matrix kernels are compiled, and kept, for each shape


class HiDilated(nn.Module):
    """Shapes: table is (tokens, width), names (nodes, width), parent and priors (nodes,)."""

    def __init__(
        self, table: Tensor, names: Tensor, parent: np.ndarray, priors: np.ndarray, settings: Settings
    ) -> None:
        super().__init__()
        self.embedding = nn.Embedding.from_pretrained(table, freeze=False)
        self.dropout = nn.Dropout(settings.dropout)
        self.encoder = TextEncoder(table.shape[1], settings)
        self.head = NodeHead(parent, priors, settings)
        self.token_scores = TokenScores(names, self.encoder.token_width) if settings.token_scores else None

    def forward(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """(batch, length) to the logits (batch, nodes) and the text vector (batch, text_size)."""
        if not torch.compiler.is_exporting():
            ids, mask = (F.pad(tensor, (0, -tensor.shape[1] % _LENGTH_MULTIPLE)) for tensor in (ids, mask))
        embedded = self.embedding(ids)
        if torch.is_autocast_enabled(ids.device.type):
            embedded = embedded.to(torch.get_autocast_dtype(ids.device.type))
        # One draw for each text and dimension: a draw for every token takes a CPU longer than the GRU does.
        embedded = embedded * self.dropout(torch.ones_like(embedded[:, :1])) * mask[..., None]
        states, text = self.encoder(embedded, mask)
        logits = self.head(text)
        if self.token_scores is not None:
            logits = logits + self.token_scores(embedded, states, mask)
        return logits, text
