"""Values from JSON, workbooks, Parquet and Python, as the text that a person would see."""

import datetime
import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

_FRACTIONS = (float, np.floating)
_SURROGATE = re.compile("[\ud800-\udfff]")

plain_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


class WrittenJson(str):
    """A value that is already JSON."""


class WrittenNumber(WrittenJson):
    """A JSON number, kept as it was written: 1.10 is not 1.1."""


def is_sequence(value: object) -> bool:
    return isinstance(value, list | tuple | np.ndarray)


def cell_text(value: Any) -> str:
    """Missing values are empty, whole numbers have no decimals, and a list of tokens is joined by spaces."""
    if isinstance(value, str):
        return str(value) if value.isascii() else _SURROGATE.sub("\ufffd", str(value))
    if isinstance(value, _FRACTIONS):
        return "" if math.isnan(value) else str(int(value) if float(value).is_integer() else value)
    if value is None or type(value).__name__ in {"NAType", "NaTType"}:  # pandas is not a dependency
        return ""
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if is_sequence(value):
        return " ".join(map(cell_text, value))
    return json_text(value) if isinstance(value, Mapping) else str(value)


def distinct_names(columns: Sequence[str]) -> list[str]:
    """For formats in which every column needs a name of its own."""
    names: dict[str, None] = {}
    for number, column in enumerate(columns, 1):
        name = column
        while not name or name in names or (name != column and name in columns):
            name = f"{name or 'column'}_{number}"
        names[name] = None
    return list(names)


def json_text(value: Any) -> str:
    """The value as JSON, with numbers as they were written."""
    if isinstance(value, str):
        return str(value) if isinstance(value, WrittenJson) else plain_json(cell_text(value))
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{json_text(str(key))}: {json_text(item)}" for key, item in value.items()) + "}"
    if is_sequence(value):
        return "[" + ", ".join(map(json_text, value)) + "]"
    if isinstance(value, float) and not math.isfinite(value):
        return "null"
    return plain_json(value if isinstance(value, int | float | None) else cell_text(value))


def join_columns(cells: Sequence[str]) -> str:
    """The one text that a model reads, in training and in prediction alike."""
    return cells[0] if len(cells) == 1 else " | ".join(filter(None, map(str.strip, cells)))
