"""Moving a head's weights into the head of another tree."""

from collections.abc import Sequence

import numpy as np
import torch

from branchwise.models.bhcn.head import BranchingHead

_NEW_SCALE = 0.1  # a new class starts quiet, so that the others' scores stay near what they were


@torch.no_grad()
def copy_head_weights(
    old: BranchingHead, old_nodes: Sequence[np.ndarray], new: BranchingHead, sources: Sequence[np.ndarray]
) -> None:
    """Per level, `old_nodes` has the old node of each old class, and `sources` that of each new class, or -1."""
    width = old.fc_layers[0].get_parameter("weight").shape[1]
    places: dict[int, dict[int, int]] = {}  # for a node, its class at each level where it has one
    for depth, nodes in enumerate(old_nodes):
        for number, node in enumerate(nodes.tolist()):
            places.setdefault(node, {})[depth] = number
    places.pop(-1, None)
    for depth, (layer, nodes) in enumerate(zip(new.fc_layers, sources, strict=True)):
        weight, bias = layer.get_parameter("weight"), layer.get_parameter("bias")
        weight.mul_(_NEW_SCALE)
        weight[:, width:] = 0
        homes = [places.get(node, {}) for node in nodes.tolist()]
        levels = np.array([min(home, key=lambda level: abs(level - depth), default=-1) for home in homes])
        for level in np.unique(levels[levels >= 0]).tolist():
            rows = np.flatnonzero(levels == level).tolist()
            classes, earlier = [homes[row][level] for row in rows], old.fc_layers[level]
            kept = earlier.get_parameter("weight")[classes].to(weight.device)
            weight[rows, :width] = kept[:, :width]
            bias[rows] = earlier.get_parameter("bias")[classes].to(weight.device)
            above = [places.get(node, {}).get(level - 1) for node in sources[depth - 1].tolist()] if depth else []
            if columns := [(width + now, width + then) for now, then in enumerate(above) if then is not None]:
                now, then = torch.tensor(columns).T
                weight[torch.tensor(rows)[:, None], now] = kept[:, then]
