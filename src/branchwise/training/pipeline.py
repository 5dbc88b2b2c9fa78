"""One training run, as stages: split the rows, train the members, blend them, prove error rates, and keep a record."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from branchwise.bundle.bundle import Bundle
from branchwise.bundle.manifest import TrainingRecord
from branchwise.data.corpus import Corpus, concatenate
from branchwise.data.dataset import Dataset
from branchwise.data.splitting import Split, split_rows
from branchwise.decisions.blending import choose_blend
from branchwise.decisions.decider import Decider
from branchwise.evaluation.evaluate import evaluate_scores
from branchwise.labels.space import LabelSpace
from branchwise.models.registry import AUTO
from branchwise.models.scorer import FitContext
from branchwise.support.digests import digest
from branchwise.support.errors import InputError, format_count
from branchwise.support.option_names import spell
from branchwise.support.progress import Deadline, log
from branchwise.training.auto import train_members
from branchwise.training.context import RunContext
from branchwise.training.identity import differences, run_identity
from branchwise.training.members import Member, follow_leader
from branchwise.training.options import TrainOptions
from branchwise.training.proof import prove
from branchwise.training.saved_run import SavedRun
from branchwise.training.warm_start import continue_split, match_earlier_model, reuse_decider, widen_space


def run_training(
    dataset: Dataset, options: TrainOptions, run: RunContext, progress_folder: Path | None = None
) -> Bundle:
    """Among several processes, this is the leader's part. With a folder, it goes on from it, and saves there."""
    started, identity = time.monotonic(), run.processes.broadcast(run_identity(dataset, options))
    if progress_folder:
        saved = SavedRun.open(progress_folder, identity)
        run = replace(run, saved=saved, deadline=Deadline(run.deadline.seconds_left() - saved.earlier_seconds))
    split = split_dataset(dataset, options)
    context = make_fit_context(split, options)
    members, skipped = train_members(context, options, run, dataset.options.text, len(split.proof))
    run.processes.broadcast(None)
    row_counts = np.maximum(context.training.targets.counts(), context.start.rows if context.start else 0)
    kept, decider = _blend(members, context, options)
    scores, validation = [member.scores for member in kept], context.validation
    if len(validation) and dataset.valid is None and (unseen := _unseen_share(row_counts[decider.space.leaves])):
        decider = decider.allow_for_unseen(scores, validation.targets, unseen)
    record: dict[str, Any] = {
        "seed": options.seed,
        "data_digest": digest([split.corpus.texts, split.corpus.labels]),
        "run_digest": digest(identity),
        "rows": {"fit": len(split.training), "choose": len(split.validation), "promise": len(split.proof)},
        "split": {"seed": split.seed, "choose_share": split.validation_share, "promise_share": split.proof_share},
        "held_out": evaluate_scores(decider, validation, scores),
        "choose_loss": decider.log_loss(scores, validation.targets) if len(validation) else None,
        "history": {member.name: member.history for member in members},
    }
    if options.model == AUTO:
        record |= {"tried": [_describe(member, member in kept, validation) for member in members], "skipped": skipped}
    if options.start:
        record["started_from"] = options.start.record.run_digest
    scorers, visible_counts = {member.name: member.scorer for member in kept}, row_counts[decider.space.visible]
    bundle = Bundle(
        dataset.options, scorers, decider, visible_counts, TrainingRecord(**record), trained_on=split.trained_on
    )
    bundle = prove(bundle, split, scores)
    return bundle.with_record(training_seconds=round(run.saved.earlier_seconds + time.monotonic() - started, 2))


def help_to_train(dataset: Dataset, options: TrainOptions, run: RunContext) -> None:
    """The part of every process but the leader."""
    identity = run_identity(dataset, options)
    if changes := differences(run.processes.broadcast(identity), identity):
        raise InputError(
            f"Process {run.processes.rank} has another run than the first: {'; '.join(changes)}. "
            "Give every machine the same data and options."
        )
    follow_leader(make_fit_context(split_dataset(dataset, options), options), run)


def split_dataset(dataset: Dataset, options: TrainOptions) -> Split:
    corpus, start, valid_rows = concatenate(dataset.corpora), options.start, len(dataset.valid or ())
    space = LabelSpace.from_labels(dataset.taxonomy, corpus.labels, partial=dataset.options.partial)
    space = widen_space(start, space) if start else space
    if len(space.leaves) < 2:
        raise InputError(
            f"Every row has the same label, so there is nothing to choose between. Check {spell('label_columns')}."
        )
    corpus = replace(corpus, space=space)
    split = continue_split(start, corpus, valid_rows) if start else split_rows(corpus, options.seed, valid_rows)
    log.info(
        "Training %s on %s, with %s held out. The taxonomy has %s, and the labels are %s-path.",
        *(options.model, format_count(len(split.training), "row"), f"{len(split.validation) + len(split.proof):,}"),
        *(format_count(len(dataset.taxonomy), "node"), "multi" if space.multi_path else "single"),
    )
    if not len(split.validation):
        log.warning(
            "No rows can be held out, so confidences are not calibrated. Give more rows, or %s.", spell("valid")
        )
    return split


def make_fit_context(split: Split, options: TrainOptions) -> FitContext:
    training = split.corpus.subset(split.training)
    start = match_earlier_model(options.start, training) if options.start else None
    return FitContext(training, split.corpus.subset(split.scored_validation), options.seed, options.device, start=start)


def _blend(members: list[Member], context: FitContext, options: TrainOptions) -> tuple[list[Member], Decider]:
    kept, decider = members, members[0].alone
    if len(members) > 1:
        numbers, decider = choose_blend([member.scores for member in members], context.validation.targets)
        kept = [members[number] for number in numbers]
    same_members = options.start and [member.name for member in kept] == list(options.start.members)
    if options.start and context.start and same_members and not len(context.validation):
        decider = reuse_decider(options.start.decider, decider, context.start)
    return kept, decider


def _unseen_share(leaf_rows: np.ndarray) -> float:
    """A new row's class may have no training rows. The classes of one row say how often (Good, 1953)."""
    return float(np.count_nonzero(leaf_rows == 1) / max(1, leaf_rows.sum()))


def _describe(member: Member, kept: bool, validation: Corpus) -> dict[str, Any]:
    """How the member does alone."""
    figures = evaluate_scores(member.alone, validation, [member.scores]) or {}
    return {
        "model": member.name,
        "kept": kept,
        **{name: figures.get(name) for name in ("path_accuracy", "micro_f1", "macro_f1")},
        "training_seconds": round(member.training_seconds, 2),
        "rows_per_second": round(1 / member.seconds_per_row) if figures else None,
    }
