"""`branchwise.tune`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from branchwise.bundle.folder import CONFIG_FILE, check_target
from branchwise.data.reader import DataReader, FilePath
from branchwise.models.registry import MODELS
from branchwise.prediction.classifier import Classifier
from branchwise.support.atomic import sibling_path
from branchwise.support.errors import InputError, quote
from branchwise.support.option_names import spell
from branchwise.support.progress import Deadline, log
from branchwise.training.options import check_train_options, merge_settings
from branchwise.training.processes import process_count
from branchwise.training.train import read_training_data
from branchwise.training.tuning.search import Search
from branchwise.training.tuning.space import search_space


def tune(
    texts: Any,
    labels: Any = None,
    *,
    model: str,
    output: FilePath,
    space: FilePath | None = None,
    trials: int = 20,
    storage: str | None = None,
    valid: Any = None,
    groups: Any = None,
    settings: Mapping[str, Any] | None = None,
    config: FilePath | None = None,
    seed: int = 0,
    device: str = "auto",
    time_limit: str | float | None = None,
    start_from: FilePath | Classifier | None = None,
    overwrite: bool = False,
    **reading: Any,
) -> dict[str, Any]:
    """Search for one model's best settings, and save the best model in `output`. The same call goes on searching.

    Gives what `branchwise tune --json` prints. The other arguments are those of `train`.
    """
    if model not in MODELS:
        raise InputError(f"tune takes one model, not {quote(model)}. Choose one of: {', '.join(MODELS)}.")
    if process_count() > 1:
        raise InputError(
            f"tune runs one trial in a process. Start several workers with the same {spell('storage')} instead."
        )
    given = {key.removeprefix(f"{model}."): value for key, value in merge_settings(config, settings).items()}
    options, folder = check_train_options(model, given, seed, device, time_limit, start_from), Path(output)
    deadline, searched = Deadline(options.seconds), search_space(model, Path(space) if space else None, given)
    check_target(folder, overwrite=True)
    dataset = read_training_data(DataReader(**reading), texts, labels, groups, valid, options)
    search = Search(dataset, options, searched, folder, overwrite, storage or sibling_path(folder, ".study"))
    try:
        search.run(trials, deadline)
    except KeyboardInterrupt:
        log.info("The finished trials are kept. To go on, run the same again.")
        raise
    best, config = search.save_best(), str(folder / CONFIG_FILE)
    log.info("%s holds the model of trial %d. %s trains it again.", folder, best, spell("config", config))
    return {
        "model": str(folder),
        "config": config,
        "best_trial": best,
        "searched": list(searched.ranges),
        "trials": search.table(),
    }
