"""The networks' parts as plain PyTorch pieces, for your own models and training loops."""

from branchwise.models.bhcn.head import BranchingHead
from branchwise.models.bhcn.hierarchy import PerLevelHierarchy
from branchwise.models.bhcn.losses import hierarchical_loss, local_loss
from branchwise.models.hidilated.gcn import HierarchyGCN, top_down_priors
from branchwise.models.hidilated.label_branch import joint_loss, matching_loss
from branchwise.models.hidilated.mgdc import MGDC
from branchwise.models.neural.focal import focal_balanced_loss

__all__ = [
    "MGDC",
    "BranchingHead",
    "HierarchyGCN",
    "PerLevelHierarchy",
    "focal_balanced_loss",
    "hierarchical_loss",
    "joint_loss",
    "local_loss",
    "matching_loss",
    "top_down_priors",
]
