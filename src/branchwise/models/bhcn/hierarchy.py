"""The taxonomy as DB-BHCN sees it: one list of classes per level."""

import numpy as np

from branchwise.taxonomy import Taxonomy


class PerLevelHierarchy:
    """A level's classes are its nodes, then one padding class for each leaf of the levels above.

    - `node_of[h]`, shape (classes at h,): the node of each class; for a padding class, the leaf that it continues.
    - `parent_of[h]`, the same shape: the class above it. The top level points at itself.
    - `classes_of`, shape (nodes, depth): the classes of a row that ends at the node; -1 below an inner node.
    """

    def __init__(self, tree: Taxonomy) -> None:
        leaves = np.flatnonzero(tree.is_leaf)
        self.node_of: list[np.ndarray] = []
        self.classes_of = tree.lineage()
        for depth, level in enumerate(tree.levels):
            column, continued = self.classes_of[:, depth], leaves[leaves < level.start]
            column[column >= 0] -= level.start
            column[continued] = level.stop - level.start + np.arange(len(continued))
            self.node_of.append(np.concatenate([np.arange(level.start, level.stop), continued]))
        self.parent_of = [self.classes_of[nodes, max(depth - 1, 0)] for depth, nodes in enumerate(self.node_of)]
        self.level_sizes = [len(nodes) for nodes in self.node_of]
