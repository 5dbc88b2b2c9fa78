"""Node scores to probabilities that respect the tree."""

import numpy as np
from scipy import sparse

from branchwise.labels.space import LabelSpace
from branchwise.labels.taxonomy import Taxonomy


def path_weights(space: LabelSpace, level_weights: np.ndarray) -> sparse.csr_array:
    """Shape (outcomes, tree nodes): what each node's score counts for in each outcome's score.

    A leaf above the last level stands for the levels below it too, so it takes the mean of their weights.
    Otherwise a small weight on an upper level would favour every shallow leaf.
    """
    tree = space.tree
    mean_from_level = np.cumsum(level_weights[::-1])[::-1] / np.arange(tree.depth, 0, -1)
    per_node = np.where(tree.is_leaf, mean_from_level[tree.level], level_weights[tree.level])
    return sparse.csr_array(space.outcome_paths * per_node.astype(np.float32))


def softmax(scores: np.ndarray) -> np.ndarray:
    """Each row as probabilities."""
    shifted = scores - scores.max(axis=1, keepdims=True)
    np.exp(shifted, out=shifted)
    shifted /= shifted.sum(axis=1, keepdims=True)
    return shifted


def node_probabilities(space: LabelSpace, outcome_probabilities: np.ndarray) -> np.ndarray:
    """(rows, outcomes) to (rows, taxonomy nodes): the sum over the outcomes at or below each node."""
    sums = (outcome_probabilities @ space.outcome_paths)[:, space.visible]
    return cap_by_parent(space.taxonomy, np.minimum(sums, 1))  # rounding alone can lift a child over its parent


def cap_by_parent(tree: Taxonomy, probabilities: np.ndarray) -> np.ndarray:
    """Lower, in place, every probability that exceeds its parent's. Shape (rows, nodes)."""
    for level in tree.levels[1:]:
        np.minimum(probabilities[:, level], probabilities[:, tree.parent[level]], out=probabilities[:, level])
    return probabilities
