"""`branchwise predict`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from branchwise.cli.data_flags import DataFlags, MaxError, ModelArgument, with_data_flags
from branchwise.errors import counted
from branchwise.progress import log


@with_data_flags
def predict(
    flags: DataFlags,
    model: ModelArgument,
    data: Annotated[Path, Argument(help="A table, or one text per line; - is standard input.")] = Path("-"),
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="FILE", help=".csv, .tsv, .jsonl, .parquet or .xlsx.")
    ] = None,
    top_k: Annotated[int | None, Option(metavar="K", min=1, help="Also give the next K - 1 alternatives.")] = None,
    max_error: MaxError = None,
    under: Annotated[str | None, Option(metavar="COL", help="Answer below the path or id in this column.")] = None,
    form: Annotated[str | None, Option("--format", metavar="csv|tsv|jsonl", help="[default: by -o, or csv]")] = None,
    prefix: Annotated[str | None, Option(metavar="P", help="Put this before the added columns' names.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an existing output file.")] = False,
) -> None:
    """Give every row its path and confidence. The options about labels have no effect here."""
    from branchwise.answering import Asking
    from branchwise.data.tables.opening import open_table
    from branchwise.data.tables.table import Wanted
    from branchwise.data.writers.destination import Destination
    from branchwise.results import write_answers
    from branchwise.storage import load_model

    destination = Destination.checked(output, form, overwrite, data)
    parts = load_model(model, "auto")
    asking = Asking.checked(parts, top_k=top_k, max_error=max_error, under=bool(under))
    columns, source = flags.options(parts.options).text, flags.source(data)
    if source.is_stdin and sys.stdin.isatty():
        log.info("Type one text per line, then Ctrl-D.")
    wanted = [("--text", column) for column in columns] + ([("--under", under)] if under else [])
    table = open_table(source, Wanted(wanted), or_plain=not under)
    if table.plain:
        log.info("%s has no header with %s, so every line is one text.", source, ", ".join(columns))
    rows = write_answers(parts, table, columns, destination, asking, under, prefix)
    if destination.path:
        log.info("Wrote %s to %s.", counted(rows, "row"), destination.path)
