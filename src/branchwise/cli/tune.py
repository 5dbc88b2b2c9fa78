"""`branchwise tune`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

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
from branchwise.models.registry import SCORERS
from branchwise.support.atomic import sibling_path
from branchwise.support.errors import InputError, quote
from branchwise.support.progress import log


@with_data_flags
def tune(
    flags: DataFlags,
    data: DataArgument,
    output: OutputOption,
    model: Annotated[str, Option("--model", metavar="|".join(SCORERS), help="The model to tune.")],
    space: Annotated[Path | None, Option(metavar="FILE", help="What to search.  [default: the model's own]")] = None,
    trials: Annotated[int, Option(metavar="N", min=0, help="How many to add to the study.")] = 20,
    storage: Annotated[
        str | None, Option(metavar="URL", help="A database for workers to share.  [default: the file MODEL.study]")
    ] = None,
    valid: ValidOption = None,
    config: ConfigOption = None,
    settings: SetOption = None,
    seed: SeedOption = 0,
    device: DeviceOption = "auto",
    time_limit: Annotated[str | None, Option(metavar="2h", help="Start no trial that would end later.")] = None,
    start_from: StartOption = None,
    overwrite: OverwriteFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Search for a model's best settings, and save the best model. Run it again to go on."""
    from branchwise.bundle.folder import CONFIG_FILE, check_target
    from branchwise.training.options import Plan
    from branchwise.training.processes import process_count
    from branchwise.training.tuning.search import Search
    from branchwise.training.tuning.space import search_space

    if model not in SCORERS:
        raise InputError(f"tune takes one model, not {quote(model)}. Choose one of: {', '.join(SCORERS)}.")
    if process_count() > 1:
        raise InputError("tune runs one trial in a process. Start several workers with the same --storage instead.")
    given = {key.removeprefix(f"{model}."): value for key, value in given_settings(config, settings).items()}
    plan = Plan.checked(model, given, seed, device, time_limit, start_from)
    searched = search_space(model, space, given)
    check_target(output, overwrite=True)
    dataset = trainable_dataset(flags, data, valid, plan.start)
    search = Search(dataset, plan, searched, output, overwrite, storage or sibling_path(output, ".study"))
    try:
        search.run(trials)
    except KeyboardInterrupt:
        log.info("The finished trials are kept. To go on, run the same command.")
        raise
    best, rows = search.save_best(), search.table()
    log.info("%s holds the model of trial %d. --config %s trains it again.", output, best, output / CONFIG_FILE)
    if as_json:
        print_json({"model": str(output), "config": str(output / CONFIG_FILE), "best_trial": best, "trials": rows})
    else:
        print_lines(_lines(rows, list(searched.ranges), best))


def _lines(rows: list[dict[str, Any]], names: list[str], best: int) -> Iterator[str]:
    def shown(value: Any) -> str:
        return "" if value is None else f"{value:.3g}" if isinstance(value, float) else str(value)

    cells = [["trial", "state", "loss", "micro-F1", "accuracy", *names]]
    for row in rows:
        scores = ["" if row[key] is None else f"{row[key]:.1%}" for key in ("micro_f1", "path_accuracy")]
        loss = "" if row["choose_loss"] is None else f"{row['choose_loss']:.4f}"
        values = [shown(row["settings"].get(name, "default")) for name in names]
        cells.append([str(row["trial"]), "best" if row["trial"] == best else row["state"], loss, *scores, *values])
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ("  ".join(map(str.rjust, line, widths)) for line in cells)
