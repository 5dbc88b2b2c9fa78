"""The one training loop, for every network. It can stop after any step, and go on as if it had not."""

import math
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field

import numpy as np

from branchwise.data.corpus import Corpus
from branchwise.decisions.decider import fit_decider
from branchwise.decisions.scores import to_dense
from branchwise.models.neural.scorer import NetworkScorer, Stage
from branchwise.models.scorer import FitContext
from branchwise.support.option_names import spell
from branchwise.support.progress import log, progress
from branchwise.support.schedule import Schedule
from branchwise.training.context import RunContext
from branchwise.training.networks.batching import shuffle_batches
from branchwise.training.networks.cached_vectors import cache_vectors
from branchwise.training.networks.interrupts import defer_interrupts
from branchwise.training.networks.stepper import Stepper
from branchwise.training.saved_run import Snapshot

_WATCHED_ROWS = 2000
_TIME_FOR_EARLY_STAGE, _TIME_FOR_FINAL_STAGE = 0.3, 0.97  # of the time left
_BEST = "best."


@dataclass
class History:
    """The final stage, epoch by epoch."""

    epochs: list[dict[str, float]] = field(default_factory=list)
    best_epoch: int = 0
    cut_by_time_limit: bool = False
    diagnostics: dict[str, float] = field(default_factory=dict)


def train_network(name: str, scorer: NetworkScorer, context: FitContext, run: RunContext) -> History:
    """Train in place. The scorer ends with the weights of its best epoch on the validation rows."""
    saved = run.processes.broadcast(run.saved.snapshot(name))
    history = History(**saved.record["history"]) if saved else History()
    validation = context.validation.subset(np.arange(min(len(context.validation), _WATCHED_ROWS)))
    for number, stage in enumerate(scorer.stages(context)):
        if saved and number < saved.record["stage"]:
            continue
        with defer_interrupts() if run.saved.folder or run.processes.size > 1 else nullcontext(bool) as stopping:
            stage_run = StageRun(name, number, scorer, stage, context, run, history, stopping)
            stage_run.begin(saved)
            saved = None
            stage_run.finish(validation)
    history.cut_by_time_limit |= not history.epochs and context.deadline.seconds_left() < 0
    if len(validation) and run.processes.is_leader:
        history.diagnostics = scorer.diagnostics(validation, np.random.default_rng(context.seed))
    if history.cut_by_time_limit:
        log.warning(f"The time limit shortened training. A longer {spell('time_limit')} may give a better model.")
    return history


