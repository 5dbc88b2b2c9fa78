"""`branchwise evaluate`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

import branchwise
from branchwise.cli.data_flags import DataArgument, JsonFlag, MaxError, ModelArgument, with_data_flags
from branchwise.cli.terminal import print_result
from branchwise.evaluation.summary import format_figures


@with_data_flags
def evaluate(
    reading: dict[str, Any],
    model: ModelArgument,
    data: DataArgument,
    max_error: MaxError = None,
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
    if baseline and figures["baseline"]["verdict"] == "worse":
        raise Exit(3)
