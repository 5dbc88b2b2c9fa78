"""Prediction from files to files, on one machine or many."""

import sys
from pathlib import Path

from branchwise.io.tables.table import Source
from branchwise.prediction.file_tasks import FileOptions, FilePredictor, plan_tasks
from branchwise.support.errors import InputError, format_count, quote
from branchwise.support.option_names import spell
from branchwise.support.progress import log


def predict_files(
    model: Path, data: Path, output: Path | None, options: FileOptions, form: str | None, engine: str, overwrite: bool
) -> None:
    if engine not in {"local", "ray"}:
        raise InputError(f"There is no {spell('engine')} {quote(engine)}. Choose local or ray.")
    tasks, predictor = plan_tasks(data, output, form, overwrite), FilePredictor(model, options)
    if engine == "ray":
        from branchwise.prediction.ray_engine import predict_on_ray

        del predictor  # it has shown that the model and the options are sound
        rows = predict_on_ray(model, options, tasks)
    else:
        if Source(data).is_stdin and sys.stdin.isatty():
            log.info("Type one text per line, then Ctrl-D.")
        rows = sum(map(predictor.run, tasks))
    if tasks[0].destination.path:
        log.info("Wrote %s to %s.", format_count(rows, "row"), output)
