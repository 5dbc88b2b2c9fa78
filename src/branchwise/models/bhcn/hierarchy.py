"""The taxonomy as DB-BHCN sees it: one list of classes per level."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor

from branchwise.labels.taxonomy import NodePath, Taxonomy, format_path
from branchwise.support.errors import InputError, quote

PADDING = ""
UNKNOWN = -1


class PerLevelHierarchy:
    """Classes, numbered from 0 in each level. A short path continues through padding classes with empty names.

    `names[h]` and `parent_of[h]` have one entry for each class of level h. A parent is a class of the level
    above, or -1 when it is unknown; the top level points at itself.
    """

    def __init__(self, names: Sequence[Sequence[str]], parent_of: Sequence[Sequence[int]]) -> None:
        self.names = [list(level) for level in names]
        self.parent_of = [torch.as_tensor(level, dtype=torch.int64) for level in parent_of]
        self.level_sizes = [len(level) for level in self.names]
        self.level_offsets = [0, *accumulate(self.level_sizes)]
        # Per level, each class's path with its padding; None below an unknown parent.
        self.paths: list[list[NodePath | None]] = [[(name,) for name in self.names[0]]]
        for level, parents in zip(self.names[1:], self.parent_of[1:], strict=True):
            above = [None if parent == UNKNOWN else self.paths[-1][parent] for parent in parents.tolist()]
            self.paths.append([path and (*path, name) for path, name in zip(above, level, strict=True)])
        self._numbers = {path: number for level in self.paths for number, path in enumerate(level) if path}

    @classmethod
    def from_paths(cls, paths: Iterable[Sequence[str]]) -> "PerLevelHierarchy":
        """The hierarchy in which every one of these paths is an answer, the same whatever their order."""
        ends = set(map(tuple, paths))
        inner = ends & {path[:depth] for path in ends for depth in range(1, len(path))}
        return cls.of_tree(Taxonomy.from_paths(ends | {(*path, PADDING) for path in inner}))

    @classmethod
    def of_tree(cls, tree: Taxonomy) -> "PerLevelHierarchy":
        """A level's classes are its nodes, then one padding class for each leaf of the levels above."""
        names, parent_of, ended = [], [], list[NodePath]()
        numbers: dict[NodePath, int] = {}
        for depth, level in enumerate(tree.levels):
            paths = [node.path for node in tree.nodes[level]]
            paths += [path + (PADDING,) * (depth + 1 - len(path)) for path in ended]
            names.append([path[-1] for path in paths])
            parent_of.append([numbers.get(path[:-1], number) for number, path in enumerate(paths)])
            numbers = {path: number for number, path in enumerate(paths)}
            ended += [node.path for node, leaf in zip(tree.nodes[level], tree.is_leaf[level], strict=True) if leaf]
        return cls(names, parent_of)

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "PerLevelHierarchy":
        """The reverse of `to_dict`. `M` and `R` are not read."""
        classes, sizes, offsets, parent_of = (
            _entry(stored, key) for key in ("classes", "level_sizes", "level_offsets", "parent_of")
        )
        if not sizes or not all(isinstance(size, int) and size > 0 for size in sizes) or sum(sizes) != len(classes):
            raise InputError(f"The hierarchy's level_sizes, {sizes}, do not add up to its {len(classes)} classes.")
        if offsets != [0, *accumulate(sizes)]:
            raise InputError(f"The hierarchy's level_offsets, {offsets}, do not follow from its level_sizes, {sizes}.")
        parent_of = [_entry({"parent_of": level}, "parent_of") for level in parent_of]
        if list(map(len, parent_of)) != sizes:
            raise InputError(f"The hierarchy's parent_of has the lengths {list(map(len, parent_of))}, not {sizes}.")
        for depth, (parents, above) in enumerate(zip(parent_of, [sizes[0], *sizes], strict=False)):
            if not all(isinstance(parent, int) and UNKNOWN <= parent < above for parent in parents):
                raise InputError(f"The hierarchy's parent_of[{depth}] names a class that the level above lacks.")
        hierarchy = cls([list(map(str, classes[start:stop])) for start, stop in pairwise(offsets)], parent_of)
        for level in hierarchy.paths:
            for number, path in enumerate(level):
                if path and hierarchy._numbers[path] != number:
                    raise InputError(f"The hierarchy's classes have {quote(format_path(path), 200)} twice.")
        return hierarchy

    def to_dict(self, *, matrices: bool = True) -> dict[str, Any]:
        """M[a][d] is true when class a is d or its ancestor, and R[leaf][n] when n is on that last-level class's path.

        Both count the classes of all levels in a row, and both are None without `matrices`.
        """
        ancestry = self._ancestry() if matrices else None
        return {
            "classes": [name for level in self.names for name in level],
            "level_sizes": self.level_sizes,
            "level_offsets": self.level_offsets,
            "parent_of": [level.tolist() for level in self.parent_of],
            "M": ancestry,
            "R": None if ancestry is None else ancestry[:, self.level_offsets[-2] :].T.clone(),
        }

    def encode(self, paths: Iterable[Sequence[str]]) -> Tensor:
        """Shape (paths, levels): the class at every level, or -1 below a path that stops short of an answer."""
        depth, rows = len(self.names), []
        for path in map(tuple, paths):
            if path not in self._numbers:
                raise InputError(f"{quote(format_path(path), 200)} is not in the hierarchy.")
            padded = path + (PADDING,) * depth
            rows.append([self._numbers.get(padded[: level + 1], UNKNOWN) for level in range(depth)])
        return torch.tensor(rows, dtype=torch.int64).view(-1, depth)

    def nodes_in(self, tree: Taxonomy) -> list[np.ndarray]:
        """Per level, each class's node, or -1. A padding class has the leaf that it continues."""

        def node(path: NodePath | None) -> int:
            while path and path[-1] == PADDING and path not in tree.index:
                path = path[:-1]
            return tree.index.get(path or (), UNKNOWN)

        return [np.array([node(path) for path in level]) for level in self.paths]

    def _ancestry(self) -> Tensor:
        marks = torch.eye(self.level_offsets[-1], dtype=torch.bool)
        for depth, parents in enumerate(self.parent_of[1:], 1):
            known = (parents != UNKNOWN).nonzero()[:, 0]
            marks[:, self.level_offsets[depth] + known] |= marks[:, self.level_offsets[depth - 1] + parents[known]]
        return marks


def _entry(stored: Mapping[str, Any], key: str) -> list[Any]:
    value = stored.get(key)
    if not isinstance(value, list | tuple | Tensor):
        raise InputError(f"The hierarchy lacks the list {key}.")
    return value.tolist() if isinstance(value, Tensor) else list(value)
