"""One training run: split the rows, train a scorer, calibrate it, and record what happened."""

import hashlib
import json
import re
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from branchwise.answering import scored
from branchwise.data.dataset import Dataset
from branchwise.data.entries import joined
from branchwise.data.splitting import split_rows
from branchwise.decisions.decider import fit_decider
from branchwise.errors import InputError, counted, quoted
from branchwise.label_space import LabelSpace
from branchwise.models import scorer_class, settings_class
from branchwise.models.scorer import Job, Rows
from branchwise.models.settings import ModelSettings, NetworkSettings
from branchwise.progress import Deadline, log
from branchwise.storage import ModelParts

if TYPE_CHECKING:
    from branchwise.models.network import NetworkScorer

DEVICES = ("auto", "cpu", "cuda", "mps")

_CHOOSE_SCORES = 1 << 26  # rows times nodes held at once; past it, the first choose rows are enough
_SAMPLED_ROWS = 500
_DURATION = re.compile(r"(\d+\.?\d*) ?(s|sec|m|min|h|)")


@dataclass(frozen=True)
class Plan:
    """Checked options. The clock starts when the plan is made."""

    model: str
    settings: ModelSettings
    seed: int
    device: str
    deadline: Deadline

    @classmethod
    def checked(
        cls, model: str, settings: Mapping[str, Any], seed: int, device: str, time_limit: str | float | None
    ) -> "Plan":
        if device not in DEVICES:
            raise InputError(f"There is no device {quoted(device)}. Choose one of: {', '.join(DEVICES)}.")
        if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**63:
            raise InputError(f"The seed cannot be {quoted(seed)}. Give a whole number from 0 up.")
        values = {str(key).removeprefix(f"{model}."): value for key, value in settings.items()}
        deadline = Deadline(None if time_limit is None else _seconds(time_limit))
        return cls(model, settings_class(model).parsed(values), int(seed), device, deadline)


def trained(dataset: Dataset, plan: Plan) -> ModelParts:
    started, files = time.monotonic(), dataset.files
    texts, labels = [text for file in files for text in file.texts], [one for file in files for one in file.labels]
    groups = [entry.group for file in files for entry in file.entries]
    space = LabelSpace.from_labels(dataset.taxonomy, labels, partial=dataset.options.partial)
    if len(space.leaves) < 2:
        raise InputError("Every row has the same label, so there is nothing to choose between. Check --label.")
    rows = Rows(texts, space.targets(labels))
    split = split_rows(texts, groups, rows.targets, plan.seed, len(dataset.valid.texts) if dataset.valid else 0)
    choose = split.choose[: max(200, _CHOOSE_SCORES // len(space.tree))]
    log.info(
        "Training %s on %s, with %s held out. The taxonomy has %s, and the labels are %s-path.",
        *(plan.model, counted(len(split.fit), "row"), f"{len(split.choose) + len(split.promise):,}"),
        *(counted(len(dataset.taxonomy), "node"), "multi" if space.multi_path else "single"),
    )
    if not len(choose):
        log.warning("No rows can be held out, so confidences are not calibrated. Give more rows, or --valid.")

    job = Job(rows.subset(split.fit), rows.subset(choose), plan.seed, plan.device, plan.deadline)
    scorer, history = scorer_class(plan.model).create(plan.settings, job), {}
    if isinstance(plan.settings, NetworkSettings):
        from branchwise.training.loop import train_network  # imports torch

        scorer = cast("NetworkScorer", scorer)
        _warn_of_cut_columns(scorer, dataset)
        history = asdict(train_network(scorer, job))

    decider = fit_decider([scorer.scores(job.choose.texts)], job.choose.targets)
    parts = ModelParts(dataset.options, {plan.model: scorer}, decider, {})
    record = {
        "seed": plan.seed,
        "data_digest": hashlib.sha256(json.dumps([texts, labels]).encode()).hexdigest(),
        "rows": {"fit": len(split.fit), "choose": len(split.choose), "promise": len(split.promise)},
        "split": {"choose_share": split.choose_share, "promise_share": split.promise_share},
        "held_out": scored(parts, ((texts[row], labels[row]) for row in choose)),
        "history": {plan.model: history},
        "training_seconds": round(time.monotonic() - started, 2),
    }
    return replace(parts, training=record)


def _seconds(limit: str | float) -> float:
    match = _DURATION.fullmatch(str(limit).strip().lower())
    if not match or not float(match[1]):
        raise InputError(f"The time limit cannot be {quoted(limit)}. Write it as 90s, 15m or 2h.")
    return float(match[1]) * {"m": 60, "h": 3600}.get(match[2][:1], 1)


def _warn_of_cut_columns(scorer: "NetworkScorer", dataset: Dataset) -> None:
    entries = dataset.train.entries[:: max(1, len(dataset.train.entries) // _SAMPLED_ROWS)]
    reach = np.array(scorer.reader.characters_read([joined(entry.parts) for entry in entries]))
    for number, column in enumerate(dataset.options.text):
        lengths = np.array([len("".join(entry.parts[number : number + 1]).strip()) for entry in entries])
        ends = np.array([len(joined(entry.parts[: number + 1])) for entry in entries])
        if (cut := np.clip(ends - reach, 0, lengths).sum() / max(1, lengths.sum())) > 0.5:
            log.warning(
                "%.0f%% of the column %s is cut off by max_len=%d. Raise it with --set max_len=N%s.",
                *(100 * cut, quoted(column), scorer.settings.max_len, ", or put that column first" * (number > 0)),
            )
