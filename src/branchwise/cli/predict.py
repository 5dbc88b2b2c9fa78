"""`branchwise predict`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from branchwise.cli.data_flags import DataFlags, ModelArgument, with_data_flags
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
    form: Annotated[str | None, Option("--format", metavar="csv|tsv|jsonl", help="[default: by -o, or csv]")] = None,
    prefix: Annotated[str | None, Option(metavar="P", help="Put this before the added columns' names.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an existing output file.")] = False,
) -> None:
    """Give every row its path and confidence. The options about labels have no effect here."""
    from branchwise.data.tables.opening import open_table
    from branchwise.data.tables.table import Wanted
    from branchwise.data.writers.destination import Destination
    from branchwise.results import write_answers
    from branchwise.storage import load_model

    destination = Destination.checked(output, form, overwrite, data)
    parts = load_model(model, "auto")
    columns, source = flags.options(parts.options).text, flags.source(data)
    if source.is_stdin and sys.stdin.isatty():
        log.info("Type one text per line, then Ctrl-D.")
    table = open_table(source, Wanted([("--text", column) for column in columns]), or_plain=True)
    if table.plain:
        log.info("%s has no header with %s, so every line is one text.", source, ", ".join(columns))
    rows = write_answers(parts, table, columns, destination, top_k, prefix)
    if destination.path:
        log.info("Wrote %s to %s.", counted(rows, "row"), destination.path)
