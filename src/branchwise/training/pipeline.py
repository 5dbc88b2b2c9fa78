"""One training run, as stages: split the rows, train the members, blend them, prove error rates, and keep a record."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from branchwise.bundle.bundle import Bundle
from branchwise.bundle.manifest import TrainingRecord
from branchwise.data.abbreviations import expand_all
from branchwise.data.corpus import concatenate
from branchwise.data.dataset import Dataset
from branchwise.data.provenance import MACHINE_WEIGHT
from branchwise.data.seen_rows import SeenRows
from branchwise.data.splitting import Split, split_into_folds, split_rows
from branchwise.labels.space import LabelSpace
from branchwise.labels.taxonomy import renamed_paths
from branchwise.models.registry import AUTO, MODELS
from branchwise.models.scorer import FitContext
from branchwise.support.digests import digest
from branchwise.support.errors import InputError, format_count
from branchwise.support.option_names import spell, spell_command
from branchwise.support.progress import Deadline, log
from branchwise.training.auto import FEWEST_ROWS_TO_CROSS_FIT, should_cross_fit, train_members
from branchwise.training.blend import make_blender
from branchwise.training.context import RunContext
from branchwise.training.identity import differences, run_identity
from branchwise.training.members import follow_leader
from branchwise.training.options import TrainOptions
from branchwise.training.proof import prove
from branchwise.training.saved_run import SavedRun
from branchwise.training.warm_start import continue_split, match_earlier_model, reuse_decider, widen_space

_FOLDS = 10


def run_training(
    dataset: Dataset, options: TrainOptions, run: RunContext, progress_folder: Path | None = None
) -> Bundle:
    """Among several processes, this is the leader's part. With a folder, it goes on from it, and saves there."""
    started, identity = time.monotonic(), run_identity(dataset, options)
    if progress_folder:
        saved = SavedRun.open(progress_folder, identity)
        run = replace(run, saved=saved, deadline=Deadline(run.deadline.seconds_left() - saved.earlier_seconds))
    _, as_released = run.processes.broadcast((identity, run.saved.format_version == 1))
    split, context = split_dataset(dataset, options, as_released)
    rows_to_score = len(np.setdiff1d(np.union1d(split.proof, split.random_rows), split.validation))
    members, skipped = train_members(context, options, run, dataset.options.text, rows_to_score)
    run.processes.broadcast(None)
    row_counts = np.maximum(context.training.targets.counts(), context.start.rows if context.start else 0)
    blender, validation = make_blender(dataset, context, row_counts), context.validation
    kept, decider = blender.choose(members)
    scorers, scores = {member.name: member.scorer for member in kept}, [member.scores for member in kept]
    calibrated = bool(len(validation))
    if options.start and context.start and not calibrated and list(scorers) == list(options.start.members):
        earlier = reuse_decider(options.start.decider, decider, context.start)
        decider, calibrated = earlier, earlier is not decider and options.start.record.is_calibrated
    record: dict[str, Any] = {
        "seed": options.seed,
        "data_digest": digest([split.corpus.texts, split.corpus.labels]),
        "run_digest": digest(identity),
        "rows": {"fit": len(split.training), "choose": len(split.validation), "promise": len(split.proof)},
        "split": {"seed": split.seen.seed, "choose_share": split.validation_share, "promise_share": split.proof_share},
        "calibrated": calibrated,
        "cross_fitted": bool(context.folds),
        "held_out": blender.evaluate(decider, scores),
        "choose_loss": decider.log_loss(scores, validation.targets) if len(validation) else None,
        "history": {member.name: member.history for member in members},
    }
    if options.model == AUTO:
        record |= {"tried": [blender.describe(member, member in kept) for member in members], "skipped": skipped}
    if options.start:
        record["started_from"] = options.start.record.run_digest
    bundle = Bundle(
        dataset.options, scorers, decider, row_counts[decider.space.visible], TrainingRecord(**record), split.seen
    )
    bundle = replace(bundle, index=dataset.index, abbreviations=dataset.abbreviations)
    bundle = prove(bundle, split, scores, blender.fit, options.max_error)
    return bundle.with_record(training_seconds=round(run.saved.earlier_seconds + time.monotonic() - started, 2))


