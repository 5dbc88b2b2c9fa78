"""`branchwise predict`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from branchwise.cli.data_flags import DataFlags, MaxError, ModelArgument, OverwriteFile, with_data_flags
from branchwise.support.errors import InputError, format_count, quote
from branchwise.support.progress import log


@with_data_flags
def predict(
    flags: DataFlags,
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
    from branchwise.bundle.folder import load_model
    from branchwise.prediction.files import Question, plan_tasks

    if engine not in {"local", "ray"}:
        raise InputError(f"There is no --engine {quote(engine)}. Choose local or ray.")
    tasks = plan_tasks(data, output, form, overwrite)
    question = Question(tuple(flags.text or ()), flags.encoding, flags.sheet, top_k, max_error, under, prefix)
    parts = load_model(model, "auto")
    asking = question.asking(parts)
    if engine == "ray":
        from branchwise.prediction.ray_engine import answer_on_ray

        del parts
        rows = answer_on_ray(model, question, tasks)
    else:
        if flags.source(data).is_stdin and sys.stdin.isatty():
            log.info("Type one text per line, then Ctrl-D.")
        rows = sum(question.answer(parts, asking, task) for task in tasks)
    if tasks[0].destination.path:
        log.info("Wrote %s to %s.", format_count(rows, "row"), output)
