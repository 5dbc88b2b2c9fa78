"""JSON Lines and JSON arrays."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from branchwise.io.cells import WrittenNumber
from branchwise.io.tables.lines import text_lines
from branchwise.io.tables.origin import Origin
from branchwise.io.tables.table import Header, Row, Source, Table
from branchwise.support.errors import InputError
from branchwise.support.spelling import fold_spelling

Records = Iterator[tuple[int, dict[str, Any]]]

_DECODER = json.JSONDecoder(parse_int=WrittenNumber, parse_float=WrittenNumber, parse_constant=lambda _: None)


def json_table(source: Source, lines: Iterator[str], header: Header) -> Table:
    """A file is read twice, first for the names of its fields. A stream's columns grow as new fields appear."""
    unit, records = _records(str(source), lines)
    columns: list[str] = []
    rows = _rows(records, columns)
    first = next(rows, None)
    if first is None:
        raise InputError(f"{source} has no records. Give one JSON object per line, or an array of objects.")
    if not source.is_stdin and source.path.is_file():
        for _ in rows:
            pass
        rows = _rows(_records(str(source), text_lines(source))[1], columns)
    else:
        rows = chain([first], rows)
    if not header.fits(columns):
        raise header.missing(str(source), columns)
    return Table(Origin(str(source), unit), columns, rows)


def _rows(records: Records, columns: list[str]) -> Iterator[Row]:
    """Adds new fields to `columns`. A field that is spelled in another case than before is the same column."""
    for number, record in records:
        for key in [key for key in record if key not in columns]:
            same = next(
                (known for known in columns if known not in record and fold_spelling(known) == fold_spelling(key)), None
            )
            if same is None:
                columns.append(key)
            else:
                record[same] = record[key]
        yield Row(number, [record.get(column) for column in columns])


def _records(name: str, lines: Iterator[str]) -> tuple[str, Records]:
    filled = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    start, first = next(filled, (0, ""))
    if first.lstrip().startswith("["):
        items = _parse_json(name, start, first + "".join(lines))
        return "record", _objects(name, "record", enumerate(items, 1))
    numbered = chain([(start, first)] if first else [], filled)
    return "line", _objects(
        name, "line", ((number, _parse_json(name, number, line.rstrip())) for number, line in numbered)
    )


def _parse_json(name: str, line: int, text: str) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {line + error.lineno - 1}: this is not JSON ({error.msg} at column {error.colno}). "
            "Give one object per line, or one array of objects."
        ) from error
    except RecursionError as error:
        raise InputError(f"{name}, line {line}: the JSON is nested too deeply. Give flat objects.") from error


def _objects(name: str, unit: str, values: Iterable[tuple[int, Any]]) -> Records:
    for number, value in values:
        if not isinstance(value, dict | str):
            raise InputError(f'{name}, {unit} {number}: this is not an object. Write it as {{"text": "..."}}.')
        yield number, value if isinstance(value, dict) else {"text": value}
