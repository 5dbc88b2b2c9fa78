"""Rows as columns: the one form that they have between a table and a model."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from branchwise.data.provenance import DECIDED_BY, MACHINE_WEIGHT, MACHINES, SAMPLED_FOR, UNFAIR_SAMPLES
from branchwise.data.written_labels import WrittenLabel, label_in
from branchwise.io.cells import cell_text, join_columns
from branchwise.io.tables.origin import Origin, Places
from branchwise.io.tables.table import GROUP, LABEL, Row, Table, is_blank
from branchwise.labels.space import LabelSpace, Targets
from branchwise.labels.taxonomy import Label, node_texts
from branchwise.support.spelling import fold_spelling
from branchwise.support.windows import split_into_windows

_BLANKS: dict[str, Any] = {
    "labels": (),
    "groups": "",
    "text_cells": (),
    "written_labels": "",
    "origins": Origin("data", "position"),
    "lines": 0,
    "decided_by": "",
    "sampled_for": "",
}


@dataclass(frozen=True)
class Corpus:
    """Every list has one item for each row, and one that is not given is filled with blanks.

    A row without a label has the empty one. `space` is set once it is known which answers are possible.
    """

    texts: list[str]
    labels: list[Label] = field(default_factory=list)
    space: LabelSpace | None = None
    groups: list[str] = field(default_factory=list)
    text_cells: list[tuple[str, ...]] = field(default_factory=list)  # one for each text column
    written_labels: list[WrittenLabel] = field(default_factory=list)
    origins: list[Origin] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    decided_by: list[str] = field(default_factory=list)
    sampled_for: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        for name, blank in _BLANKS.items():
            if not getattr(self, name):
                object.__setattr__(self, name, [blank] * len(self.texts))

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def targets(self) -> Targets:
        assert self.space
        return self.space.targets(self.labels)

    @cached_property
    def is_real(self) -> np.ndarray:
        """Shape (rows,): whether the label is a person's, and not a model's."""
        return np.array([decider not in MACHINES for decider in self.decided_by], dtype=bool)

    @cached_property
    def can_prove(self) -> np.ndarray:
        """Shape (rows,): whether the label is real, and the row is part of a fair sample."""
        return self.is_real & np.array([purpose not in UNFAIR_SAMPLES for purpose in self.sampled_for], dtype=bool)

    @cached_property
    def weights(self) -> np.ndarray:
        """Shape (rows,): how much each counts in training."""
        return np.where(self.is_real, np.float32(1), np.float32(MACHINE_WEIGHT))

    def subset(self, rows: Sequence[int] | np.ndarray) -> "Corpus":
        numbers = np.asarray(rows).tolist()
        columns: dict[str, Any] = {name: getattr(self, name) for name in ("texts", *_BLANKS)}
        columns = {name: [column[row] for row in numbers] for name, column in columns.items()}
        return replace(self, **columns)

    def places(self, rows: Iterable[int]) -> Places:
        lines = defaultdict(list)
        for row in rows:
            lines[self.origins[row]].append(self.lines[row])
        return dict(lines)

    def place(self, row: int) -> str:
        return self.origins[row].at(self.lines[row])

    def with_node_names(self) -> "Corpus":
        """These rows, and one more for each leaf's name, its description and each of its examples."""
        taxonomy = self.targets.space.taxonomy
        uses = Counter(node.path[-1] for node in taxonomy)
        names = {}
        for node in (taxonomy[leaf] for leaf in np.flatnonzero(taxonomy.is_leaf)):
            name = node.path[-1] if uses[node.path[-1]] == 1 else " ".join(dict.fromkeys(node.path[-2:]))
            names[node.path] = [*node_texts(name, node.description), *node.examples]
        labels: list[Label] = [(path,) for path, texts in names.items() for _ in texts]
        return concatenate([self, Corpus([text for texts in names.values() for text in texts], labels)])


def concatenate(corpora: Iterable[Corpus]) -> Corpus:
    parts = list(corpora)
    columns: dict[str, Any] = {
        name: [item for part in parts for item in getattr(part, name)] for name in ("texts", *_BLANKS)
    }
    return Corpus(space=parts[0].space if parts else None, **columns)


def read_windows(table: Table, *, keep_blank: bool = False) -> Iterator[Corpus]:
    """A table's rows, a few at a time, with their labels as they are written."""
    keep_blank |= table.origin.unit == "position"
    rows = (pair for pair in table.rows_with_texts() if keep_blank or not is_blank(pair[0]))

    def read_column(window: list[tuple[Row, Any]], role: str) -> list[str]:
        return [fold_spelling(cell_text(table.cells(row, role))) for row, _ in window] if table.roles.get(role) else []

    for window in split_into_windows(rows, lambda pair: "".join(pair[1])):
        yield Corpus(
            [join_columns(cells) for _, cells in window],
            groups=[cell_text(table.cells(row, GROUP)) for row, _ in window],
            text_cells=[cells for _, cells in window],
            written_labels=[label_in(table.cells(row, LABEL)) for row, _ in window],
            origins=[table.origin] * len(window),
            lines=[row.line for row, _ in window],
            decided_by=read_column(window, DECIDED_BY),
            sampled_for=read_column(window, SAMPLED_FOR),
        )
