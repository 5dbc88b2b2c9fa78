"""Taxonomies in text files: one path per line, or a parent and its children per line."""

import re
from collections.abc import Iterable
from dataclasses import replace

from branchwise.io.taxonomy_files.codes import nest_by_prefix
from branchwise.io.taxonomy_files.concepts import Concept, unfold_concepts
from branchwise.labels.taxonomy import Node, NodePath, Taxonomy, format_path
from branchwise.support.errors import InputError, quote
from branchwise.support.spelling import tidy

_WITH_ID = re.compile(r"(\S*\d\S*|\S+://\S+)(?:\s+[-:\u2013]\s+|\t)(.+)")


def path_list(file: str, lines: Iterable[str], separator: str) -> Taxonomy:
    """Lines such as `A > B`, `12 - A > B` or `id : A > B`. Those that start with # are comments."""
    kept = [(number, line) for number, line in enumerate(lines, 1) if line.strip() and line.lstrip()[0] != "#"]
    nested = any(separator in line for _, line in kept)
    if not nested and len(indents := {len(line) - len(line.lstrip()): number for number, line in kept[::-1]}) > 1:
        raise InputError(
            f"{file}, line {indents[max(indents)]}: levels shown by indenting are not read. "
            f"Write each line as a whole path: A {separator} B."
        )
    matches = [_WITH_ID.fullmatch(line.strip()) for _, line in kept]
    with_ids = sum(map(bool, matches)) > len(kept) / 2
    nodes = []
    for (number, line), match in zip(kept, matches, strict=True):
        if with_ids and not match:
            raise InputError(f"{file}, line {number}: {quote(line.strip())} has no id, unlike most lines. Add one.")
        code, text = match.groups() if with_ids and match else (None, line)
        nodes.append((number, Node(tuple(text.split(separator)), code)))
    if with_ids and not nested:
        concepts = {node.id or "": Concept(tidy(node.path[0]), node.id) for _, node in nodes}
        nest_by_prefix(file, concepts)
        return unfold_concepts(file, concepts)
    return from_numbered_nodes(file, "line", nodes)


def from_numbered_nodes(file: str, unit: str, nodes: Iterable[tuple[int, Node]]) -> Taxonomy:
    by_path: dict[NodePath, Node] = {}
    for number, node in nodes:
        path = tuple(map(tidy, node.path))
        while path and not path[-1]:
            path = path[:-1]
        if not path or "" in path:
            raise InputError(
                f"{file}, {unit} {number}: the path {quote(format_path(path))} has an empty level. Fill it."
            )
        if by_path.setdefault(path, replace(node, path=path)).id != node.id:
            raise InputError(
                f"{file}, {unit} {number}: {quote(format_path(path))} is listed before with another id. Rename one."
            )
    return Taxonomy(by_path.values())


def children_list(file: str, lines: Iterable[str]) -> Taxonomy:
    """Tab-separated lines: a parent, then its children. The parent of the top level is called Root."""
    concepts: dict[str, Concept] = {}
    for number, line in enumerate(lines, 1):
        names = [name for name in map(tidy, line.split("\t")) if name]
        if not names or names[0].startswith("#"):
            continue
        parent, *children = names
        if not children and "\t" not in line and " " in parent and parent not in concepts:
            raise InputError(f"{file}, line {number}: there is no tab. Put tabs between a parent and its children.")
        parents = [] if parent.casefold() == "root" and parent not in concepts else [parent]
        for name in parents + children:
            concepts.setdefault(name, Concept(name, line=number))
        for child in children:
            concepts[child].parents += parents
    return unfold_concepts(file, concepts)
