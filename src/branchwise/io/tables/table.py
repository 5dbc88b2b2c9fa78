"""A table, where it comes from, and how its header is recognised."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from branchwise.io.cells import cell_text
from branchwise.support.errors import InputError, format_list, nearest, quote
from branchwise.support.spelling import fold_spelling

HEADER_ROWS = 50  # how far down a header may be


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
    """`rows` is read once. `unit` is what a row's number counts. A `plain` table is one text per line."""

    name: str
    columns: list[str]
    rows: Iterator[Row]
    unit: str = "line"
    plain: bool = False
    arrow_types: Sequence[Any] = ()  # of a Parquet file's columns


class Header(Protocol):
    def fits(self, columns: Sequence[str]) -> bool: ...

    def missing(self, name: str, columns: Sequence[str]) -> InputError:
        """The error for a file in which no row fits. `columns` is the likeliest header."""


@dataclass(frozen=True)
class RequiredColumns:
    """A header with these columns, in any letter case. Each comes with the option that names it."""

    columns: Sequence[tuple[str, str]]

    def fits(self, columns: Sequence[str]) -> bool:
        return set(map(fold_spelling, columns)).issuperset(fold_spelling(column) for _, column in self.columns)

    def missing(self, name: str, columns: Sequence[str]) -> InputError:
        present = set(map(fold_spelling, columns))
        option, column = next(pair for pair in self.columns if fold_spelling(pair[1]) not in present)
        guess = nearest(column, columns)
        return InputError(
            f"{name} has no column {quote(column)}. Its columns are: {column_list(columns)}.\n"
            + (f"Did you mean {option} {quote(guess)}?" if guess else f"Name the right one with {option}.")
        )


def column_list(columns: Sequence[str]) -> str:
    return format_list([column[:60] for column in columns if column.strip()], 30) or "none"


def column_number(name: str, columns: Sequence[str], column: str) -> int:
    """The column with exactly this name, or else the one that differs only in case or spacing."""
    found = [number for number, one in enumerate(columns) if one == column]
    found = found or [number for number, one in enumerate(columns) if fold_spelling(one) == fold_spelling(column)]
    if len(found) > 1:
        places = format_list([number + 1 for number in found])
        raise InputError(f"{name} has several columns named {quote(column)} (columns {places}). Rename all but one.")
    return found[0]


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
