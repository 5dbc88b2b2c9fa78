"""`branchwise train`."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from branchwise.cli.data_flags import (
    DataArgument,
    DataFlags,
    JsonFlag,
    OutputOption,
    OverwriteFlag,
    ValidOption,
    with_data_flags,
)
from branchwise.cli.terminal import print_json, print_lines
from branchwise.cli.train_flags import (
    ConfigOption,
    DeviceOption,
    SeedOption,
    SetOption,
    StartOption,
    given_settings,
    trainable_dataset,
)
from branchwise.evaluation.summary import format_figures, format_members
from branchwise.models.registry import AUTO, DEFAULT_MODEL, SCORERS
from branchwise.support.atomic import sibling_path
from branchwise.support.errors import InputError
from branchwise.support.progress import format_duration, log

if TYPE_CHECKING:
    from branchwise.data.dataset import Dataset
    from branchwise.training.options import Plan


@with_data_flags
def train(
    flags: DataFlags,
    data: DataArgument,
    output: OutputOption,
    model: Annotated[
        str, Option("--model", metavar="|".join([AUTO, *SCORERS]), help="auto blends the others; linear takes seconds.")
    ] = DEFAULT_MODEL,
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
    """Train a model on labelled rows."""
    from branchwise.bundle.folder import check_target
    from branchwise.training.options import Plan
    from branchwise.training.pipeline import help_to_train
    from branchwise.training.processes import join_processes
    from branchwise.training.saved_run import holds_run

    plan = Plan.checked(model, given_settings(config, settings), seed, device, time_limit, start_from)
    with join_processes(device) as processes:
        plan = replace(plan, processes=processes)
        if not processes.is_leader:
            log.setLevel(logging.ERROR)
            help_to_train(trainable_dataset(flags, data, valid, plan.start), plan)
            return
        check_target(output, overwrite or resume)
        if holds_run(progress := sibling_path(output, ".progress")) and not (resume or overwrite):
            raise InputError(
                f"{progress} holds an unfinished run. Give --resume to go on with it, or --overwrite to start again."
            )
        dataset = trainable_dataset(flags, data, valid, plan.start)
        manifest = _finished_run(dataset, plan, output, progress, resume, overwrite)
    if as_json:
        print_json({"model": str(output), **manifest})
        return
    if tried := manifest.get("tried"):
        print_lines([*format_members(tried, manifest["multi_path"]), ""])
    if held_out := manifest["held_out"]:
        print_lines(["On held-out rows:", *format_figures(held_out)])


def _finished_run(
    dataset: "Dataset", plan: "Plan", output: Path, progress: Path, resume: bool, overwrite: bool
) -> dict[str, Any]:
    from branchwise.bundle.folder import check_target, read_manifest, save_model
    from branchwise.training.identity import digest, run_identity
    from branchwise.training.pipeline import dismiss_team, trained
    from branchwise.training.saved_run import discard_run, holds_run

    stored = read_manifest(output)
    same_run = resume and stored.get("run_digest") == digest(run_identity(dataset, plan))
    if same_run and not holds_run(progress):
        log.info("This run has already finished.")
        dismiss_team(dataset, plan)
        return {key: value for key, value in stored.items() if key != "files"}
    check_target(output, overwrite or same_run)  # it may have been stopped just after saving its model
    if not resume:
        discard_run(progress)
    elif not holds_run(progress):
        log.warning("%s holds no progress, so the run starts from the beginning.", progress)
    try:
        parts = trained(dataset, plan, progress)
        save_model(parts, output, overwrite or same_run)
    except KeyboardInterrupt:
        if holds_run(progress):
            log.info("Progress is saved in %s. To go on, run the same command with --resume.", progress)
        else:
            log.info("Stopped before there was any progress to save.")
        raise
    discard_run(progress)
    log.info("Saved the model in %s, after %s.", output, format_duration(parts.training["training_seconds"]))
    return parts.manifest()
