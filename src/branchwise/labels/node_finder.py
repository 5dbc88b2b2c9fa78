"""Finding the node that a label means in a taxonomy: by id, by path, or by a name that only one node has."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from branchwise.labels.taxonomy import NodePath, Taxonomy, format_path
from branchwise.support.errors import InputError, format_list, nearest, quote
from branchwise.support.spelling import fold_spelling, tidy

_RANGE = re.compile(r"(\d+) ?[-\u2013] ?(\d+)")
_WIDEST_RANGE = 1000


def codes_in_range(code: str) -> list[str]:
    """31-33 stands for 31, 32 and 33. Any other code gives none."""
    match = _RANGE.fullmatch(code)
    if not match or len(match[1]) != len(match[2]) or int(match[2]) - int(match[1]) > _WIDEST_RANGE:
        return []
    return [str(number).zfill(len(match[1])) for number in range(int(match[1]), int(match[2]) + 1)]


class _Index:
    """Paths by key. An exact spelling wins over those that differ in case or Unicode form."""

    def __init__(self, items: Iterable[tuple[NodePath, str, NodePath]]) -> None:
        self._paths: defaultdict[tuple[NodePath, str], list[tuple[str, NodePath]]] = defaultdict(list)
        for scope, key, path in items:
            self._paths[scope, fold_spelling(key)].append((key, path))

    def find(self, key: str, scope: NodePath = ()) -> list[NodePath]:
        close = self._paths.get((scope, fold_spelling(key)), [])
        return [path for spelling, path in close if spelling == tidy(key)] or [path for _, path in close]


class NodeFinder:
    def __init__(self, taxonomy: Taxonomy) -> None:
        self.taxonomy = taxonomy
        self._children = _Index((node.path[:-1], node.path[-1], node.path) for node in taxonomy)
        self._names = _Index(((), node.path[-1], node.path) for node in taxonomy)
        coded = [(node.id, node.path) for node in taxonomy if node.id]
        self._ids = _Index(((), code, path) for code, path in coded)
        self._ranges = _Index(((), inside, path) for code, path in coded for inside in codes_in_range(code))

    def by_id(self, code: str) -> list[NodePath]:
        """Several paths when the concept has several parents."""
        return self._ids.find(code) or self._ranges.find(code)

    def by_name(self, name: str) -> list[NodePath]:
        return self._one_concept(name, self._names.find(name))

    def known_part(self, path: NodePath) -> tuple[NodePath, NodePath]:
        """The deepest node that the path reaches, by names or ids, and the names that are left over."""
        node: NodePath = ()
        for depth, name in enumerate(path):
            matches = self._children.find(name, node) or [
                candidate for candidate in self.by_id(name) if candidate[: len(node)] == node
            ]
            if not matches:
                return node, tuple(map(tidy, path[depth:]))
            node = self._one_concept(name, matches)[0]
        return node, ()

    def nearest(self, path: NodePath) -> str | None:
        """What a label that is not in the taxonomy most likely means."""
        node, rest = self.known_part(path)
        if len(path) == 1 and not any(map(str.isalpha, path[0])) and self.taxonomy.has_ids:
            return nearest(path[0].removesuffix(".0"), [node.id for node in self.taxonomy if node.id])
        while rest and (guess := nearest(rest[0], self._child_names[node])):
            node, rest = self.known_part((*node, guess, *rest[1:]))
        if rest and (guess := nearest(path[-1], {candidate.path[-1] for candidate in self.taxonomy})):
            node = self._names.find(guess)[0]
        return format_path(node) or None

    @cached_property
    def _child_names(self) -> defaultdict[NodePath, list[str]]:
        names = defaultdict(list)
        for node in self.taxonomy:
            names[node.path[:-1]].append(node.path[-1])
        return names

    def _one_concept(self, name: str, paths: list[NodePath]) -> list[NodePath]:
        if len({self.taxonomy[self.taxonomy.index[path]].id or path for path in paths}) > 1:
            shown = format_list([quote(format_path(path), 200) for path in paths])
            raise InputError(
                f"the name {quote(name)} fits several nodes: {shown}. "
                "Write the whole path as the taxonomy spells it, or the id."
            )
        return paths