class StageRun:
    """A stage with its optimiser and schedule.

    The order of the rows and every random draw follow from the seed and the step's number, so that number is all
    of the random state, and the position in the data.
    """

    def __init__(
        self,
        name: str,
        number: int,
        scorer: NetworkScorer,
        stage: Stage,
        context: FitContext,
        run: RunContext,
        history: History,
        stopping: Callable[[], bool],
    ) -> None:
        self.name, self.number, self.scorer, self.stage = name, number, scorer, stage
        self.run, self.history, self.stopping, self.seed = run, history, stopping, context.seed
        cached = cache_vectors(name, stage, context.deadline, run, stopping)
        self.stepper = Stepper(scorer, stage, run.processes, None if cached is None else scorer.tensor(cached))
        self.lengths = stage.lengths if cached is None else stage.lengths[: len(cached)]
        self.per_epoch = math.ceil(len(self.lengths) / stage.batch_size)
        seconds = context.deadline.seconds_left() * (_TIME_FOR_FINAL_STAGE if stage.final else _TIME_FOR_EARLY_STAGE)
        self.schedule = Schedule(stage.epochs * self.per_epoch, run.processes.broadcast(seconds))
        self.sums: dict[str, float] = {}  # of this epoch so far: rows, seconds, and each loss term
        self.best: dict[str, np.ndarray] = {}
        self._clock = time.monotonic()

    def begin(self, saved: Snapshot | None) -> None:
        if saved:
            self.schedule, self.sums = Schedule(**saved.record["pace"]), saved.record["sums"]
            self.best = {key.removeprefix(_BEST): array for key, array in saved.arrays.items() if key.startswith(_BEST)}
            self.stepper.restore(saved.arrays)
        elif self.run.processes.size > 1:
            self.stepper.restore(self.run.processes.broadcast(self.stepper.arrays()))

    def finish(self, validation: Corpus) -> None:
        history, settings = self.history, self.scorer.settings
        with progress(self.stage.title) as report:
            while self.schedule.done < 1 and len(history.epochs) - history.best_epoch < settings.patience:
                stop = self._epoch(report)
                if self.schedule.done >= 1 or not self.schedule.step % self.per_epoch:
                    self._end_epoch(validation)
                self.run.saved.keep_snapshot(self.name, self._snapshot)
                if stop:
                    raise KeyboardInterrupt
        history.cut_by_time_limit |= self.schedule.hurried
        if self.best:
            log.info("Keeping the weights of epoch %d, the best on held-out rows.", history.best_epoch)
            self.stepper.restore(self.best)
        if self.stage.final and self.scorer.keeps_optimizer:
            self.scorer.moments = self.stepper.moments()
        self.stage.module.zero_grad()

    def _epoch(self, report: Callable[[float], None]) -> bool:
        """Steps until the epoch ends, a save is due, or a stop was asked for. Gives whether one was."""
        schedule, settings, seed = self.schedule, self.scorer.settings, (self.seed, self.number)
        epoch, done = divmod(schedule.step, self.per_epoch)
        order = np.random.default_rng([*seed, epoch])
        for rows in shuffle_batches(self.lengths, self.stage.batch_size, settings.sort_by_length, order)[done:]:
            started = time.monotonic()
            losses = self.stepper.step(rows, (*seed, epoch, schedule.step + 1), schedule.rate(settings.schedule))
            before, self._clock = self._clock, time.monotonic()
            local_state = losses, self._clock - before, self.run.saved.due, self.stopping()
            shares, seconds, due, stops = zip(*self.run.processes.gather(local_state), strict=True)
            terms = {name: sum(share.get(name, 0) for share in shares) for name in shares[0]}
            self.stepper.require_finite(sum(terms.values()), schedule.step + 1)
            added = {name: term * len(rows) for name, term in terms.items()}
            added |= {"rows": len(rows), "seconds": time.monotonic() - started}
            self.sums = {name: self.sums.get(name, 0) + value for name, value in added.items()}
            schedule.advance(seconds[0])
            report(schedule.done)
            if schedule.done >= 1 or any(due) or any(stops):
                break
        return any(stops)

    def _end_epoch(self, validation: Corpus) -> None:
        history, sums, self.sums = self.history, self.sums, {}
        if not self.stage.final:
            return
        rows, seconds = sums.pop("rows"), sums.pop("seconds")
        figures = {name: total / rows for name, total in sums.items()} | {"rows_per_second": rows / max(seconds, 1e-9)}
        history.epochs.append(figures)
        ended, lowest = self.schedule.done >= 1, history.epochs[history.best_epoch - 1].get("choose_loss", math.inf)
        if len(validation):
            alone = ended and len(history.epochs) == 1  # there is no other epoch to compare it with
            scores = [self._scores(validation.texts[: self.stage.batch_size if alone else None])]
            if not alone:
                # Calibrated first: raw log-loss rises from overconfidence long before the answers stop improving.
                loss = fit_decider(scores, validation.targets).log_loss(scores, validation.targets)
                figures["choose_loss"] = self.run.processes.broadcast(loss)
        if "choose_loss" not in figures or figures["choose_loss"] < lowest:
            history.best_epoch, self.best = len(history.epochs), {}
            if "choose_loss" in figures and not ended:
                now = self.stepper.arrays(frozen=False, moments=self.scorer.keeps_optimizer)
                self.best = {key: array.copy() for key, array in now.items()}
        shown = ", ".join(f"{name.replace('_', ' ')} {value:.4g}" for name, value in figures.items())
        log.info("Epoch %d of %d: %s", len(history.epochs), self.stage.epochs, shown)
        if self.run.after_epoch and "choose_loss" in figures and not ended:
            self.run.after_epoch(len(history.epochs), figures["choose_loss"])

    def _scores(self, texts: list[str]) -> np.ndarray:
        """Each row is scored by one process."""
        processes = self.run.processes
        local_scores = self.scorer.scores([texts[row] for row in processes.local_rows(np.arange(len(texts)))])
        scores = np.concatenate(processes.gather(to_dense(local_scores)))
        self.stepper.require_finite(float(scores.sum()), self.schedule.step)
        return scores

    def _snapshot(self) -> Snapshot:
        record = {
            "stage": self.number,
            "pace": asdict(self.schedule),
            "sums": self.sums,
            "history": asdict(self.history),
        }
        return Snapshot(record, self.stepper.arrays() | {_BEST + key: array for key, array in self.best.items()})
