"""`branchwise tune`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import branchwise
from branchwise.cli.data_flags import (
    DataArgument,
    JsonFlag,
    OutputOption,
    OverwriteFlag,
    ValidOption,
    parse_pairs,
    with_data_flags,
)
from branchwise.cli.terminal import print_result
from branchwise.cli.train_flags import ConfigOption, DeviceOption, SeedOption, SetOption, StartOption
from branchwise.models.registry import MODELS


@with_data_flags
def tune(
    reading: dict[str, Any],
    data: DataArgument,
    output: OutputOption,
    model: Annotated[str, Option("--model", metavar="|".join(MODELS), help="The model to tune.")],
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
    study = branchwise.tune(
        data,
        model=model,
        output=output,
        space=space,
        trials=trials,
        storage=storage,
        valid=valid,
        config=config,
        settings=parse_pairs("--set", settings),
        seed=seed,
        device=device,
        time_limit=time_limit,
        start_from=start_from,
        overwrite=overwrite,
        **reading,
    )
    print_result(study, as_json, _format_trials)


def _format_trials(study: dict[str, Any]) -> Iterator[str]:
    rows, names, best = study["trials"], study["searched"], study["best_trial"]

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
