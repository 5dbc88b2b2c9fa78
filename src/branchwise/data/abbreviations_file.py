"""Reading a user's abbreviations."""

from collections.abc import Mapping
from typing import Any

from branchwise.data.abbreviations import Abbreviations, short_form_key
from branchwise.data.reader import DataReader
from branchwise.io.cells import cell_text
from branchwise.support.errors import InputError, quote
from branchwise.support.spelling import fold_spelling, tidy


def read_abbreviations(reader: DataReader, data: Any) -> Abbreviations:
    """From a table with the columns short and long, or from a dict."""
    if isinstance(data, Mapping):
        data = [{"short": short, "long": long} for short, long in data.items()]
    table = reader.open_table(data, {"": ["short", "long"]}, "abbreviations")
    entries: dict[tuple[str, ...], tuple[str, str, int]] = {}
    for row in table.rows:
        short, long = (tidy(cell_text(cell)) for cell in table.cells(row, ""))
        if bool(short) != bool(long):
            lacking = "long" if short else "short"
            raise InputError(
                f"{table.origin.at(row.line)}: the {lacking} form is empty. Fill it in, or remove the row."
            )
        if short:
            _, first_long, line = entries.setdefault(short_form_key(short), (short, long, row.line))
            if fold_spelling(first_long) != fold_spelling(long):
                raise InputError(
                    f"{table.origin.lines([line, row.line])}: {quote(short)} stands for both {quote(first_long)} and "
                    f"{quote(long)}. Keep one. Case does not tell short forms apart."
                )
    if not entries:
        raise InputError(f"{table.origin.name} has no abbreviations. Put them under the columns short and long.")
    return Abbreviations({short: long for short, long, _ in entries.values()})
