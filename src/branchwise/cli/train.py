"""`branchwise train`."""

import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import branchwise
from branchwise.cli.data_flags import (
    JsonFlag,
    OutputOption,
    OverwriteFlag,
    ValidOption,
    parse_pairs,
    with_data_flags,
)
from branchwise.cli.terminal import print_result
from branchwise.cli.train_flags import ConfigOption, DeviceOption, SeedOption, SetOption, StartOption
from branchwise.evaluation.summary import format_automation, format_figures, format_members
from branchwise.models.registry import AUTO, DEFAULT_MODEL, MODELS
from branchwise.support.progress import log


@with_data_flags
def train(
    reading: dict[str, Any],
    output: OutputOption,
    data: Annotated[
        list[Path] | None, Argument(help="Tables of labelled rows. With --taxonomy, there may be none.")
    ] = None,
    unlabelled: Annotated[Path | None, Option(metavar="FILE", help="Texts like those to be predicted.")] = None,
    paths: Annotated[
        str | None, Option(metavar="single|multi", help="For one text.  [default: as the labels show]")
    ] = None,
    model: Annotated[
        str, Option("--model", metavar="|".join([AUTO, *MODELS]), help="auto blends the others; linear takes seconds.")
    ] = DEFAULT_MODEL,
    max_error: Annotated[
        float | None,
        Option(metavar="0.05", help="The rate that you mean to ask for: sets aside enough rows to prove it."),
    ] = None,
    index: Annotated[Path | None, Option(metavar="FILE", help="Texts with settled labels, in DATA's columns.")] = None,
    abbreviations: Annotated[
        Path | None, Option(metavar="FILE", help="A table with the columns short and long.")
    ] = None,
    valid: ValidOption = None,
    config: ConfigOption = None,
    settings: SetOption = None,
    seed: SeedOption = 0,
    device: DeviceOption = "auto",
    time_limit: Annotated[str | None, Option(metavar="15m", help="End by then.  [default: 15m under auto]")] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with a run that was stopped.")] = False,
    start_from: StartOption = None,
    overwrite: OverwriteFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Train a model on labelled rows, on a taxonomy and unlabelled texts, or on both."""
    is_leader = os.environ.get("RANK", "0") == "0"  # of several processes, only the first speaks
    log.setLevel(log.level if is_leader else logging.ERROR)
    trained = branchwise.train(
        data or None,
        unlabelled=unlabelled,
        paths=paths,
        model=model,
        max_error=max_error,
        index=index,
        abbreviations=abbreviations,
        valid=valid,
        config=config,
        settings=parse_pairs("--set", settings),
        seed=seed,
        device=device,
        time_limit=time_limit,
        resume=resume,
        start_from=start_from,
        output=output,
        overwrite=overwrite,
        **reading,
    )
    if is_leader:
        print_result({"model": str(output), **trained.manifest}, as_json, _format_training)


def _format_training(manifest: dict[str, Any]) -> Iterator[str]:
    if tried := manifest.get("tried"):
        yield from [*format_members(tried, manifest["multi_path"]), ""]
    if held_out := manifest["held_out"]:
        yield from [
            "On the training rows, each scored without its own fold:"
            if manifest.get("cross_fitted")
            else "On held-out rows:",
            *format_figures(held_out),
        ]
    yield from format_automation(manifest.get("automation", ()))
