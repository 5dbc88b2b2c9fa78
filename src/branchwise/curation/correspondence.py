"""A publisher's table from the nodes of one edition to those of the next."""

from typing import Any

from branchwise.data.label_reader import LabelReader
from branchwise.data.reader import DataReader
from branchwise.data.written_labels import label_in
from branchwise.labels.spellings import fold_path
from branchwise.labels.taxonomy import NodePath, format_path
from branchwise.support.errors import InputError, quote
from branchwise.support.option_names import spell


class Correspondence:
    """`old` and `new` read labels in the two editions. Without the old taxonomy, old labels match as written."""

    def __init__(
        self, mapping: Any, encoding: str | None, columns: tuple[str, str], old: LabelReader, new: LabelReader
    ) -> None:
        table = DataReader(encoding=encoding).open_table(mapping, {"old": columns[:1], "new": columns[1:]}, "mapping")
        # An old node's successors. Each is one concept, which has several paths if it has several parents.
        self._successors: dict[NodePath, dict[tuple[NodePath, ...], None]] = {}
        for row in table.rows:
            place = table.origin.at(row.line)
            before, after = (label_in(table.cells(row, role)) for role in ("old", "new"))
            readings = new.read_each_path(after, place)
            if unknown := [path for reading in readings for path in reading.unknown]:
                guess = new.finder and new.finder.nearest(unknown[0])
                raise InputError(
                    f"{place}: {quote(format_path(unknown[0]), 200)} is not in the new taxonomy"
                    f"{f'; the nearest is {quote(guess, 200)}' if guess else ''}.\n"
                    f"Mend that cell, or check {spell('taxonomy')}, and that {spell('old')} and {spell('new')} are "
                    "the right way round."
                )
            for path in old.read(before, place).paths:
                self._successors.setdefault(fold_path(path), {}).update(
                    dict.fromkeys(reading.paths for reading in readings)
                )
        if not self._successors:
            raise InputError(
                f"{table.origin.name} has no rows under {quote(columns[0])}. Check the file and {spell('old')}."
            )
        self.has_paths = any(len(path) > 1 for path in self._successors)

    def successors(self, path: NodePath) -> list[tuple[NodePath, ...]] | None:
        """None when the table does not list the node, and empty when it ends without a successor."""
        successors = self._successors.get(fold_path(path))
        return None if successors is None else list(successors)
