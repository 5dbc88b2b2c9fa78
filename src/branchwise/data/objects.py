"""Python's lists, arrays, records and DataFrames as entries."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from branchwise.data.entries import Entries, Entry, Origin, join_columns, to_written_label
from branchwise.io.cells import cell_text
from branchwise.io.tables.table import RequiredColumns, column_number
from branchwise.support.errors import InputError
from branchwise.support.limits import refuse_long_text


def text_rows(texts: Any, columns: Sequence[str], name: str = "texts") -> list[tuple[str, ...]]:
    """Each row's text cells. Records and DataFrames are read by `columns`; a 2-D array gives all of its own."""
    if hasattr(texts, "columns"):
        names = list(texts.columns)
        cells = zip(*(texts[names[number]] for number in _numbers(name, names, columns)), strict=True)
        rows = [tuple(map(cell_text, row)) for row in cells]
    elif getattr(texts, "ndim", 1) == 2:
        rows = [tuple(map(cell_text, row)) for row in texts]
    else:
        rows = [_parts(item, columns, f"{name}, position {index}") for index, item in enumerate(_items(texts, name))]
    for index, parts in enumerate(rows):
        refuse_long_text(join_columns(parts), f"{name}, position {index}")
    return rows


def object_entries(texts: Any, labels: Any, groups: Any, columns: Sequence[str], name: str = "data") -> Entries:
    """A DataFrame or 2-D array of labels has one column per level."""
    rows = text_rows(texts, columns)
    if hasattr(labels, "columns") or getattr(labels, "ndim", 1) == 2:
        levels = [labels[column] for column in labels.columns] if hasattr(labels, "columns") else labels.T
        labels = zip(*levels, strict=True) if len(levels) > 1 else levels[0]
    written = [to_written_label(label) for label in _items(labels, "labels")]
    keys = [""] * len(rows) if groups is None else [cell_text(group) for group in _items(groups, "groups")]
    for kind, values in (("labels", written), ("groups", keys)):
        if len(values) != len(rows):
            raise InputError(f"There are {len(rows):,} texts but {len(values):,} {kind}. Give one for each text.")
    return Entries(Origin(name, "position"), map(Entry, range(len(rows)), rows, written, keys))


def _items(values: Any, name: str) -> Iterable[Any]:
    if isinstance(values, str | bytes | Mapping | set) or not isinstance(values, Iterable):
        raise InputError(f"{name} must be a list with one item per row, not a {type(values).__name__}. Put it in [ ].")
    return values


def _parts(item: Any, columns: Sequence[str], place: str) -> tuple[str, ...]:
    if isinstance(item, str):
        return (cell_text(item),)
    if hasattr(item, "_asdict"):
        item = item._asdict()
    elif getattr(getattr(item, "dtype", None), "names", None):  # a row of a NumPy record array
        item = dict(zip(item.dtype.names, item, strict=True))
    if not isinstance(item, Mapping):
        return (cell_text(item),)
    names = list(item)
    return tuple(cell_text(item[names[number]]) for number in _numbers(place, names, columns))


def _numbers(place: str, names: list[Any], columns: Sequence[str]) -> list[int]:
    present, wanted = list(map(str, names)), RequiredColumns([("text_columns", column) for column in columns])
    if not wanted.fits(present):
        raise wanted.missing(place, present)
    return [column_number(place, present, column) for column in columns]
