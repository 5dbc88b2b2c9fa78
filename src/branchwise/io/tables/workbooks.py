"""xlsx, xls and ods."""

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from branchwise.io.cells import cell_text
from branchwise.io.tables.origin import Origin
from branchwise.io.tables.table import HEADER_ROWS, Header, Row, Source, Table, body_rows, guess_header
from branchwise.support.errors import InputError, format_list, quote
from branchwise.support.option_names import spell
from branchwise.support.spelling import fold_spelling


def workbook_table(source: Source, header: Header) -> Table:
    try:
        with CalamineWorkbook.from_path(source.path) as workbook:
            names = workbook.sheet_names
            chosen = [
                name for name in names if source.sheet is None or fold_spelling(name) == fold_spelling(source.sheet)
            ]
            if not chosen:
                raise InputError(
                    f"{source} has no sheet {quote(source.sheet)}. Give {spell('sheet')} one of: {format_list(names)}."
                )
            sheet = workbook.get_sheet_by_name(chosen[0])
    except (CalamineError, OSError) as error:
        raise InputError(
            f"Cannot read {source} as a workbook: {error}. Save it again as xlsx, without a password."
        ) from error
    cells = [[cell_text(value) for value in row] for row in sheet.to_python(skip_empty_area=False)]
    for number, columns in enumerate(cells[:HEADER_ROWS], 1):
        if header.fits(columns):
            _fill_merged(sheet, cells, number)
            rows = (Row(line, row) for line, row in enumerate(cells[number:], number + 1))
            return Table(Origin(str(source), "row"), columns, body_rows(rows, columns))
    error_text = str(header.missing(str(source), guess_header(cells[:HEADER_ROWS])))
    others = f"\nThat is the sheet {quote(chosen[0])}; {spell('sheet')} chooses among: {format_list(names)}." * (
        len(names) > 1
    )
    raise InputError(error_text + others)


def _fill_merged(sheet: CalamineSheet, cells: list[list[str]], first_row: int) -> None:
    """A cell merged over several rows is stored in the first, and meant for them all."""
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in cells[top + 1 : bottom + 1] if top >= first_row else ():
            if left < len(row):
                row[left] = cells[top][left]
