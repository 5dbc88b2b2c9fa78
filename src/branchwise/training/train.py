"""`branchwise.train`."""

import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from branchwise.bundle.bundle import Bundle
from branchwise.bundle.folder import check_target, load_model, read_manifest, save_model
from branchwise.data.abbreviations_file import read_abbreviations
from branchwise.data.checks.training import require_trainable
from branchwise.data.dataset import Dataset
from branchwise.data.index import read_index
from branchwise.data.reader import DataReader, FilePath, is_file_path
from branchwise.labels.taxonomy import Taxonomy
from branchwise.models.registry import DEFAULT_MODEL
from branchwise.prediction.classifier import Classifier
from branchwise.support.atomic import sibling_path
from branchwise.support.digests import digest
from branchwise.support.errors import InputError
from branchwise.support.option_names import spell
from branchwise.support.progress import Deadline, format_duration, log
from branchwise.training.context import RunContext
from branchwise.training.identity import run_identity
from branchwise.training.options import TrainOptions, check_train_options, merge_settings
from branchwise.training.pipeline import find_label_space, help_to_train, run_training
from branchwise.training.processes import join_processes
from branchwise.training.saved_run import discard_run, holds_run
from branchwise.training.warm_start import carry_index


def train(
    texts: Any = None,
    labels: Any = None,
    *,
    model: str = DEFAULT_MODEL,
    seed: int = 0,
    taxonomy: FilePath | Taxonomy | None = None,
    taxonomy_columns: Mapping[str, str] | None = None,
    valid: Any = None,
    groups: Any = None,
    settings: Mapping[str, Any] | None = None,
    config: FilePath | None = None,
    device: str = "auto",
    time_limit: str | float | None = None,
    text_columns: str | Sequence[str] | None = None,
    path_sep: str | None = None,
    multi_sep: str | None = None,
    inner_labels: str | None = None,
    skip_unknown: bool = False,
    max_error: float | None = None,
    unlabelled: Any = None,
    paths: str | None = None,
    index: Any = None,
    abbreviations: Any = None,
    start_from: FilePath | Classifier | None = None,
    resume: FilePath | bool | None = None,
    output: FilePath | None = None,
    overwrite: bool = False,
    **reading: Any,
) -> Classifier:
    """Train a model. The keyword arguments mirror the options of `branchwise train`, and have their defaults.

    `texts` is strings, or records or a DataFrame with the `text_columns`. A label is "A > B", a tuple
    ("A", "B") for one path, or a list of either for several paths; a 2-D array or DataFrame of labels has
    one column per level. Without `labels`, `texts` is a file or a table that has them, or a list of those.
    `valid` is such a table, or a
    pair (texts, labels). `taxonomy` is a file or another model's taxonomy. `time_limit` is seconds, or a text such
    as "15m", which is the default under "auto". `start_from` is a model or its folder.

    With a `taxonomy`, there may be few labelled rows or none. `unlabelled` is texts like those to be predicted, or a
    table of them. `paths` is "single" or "multi", and by default as the labels show.

    `max_error` is the rate that you mean to ask for, so that enough rows are set aside to prove it. `index` has texts
    with settled labels, in the form of `valid`. `abbreviations` is a table with the columns short and long, or a dict.

    `resume` names a folder for the run's progress: the same call goes on from what is there, and a finished run
    removes it. With `output`, the model is saved, its progress is kept beside it, and `resume` may be True.
    """
    began = time.monotonic()
    if not (is_file_path(resume) or resume is None or (output and isinstance(resume, bool))):
        raise InputError('resume must name a folder for the progress, such as resume="progress".')
    options = check_train_options(
        model, merge_settings(config, settings), seed, device, time_limit, start_from, max_error, paths
    )
    reading |= {"text_columns": text_columns, "taxonomy": taxonomy, "taxonomy_columns": taxonomy_columns}
    reader = DataReader(
        path_sep=path_sep, multi_sep=multi_sep, inner_labels=inner_labels, skip_unknown=skip_unknown, **reading
    )
    target = Path(output) if output else None
    progress = Path(resume) if is_file_path(resume) else target and sibling_path(target, ".progress")
    with join_processes(device) as processes:
        run = RunContext(Deadline(options.seconds and options.seconds - (time.monotonic() - began)), processes)
        if processes.is_leader and target and progress:
            check_target(target, overwrite or bool(resume))
            if holds_run(progress) and not (resume or overwrite):
                raise InputError(
                    f"{progress} holds an unfinished run. Give {spell('resume', True)} to go on with it, "
                    f"or {spell('overwrite', True)} to start again."
                )
        dataset = read_training_data(reader, texts, labels, groups, valid, options, index, abbreviations)
        if unlabelled is not None:
            pool = replace(reader, sheet=None).read_texts(unlabelled, dataset.options, "unlabelled")
            dataset = replace(dataset, unlabelled=pool)
        if not processes.is_leader:
            help_to_train(dataset, options, run)
            return Classifier(_from_files(processes.broadcast({}), device), saves=False)
        if target and progress:
            bundle = _train_and_save(dataset, options, run, target, progress, bool(resume), overwrite)
        else:
            bundle = run_training(dataset, options, run, progress)
        if processes.size > 1:
            processes.broadcast(_as_files(bundle))
    if progress:
        discard_run(progress)
    return Classifier(bundle)


