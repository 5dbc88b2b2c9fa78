"""`branchwise predict`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from branchwise.cli.data_flags import MaxError, ModelArgument, OverwriteFile, with_data_flags


@with_data_flags
def predict(
    reading: dict[str, Any],
    model: ModelArgument,
    data: Annotated[
        Path, Argument(help="A table, a folder of them, or one text per line; - is standard input.")
    ] = Path("-"),
    output: Annotated[
        Path | None,
        Option("-o", "--output", metavar="FILE", help=".csv, .tsv, .jsonl, .parquet or .xlsx; or a folder."),
    ] = None,
    top_k: Annotated[int | None, Option(metavar="K", min=1, help="Also give the next K - 1 alternatives.")] = None,
    max_error: MaxError = None,
    under: Annotated[str | None, Option(metavar="COL", help="Answer below the path or id in this column.")] = None,
    form: Annotated[str | None, Option("--format", metavar="csv|tsv|jsonl", help="[default: by -o, or csv]")] = None,
    prefix: Annotated[str | None, Option(metavar="P", help="Put this before the added columns' names.")] = None,
    engine: Annotated[str, Option(metavar="local|ray", help="ray shares out a folder's files.")] = "local",
    overwrite: OverwriteFile = False,
) -> None:
    """Give every row its path and confidence. The options about labels have no effect here."""
    from branchwise.data.reader import DataReader
    from branchwise.prediction.file_tasks import FileOptions
    from branchwise.prediction.files import predict_files

    options = FileOptions(DataReader(**reading), top_k, max_error, under, prefix)
    predict_files(model, data, output, options, form, engine, overwrite)
