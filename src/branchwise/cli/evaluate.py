"""`branchwise evaluate`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from branchwise.cli.data_flags import DataArgument, DataFlags, JsonFlag, MaxError, ModelArgument, with_data_flags
from branchwise.cli.terminal import print_json, print_lines
from branchwise.evaluation.summary import format_comparison, format_figures
from branchwise.support.atomic import check_new_file, write_atomically
from branchwise.support.errors import InputError
from branchwise.support.progress import log


@with_data_flags
def evaluate(
    flags: DataFlags,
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
    from branchwise.bundle.folder import load_model
    from branchwise.data.entries import read_entries
    from branchwise.evaluation.breakdown import Breakdown
    from branchwise.prediction.evaluate import Baseline, evaluate_rows

    if report:
        if threshold is not None:
            raise InputError("A report is about the model's own answers, so it cannot go with --threshold.")
        check_new_file(report, overwrite, data)
    parts = load_model(model, "auto")
    parts = replace(parts, options=flags.options(replace(parts.options, group=None)))  # new rows may have no groups
    other = Baseline(load_model(baseline, "auto")) if baseline else None
    if other and (columns := flags.options(other.parts.options).text) != parts.options.text:
        if flags.source(data).is_stdin:
            raise InputError("The two models read different columns, so DATA is read twice. Give a file.")
        other = other._replace(entries=read_entries(flags.source(data), replace(parts.options, text=columns)))
    breakdown = Breakdown(parts.decider.space, parts.options.partial) if report else None
    figures = evaluate_rows(parts, flags.examples(parts, data), threshold, max_error, breakdown, other)
    if report and breakdown:
        from branchwise.evaluation.report import render_report

        with write_atomically(report) as new:
            page = render_report(breakdown, figures, parts.training_rows, model.resolve().name, data.name)
            new.write_text(page, encoding="utf-8")
        log.info("Wrote the report to %s.", report)
    if as_json:
        print_json(figures)
    else:
        print_lines([*format_figures(figures), *(format_comparison(figures["baseline"]) if other else ())])
    if other and figures["baseline"]["verdict"] == "worse":
        raise Exit(3)
