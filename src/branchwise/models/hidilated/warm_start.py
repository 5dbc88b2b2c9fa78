"""Moving HiDilated's weights into the network of another tree."""

import numpy as np
import torch

from branchwise.models.hidilated.network import HiDilated

# The weights whose first axis runs over the nodes, with one or more entries for each.
_BY_NODE = {
    *("head.to_nodes.weight", "head.to_nodes.bias", "head.per_node", "head.direct.weight", "head.bias"),
    *("head.gcn.priors", "token_scores.queries"),
}


def copy_weights(old: HiDilated, new: HiDilated, source: np.ndarray) -> None:
    """`source` has the old node of each new one, or -1."""
    now = torch.from_numpy(np.flatnonzero(source >= 0))
    then, nodes, weights = torch.from_numpy(source)[now], len(old.head.bias), new.state_dict()
    for name, earlier in old.state_dict().items():
        weight, earlier = weights[name], earlier.to(weights[name].device)
        if name in _BY_NODE:
            weight.view(len(source), -1)[now] = earlier.view(nodes, -1)[then]
        elif name == "head.dense.weight":
            weight[now] = 0  # a kept node starts by ignoring the new ones
            by_pair = weight.view(len(source), len(source), -1)
            by_pair[now[:, None], now] = earlier.view(nodes, nodes, -1)[then[:, None], then]
        else:
            weight.copy_(earlier)
