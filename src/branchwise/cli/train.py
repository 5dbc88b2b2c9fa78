"""`branchwise train`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from branchwise.cli.data_flags import (
    DataArgument,
    DataFlags,
    JsonFlag,
    OutputOption,
    OverwriteFlag,
    ValidOption,
    pairs,
    with_data_flags,
)
from branchwise.cli.terminal import print_json, print_lines
from branchwise.evaluation.summary import figure_lines, member_lines
from branchwise.models import AUTO, DEFAULT_MODEL, SCORERS
from branchwise.progress import duration_text, log


@with_data_flags
def train(
    flags: DataFlags,
    data: DataArgument,
    output: OutputOption,
    model: Annotated[
        str, Option("--model", metavar="|".join([AUTO, *SCORERS]), help="auto blends the others; linear takes seconds.")
    ] = DEFAULT_MODEL,
    valid: ValidOption = None,
    config: Annotated[Path | None, Option(metavar="FILE", help="Settings, in a flat JSON or TOML file.")] = None,
    settings: Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="One setting.")] = None,
    seed: Annotated[int, Option(metavar="N", help="Decides the split and the training.")] = 0,
    device: Annotated[str, Option(metavar="auto|cpu|cuda|mps", help="Where a network runs.")] = "auto",
    time_limit: Annotated[str | None, Option(metavar="15m", help="End by then.  [default: 15m under auto]")] = None,
    overwrite: OverwriteFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Train a model on labelled rows."""
    from branchwise.data.checks.content import content_findings
    from branchwise.data.checks.reading import require_trainable
    from branchwise.storage import check_target, save_model
    from branchwise.training.config_file import read_config
    from branchwise.training.plan import Plan
    from branchwise.training.run import trained

    values = (read_config(config) if config else {}) | pairs("--set", settings)
    plan = Plan.checked(model, values, seed, device, time_limit)
    check_target(output, overwrite)
    dataset = flags.dataset(data, valid)
    require_trainable(dataset, flags.skip_unknown)
    for finding in content_findings(dataset):
        if finding.serious:
            log.warning("%s", finding)
    parts = trained(dataset, plan)
    save_model(parts, output, overwrite)
    log.info("Saved the model in %s, after %s.", output, duration_text(parts.training["training_seconds"]))
    if as_json:
        print_json({"model": str(output), **parts.manifest()})
        return
    if tried := parts.training.get("tried"):
        print_lines([*member_lines(tried, parts.decider.space.multi_path), ""])
    if held_out := parts.training["held_out"]:
        print_lines(["On held-out rows:", *figure_lines(held_out)])