def help_to_train(dataset: Dataset, options: TrainOptions, run: RunContext) -> None:
    """The part of every process but the leader."""
    identity = run_identity(dataset, options)
    leaders, as_released = run.processes.broadcast((identity, False))
    if changes := differences(leaders, identity):
        raise InputError(
            f"Process {run.processes.rank} has another run than the first: {'; '.join(changes)}. "
            "Give every machine the same data and options."
        )
    follow_leader(split_dataset(dataset, options, as_released)[1], run)


def find_label_space(dataset: Dataset, options: TrainOptions) -> LabelSpace:
    labels = [label for corpus in dataset.corpora for label in corpus.labels]
    space = LabelSpace.from_labels(dataset.taxonomy, labels, partial=dataset.options.partial)
    if options.paths == "single" and (space.multi_path or (options.start and options.start.space.multi_path)):
        places = (
            corpus.place(row) for corpus in dataset.corpora for row, label in enumerate(corpus.labels) if len(label) > 1
        )
        raise InputError(
            f"{next(places, 'The earlier model')} has several paths. Leave out {spell('paths', 'single')}."
        )
    if options.paths == "multi":
        space = LabelSpace(space.taxonomy, multi_path=True, partial=space.partial)
    elif not (space.multi_path or space.partial) and _may_end_anywhere(dataset, options):
        children = np.bincount(space.taxonomy.parent + 1, minlength=len(space.taxonomy) + 1)[1:]
        space = LabelSpace(
            space.taxonomy, stops={*space.stops, *(space.taxonomy[node].path for node in np.flatnonzero(children > 1))}
        )
    space = widen_space(options.start, space) if options.start else space
    if len(space.leaves) < 2:
        raise InputError(
            f"Every row has the same label, so there is nothing to choose between. Check {spell('label_columns')}."
        )
    return space


def _may_end_anywhere(dataset: Dataset, options: TrainOptions) -> bool:
    """Before labels show where answers end, the matcher may give any inner node that has a choice of children."""
    uses_matcher = options.model == AUTO or MODELS[options.model].replaces
    few_labels = dataset.train.is_real.sum() < FEWEST_ROWS_TO_CROSS_FIT
    return bool(uses_matcher and few_labels and (dataset.unlabelled or not len(dataset.train)))


def split_dataset(dataset: Dataset, options: TrainOptions, as_released: bool = False) -> tuple[Split, FitContext]:
    """The split, and its rows as the members get them. `as_released` is for saved progress in format 1."""
    space, start = find_label_space(dataset, options), options.start
    corpus, cross_fit = (
        replace(concatenate(dataset.corpora), space=space),
        should_cross_fit(dataset, options) and not as_released,
    )
    seen, valid_rows = start.seen if start else SeenRows(options.seed), len(dataset.valid or ())
    if start:
        seen = replace(seen, repeats=seen.repeats.rename(renamed_paths(start.taxonomy, space.taxonomy)))
    split = split_rows(
        corpus, seen, valid_rows, max_error=options.max_error, validate=not cross_fit, as_released=as_released
    )
    split = continue_split(seen, split, valid_rows) if start else split
    corpus = replace(corpus, texts=expand_all(dataset.abbreviations, corpus.texts))
    training, validation = corpus.subset(split.training), corpus.subset(split.scored_validation)
    folds = split_into_folds(training, _FOLDS) if cross_fit else []
    if folds := folds * (len(folds) > 1):
        validation = training.subset(np.flatnonzero(training.is_real))
    log.info(
        "Training %s on %s, with %s held out%s. The taxonomy has %s, and the labels are %s-path.",
        *(options.model, format_count(len(training), "row"), f"{len(corpus) - len(training):,}"),
        f", and on {format_count(len(dataset.unlabelled), 'unlabelled text')}" * bool(dataset.unlabelled),
        *(format_count(len(dataset.taxonomy), "node"), "multi" if space.multi_path else "single"),
    )
    if machine_rows := int((~corpus.is_real).sum()):
        log.info(
            "%s that a model labelled count for %g of a row each, and are never held out.",
            format_count(machine_rows, "row"),
            MACHINE_WEIGHT,
        )
    if not len(validation):
        log.warning(
            "Too few real labels stand behind this model, so its confidences are not calibrated. Draw rows with %s, "
            "label them with `branchwise review`, and train again.",
            spell_command("sample"),
        )
    warm_start = match_earlier_model(start, training) if start else None
    return split, FitContext(
        training,
        validation,
        options.seed,
        options.device,
        start=warm_start,
        folds=folds,
        unlabelled=expand_all(dataset.abbreviations, dataset.unlabelled),
    )
