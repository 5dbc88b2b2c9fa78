"""One scorer, trained within its time and scored on the validation rows."""

import math
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from branchwise.data.corpus import Corpus
from branchwise.decisions.decider import Decider, fit_decider
from branchwise.decisions.scores import Scores
from branchwise.io.cells import join_columns
from branchwise.models.registry import model_entry
from branchwise.models.scorer import FitContext, Scorer
from branchwise.models.settings import ModelSettings, NetworkSettings
from branchwise.support.errors import quote
from branchwise.support.option_names import spell_pair
from branchwise.support.progress import Deadline, log
from branchwise.training.context import RunContext
from branchwise.training.processes import ProcessGroup

if TYPE_CHECKING:
    from branchwise.models.neural.scorer import NetworkScorer

_SAMPLED_ROWS = 500
_TIMED_ROWS = 128


@dataclass(frozen=True, eq=False)
class Member:
    """`scores` are those of the validation rows. `alone` is its decider without the other members."""

    name: str
    scorer: Scorer
    scores: Scores
    alone: Decider
    history: dict[str, Any]
    training_seconds: float
    seconds_per_row: float
    seconds_to_calibrate: float


def build_network(name: str, settings: ModelSettings, context: FitContext, columns: Sequence[str]) -> "NetworkScorer":
    """Whatever keeps a network from being built is raised here, before any training."""
    scorer = cast("NetworkScorer", _create(name, settings, context))
    _warn_of_cut_columns(name, scorer, context.training, columns)
    return scorer


def train_member(
    name: str,
    settings: ModelSettings,
    network: "NetworkScorer | None",
    context: FitContext,
    run: RunContext,
    rows_to_score: int,
) -> Member:
    """A network leaves time to score the validation rows, and `rows_to_score` more."""
    started, validation = time.monotonic(), context.validation
    context = replace(context, validation=validation.subset([])) if context.folds else context
    if not context.folds and (finished := run.saved.member(name)):
        folder, record = finished
        space, settings = context.training.targets.space, type(settings)(**record["settings"])
        scorer = model_entry(name).scorer_class().load(folder, settings, space, context.device)
    else:
        history = {} if network is None else _train_in_time(name, network, context, run, rows_to_score)
        scorer = network or _create(name, settings, context)
        record = {"settings": scorer.settings.model_dump(), "history": history, "seconds": time.monotonic() - started}
        if not context.folds:  # it would take longer to save than to fit again
            run.saved.keep_member(name, scorer, record)
    scores, seconds_per_row = _time_scoring(scorer, validation.texts[: _TIMED_ROWS if context.folds else None])
    if context.folds:
        scores = scorer.score_out_of_fold(context)[context.training.is_real]
        record["seconds"] = time.monotonic() - started
    scored, alone = time.monotonic(), fit_decider([scores], validation.targets)
    times = record["seconds"], seconds_per_row, time.monotonic() - scored
    return Member(name, scorer, scores, alone, record["history"], *times)


def follow_leader(context: FitContext, run: RunContext) -> None:
    """Take part in training each network that the leader announces, until it announces none."""
    from branchwise.training.networks.loop import train_network  # imports torch

    while announced := run.processes.broadcast(cast(tuple[str, ModelSettings] | None, None)):
        name, settings = announced
        train_network(name, cast("NetworkScorer", _create(name, settings, context)), context, run)


def seconds_to_score_a_row(scorer: Scorer, context: FitContext) -> float:
    return _time_scoring(scorer, context.validation.texts[:_TIMED_ROWS])[1]


def _create(name: str, settings: ModelSettings, context: FitContext) -> Scorer:
    return (
        context.start.members[name].warm_start(settings, context)
        if context.start
        else model_entry(name).scorer_class().create(settings, context)
    )


def _train_in_time(
    name: str, network: "NetworkScorer", context: FitContext, run: RunContext, rows_to_score: int
) -> dict[str, Any]:
    from branchwise.training.networks.loop import train_network  # imports torch

    if context.deadline.seconds_left() < math.inf:
        # The validation rows are scored after the last epoch, and once more by the finished member.
        reserved = seconds_to_score_a_row(network, context) * (2 * len(context.validation) + rows_to_score)
        context = replace(context, deadline=Deadline(context.deadline.seconds_left() - reserved))
    if isinstance(network.settings, NetworkSettings):
        run.processes.broadcast((name, network.settings))
        return asdict(train_network(name, network, context, run))
    return asdict(train_network(name, network, context, replace(run, processes=ProcessGroup())))


def _time_scoring(scorer: Scorer, texts: list[str]) -> tuple[Scores, float]:
    started = time.perf_counter()
    scores = scorer.scores(texts)
    return scores, (time.perf_counter() - started) / max(1, len(texts))


def _warn_of_cut_columns(name: str, scorer: "NetworkScorer", corpus: Corpus, columns: Sequence[str]) -> None:
    rows = corpus.text_cells[:: max(1, len(corpus) // _SAMPLED_ROWS)]
    if not rows:
        return
    reach = np.array(scorer.reader.characters_read([join_columns(cells) for cells in rows]))
    for number, column in enumerate(columns):
        lengths = np.array([len("".join(cells[number : number + 1]).strip()) for cells in rows])
        ends = np.array([len(join_columns(cells[: number + 1])) for cells in rows])
        if (cut := np.clip(ends - reach, 0, lengths).sum() / max(1, lengths.sum())) > 0.5:
            log.warning(
                "%.0f%% of the column %s is cut off by max_len=%d in %s. Raise it with %s%s.",
                *(100 * cut, quote(column), scorer.settings.max_len, name, spell_pair("settings", "max_len", "N")),
                ", or put that column first" * (number > 0),
            )
