"""One training run: split the rows, train the members, blend them, and record what happened."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from branchwise.bundle.folder import Bundle
from branchwise.data.dataset import Dataset
from branchwise.data.splitting import Split, split_rows
from branchwise.decisions.blending import choose_blend
from branchwise.decisions.single_path import SinglePathDecider
from branchwise.encoders.settings import TorchSettings
from branchwise.labels.space import LabelSpace
from branchwise.models.registry import AUTO
from branchwise.models.scorer import FitContext, Rows
from branchwise.support.errors import InputError, format_count
from branchwise.support.progress import Deadline, log
from branchwise.training.auto import auto_members
from branchwise.training.held_out import HeldOut, within_memory
from branchwise.training.identity import differences, digest, run_identity
from branchwise.training.members import Member, follow_leader, train_member, untrained_network
from branchwise.training.options import Plan
from branchwise.training.saved_run import SavedRun
from branchwise.training.warm_start import continue_split, match_earlier_model, reuse_decider, widen_space

_TIME_TO_TRAIN = 0.95  # of the time left; the rest goes to calibrating and saving


def trained(dataset: Dataset, plan: Plan, progress_folder: Path | None = None) -> Bundle:
    """In a team, this is the leader's part. With a folder, it goes on from what is there, and saves there."""
    started, identity = time.monotonic(), plan.processes.broadcast(run_identity(dataset, plan))
    if progress_folder:
        saved = SavedRun.opened(progress_folder, identity)
        plan = replace(plan, saved=saved, deadline=Deadline(plan.deadline.seconds_left() - saved.earlier_seconds))
    job, split, held_out = prepared(dataset, plan)
    members, skipped = (auto_members if plan.model == AUTO else _one_member)(plan, job, dataset, len(split.promise))
    plan.processes.broadcast(None)
    numbers, decider = [0], members[0].alone
    if len(members) > 1:
        numbers, decider = choose_blend([member.scores for member in members], job.choose.targets)
    kept = {members[number].name: members[number] for number in numbers}
    scores, scorers = [one.scores for one in kept.values()], {name: one.scorer for name, one in kept.items()}
    counts = job.fit.targets.counts()
    if plan.start and job.start:
        counts = np.maximum(counts, job.start.rows)
        if not len(job.choose) and list(kept) == list(plan.start.members):
            decider = reuse_decider(plan.start.decider, decider, job.start)
    unseen = _unseen_share(counts[decider.space.leaves])
    if unseen and len(job.choose) and not dataset.valid and isinstance(decider, SinglePathDecider):
        decider = decider.allow_for_unseen(scores, job.choose.targets, unseen)
    parts = Bundle(dataset.options, scorers, decider, counts[decider.space.visible], trained_on=split.trained_on)
    parts = held_out.with_evidence(parts, scores)
    record = {
        "seed": plan.seed,
        "data_digest": digest([held_out.texts, held_out.labels]),
        "run_digest": digest(identity),
        "rows": {"fit": len(split.fit), "choose": len(split.choose), "promise": len(split.promise)},
        "split": {"seed": split.seed, "choose_share": split.choose_share, "promise_share": split.promise_share},
        "held_out": held_out.figures(decider, scores),
        "choose_loss": decider.log_loss(scores, job.choose.targets) if len(job.choose) else None,
        "history": {member.name: member.history for member in members},
    }
    if plan.model == AUTO:
        record["tried"] = [_tried(member, member.name in kept, held_out) for member in members]
        record["skipped"] = skipped
    if plan.start:
        record["started_from"] = plan.start.training.get("run_digest")
    seconds = plan.saved.earlier_seconds + time.monotonic() - started
    return replace(parts, training=record | {"training_seconds": round(seconds, 2)})


def help_to_train(dataset: Dataset, plan: Plan) -> None:
    """The part of every process but the leader."""
    own = run_identity(dataset, plan)
    if found := differences(plan.processes.broadcast(own), own):
        raise InputError(
            f"Process {plan.processes.rank} has another run than the first: {'; '.join(found)}. "
            "Give every machine the same data and options."
        )
    follow_leader(prepared(dataset, plan)[0], plan)


def dismiss_team(dataset: Dataset, plan: Plan) -> None:
    """The leader's part when there is nothing to train."""
    plan.processes.broadcast(run_identity(dataset, plan))
    plan.processes.broadcast(None)


def prepared(dataset: Dataset, plan: Plan) -> tuple[FitContext, Split, HeldOut]:
    files, start = dataset.files, plan.start
    texts, labels = [text for file in files for text in file.texts], [one for file in files for one in file.labels]
    groups = [entry.group for file in files for entry in file.entries]
    space = LabelSpace.from_labels(dataset.taxonomy, labels, partial=dataset.options.partial)
    space = widen_space(start, space) if start else space
    if len(space.leaves) < 2:
        raise InputError("Every row has the same label, so there is nothing to choose between. Check --label.")
    rows, valid_rows = Rows(texts, space.targets(labels)), len(dataset.valid.texts) if dataset.valid else 0
    if start:
        split = continue_split(start, rows, groups, valid_rows)
    else:
        split = split_rows(texts, groups, rows.targets, plan.seed, valid_rows)
    held_out = HeldOut(texts, labels, within_memory(split.choose, space), split.promise, split.counts)
    log.info(
        "Training %s on %s, with %s held out. The taxonomy has %s, and the labels are %s-path.",
        *(plan.model, format_count(len(split.fit), "row"), f"{len(split.choose) + len(split.promise):,}"),
        *(format_count(len(dataset.taxonomy), "node"), "multi" if space.multi_path else "single"),
    )
    if not len(split.choose):
        log.warning("No rows can be held out, so confidences are not calibrated. Give more rows, or --valid.")
    job = FitContext(rows.subset(split.fit), rows.subset(held_out.choose), plan.seed, plan.device, plan.deadline)
    return replace(job, start=match_earlier_model(start, job.fit)) if start else job, split, held_out


def _one_member(plan: Plan, job: FitContext, dataset: Dataset, later: int) -> tuple[list[Member], dict[str, str]]:
    settings = plan.settings[plan.model]
    network = untrained_network(plan.model, settings, job, dataset) if isinstance(settings, TorchSettings) else None
    job = replace(job, deadline=Deadline(plan.deadline.seconds_left() * _TIME_TO_TRAIN))
    return [train_member(plan.model, network, job, plan, later)], {}


def _unseen_share(leaf_rows: np.ndarray) -> float:
    """Every choose row's class has fit rows, and a new row's may not. Classes of one row say how often (Good, 1953)."""
    return float(np.count_nonzero(leaf_rows == 1) / max(1, leaf_rows.sum()))


def _tried(member: Member, kept: bool, held_out: HeldOut) -> dict[str, Any]:
    """How the member does alone."""
    figures = held_out.figures(member.alone, [member.scores]) or {}
    return {
        "model": member.name,
        "kept": kept,
        **{name: figures.get(name) for name in ("path_accuracy", "micro_f1", "macro_f1")},
        "training_seconds": round(member.training_seconds, 2),
        "rows_per_second": round(1 / member.seconds_per_row) if figures else None,
    }
