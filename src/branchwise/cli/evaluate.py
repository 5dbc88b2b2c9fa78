"""`branchwise evaluate`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from branchwise.atomic import check_new_file, replacing
from branchwise.cli.data_flags import DataArgument, DataFlags, JsonFlag, MaxError, ModelArgument, with_data_flags
from branchwise.cli.terminal import print_json, print_lines
from branchwise.errors import InputError
from branchwise.evaluation.summary import figure_lines
from branchwise.progress import log


@with_data_flags
def evaluate(
    flags: DataFlags,
    model: ModelArgument,
    data: DataArgument,
    max_error: MaxError = None,
    threshold: Annotated[
        float | None, Option(metavar="0.5", help="Predict every node above this probability, as papers do.")
    ] = None,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Also write a page with charts.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an existing report.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Score a model on labelled rows."""
    from branchwise.evaluating import evaluated
    from branchwise.evaluation.breakdown import Breakdown
    from branchwise.storage import load_model

    if report:
        if threshold is not None:
            raise InputError("A report is about the model's own answers, so it cannot go with --threshold.")
        check_new_file(report, overwrite, data)
    parts = load_model(model, "auto")
    parts = replace(parts, options=replace(flags.options(parts.options), group=None))  # only a split needs groups
    breakdown = Breakdown(parts.decider.space, parts.options.partial) if report else None
    figures = evaluated(parts, replace(flags, group=None).examples(parts, data), threshold, max_error, breakdown)
    if report and breakdown:
        from branchwise.evaluation.report import report_page

        with replacing(report) as new:
            page = report_page(breakdown, figures, parts.training_rows, model.resolve().name, data.name)
            new.write_text(page, encoding="utf-8")
        log.info("Wrote the report to %s.", report)
    if as_json:
        print_json(figures)
    else:
        print_lines(figure_lines(figures))
