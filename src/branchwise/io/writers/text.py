"""CSV, TSV and JSON Lines."""

import csv
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, TextIO

from branchwise.io.cells import cell_text, json_text
from branchwise.support.errors import format_count
from branchwise.support.progress import log
from branchwise.support.spelling import escape_controls

_FORMULA = re.compile(r"\s*(?![-+]?\d*[.,]?\d+([eE][-+]?\d+)?\s*$|[-+]\s*$)[-+=@]")  # but not a number, or a dash


def write_delimited(file: TextIO, delimiter: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """CSV cannot mark a cell as text, so one that a spreadsheet would run gets an apostrophe before it."""
    writer, on_terminal, guarded = csv.writer(file, delimiter=delimiter, lineterminator="\n"), file.isatty(), 0
    # The csv module quotes only the line ends that it writes itself.
    quoting_writer = csv.writer(file, delimiter=delimiter, lineterminator="\n", quoting=csv.QUOTE_ALL)
    for row in chain([columns], rows):
        cells = [cell_text(cell) for cell in row]
        for number, cell in enumerate(cells):
            if _FORMULA.match(cell):
                cells[number], guarded = f"'{cell}", guarded + 1
        if on_terminal:
            cells = [escape_controls(cell) for cell in cells]
        (quoting_writer if any("\r" in cell for cell in cells) else writer).writerow(cells)
    if guarded:
        log.warning(
            "Put an apostrophe before %s that a spreadsheet would run as a formula. "
            "JSON Lines, Parquet and xlsx keep every text as it is.",
            format_count(guarded, "cell"),
        )


def write_json_lines(file: TextIO, records: Iterable[dict[str, Any]]) -> None:
    for record in records:
        file.write(escape_controls(json_text(record)) + "\n")
