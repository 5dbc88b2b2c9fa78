"""CSV and TSV, separated by commas, semicolons or tabs; and plain text."""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from branchwise.io.tables.origin import Origin
from branchwise.io.tables.table import HEADER_ROWS, Header, Row, Table, body_rows, guess_header
from branchwise.support.errors import InputError, quote
from branchwise.support.limits import MAX_TEXT_BYTES
from branchwise.support.progress import log

_DELIMITERS = ",;\t"
_NO_DELIMITER = "\x1f"  # under a header of one column, a comma is part of the text


def delimited_table(name: str, lines: Iterator[str], header: Header, *, or_plain: bool = False) -> Table:
    """With `or_plain`, a file without the header is one text per line."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_TEXT_BYTES))
    top = list(islice(lines, HEADER_ROWS))
    for start in range(len(top)):
        fitting = [reading for reading in _readings(top[start:]) if header.fits(reading[0])]
        if not fitting:
            continue
        columns, delimiter, used = max(fitting, key=lambda reading: len(reading[0]))
        if or_plain and start and len(columns) == 1:
            break
        if any(line.strip(_DELIMITERS + " \r\n") for line in top[:start]):
            log.info("%s: the header is on line %d. The lines above it are not read.", name, start + 1)
        spaced = f"{delimiter} " in top[start]
        delimiter = delimiter if len(columns) > 1 else _NO_DELIMITER
        body = chain(top[start + used :], lines)
        rows = _rows(name, body, start + used + 1, len(columns), delimiter, spaced)
        return Table(Origin(name), columns, rows if len(columns) == 1 else body_rows(rows, columns))
    if or_plain:
        texts = (Row(number, [line.rstrip("\r\n")]) for number, line in enumerate(chain(top, lines), 1))
        return Table(Origin(name), ["text"], texts, plain=True)
    if not any(map(str.strip, top)):
        raise InputError(f"{name} is empty. It needs a header row, and rows under it.")
    delimiter = max(_DELIMITERS, key=lambda mark: sum(mark in line for line in top))
    raise header.missing(name, guess_header(reading[0] for line in top for reading in _readings([line], delimiter)))


def _readings(lines: list[str], delimiters: str = _DELIMITERS) -> Iterator[tuple[list[str], str, int]]:
    """The first record under each delimiter: its cells, the delimiter, and the number of lines that it takes."""
    for delimiter in delimiters:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        try:
            yield next(reader), delimiter, reader.line_num
        except csv.Error:
            continue


def _rows(name: str, lines: Iterable[str], line: int, width: int, delimiter: str, spaced: bool) -> Iterator[Row]:
    taken: list[str] = []  # the lines of the record being read

    def noted() -> Iterator[str]:
        for text in lines:
            taken.append(text)
            yield text

    reader = csv.reader(noted(), delimiter=delimiter, skipinitialspace=spaced, strict=True)
    widest = 0
    while True:
        line += len(taken)
        taken.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            cells = _read_unquoted(f"{name}, line {line}", taken, delimiter, width, error)
        if width > 1 and not any(map(str.strip, cells)):
            if len(cells) > 1:
                yield Row(line, [""] * width)
            continue
        widest = widest or max(width, len(cells))  # some programs end every row but the header with a delimiter
        if len(cells) > widest or any(map(str.strip, cells[width:])):
            raise InputError(
                f"{name}, line {line}: {len(cells)} cells, but the header has {width}. "
                f"Put double quotes around a cell that holds {quote(delimiter) if delimiter != chr(9) else 'a tab'}."
            )
        yield Row(line, cells[:width] + [""] * (width - len(cells)))


def _read_unquoted(place: str, taken: list[str], delimiter: str, width: int, error: csv.Error) -> list[str]:
    """A line that only begins with a quoted word, as in `"Best" saw`, read as it stands."""
    cells = taken[0].rstrip("\r\n").split(delimiter)
    if "field limit" in str(error):
        raise InputError(
            f"{place}: a cell is past the limit of 1 MiB of text in a row. "
            "Shorten it or, if a quote opens there, close it."
        )
    if len(taken) == 1 and len(cells) == width and all(cell.count('"') % 2 == 0 for cell in cells):
        return cells
    raise InputError(
        f"{place}: a cell opens with a double quote that is not closed at its end. "
        'Remove the quote, or put quotes around the cell and double those inside it: "12"" saw".'
    )
