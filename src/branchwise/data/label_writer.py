"""Paths as the cells of a label, in a form that reads back as the same paths."""

from collections.abc import Iterable

from branchwise.data.label_reader import LabelReader
from branchwise.data.options import DataOptions
from branchwise.data.written_labels import WrittenLabel, label_in
from branchwise.labels.taxonomy import Label, Taxonomy, deepest, format_label
from branchwise.support.errors import InputError, quote
from branchwise.support.option_names import spell


class LabelWriter:
    def __init__(self, options: DataOptions, taxonomy: Taxonomy) -> None:
        self.options, self.taxonomy, self.reader = options, taxonomy, LabelReader(options, taxonomy)

    def is_by_id(self, cell: WrittenLabel) -> bool:
        """Whether its first path is written as an id, and not as names."""
        assert self.reader.finder
        written = self.reader.split_paths(cell)
        return bool(written and self.reader.finder.by_id(written[0][-1]))

    def writes_ids(self, cells: Iterable[WrittenLabel]) -> bool:
        """Whether new labels in a column with these cells should be ids: as its first label is, or if it has none."""
        first = next(filter(self.reader.split_paths, cells), None)
        return self.options.taxonomy_given if first is None else self.is_by_id(first)

    def cells(self, label: Label, by_id: bool) -> tuple[str, ...]:
        """One for a single label column, or else one for each level."""
        for cells in (self._written(label, by_id), self._written(label, not by_id)):
            read = self.reader.read(label_in(cells), "")
            if set(deepest(read.paths)) >= set(label):  # an id stands for all of a concept's paths
                return cells
        raise InputError(
            f"The label {quote(format_label(label), 200)} cannot be written so that it reads back. "
            f"Give one {spell('label_columns')} column, and a {spell('path_sep')} and {spell('multi_sep')} that no "
            "name holds."
        )

    def _written(self, label: Label, by_id: bool) -> tuple[str, ...]:
        def code(path: tuple[str, ...]) -> str | None:
            return self.taxonomy[self.taxonomy.index[path]].id if by_id and path in self.taxonomy.index else None

        if len(self.options.label) > 1:
            path = label[0] if label else ()
            return tuple(code(path[:depth]) or name for depth, name in enumerate(path, 1))
        marks = self.options.between_levels, self.options.between_paths
        levels, paths = (f" {mark} " if mark.strip() else mark for mark in marks)
        return (paths.join(dict.fromkeys(code(path) or levels.join(path) for path in label)),)
