"""A table, where it comes from, and how its header is recognised."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from branchwise.io.cells import cell_text, join_columns
from branchwise.io.tables.origin import Origin
from branchwise.support.errors import InputError, format_list, nearest, quote
from branchwise.support.limits import refuse_long_text
from branchwise.support.option_names import spell
from branchwise.support.spelling import fold_spelling

HEADER_ROWS = 50  # how far down a header may be
TEXT, LABEL, GROUP = "text_columns", "label_columns", "group_column"


@dataclass(frozen=True)
class Source:
    """A file, or "-" for standard input, with the options that belong to that file alone."""

    path: Path
    encoding: str | None = None
    sheet: str | None = None

    @property
    def is_stdin(self) -> bool:
        return str(self.path) == "-"

    def __str__(self) -> str:
        return "standard input" if self.is_stdin else str(self.path)


class Row(NamedTuple):
    line: int
    cells: list[Any]


@dataclass(frozen=True)
class Table:
    """`rows` is read once. A `plain` table is one text per line. `roles` has the column numbers of each option."""

    origin: Origin
    columns: list[str]
    rows: Iterator[Row]
    plain: bool = False
    arrow_types: Sequence[Any] = ()  # of a Parquet file's columns
    roles: Mapping[str, Sequence[int]] = field(default_factory=dict)

    def with_roles(self, columns: Mapping[str, Sequence[str]]) -> "Table":
        """A column that the table lacks is passed over."""
        present = set() if self.plain else set(map(fold_spelling, self.columns))
        roles = {
            role: [
                column_number(self.origin.name, self.columns, name) for name in names if fold_spelling(name) in present
            ]
            for role, names in columns.items()
        }
        return replace(self, roles={**self.roles, **roles, **({TEXT: [0]} if self.plain else {})})

    def without_columns(self, numbers: Collection[int]) -> "Table":
        """None of them may have a role."""
        kept = [number for number in range(len(self.columns)) if number not in numbers]
        return replace(
            self,
            columns=[self.columns[number] for number in kept],
            rows=(Row(row.line, [cell for n, cell in enumerate(row.cells) if n not in numbers]) for row in self.rows),
            arrow_types=self.arrow_types and [self.arrow_types[number] for number in kept],
            roles={role: list(map(kept.index, columns)) for role, columns in self.roles.items()},
        )

    def cells(self, row: Row, role: str) -> list[Any]:
        return [row.cells[number] for number in self.roles.get(role, ())]

    def rows_with_texts(self) -> Iterator[tuple[Row, tuple[str, ...]]]:
        numbers = self.roles[TEXT]
        for row in self.rows:
            cells = tuple([cell_text(row.cells[number]) for number in numbers])
            refuse_long_text(join_columns(cells), self.origin.at(row.line))
            yield row, cells


class Header(Protocol):
    def fits(self, columns: Sequence[str]) -> bool: ...

    def missing(self, name: str, columns: Sequence[str]) -> InputError:
        """The error for a file in which no row fits. `columns` is the likeliest header."""


@dataclass(frozen=True)
class RequiredColumns:
    """A header with these columns, in any letter case. They are listed by the option that names them."""

    by_option: Mapping[str, Sequence[str]]

    def fits(self, columns: Sequence[str]) -> bool:
        return not self._lacking(columns)

    def missing(self, name: str, columns: Sequence[str]) -> InputError:
        option, column = self._lacking(columns)[0]
        guess = nearest(column, columns)
        if not option:  # the name is fixed
            return InputError(
                f"{name} has no column {quote(column)}. Its columns are: {column_list(columns)}. Rename one."
            )
        return InputError(
            f"{name} has no column {quote(column)}. Its columns are: {column_list(columns)}.\n"
            + (
                f"Did you mean {spell(option)} {quote(guess)}?"
                if guess
                else f"Name the right one with {spell(option)}."
            )
        )

    def _lacking(self, columns: Sequence[str]) -> list[tuple[str, str]]:
        present = set(map(fold_spelling, columns))
        pairs = ((option, name) for option, names in self.by_option.items() for name in names)
        return [(option, name) for option, name in pairs if fold_spelling(name) not in present]


def column_list(columns: Sequence[str]) -> str:
    return format_list([column[:60] for column in columns if column.strip()], 30) or "none"


def column_number(name: str, columns: Sequence[str], column: str) -> int:
    """The column with exactly this name, or else the one that differs only in case or spacing."""
    matches = [number for number, header in enumerate(columns) if header == column]
    matches = matches or [
        number for number, header in enumerate(columns) if fold_spelling(header) == fold_spelling(column)
    ]
    if len(matches) > 1:
        places = format_list([number + 1 for number in matches])
        raise InputError(f"{name} has several columns named {quote(column)} (columns {places}). Rename all but one.")
    return matches[0]


def guess_header(rows: Iterable[Sequence[str]]) -> Sequence[str]:
    """The first row that is as full as most rows are."""
    by_width: dict[int, list[Sequence[str]]] = {}
    for row in rows:
        if width := sum(bool(cell.strip()) for cell in row):
            by_width.setdefault(width, []).append(row)
    return max(by_width.items(), key=lambda item: (item[0] > 1, len(item[1]), item[0]), default=(0, [[]]))[1][0]


def is_blank(row: Row) -> bool:
    return not any(map(str.strip, map(cell_text, row.cells)))


def body_rows(rows: Iterable[Row], columns: list[str]) -> Iterator[Row]:
    """Without the empty rows at the end, and the copies of the header that joining files leaves."""
    blanks: list[int] = []
    for row in rows:
        if is_blank(row):
            blanks.append(row.line)
        elif (
            len(columns) == 1
            or row.cells[1:] != columns[1:]
            or fold_spelling(row.cells[0]) != fold_spelling(columns[0])
        ):
            yield from (Row(line, [""] * len(columns)) for line in blanks)
            blanks.clear()
            yield row
