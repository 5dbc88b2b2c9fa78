"""A whole table in memory, to be written again with other labels and more columns."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from branchwise.data.corpus import concatenate, read_windows
from branchwise.data.options import DataOptions
from branchwise.io.added_columns import choose_prefix, latest_name
from branchwise.io.cells import cell_text, distinct_names
from branchwise.io.tables.table import Table, column_number
from branchwise.io.writers.destination import Destination
from branchwise.support.progress import log
from branchwise.support.spelling import fold_spelling

Records = list[dict[str, Any]]


class Column(NamedTuple):
    """One value for each row. An existing column of this name is rewritten if it holds only `known_values`."""

    name: str
    kind: type
    values: Sequence[Any]
    known_values: Collection[str] = ()


class Sheet:
    """`corpus` has every row, blank ones too."""

    def __init__(self, table: Table, options: DataOptions) -> None:
        self._rows, self.options, self.origin = list(table.rows), options, table.origin
        self.columns = list(options.text[:1] if table.plain else table.columns)
        for row in self._rows:
            row.cells.extend([None] * (len(self.columns) - len(row.cells)))
        self._table = table
        self.corpus = concatenate(read_windows(self.table(), keep_blank=True))

    def __len__(self) -> int:
        return len(self._rows)

    def table(self) -> Table:
        return replace(self._table, rows=iter(self._rows))

    def has(self, name: str) -> bool:
        return fold_spelling(name) in map(fold_spelling, self.columns)

    def column(self, name: str) -> list[str]:
        """All empty when the table lacks it."""
        number = column_number(self.origin.name, self.columns, name) if self.has(name) else None
        return ["" if number is None else cell_text(row.cells[number]) for row in self._rows]

    def added_column(self, name: str) -> list[str]:
        """The latest column that `rewrite` added under this name."""
        return self.column(latest_name(name, self.columns))

    def rewrite(
        self,
        destination: Destination | None,
        labels: Mapping[int, Sequence[Any]],
        added: Sequence[Column],
        order: Iterable[int] | None = None,
    ) -> Records:
        """`labels` has, for the rows whose label changes, a cell for each label column or more."""
        columns, cells = list(self.columns), [list(row.cells) for row in self._rows]
        types = list(self._table.arrow_types or [str] * len(columns))

        def make_column(name: str, kind: type) -> int:
            if fold_spelling(name) not in map(fold_spelling, columns):
                columns.append(name)
                types.append(kind)
                for row in cells:
                    row.append(None)
            number = column_number(self.origin.name, columns, name)
            types[number] = kind
            return number

        names, depth = list(self.options.label), max(map(len, labels.values()), default=0)
        if deeper := [self._free_name(Column(f"level_{level + 1}", str, ())) for level in range(len(names), depth)]:
            log.warning("Some paths are deeper than the label columns, and go on in %s.", ", ".join(deeper))
        for level, name in enumerate(names + deeper if labels else ()):
            number = make_column(name, str)
            for row, label in labels.items():
                cells[row][number] = label[level] if level < len(label) else ""
        for column in added:
            number = make_column(self._free_name(column), column.kind)
            for row_cells, value in zip(cells, column.values, strict=True):
                row_cells[number] = value
        rows, keys = cells if order is None else [cells[row] for row in order], distinct_names(columns)
        records = [dict(zip(keys, row, strict=True)) for row in rows]
        if destination and destination.format == "jsonl":
            destination.write_records(records)
        elif destination:
            destination.write_table(columns, types, rows)
        return records

    def _free_name(self, column: Column) -> str:
        def is_taken(name: str) -> bool:
            return self.has(name) and not set(map(fold_spelling, self.column(name))) <= set(column.known_values)

        return choose_prefix(self.origin.name, [column.name], is_taken) + column.name
