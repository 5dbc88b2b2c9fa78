"""A publisher's table from the nodes of one edition to those of the next."""

from branchwise.data.entries import Origin, to_written_label
from branchwise.data.label_reader import LabelReader
from branchwise.io.tables.opening import open_table
from branchwise.io.tables.table import RequiredColumns, Source, column_number
from branchwise.labels.spellings import fold_path
from branchwise.labels.taxonomy import NodePath, format_path
from branchwise.support.errors import InputError, quote


class Correspondence:
    """`old` and `new` read labels in the two editions. Without the old taxonomy, old labels match as written."""

    def __init__(self, source: Source, columns: tuple[str, str], old: LabelReader, new: LabelReader) -> None:
        table = open_table(source, RequiredColumns(list(zip(("--old", "--new"), columns, strict=True))))
        origin, numbers = Origin(table.name, table.unit), [column_number(table.name, table.columns, c) for c in columns]
        # An old node's successors. Each is one concept, which has several paths if it has several parents.
        self._successors: dict[NodePath, dict[tuple[NodePath, ...], None]] = {}
        for row in table.rows:
            place, (before, after) = origin.at(row.line), (to_written_label(row.cells[number]) for number in numbers)
            found = new.read_each_path(after, place)
            if unknown := [path for reading in found for path in reading.unknown]:
                guess = new.finder and new.finder.nearest(unknown[0])
                raise InputError(
                    f"{place}: {quote(format_path(unknown[0]), 200)} is not in the new taxonomy"
                    f"{f'; the nearest is {quote(guess, 200)}' if guess else ''}.\n"
                    "Mend that cell, or check --taxonomy, and that --old and --new are the right way round."
                )
            for path in old.read(before, place).paths:
                self._successors.setdefault(fold_path(path), {}).update(dict.fromkeys(one.paths for one in found))
        if not self._successors:
            raise InputError(f"{source} has no rows under {quote(columns[0])}. Check the file and --old.")
        self.has_paths = any(len(path) > 1 for path in self._successors)

    def successors(self, path: NodePath) -> list[tuple[NodePath, ...]] | None:
        """None when the table does not list the node, and empty when it ends without a successor."""
        found = self._successors.get(fold_path(path))
        return None if found is None else list(found)
