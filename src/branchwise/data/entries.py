"""Rows reduced to what was written in their text, label and group columns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from branchwise.data.options import DataOptions
from branchwise.io.cells import cell_text, is_sequence
from branchwise.io.tables.opening import open_table
from branchwise.io.tables.table import RequiredColumns, Row, Source, Table, column_number, is_blank
from branchwise.support.errors import format_count, format_list
from branchwise.support.limits import refuse_long_text

COLUMN_JOINT = " | "


class Levels(tuple[str, ...]):
    """One path, already divided into its levels."""

    __slots__ = ()


class LabelList(tuple[str | Levels, ...]):
    """A list in one cell: paths, ids or bare names."""

    __slots__ = ()


WrittenLabel = str | Levels | LabelList


class Entry(NamedTuple):
    line: int
    parts: tuple[str, ...]  # one per text column
    label: WrittenLabel
    group: str = ""


@dataclass(frozen=True)
class Origin:
    """Where entries come from, for messages."""

    name: str
    unit: str = "line"

    def at(self, line: int) -> str:
        return f"{self.name}, {self.unit} {line}"

    def lines(self, lines: Sequence[int], count: int | None = None) -> str:
        """`count` is the whole number, when `lines` holds only the first."""
        more = "" if count is None or count <= len(lines) else f" and more, {format_count(count, self.unit)} in all"
        return f"{self.name}, {self.unit}{'s' * (len(lines) > 1)} {format_list(lines)}{more}"


@dataclass(frozen=True)
class Entries:
    origin: Origin
    rows: Iterable[Entry]


def join_columns(parts: Sequence[str]) -> str:
    """The one text that a model reads, in training and in prediction alike."""
    return parts[0] if len(parts) == 1 else COLUMN_JOINT.join(filter(None, map(str.strip, parts)))


def to_written_label(value: Any) -> WrittenLabel:
    """A tuple is one path. A list is several, and a list inside it is one path."""
    if isinstance(value, tuple):
        return Levels(map(cell_text, value))
    if is_sequence(value):
        return LabelList(Levels(map(cell_text, item)) if is_sequence(item) else cell_text(item) for item in value)
    return cell_text(value)


def label_in(cells: Sequence[Any], options: DataOptions) -> WrittenLabel:
    """One label column holds a whole label, and several hold a level each."""
    return to_written_label(cells[0] if len(options.label) == 1 else tuple(cells))


def text_parts(table: Table, text_columns: Sequence[str]) -> Iterator[tuple[Row, tuple[str, ...]]]:
    """Each row with its text cells."""
    numbers = [0] if table.plain else [column_number(table.name, table.columns, column) for column in text_columns]
    origin = Origin(table.name, table.unit)
    for row in table.rows:
        parts = tuple([cell_text(row.cells[number]) for number in numbers])
        refuse_long_text(join_columns(parts), origin.at(row.line))
        yield row, parts


def read_entries(source: Source, options: DataOptions) -> Entries:
    named = {"--text": options.text, "--label": options.label, "--group": [options.group] if options.group else []}
    table = open_table(
        source, RequiredColumns([(option, column) for option, columns in named.items() for column in columns])
    )
    labels, groups = (
        [column_number(table.name, table.columns, column) for column in named[option]]
        for option in ("--label", "--group")
    )

    def entry(row: Row, parts: tuple[str, ...]) -> Entry:
        label = label_in([row.cells[number] for number in labels], options)
        return Entry(row.line, parts, label, cell_text(row.cells[groups[0]]) if groups else "")

    entries = (entry(row, parts) for row, parts in text_parts(table, options.text) if not is_blank(row))
    return Entries(Origin(table.name, table.unit), entries)
