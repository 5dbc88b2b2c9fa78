"""Which reader a file gets."""

import re
from collections.abc import Mapping, Sequence
from itertools import chain

from branchwise.io.tables.delimited import delimited_table
from branchwise.io.tables.json_records import json_table
from branchwise.io.tables.lines import text_lines
from branchwise.io.tables.table import Header, RequiredColumns, Source, Table
from branchwise.support.errors import InputError

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}

_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"|\s*\[\s*$')


def require_file(source: Source) -> None:
    if not source.is_stdin and (source.path.is_dir() or not source.path.exists()):
        problem = "is a folder, not a file" if source.path.is_dir() else "does not exist"
        raise InputError(f"{source} {problem}. Check the path.")


def open_table(source: Source, header: Header, *, or_plain: bool = False) -> Table:
    """With `or_plain`, a file that has no table's extension and lacks the header is one text per line."""
    require_file(source)
    suffix = source.path.suffix.lower()
    if suffix in WORKBOOKS:
        from branchwise.io.tables.workbooks import workbook_table

        return workbook_table(source, header)
    if suffix == ".parquet":
        from branchwise.io.tables.parquet import parquet_table  # pyarrow is slow to import

        return parquet_table(source, header)
    rest = text_lines(source)
    first = next(rest, "")
    lines, is_csv = chain([first] if first else [], rest), suffix in {".csv", ".tsv"}
    if suffix in {".json", ".jsonl", ".ndjson"} or (not is_csv and _JSON_START.match(first)):
        return json_table(source, lines, header)
    return delimited_table(str(source), lines, header, or_plain=or_plain and not is_csv)


def open_columns(source: Source, columns: Mapping[str, Sequence[str]], *, or_plain: bool = False) -> Table:
    """A table that must have these columns, each in the role of the option that names it."""
    return open_table(source, RequiredColumns(columns), or_plain=or_plain).with_roles(columns)
