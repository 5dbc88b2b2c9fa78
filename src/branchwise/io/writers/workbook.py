"""xlsx, in which every cell but a confidence is typed as text."""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from branchwise.io.cells import cell_text
from branchwise.support.errors import InputError


def write_workbook(path: Path, columns: Sequence[str], types: Sequence[Any], rows: Iterable[Sequence[Any]]) -> None:
    try:
        with Workbook(path, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True}) as workbook:
            sheet = workbook.add_worksheet("predictions")
            sheet.freeze_panes(1, 0)
            for row, cells in enumerate(chain([columns], rows)):
                for column, (kind, cell) in enumerate(zip(types, cells, strict=True)):
                    if _write_cell(sheet, row, column, cell if kind is float and row and cell else cell_text(cell)):
                        raise InputError(
                            f"Row {row + 1:,}, column {column + 1} of the output is past a workbook's limits: "
                            "1,048,576 rows, 16,384 columns, and 32,767 characters in a cell. Write .csv or .parquet."
                        )
    except FileCreateError as error:
        raise OSError(str(error)) from error


def _write_cell(sheet: Any, row: int, column: int, cell: str | float) -> int:
    """XlsxWriter's status: 0 when the cell was written whole."""
    if isinstance(cell, float):
        return int(sheet.write_number(row, column, cell))
    if cell.startswith("<r>") and cell.endswith("</r>"):  # write_string would pass this through as XML
        return int(sheet.write_rich_string(row, column, cell[0], cell[1], cell[2:]))
    return int(sheet.write_string(row, column, cell)) if cell else 0
