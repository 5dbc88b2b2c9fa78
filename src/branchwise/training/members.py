"""One scorer, trained within its time and scored on the choose rows."""

import math
import time
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from branchwise.data.dataset import Dataset
from branchwise.data.entries import join_columns
from branchwise.decisions.decider import Decider, fit_decider
from branchwise.models.registry import scorer_class
from branchwise.models.scorer import FitContext, Scorer
from branchwise.models.settings import ModelSettings, NetworkSettings
from branchwise.support.errors import quote
from branchwise.support.progress import Deadline, log
from branchwise.training.options import Plan
from branchwise.training.processes import ProcessGroup

if TYPE_CHECKING:
    from branchwise.models.neural.scorer import NetworkScorer

_SAMPLED_ROWS = 500
_TIMED_ROWS = 128


@dataclass(frozen=True)
class Member:
    """Shape of scores: (choose rows, tree nodes). `alone` is its decider without the other members."""

    name: str
    scorer: Scorer
    scores: np.ndarray
    alone: Decider
    history: dict[str, Any]
    training_seconds: float
    seconds_per_row: float
    seconds_to_calibrate: float


def untrained_network(name: str, settings: ModelSettings, job: FitContext, dataset: Dataset) -> "NetworkScorer":
    """Whatever keeps a network from being built is raised here, before any training."""
    scorer = cast("NetworkScorer", _created(name, settings, job))
    _warn_of_cut_columns(name, scorer, dataset)
    return scorer


def train_member(name: str, network: "NetworkScorer | None", job: FitContext, plan: Plan, later: int) -> Member:
    """A network leaves time to score the choose rows, and `later` rows more."""
    started, settings = time.monotonic(), plan.settings[name]
    if finished := plan.saved.member(name):
        folder, record = finished
        space, settings = job.fit.targets.space, type(settings)(**record["settings"])
        scorer = scorer_class(name).load(folder, settings, space, job.device)
    else:
        history = {} if network is None else _history_of_training(name, network, job, plan, later)
        scorer = network or _created(name, settings, job)
        record = {"settings": scorer.settings.model_dump(), "history": history, "seconds": time.monotonic() - started}
        plan.saved.keep_member(name, scorer, record)
    scores, seconds_per_row = _timed_scores(scorer, job.choose.texts)
    scored, alone = time.monotonic(), fit_decider([scores], job.choose.targets)
    times = record["seconds"], seconds_per_row, time.monotonic() - scored
    return Member(name, scorer, scores, alone, record["history"], *times)


def follow_leader(job: FitContext, plan: Plan) -> None:
    """Take part in training each network that the leader announces, until it announces none."""
    from branchwise.training.networks.loop import train_network  # imports torch

    while announced := plan.processes.broadcast(cast(tuple[str, ModelSettings] | None, None)):
        name, settings = announced
        train_network(name, cast("NetworkScorer", _created(name, settings, job)), job, plan)


def seconds_to_score_a_row(scorer: Scorer, job: FitContext) -> float:
    return _timed_scores(scorer, job.choose.texts[:_TIMED_ROWS])[1]


def _created(name: str, settings: ModelSettings, job: FitContext) -> Scorer:
    return job.start.members[name].warm_start(settings, job) if job.start else scorer_class(name).create(settings, job)


def _history_of_training(
    name: str, network: "NetworkScorer", job: FitContext, plan: Plan, later: int
) -> dict[str, Any]:
    from branchwise.training.networks.loop import train_network  # imports torch

    if job.deadline.seconds_left() < math.inf:
        # The choose rows are scored after the last epoch, and once more by the finished member.
        reserved = seconds_to_score_a_row(network, job) * (2 * len(job.choose) + later)
        job = replace(job, deadline=Deadline(job.deadline.seconds_left() - reserved))
    if isinstance(network.settings, NetworkSettings):
        plan.processes.broadcast((name, network.settings))
        return asdict(train_network(name, network, job, plan))
    return asdict(train_network(name, network, job, replace(plan, processes=ProcessGroup())))


def _timed_scores(scorer: Scorer, texts: list[str]) -> tuple[np.ndarray, float]:
    started = time.perf_counter()
    scores = scorer.scores(texts)
    return scores, (time.perf_counter() - started) / max(1, len(texts))


def _warn_of_cut_columns(name: str, scorer: "NetworkScorer", dataset: Dataset) -> None:
    entries = dataset.train.entries[:: max(1, len(dataset.train.entries) // _SAMPLED_ROWS)]
    reach = np.array(scorer.reader.characters_read([join_columns(entry.parts) for entry in entries]))
    for number, column in enumerate(dataset.options.text):
        lengths = np.array([len("".join(entry.parts[number : number + 1]).strip()) for entry in entries])
        ends = np.array([len(join_columns(entry.parts[: number + 1])) for entry in entries])
        if (cut := np.clip(ends - reach, 0, lengths).sum() / max(1, lengths.sum())) > 0.5:
            log.warning(
                "%.0f%% of the column %s is cut off by max_len=%d in %s. Raise it with --set max_len=N%s.",
                *(100 * cut, quote(column), scorer.settings.max_len, name),
                ", or put that column first" * (number > 0),
            )
