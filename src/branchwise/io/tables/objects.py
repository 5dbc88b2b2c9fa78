"""Python's lists, arrays, records and DataFrames as tables."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import count
from typing import Any

from branchwise.io.cells import cell_text, join_columns
from branchwise.io.tables.origin import Origin
from branchwise.io.tables.table import GROUP, LABEL, TEXT, RequiredColumns, Row, Table, column_number
from branchwise.support.errors import InputError
from branchwise.support.limits import refuse_long_text


def text_rows(texts: Any, columns: Sequence[str], name: str = "texts") -> list[tuple[str, ...]]:
    """Each row's text cells. Records and DataFrames are read by `columns`; a 2-D array gives all of its own."""
    if hasattr(texts, "columns"):
        names = list(texts.columns)
        chosen = (texts[names[number]] for number in _numbers(name, names, columns))
        rows = [tuple(map(cell_text, row)) for row in zip(*chosen, strict=True)]
    elif getattr(texts, "ndim", 1) == 2:
        rows = [tuple(map(cell_text, row)) for row in texts]
    else:
        rows = [
            _text_cells(item, columns, f"{name}, position {index}") for index, item in enumerate(_items(texts, name))
        ]
    for index, cells in enumerate(rows):
        refuse_long_text(join_columns(cells), f"{name}, position {index}")
    return rows


def labelled_table(
    texts: Any, labels: Any, groups: Any, columns: Sequence[str], name: str, kept: Collection[str] = ()
) -> Table:
    """Texts, labels and groups that are given apart. A DataFrame or 2-D array of labels has one column per level.

    A DataFrame of texts brings along those of its columns that are to be `kept`.
    """
    rows = text_rows(texts, columns)
    if hasattr(labels, "columns") or getattr(labels, "ndim", 1) == 2:
        levels = [labels[column] for column in labels.columns] if hasattr(labels, "columns") else labels.T
        labels = zip(*levels, strict=True) if len(levels) > 1 else levels[0]
    others = {"label": list(_items(labels, "labels"))}
    others |= {} if groups is None else {"group": list(_items(groups, "groups"))}
    for kind, values in others.items():
        if len(values) != len(rows):
            raise InputError(f"There are {len(rows):,} texts but {len(values):,} {kind}s. Give one for each text.")
    others |= {
        key: list(texts[key]) for key in getattr(texts, "columns", ()) if str(key) in kept and key not in columns
    }
    width = len(columns)
    rows = [cells if len(cells) == width else (join_columns(cells), *[""] * (width - 1)) for cells in rows]
    table_rows = map(Row, count(), ([*cells, *rest] for cells, *rest in zip(rows, *others.values(), strict=True)))
    roles = {TEXT: range(width), LABEL: [width], GROUP: [width + 1] * (groups is not None)}
    return Table(Origin(name, "position"), [*columns, *others], table_rows, roles=roles)


def frame_table(data: Any, columns: Mapping[str, Sequence[str]], name: str) -> Table:
    """A DataFrame or records with all their columns, of which these are required. A string is a record's text."""
    if hasattr(data, "columns"):
        keys = list(data.columns)
        cells: Iterable[Any] = zip(*(data[key] for key in keys), strict=True)
    else:
        records = [_as_record(item) or {columns.get(TEXT, ["text"])[0]: item} for item in _items(data, name)]
        keys = list(dict.fromkeys(key for record in records for key in record))
        cells = (map(record.get, keys) for record in records)
    names, required = list(map(str, keys)), RequiredColumns(columns)
    if not required.fits(names):
        raise required.missing(name, names)
    return Table(Origin(name, "position"), names, map(Row, count(), map(list, cells))).with_roles(columns)


def _items(values: Any, name: str) -> Iterable[Any]:
    if isinstance(values, str | bytes | Mapping | set) or not isinstance(values, Iterable):
        raise InputError(f"{name} must be a list with one item per row, not a {type(values).__name__}. Put it in [ ].")
    return values


def _as_record(item: Any) -> Mapping[Any, Any] | None:
    if hasattr(item, "_asdict"):
        return item._asdict()
    if getattr(getattr(item, "dtype", None), "names", None):  # a row of a NumPy record array
        return dict(zip(item.dtype.names, item, strict=True))
    return item if isinstance(item, Mapping) else None


def _text_cells(item: Any, columns: Sequence[str], place: str) -> tuple[str, ...]:
    if isinstance(item, str) or (record := _as_record(item)) is None:
        return (cell_text(item),)
    names = list(record)
    return tuple(cell_text(record[names[number]]) for number in _numbers(place, names, columns))


def _numbers(place: str, names: list[Any], columns: Sequence[str]) -> list[int]:
    present, wanted = list(map(str, names)), RequiredColumns({TEXT: columns})
    if not wanted.fits(present):
        raise wanted.missing(place, present)
    return [column_number(place, present, column) for column in columns]
