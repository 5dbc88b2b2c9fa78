"""Concepts that name their parents, unfolded into a tree."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

from branchwise.labels.taxonomy import Node, NodePath, Taxonomy
from branchwise.support.errors import InputError, format_list, quote


@dataclass
class Concept:
    name: str
    id: str | None = None
    description: str | None = None
    parents: list[str] = field(default_factory=list)  # keys of other concepts
    line: int | None = None
    examples: tuple[str, ...] = ()


def unfold_concepts(file: str, concepts: Mapping[str, Concept]) -> Taxonomy:
    """A concept with several parents appears under each, with the same id."""
    _refuse_cycle(file, concepts)
    children: defaultdict[str | None, list[str]] = defaultdict(list)
    for key, concept in concepts.items():
        for parent in dict.fromkeys(concept.parents) or [None]:
            children[parent].append(key)

    def below(parent: str | None, path: NodePath) -> Iterator[Node]:
        uses = Counter(concepts[key].name for key in children[parent])
        for key in children[parent]:
            concept = concepts[key]
            name = concept.name if uses[concept.name] == 1 else f"{concept.name} ({concept.id or key})"
            yield Node((*path, name), concept.id, concept.description, concept.examples)
            yield from below(key, (*path, name))

    return Taxonomy(below(None, ()))


def _refuse_cycle(file: str, concepts: Mapping[str, Concept]) -> None:
    try:
        TopologicalSorter({key: concept.parents for key, concept in concepts.items()}).prepare()
    except CycleError as error:
        cycle = error.args[1][:0:-1]  # each followed by its parent
        lines = [concepts[key].line for key in cycle if concepts[key].line]
        raise InputError(
            f"{file}{f', lines {format_list(lines)}' if lines else ''}: the parents form a cycle: "
            f"{format_list(cycle, 40)}, "
            f"and back to {quote(cycle[0])}. Give one of them another parent, or none."
        ) from None
