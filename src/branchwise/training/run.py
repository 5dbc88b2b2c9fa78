"""One training run: split the rows, train the members, blend them, and record what happened."""

import hashlib
import json
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from branchwise.data.dataset import Dataset
from branchwise.data.splitting import split_rows
from branchwise.decisions.blending import useful_blend
from branchwise.decisions.decider import fit_decider
from branchwise.errors import InputError, counted
from branchwise.label_space import Label, LabelSpace
from branchwise.models import AUTO
from branchwise.models.scorer import Job, Rows
from branchwise.models.settings import TorchSettings
from branchwise.progress import Deadline, log
from branchwise.storage import ModelParts
from branchwise.training.auto import auto_members
from branchwise.training.held_out import HeldOut, within_memory
from branchwise.training.member import Member, trained_member, untrained_network
from branchwise.training.plan import Plan

_TIME_TO_TRAIN = 0.95  # of the time left; the rest goes to calibrating and saving


def trained(dataset: Dataset, plan: Plan) -> ModelParts:
    started, files = time.monotonic(), dataset.files
    texts, labels = [text for file in files for text in file.texts], [one for file in files for one in file.labels]
    groups = [entry.group for file in files for entry in file.entries]
    space = LabelSpace.from_labels(dataset.taxonomy, labels, partial=dataset.options.partial)
    if len(space.leaves) < 2:
        raise InputError("Every row has the same label, so there is nothing to choose between. Check --label.")
    rows = Rows(texts, space.targets(labels))
    split = split_rows(texts, groups, rows.targets, plan.seed, len(dataset.valid.texts) if dataset.valid else 0)
    held_out = HeldOut(texts, labels, within_memory(split.choose, space), split.promise, split.counts)
    log.info(
        "Training %s on %s, with %s held out. The taxonomy has %s, and the labels are %s-path.",
        *(plan.model, counted(len(split.fit), "row"), f"{len(split.choose) + len(split.promise):,}"),
        *(counted(len(dataset.taxonomy), "node"), "multi" if space.multi_path else "single"),
    )
    if not len(split.choose):
        log.warning("No rows can be held out, so confidences are not calibrated. Give more rows, or --valid.")

    job = Job(rows.subset(split.fit), rows.subset(held_out.choose), plan.seed, plan.device, plan.deadline)
    members, skipped = (auto_members if plan.model == AUTO else _one_member)(plan, job, dataset, len(split.promise))
    numbers, decider = useful_blend([member.scores for member in members], job.choose.targets)
    kept = {members[number].name: members[number] for number in numbers}
    scores, scorers = [one.scores for one in kept.values()], {name: one.scorer for name, one in kept.items()}
    parts = ModelParts(dataset.options, scorers, decider, job.fit.targets.counts()[space.visible])
    parts = held_out.with_evidence(parts, scores)
    record = {
        "seed": plan.seed,
        "data_digest": data_digest(texts, labels),
        "rows": {"fit": len(split.fit), "choose": len(split.choose), "promise": len(split.promise)},
        "split": {"choose_share": split.choose_share, "promise_share": split.promise_share},
        "held_out": held_out.figures(decider, scores),
        "history": {member.name: member.history for member in members},
    }
    if plan.model == AUTO:
        record["tried"] = [_tried(member, member.name in kept, held_out, job) for member in members]
        record["skipped"] = skipped
    return replace(parts, training=record | {"training_seconds": round(time.monotonic() - started, 2)})


def data_digest(texts: Sequence[str], labels: Sequence[Label]) -> str:
    return hashlib.sha256(json.dumps([texts, labels]).encode()).hexdigest()


def _one_member(plan: Plan, job: Job, dataset: Dataset, later: int) -> tuple[list[Member], dict[str, str]]:
    settings = plan.settings[plan.model]
    network = untrained_network(plan.model, settings, job, dataset) if isinstance(settings, TorchSettings) else None
    job = replace(job, deadline=Deadline(plan.deadline.seconds_left() * _TIME_TO_TRAIN))
    return [trained_member(plan.model, settings, network, job, later)], {}


def _tried(member: Member, kept: bool, held_out: HeldOut, job: Job) -> dict[str, Any]:
    """How the member does alone."""
    figures = held_out.figures(fit_decider([member.scores], job.choose.targets), [member.scores]) or {}
    return {
        "model": member.name,
        "kept": kept,
        **{name: figures.get(name) for name in ("path_accuracy", "micro_f1", "macro_f1")},
        "training_seconds": round(member.training_seconds, 2),
        "rows_per_second": round(1 / member.seconds_per_row) if figures else None,
    }
