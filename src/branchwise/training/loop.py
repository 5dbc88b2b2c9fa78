"""The one training loop, for every network."""

import math
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import torch
from accelerate import Accelerator

from branchwise.decisions.decider import fit_decider
from branchwise.errors import InputError
from branchwise.models.devices import training_precision
from branchwise.models.network import NetworkScorer, Stage, trained_parameters
from branchwise.models.scorer import Job, Rows
from branchwise.progress import log, progress
from branchwise.training.batching import shuffled_batches
from branchwise.training.pace import Pace

_WATCHED_ROWS = 2000
_TIME_FOR_EARLY_STAGE, _TIME_FOR_FINAL_STAGE = 0.3, 0.97  # of the time left


@dataclass
class History:
    """The final stage, epoch by epoch."""

    epochs: list[dict[str, float]] = field(default_factory=list)
    best_epoch: int = 0
    cut_by_time_limit: bool = False
    diagnostics: dict[str, float] = field(default_factory=dict)


def train_network(scorer: NetworkScorer, job: Job) -> History:
    """Train in place. The scorer ends with the weights of its best epoch on the choose rows."""
    rng, history = np.random.default_rng(job.seed), History()
    watched = job.choose.subset(np.arange(min(len(job.choose), _WATCHED_ROWS)))
    for stage in scorer.stages(job.fit, rng, job.deadline):
        seconds = job.deadline.seconds_left() * (_TIME_FOR_FINAL_STAGE if stage.final else _TIME_FOR_EARLY_STAGE)
        run = StageRun(scorer, stage, rng, seconds)
        with progress(stage.title) as report:
            if stage.final:
                _train_keeping_best(run, watched, history, report)
            else:
                while run.pace.done < 1:
                    run.epoch(report)
        history.cut_by_time_limit |= run.pace.hurried
        stage.module.zero_grad()
    if len(watched):
        history.diagnostics = scorer.diagnostics(watched, rng)
    if history.cut_by_time_limit:
        log.warning("The time limit shortened training. A longer --time-limit may give a better model.")
    return history


class StageRun:
    """A stage with its optimiser and schedule."""

    def __init__(self, scorer: NetworkScorer, stage: Stage, rng: np.random.Generator, seconds: float) -> None:
        self.scorer, self.stage, self.rng, self.settings = scorer, stage, rng, scorer.settings
        self.pace = Pace(stage.epochs * math.ceil(len(stage.lengths) / stage.batch_size), seconds)
        groups = [{"params": parameters, "peak_lr": rate} for rate, parameters in stage.rates.values() if parameters]
        optimizer = torch.optim.AdamW(groups, weight_decay=self.settings.weight_decay, fused=True)
        # accelerate fixes its device and precision once per process, so each run sets those two itself.
        self.accelerator = Accelerator(device_placement=False)
        self.module, self.optimizer = self.accelerator.prepare(stage.module, optimizer)

    def epoch(self, report: Callable[[float], None]) -> dict[str, float]:
        """The mean of each loss term, and the speed."""
        self.module.train()
        sums: defaultdict[str, float] = defaultdict(float)
        seen, started = 0, time.monotonic()
        for rows in shuffled_batches(self.stage.lengths, self.stage.batch_size, self.settings.sort_by_length, self.rng):
            for name, value in self._step(rows).items():
                sums[name] += value * len(rows)
            seen += len(rows)
            self.pace.advance()
            report(self.pace.done)
            if self.pace.done >= 1:
                break
        means = {name: total / seen for name, total in sums.items()}
        return {**means, "rows_per_second": seen / max(time.monotonic() - started, 1e-9)}

    def _step(self, rows: np.ndarray) -> dict[str, float]:
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak_lr"] * self.pace.rate(self.settings.schedule)
        with training_precision(self.scorer.device, self.settings.precision):
            terms = self.stage.losses(self.module, rows)
        values = {name: term.item() for name, term in terms.items()}
        self.require_finite(sum(values.values()))
        self.optimizer.zero_grad()
        self.accelerator.backward(sum(terms.values()))
        if self.settings.max_grad_norm:
            self.accelerator.clip_grad_norm_(trained_parameters(self.module), self.settings.max_grad_norm)
        self.optimizer.step()
        return values

    def require_finite(self, loss: float) -> None:
        if not math.isfinite(loss):
            lower = " ".join(f"--set {name}={rate / 10:g}" for name, (rate, _) in self.stage.rates.items())
            raise InputError(
                f"The loss is not finite at step {self.pace.step + 1:,}, so training stopped. "
                f"Try lower learning rates ({lower}) or --set precision=fp32."
            )


def _train_keeping_best(run: StageRun, watched: Rows, history: History, report: Callable[[float], None]) -> None:
    parameters = trained_parameters(run.stage.module)
    lowest, best = math.inf, None
    while run.pace.done < 1 and len(history.epochs) - history.best_epoch < run.settings.patience:
        figures = run.epoch(report)
        history.epochs.append(figures)
        if len(watched):
            scores = [run.scorer.scores(watched.texts)]
            run.require_finite(float(scores[0].sum()))
            # Calibrated first: raw log-loss rises from overconfidence long before the answers stop improving.
            figures["choose_loss"] = fit_decider(scores, watched.targets).log_loss(scores, watched.targets)
        if not len(watched) or figures["choose_loss"] < lowest:
            lowest, history.best_epoch = figures.get("choose_loss", math.inf), len(history.epochs)
            best = [p.detach().to("cpu", copy=True) for p in parameters] if len(watched) and run.pace.done < 1 else None
        shown = ", ".join(f"{name.replace('_', ' ')} {value:.4g}" for name, value in figures.items())
        log.info("Epoch %d of %d: %s", len(history.epochs), run.stage.epochs, shown)
    if best is not None:
        log.info("Keeping the weights of epoch %d, the best on held-out rows.", history.best_epoch)
        for parameter, kept in zip(parameters, best, strict=True):
            parameter.data.copy_(kept)