def read_training_data(
    reader: DataReader,
    texts: Any,
    labels: Any,
    groups: Any,
    valid: Any,
    options: TrainOptions,
    index: Any = None,
    abbreviations: Any = None,
) -> Dataset:
    start = options.start
    remembered, earlier = (start.options, start.taxonomy) if start else (None, None)
    dataset = reader.read_dataset(texts, labels, groups, valid, reader.options(remembered), earlier)
    require_trainable(dataset, reader.skip_unknown)
    reader = replace(reader, sheet=None)  # that is the sheet of the data
    if abbreviations is not None and index is None and start and start.index:
        raise InputError(f"The earlier model's index goes with its abbreviations. Give {spell('index')} again too.")
    expansions, entries = start.abbreviations if start else None, None
    if abbreviations is not None:
        expansions = read_abbreviations(reader, abbreviations)
    if index is not None:
        entries = read_index(reader, index, dataset.options, find_label_space(dataset, options), expansions)
    elif start:
        entries = carry_index(start, dataset.taxonomy)
    return replace(dataset, index=entries, abbreviations=expansions)


def _train_and_save(
    dataset: Dataset,
    options: TrainOptions,
    run: RunContext,
    output: Path,
    progress: Path,
    resume: bool,
    overwrite: bool,
) -> Bundle:
    same_run = resume and read_manifest(output).get("run_digest") == digest(run_identity(dataset, options))
    if same_run and not holds_run(progress):
        log.info("This run has already finished.")
        run.processes.broadcast((run_identity(dataset, options), False))
        run.processes.broadcast(None)  # there is nothing for the others to train
        return load_model(output, options.device)
    check_target(output, overwrite or same_run)  # it may have been stopped just after saving its model
    if not resume:
        discard_run(progress)
    elif not holds_run(progress):
        log.warning("%s holds no progress, so the run starts from the beginning.", progress)
    try:
        bundle = run_training(dataset, options, run, progress)
        save_model(bundle, output, overwrite or same_run)
    except KeyboardInterrupt:
        if holds_run(progress):
            log.info("Progress is saved in %s. To go on, run the same again with %s.", progress, spell("resume", True))
        else:
            log.info("Stopped before there was any progress to save.")
        raise
    log.info("Saved the model in %s, after %s.", output, format_duration(bundle.record.training_seconds))
    return bundle


def _as_files(bundle: Bundle) -> dict[Path, bytes]:
    with tempfile.TemporaryDirectory() as scratch:
        save_model(bundle, folder := Path(scratch, "model"), overwrite=False)
        return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def _from_files(files: Mapping[Path, bytes], device: str) -> Bundle:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        for name, content in files.items():
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).write_bytes(content)
        return load_model(Path(scratch), device)
