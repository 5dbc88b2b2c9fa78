"""From the text vector to one logit per node, through the GCN."""

import numpy as np
import torch
from torch import Tensor, nn

from branchwise.models.hidilated.gcn import HierarchyGCN
from branchwise.models.hidilated.settings import Settings
from branchwise.support.limits import refuse_large_layer
from branchwise.support.option_names import spell_pair


def refuse_large_head(nodes: int, settings: Settings) -> None:
    if settings.readout == "dense":
        refuse_large_layer(
            settings.node_size * nodes**2,
            f"A dense readout over {nodes:,} nodes",
            f"Use {spell_pair('settings', 'readout', 'node')}, which grows linearly with the nodes.",
        )
    refuse_large_layer(
        (settings.bottleneck or settings.text_size) * settings.node_size * nodes,
        f"The map to {nodes:,} node vectors",
        "Lower the setting node_size or bottleneck.",
    )


class NodeHead(nn.Module):
    def __init__(self, parent: np.ndarray, priors: np.ndarray, settings: Settings) -> None:
        super().__init__()
        nodes, size, text = len(parent), settings.node_size, settings.text_size
        self.narrow = nn.Linear(text, settings.bottleneck) if settings.bottleneck else nn.Identity()
        self.to_nodes = nn.Linear(settings.bottleneck or text, nodes * size)
        self.gcn = HierarchyGCN(parent, priors, size, size) if settings.gcn else nn.ReLU()
        self.dense = nn.Linear(nodes * size, nodes, bias=False) if settings.readout == "dense" else None
        self.per_node = nn.Parameter(torch.randn(nodes, 1, size) / size) if self.dense is None else None
        self.direct = nn.Linear(text, nodes, bias=False) if settings.direct_path else None
        self.bias = nn.Parameter(torch.zeros(nodes))

    def forward(self, text: Tensor) -> Tensor:
        """(batch, text_size) to (batch, nodes)."""
        vectors = self.to_nodes(self.narrow(text)).unflatten(1, (len(self.bias), -1))
        mixed = self.gcn(vectors.transpose(0, 1).contiguous().float())
        if self.dense is None:
            logits = (mixed * self.per_node).sum(dim=2).T
        else:
            logits = self.dense(mixed.transpose(0, 1).flatten(1))
        return logits + self.bias + (0 if self.direct is None else self.direct(text))
