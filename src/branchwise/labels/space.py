"""The tree that models score, and labels as matrices over it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from branchwise.labels.taxonomy import Label, Node, NodePath, Taxonomy

_STOP = ""  # no real node has an empty name


class LabelSpace:
    """A taxonomy, and the answers that are possible in it.

    Models see `tree`: the taxonomy plus a hidden stop leaf under each inner node where a single-path answer
    may end, so that every such answer ends at a leaf. `visible` gives each taxonomy node's number in `tree`.
    With `partial`, a label at an inner node means "somewhere below here", and never ends at a stop leaf.
    """

    def __init__(
        self, taxonomy: Taxonomy, *, multi_path: bool = False, partial: bool = False, stops: Iterable[NodePath] = ()
    ) -> None:
        self.taxonomy, self.multi_path, self.partial = taxonomy, multi_path, partial
        self.stops = sorted(stops)
        self.tree = Taxonomy([*taxonomy, *(Node((*path, _STOP)) for path in self.stops)]) if self.stops else taxonomy
        self.visible = np.array([self.tree.index[node.path] for node in taxonomy], dtype=np.int64)
        self.leaves = np.flatnonzero(self.tree.is_leaf)
        self.lineage = self.tree.lineage()
        shown = [self.tree[leaf].path for leaf in self.leaves]
        self.outcomes = np.array([taxonomy.index[path[:-1] if path[-1] == _STOP else path] for path in shown])

    @classmethod
    def from_labels(cls, taxonomy: Taxonomy, labels: Sequence[Label], *, partial: bool = False) -> "LabelSpace":
        multi_path = any(len(label) > 1 for label in labels)
        if multi_path or partial:
            return cls(taxonomy, multi_path=multi_path, partial=partial)
        return cls(taxonomy, stops={path for (path,) in set(labels) if not taxonomy.is_leaf[taxonomy.index[path]]})

    @cached_property
    def paths(self) -> sparse.csr_array:
        """Shape (tree nodes, tree nodes): row n marks n and its ancestors."""
        node, level = np.nonzero(self.lineage >= 0)
        marks = np.ones(len(node), dtype=np.float32)
        return sparse.csr_array((marks, (node, self.lineage[node, level])), shape=(len(self.tree),) * 2)

    @cached_property
    def outcome_paths(self) -> sparse.csr_array:
        """Shape (outcomes, tree nodes): the rows of `paths` for the leaves."""
        return self.paths[self.leaves]

    @cached_property
    def levels_covered(self) -> np.ndarray:
        """Shape (tree nodes,). A leaf counts for the levels below it too, so that short and long paths compare."""
        tree = self.tree
        return np.where(tree.is_leaf & (not self.multi_path), tree.depth - tree.level, 1).astype(np.float32)

    @cached_property
    def stop_leaves(self) -> np.ndarray:
        return np.array([self.tree.index[(*path, _STOP)] for path in self.stops], dtype=np.int64)

    def names(self) -> list[str]:
        """The name of every tree node. A stop leaf takes its parent's."""
        return [node.path[-1] or node.path[-2] for node in self.tree]

    def is_partial(self, path: NodePath) -> bool:
        """Whether a label that ends there means "somewhere below here"."""
        return self.partial and path in self.taxonomy.index and not self.taxonomy.is_leaf[self.taxonomy.index[path]]

    def can_answer(self, label: Label) -> bool:
        """Whether some answer would be right."""
        if not all(path in self.taxonomy.index for path in label):
            return False
        path, *others = label
        is_outcome = self.taxonomy.is_leaf[self.taxonomy.index[path]] or (*path, _STOP) in self.tree.index
        return self.multi_path or bool(not others and (self.partial or is_outcome))

    def marks(self, labels: Sequence[Label]) -> sparse.csr_array:
        """Shape (rows, tree nodes): the node at which each path ends."""
        ends = [self.tree.index[path] for label in labels for path in label]
        starts = np.cumsum([0, *map(len, labels)])
        return sparse.csr_array((np.ones(len(ends), dtype=np.float32), ends, starts), (len(labels), len(self.tree)))

    def targets(self, labels: Sequence[Label]) -> "Targets":
        stopped = {path: (*path, _STOP) for path in self.stops if not self.partial}
        return Targets(self, self.marks([tuple(stopped.get(path, path) for path in label) for label in labels]))


@dataclass(frozen=True)
class Targets:
    """The labels of some rows. Every matrix has the shape (rows, tree nodes)."""

    space: LabelSpace
    ends: sparse.csr_array  # marks the deepest node of each path

    def __len__(self) -> int:
        return int(self.ends.shape[0])

    def __getitem__(self, rows: np.ndarray | slice) -> "Targets":
        return Targets(self.space, self.ends[rows])

    @property
    def end(self) -> np.ndarray:
        """Shape (rows,): where each single-path row ends."""
        return np.asarray(self.ends.indices, dtype=np.int64)

    @cached_property
    def positive(self) -> sparse.csr_array:
        """The nodes on the row's paths."""
        return (self.ends @ self.space.paths).astype(bool)

    @cached_property
    def unknown(self) -> sparse.csr_array:
        """The nodes below a partial label: neither right nor wrong."""
        if not self.space.partial:
            return sparse.csr_array(self.ends.shape, dtype=bool)
        return (self.ends @ self.space.paths.T - self.ends).astype(bool)

    def right_outcomes(self) -> np.ndarray:
        """Shape (rows, outcomes). A partial label accepts every outcome below it."""
        return np.asarray((self.ends @ self.space.outcome_paths.T).astype(bool).toarray())

    def log_odds(self) -> np.ndarray:
        """Shape (tree nodes,). Biases that start there spare the first epochs from learning "no"."""
        counts = self.counts() + 0.5
        return np.log(counts / (len(self) + 1 - counts))

    def counts(self) -> np.ndarray:
        """Shape (tree nodes,): the number of rows at or below each node."""
        return np.bincount(self.positive.indices, minlength=self.ends.shape[1])
