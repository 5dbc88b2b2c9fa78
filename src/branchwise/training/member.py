"""One scorer, trained within its time and scored on the choose rows."""

import math
import time
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from branchwise.data.dataset import Dataset
from branchwise.data.entries import joined
from branchwise.errors import quoted
from branchwise.models import scorer_class
from branchwise.models.scorer import Job, Scorer
from branchwise.models.settings import ModelSettings
from branchwise.progress import Deadline, log

if TYPE_CHECKING:
    from branchwise.models.network import NetworkScorer

_SAMPLED_ROWS = 500
_TIMED_ROWS = 128


@dataclass(frozen=True)
class Member:
    """Shape of scores: (choose rows, tree nodes)."""

    name: str
    scorer: Scorer
    scores: np.ndarray
    history: dict[str, Any]
    training_seconds: float
    seconds_per_row: float


def untrained_network(name: str, settings: ModelSettings, job: Job, dataset: Dataset) -> "NetworkScorer":
    """Whatever keeps a network from being built is raised here, before any training."""
    scorer = cast("NetworkScorer", scorer_class(name).create(settings, job))
    _warn_of_cut_columns(name, scorer, dataset)
    return scorer


def trained_member(name: str, settings: ModelSettings, network: "NetworkScorer | None", job: Job, later: int) -> Member:
    """A network leaves time to score the choose rows, and `later` rows more."""
    started, history = time.monotonic(), {}
    if network is not None:
        from branchwise.training.loop import train_network  # imports torch

        if job.deadline.seconds_left() < math.inf:
            # The choose rows are scored after the last epoch, and once more below.
            reserved = _timed_scores(network, job.choose.texts[:_TIMED_ROWS])[1] * (2 * len(job.choose) + later)
            job = replace(job, deadline=Deadline(job.deadline.seconds_left() - reserved))
        history = asdict(train_network(network, job))
    scorer = network or scorer_class(name).create(settings, job)
    seconds = time.monotonic() - started
    scores, seconds_per_row = _timed_scores(scorer, job.choose.texts)
    return Member(name, scorer, scores, history, seconds, seconds_per_row)


def _timed_scores(scorer: Scorer, texts: list[str]) -> tuple[np.ndarray, float]:
    started = time.perf_counter()
    scores = scorer.scores(texts)
    return scores, (time.perf_counter() - started) / max(1, len(texts))


def _warn_of_cut_columns(name: str, scorer: "NetworkScorer", dataset: Dataset) -> None:
    entries = dataset.train.entries[:: max(1, len(dataset.train.entries) // _SAMPLED_ROWS)]
    reach = np.array(scorer.reader.characters_read([joined(entry.parts) for entry in entries]))
    for number, column in enumerate(dataset.options.text):
        lengths = np.array([len("".join(entry.parts[number : number + 1]).strip()) for entry in entries])
        ends = np.array([len(joined(entry.parts[: number + 1])) for entry in entries])
        if (cut := np.clip(ends - reach, 0, lengths).sum() / max(1, lengths.sum())) > 0.5:
            log.warning(
                "%.0f%% of the column %s is cut off by max_len=%d in %s. Raise it with --set max_len=N%s.",
                *(100 * cut, quoted(column), scorer.settings.max_len, name),
                ", or put that column first" * (number > 0),
            )
