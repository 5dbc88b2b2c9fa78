"""The tree of categories, as arrays."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from branchwise.support.errors import InputError, quote
from branchwise.support.limits import MAX_DEPTH, MAX_NODES
from branchwise.support.option_names import spell

NodePath = tuple[str, ...]
Label = tuple[NodePath, ...]  # the deepest node of each of a row's paths


def format_path(path: NodePath) -> str:
    return " > ".join(path)


def format_label(paths: Iterable[NodePath | str | float | None]) -> str:
    """Several paths in one cell, or the id or confidence of each."""
    return " | ".join(format_path(path) if isinstance(path, tuple) else str(path or "") for path in paths)


def with_ancestors(paths: Iterable[NodePath]) -> set[NodePath]:
    return {path[:depth] for path in paths for depth in range(1, len(path) + 1)}


def deepest(paths: Iterable[NodePath]) -> tuple[NodePath, ...]:
    """The paths that no other one continues, sorted."""
    ordered = sorted(set(paths))
    return tuple(a for a, b in pairwise([*ordered, ()]) if b[: len(a)] != a)


def refuse_deep_path(path: NodePath, place: str = "") -> None:
    if len(path) > MAX_DEPTH:
        raise InputError(
            f"{place}{quote(format_path(path))} has {len(path)} levels, past the depth limit of {MAX_DEPTH}. "
            f"Check {spell('path_sep')}, or merge the lowest levels."
        )


@dataclass(frozen=True)
class Node:
    """One category. Its identity is its whole path. `examples` are texts that belong there, or other names."""

    path: NodePath
    id: str | None = None
    description: str | None = None
    examples: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, object]:
        described = {} if self.description is None else {"description": self.description}
        return {"path": list(self.path), "id": self.id, **described} | (
            {"examples": list(self.examples)} if self.examples else {}
        )

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Node":
        return cls(
            tuple(stored["path"]), stored.get("id"), stored.get("description"), tuple(stored.get("examples", ()))
        )


class Taxonomy:
    """Nodes numbered level by level, so that parents come first and siblings are neighbours.

    Siblings keep the order in which they were given, and missing ancestors are added.
    `parent` is -1 and `level` is 0 at the top; `levels` holds one slice of node numbers per level.
    """

    def __init__(self, nodes: Iterable[Node]) -> None:
        by_level = _nodes_by_level(nodes)
        self.nodes: list[Node] = []
        self.index: dict[NodePath, int] = {}
        self.levels: list[slice] = []
        for level in by_level:
            start = len(self.nodes)
            self.nodes += sorted(level, key=lambda node: self.index.get(node.path[:-1], -1))
            self.index.update((node.path, number) for number, node in enumerate(self.nodes[start:], start))
            self.levels.append(slice(start, len(self.nodes)))
        self.depth = len(self.levels)
        self.parent = np.array([self.index.get(node.path[:-1], -1) for node in self.nodes], dtype=np.int64)
        self.level = np.array([len(node.path) - 1 for node in self.nodes], dtype=np.int64)
        self.is_leaf = np.bincount(self.parent + 1, minlength=len(self.nodes) + 1)[1:] == 0
        self.has_ids = any(node.id is not None for node in self.nodes)

    @classmethod
    def from_paths(cls, paths: Iterable[NodePath]) -> "Taxonomy":
        """The tree that the paths span, the same whatever their order."""
        return cls(Node(path) for path in sorted(set(paths)))

    def __len__(self) -> int:
        return len(self.nodes)

    def __iter__(self) -> Iterator[Node]:
        return iter(self.nodes)

    def __getitem__(self, number: int | np.integer) -> Node:
        return self.nodes[number]

    def __repr__(self) -> str:
        return f"Taxonomy({len(self)} nodes, depth {self.depth})"

    @property
    def level_sizes(self) -> list[int]:
        return [level.stop - level.start for level in self.levels]

    def lineage(self) -> np.ndarray:
        """Shape (nodes, depth): each node's ancestor at every level, then itself, then -1."""
        table = np.full((len(self), self.depth), -1, dtype=np.int64)
        for depth, level in enumerate(self.levels):
            table[level, :depth] = table[self.parent[level], :depth]
            table[level, depth] = np.arange(level.start, level.stop)
        return table


def match_nodes(old: Taxonomy, new: Taxonomy) -> np.ndarray:
    """Shape (new nodes,): the old node with the same id, or else an unclaimed one with the same path, or -1."""
    # In a code list, a chain of only children may share one id.
    by_id: dict[str | None, list[int]] = {}
    for number, node in enumerate(old):
        by_id.setdefault(node.id, []).append(number)
    by_id.pop(None, None)
    source = np.array([by_id[node.id].pop(0) if by_id.get(node.id) else -1 for node in new])
    claimed = set(source.tolist())
    for number in np.flatnonzero(source < 0).tolist():
        if (same_path := old.index.get(new[number].path, -1)) not in claimed:
            source[number] = same_path
    return source


def _nodes_by_level(nodes: Iterable[Node]) -> list[list[Node]]:
    by_path: dict[NodePath, Node] = {}
    for node in nodes:
        refuse_deep_path(node.path)
        for depth in range(1, len(node.path)):
            if node.path[:depth] not in by_path:
                by_path[node.path[:depth]] = Node(node.path[:depth])
        by_path[node.path] = node
        if len(by_path) > MAX_NODES:
            raise InputError(
                f"The taxonomy is past the limit of {MAX_NODES:,} nodes. Check that {spell('label_columns')} names "
                "the column "
                "of categories, or train one model per branch."
            )
    levels: list[list[Node]] = [[] for _ in range(max(map(len, by_path), default=0))]
    for path, node in by_path.items():
        levels[len(path) - 1].append(node)
    return levels


def node_texts(name: str, description: str | None) -> list[str]:
    """Those of a node's name and description that a model can learn from. Without letters, they are codes."""
    return [text for text in (name.replace("_", " "), description or "") if any(map(str.isalpha, text))]


def renamed_paths(old: Taxonomy, new: Taxonomy) -> dict[NodePath, NodePath]:
    """The new path of each old node that has one."""
    return {
        old[number].path: node.path
        for node, number in zip(new, match_nodes(old, new).tolist(), strict=True)
        if number >= 0
    }
