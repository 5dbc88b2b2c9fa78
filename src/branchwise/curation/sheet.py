"""A whole table in memory, to be written again with other labels and more columns."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from branchwise.data.entries import Entries, Entry, Origin, join_columns, label_in, text_parts
from branchwise.data.options import DataOptions
from branchwise.io.cells import cell_text, distinct_names
from branchwise.io.tables.opening import open_table
from branchwise.io.tables.table import RequiredColumns, Source, column_number
from branchwise.io.writers.destination import Destination
from branchwise.support.errors import quote
from branchwise.support.progress import log
from branchwise.support.spelling import fold_spelling

_PREFIX = "branchwise_"


class Column(NamedTuple):
    """One value for each row. An existing column of this name is rewritten if it holds only `own_values`."""

    name: str
    kind: type
    values: Sequence[Any]
    own_values: Collection[str] = ()


class Sheet:
    """Without `labelled`, the label columns may be missing. `entries` has one for every row, blank ones too."""

    def __init__(self, source: Source, options: DataOptions, *, labelled: bool = True) -> None:
        wanted = [("--text", name) for name in options.text]
        wanted += [("--label", name) for name in options.label if labelled]
        wanted += [("--group", options.group)] if options.group else []
        table = open_table(source, RequiredColumns(wanted), or_plain=not labelled)
        rows = list(text_parts(table, options.text))
        self.options, self.origin = options, Origin(table.name, table.unit)
        self.columns = list(options.text[:1] if table.plain else table.columns)
        self._types = list(table.arrow_types or [str] * len(self.columns))
        self._cells = [row.cells + [None] * (len(self.columns) - len(row.cells)) for row, _ in rows]
        labels = [self.column(name) for name in options.label]
        groups = self.column(options.group) if options.group else [""] * len(rows)
        self.entries = [
            Entry(row.line, parts, label_in(label, options), cell_text(group))
            for (row, parts), group, *label in zip(rows, groups, *labels, strict=True)
        ]
        self.texts = [join_columns(entry.parts) for entry in self.entries]

    def __len__(self) -> int:
        return len(self.entries)

    def as_entries(self) -> Entries:
        return Entries(self.origin, self.entries)

    def has(self, name: str) -> bool:
        return fold_spelling(name) in map(fold_spelling, self.columns)

    def column(self, name: str) -> list[Any]:
        """All None when the table lacks it."""
        number = column_number(self.origin.name, self.columns, name) if self.has(name) else None
        return [None if number is None else cells[number] for cells in self._cells]

    def added_column(self, name: str) -> list[str]:
        """The latest column that `write` added under this name."""
        while self.has(_PREFIX + name):
            name = _PREFIX + name
        return list(map(cell_text, self.column(name)))

    def write(
        self,
        destination: Destination,
        labels: Mapping[int, Sequence[Any]],
        added: Sequence[Column],
        order: Iterable[int] | None = None,
    ) -> None:
        """`labels` has, for the rows whose label changes, a cell for each label column or more."""
        columns, types, cells = list(self.columns), list(self._types), [list(row) for row in self._cells]

        def place(name: str, kind: type) -> int:
            if fold_spelling(name) not in map(fold_spelling, columns):
                columns.append(name)
                types.append(kind)
                for row in cells:
                    row.append(None)
            number = column_number(self.origin.name, columns, name)
            types[number] = kind
            return number

        names = list(self.options.label)
        deepest = max(map(len, labels.values()), default=0)
        if deeper := [self._free(Column(f"level_{depth + 1}", str, ())) for depth in range(len(names), deepest)]:
            log.warning("Some paths are deeper than the label columns, and go on in %s.", ", ".join(deeper))
        for depth, name in enumerate(names + deeper):
            if labels or not self.has(name):
                number = place(name, str)
                for row, label in labels.items():
                    cells[row][number] = label[depth] if depth < len(label) else ""
        for column in added:
            number = place(self._free(column), column.kind)
            for own, value in zip(cells, column.values, strict=True):
                own[number] = value
        rows = cells if order is None else [cells[row] for row in order]
        if destination.format == "jsonl":
            keys = distinct_names(columns)
            destination.write_records(dict(zip(keys, row, strict=True)) for row in rows)
        else:
            destination.write_table(columns, types, rows)

    def _free(self, column: Column) -> str:
        name = column.name
        while self.has(name) and not {*map(cell_text, self.column(name))} <= {*column.own_values}:
            name = _PREFIX + name
        if name != column.name:
            log.warning("%s already has %s, so the added column is %s.", self.origin.name, quote(column.name), name)
        return name
