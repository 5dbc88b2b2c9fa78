"""`branchwise evaluate`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

import branchwise
from branchwise.cli.data_flags import DataArgument, JsonFlag, MaxError, ModelArgument, with_data_flags
from branchwise.cli.terminal import print_result
from branchwise.evaluation.summary import format_figures
from branchwise.support.errors import InputError


@with_data_flags
def evaluate(
    reading: dict[str, Any],
    model: ModelArgument,
    data: DataArgument,
    max_error: MaxError = None,
    strict: Annotated[bool, Option("--strict", help="Exit 3 unless the verdict on --max-error is kept.")] = False,
    threshold: Annotated[
        float | None, Option(metavar="0.5", help="Predict every node above this probability, as papers do.")
    ] = None,
    baseline: Annotated[
        Path | None, Option(metavar="MODEL", help="Compare with this model, and exit 3 if clearly worse than it.")
    ] = None,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Also write a page with charts.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an existing report.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Score a model on labelled rows."""
    if strict and max_error is None:
        raise InputError("--strict is about the verdict on an error rate. Give --max-error too.")
    figures = branchwise.load(model).evaluate(
        data,
        max_error=max_error,
        threshold=threshold,
        baseline=branchwise.load(baseline) if baseline else None,
        report=report,
        overwrite=overwrite,
        **reading,
    )
    print_result(figures, as_json, format_figures)
    if (baseline and figures["baseline"]["verdict"] == "worse") or (strict and figures["verdict"] != "kept"):
        raise Exit(3)
