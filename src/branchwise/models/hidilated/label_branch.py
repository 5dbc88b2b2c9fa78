"""The label branch, used in training only: texts and labels in one space, as in HiMatch (Chen et al., 2021)."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from branchwise.labels.space import Targets
from branchwise.models.hidilated.gcn import HierarchyGCN

MARGINS = (0.02, 0.1, 0.2)  # against the parent, a wrong sibling, and a wrong label elsewhere

_WIDTH = 200


class LabelBranch(nn.Module):
    """Unit vectors and centred labels: with free ones, both losses are met by mapping everything to one point."""

    def __init__(self, names: Tensor, parent: np.ndarray, priors: np.ndarray, text_size: int) -> None:
        super().__init__()
        self.names = nn.Parameter(F.layer_norm(names, names.shape[1:]))
        self.gcn = HierarchyGCN(parent, priors, names.shape[1], _WIDTH)
        self.project_label, self.project_text = nn.Linear(_WIDTH, _WIDTH, bias=False), nn.Linear(text_size, _WIDTH)

    def forward(self, text: Tensor) -> tuple[Tensor, Tensor]:
        """The texts (batch, 200) and the labels (nodes, 200)."""
        mixed = self.gcn(self.names[:, None])[:, 0].float()
        labels = self.project_label(F.layer_norm(mixed, mixed.shape[1:])).float()  # many children make a long vector
        return F.normalize(self.project_text(text).float()), F.normalize(labels - labels.mean(dim=0))


def sample_pairs(targets: Targets, rngs: Sequence[np.random.Generator]) -> np.ndarray:
    """Shape (deepest labels, 5): row, label, its parent, a wrong sibling, a wrong label elsewhere; -1 for none."""
    parent = targets.space.tree.parent
    rows, labels = targets.ends.nonzero()
    wrong = ~(targets.positive + targets.unknown).toarray()[rows]
    sibling, draws = parent == parent[labels, None], 1 + np.stack([rngs[row].random(len(parent)) for row in rows])
    picks = [
        np.where(among.any(axis=1), (draws * among).argmax(axis=1), -1) for among in (wrong & sibling, wrong & ~sibling)
    ]
    return np.stack([rows, labels, parent[labels], *picks], axis=1)


def joint_loss(texts: Tensor, labels: Tensor, pairs: Tensor) -> Tensor:
    """The cosine distance from each text to its labels. It moves only the texts.

    Shapes: texts is (batch, width) and labels (nodes, width), both unit vectors. Each row of `pairs` holds a text's
    number, one of its labels, that label's parent, a wrong sibling and a wrong label elsewhere; -1 is none.
    """
    return _mean_by_row(_distances(texts, labels.detach(), pairs[:, :2])[:, 0], pairs[:, 0], len(texts))


def matching_loss(texts: Tensor, labels: Tensor, pairs: Tensor) -> Tensor:
    """How far each text is from being nearer to its label than to the three others, each by its margin.

    The arguments are those of `joint_loss`.
    """
    distances = _distances(texts, labels, pairs)
    shortfalls = torch.relu(distances[:, :1] - distances[:, 1:] + distances.new_tensor(MARGINS))
    return _mean_by_row((shortfalls * (pairs[:, 2:] >= 0)).sum(dim=1), pairs[:, 0], len(texts))


def nearer_own_label(texts: Tensor, labels: Tensor, targets: Targets, rng: np.random.Generator) -> Tensor:
    """Shape (rows,): whether the text is nearer to one of its labels than to a wrong one, both drawn at random."""
    draws = 1 + rng.random(targets.ends.shape)
    right, wrong = targets.ends.toarray(), ~(targets.positive + targets.unknown).toarray()
    pairs = np.stack([np.arange(len(targets)), (draws * right).argmax(axis=1), (draws * wrong).argmax(axis=1)], axis=1)
    distances = _distances(texts, labels, torch.from_numpy(pairs).to(texts.device))
    return distances[:, 0] < distances[:, 1]


def _distances(texts: Tensor, labels: Tensor, pairs: Tensor) -> Tensor:
    """From the text in each pair's first column to the labels in its other columns."""
    return 1 - (F.embedding(pairs[:, :1], texts) * F.embedding(pairs[:, 1:].clamp(min=0), labels)).sum(dim=2)


def _mean_by_row(values: Tensor, rows: Tensor, batch: int) -> Tensor:
    """The mean over each row's labels, then over the rows."""
    return (values / torch.bincount(rows)[rows]).sum() / batch
