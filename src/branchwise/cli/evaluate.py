"""`branchwise evaluate`."""

from dataclasses import replace
from typing import Annotated

from typer import Option

from branchwise.cli.data_flags import DataArgument, DataFlags, JsonFlag, ModelArgument, with_data_flags
from branchwise.cli.terminal import print_json, print_lines
from branchwise.evaluation.summary import figure_lines


@with_data_flags
def evaluate(
    flags: DataFlags,
    model: ModelArgument,
    data: DataArgument,
    threshold: Annotated[
        float | None, Option(metavar="0.5", help="Predict every node above this probability, as papers do.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Score a model on labelled rows."""
    from branchwise.answering import evaluated
    from branchwise.data.entries import read_entries
    from branchwise.storage import load_model

    parts = load_model(model, "auto")
    options = replace(flags.options(parts.options), group=None)  # only training splits rows
    taxonomy, entries = flags.given_taxonomy(options), read_entries(flags.source(data), options)
    figures = evaluated(replace(parts, options=options), entries, threshold, taxonomy, flags.skip_unknown)
    if as_json:
        print_json(figures)
    else:
        print_lines(figure_lines(figures))
