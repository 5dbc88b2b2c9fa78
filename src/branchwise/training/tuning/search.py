"""Running trials, and keeping the best one's model."""

import logging
import random
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import optuna
from filelock import FileLock
from optuna.samplers import TPESampler
from optuna.trial import FrozenTrial, TrialState

from branchwise.bundle.bundle import Bundle
from branchwise.bundle.folder import check_target, read_manifest, save_model
from branchwise.data.dataset import Dataset
from branchwise.prediction.classifier import Classifier
from branchwise.support.digests import digest
from branchwise.support.errors import InputError, format_count
from branchwise.support.option_names import spell
from branchwise.support.progress import Deadline, format_duration, log, logging_from
from branchwise.training.context import RunContext
from branchwise.training.identity import run_identity
from branchwise.training.options import TrainOptions, check_train_options
from branchwise.training.pipeline import run_training, split_dataset
from branchwise.training.tuning.space import Space
from branchwise.training.tuning.study import open_study

_LISTED_TRIALS = 10_000  # a space up to this size is walked in a random order, because a sampler would repeat itself
_RANDOM_TRIALS = 6
_STATES = {"COMPLETE": "complete", "PRUNED": "pruned", "FAIL": "failed"}


class Search:
    """A trial's score is its calibrated validation log-loss. The study is named after the data and space."""

    def __init__(
        self, dataset: Dataset, options: TrainOptions, space: Space, output: Path, overwrite: bool, storage: str | Path
    ) -> None:
        self.dataset, self.options, self.space, self.output = dataset, options, space, output
        ranges = {name: optuna.distributions.distribution_to_json(values) for name, values in space.ranges.items()}
        self.name = f"{options.model}-{digest([run_identity(dataset, self._trial_options({})), ranges])[:12]}"
        check_target(output, overwrite or self._saved_trial() is not None)
        if not len(split_dataset(dataset, options)[1].validation):
            raise InputError(
                f"Trials are compared on held-out rows, and there are none. Give more rows, or {spell('valid')}."
            )
        self.study = open_study(self.name, storage)
        log.info("The study %s has %s so far.", self.name, format_count(len(self.study.trials), "trial"))

    def run(self, trials: int, deadline: Deadline) -> None:
        longest = 0.0
        for _ in range(trials):
            if len(self.study.get_trials(deepcopy=False)) >= self.space.size + self.space.is_default:
                log.info("Every combination in the space has been tried.")
                return
            if longest and deadline.seconds_left() < longest:
                log.info("The time limit leaves no room for another trial.")
                return
            started = time.monotonic()
            self._run_trial(self.study.ask())
            longest = max(longest, time.monotonic() - started)

    def save_best(self) -> int:
        """Gives its number. Another machine's trial is trained again here."""
        if not self.study.get_trials(deepcopy=False, states=[TrialState.COMPLETE]):
            causes = [trial.user_attrs["error"] for trial in self.study.trials if "error" in trial.user_attrs]
            raise InputError("No trial has finished, so there is no model." + "".join(f"\n{c}" for c in causes[-1:]))
        best = self._best()
        if self._saved_trial() != best.number:
            log.info("Training the settings of trial %d again.", best.number)
            self._save(best, self._train(best.user_attrs["settings"]))
        saved = self._saved_trial()
        return best.number if saved is None else saved

    def table(self) -> list[dict[str, Any]]:
        return [
            {
                "trial": trial.number,
                "state": _STATES.get(trial.state.name, "unfinished"),
                "choose_loss": trial.value,
                **{key: trial.user_attrs.get(key) for key in ("path_accuracy", "micro_f1", "error")},
                "settings": trial.user_attrs.get("settings", {}),
            }
            for trial in self.study.trials
        ]

    def _run_trial(self, trial: optuna.Trial) -> None:
        def after_epoch(epoch: int, loss: float) -> None:
            trial.report(loss, epoch)
            if trial.should_prune():
                raise optuna.TrialPruned

        settings, started = self.space.fixed | self._sample_settings(trial), time.monotonic()
        trial.set_user_attr("settings", settings)
        try:
            bundle = self._train(settings, after_epoch)
        except optuna.TrialPruned:
            self.study.tell(trial, state=TrialState.PRUNED)
            log.info("Trial %d was pruned.", trial.number)
        except BaseException as error:
            cause = str(error) if isinstance(error, InputError) else repr(error)
            trial.set_user_attr("error", cause[:500])
            self.study.tell(trial, state=TrialState.FAIL)
            if not isinstance(error, Exception):
                raise
            log.warning("Trial %d failed. %s", trial.number, cause)
        else:
            for key in ("path_accuracy", "micro_f1"):
                trial.set_user_attr(key, (bundle.record.held_out or {})[key])
            done = self.study.tell(trial, bundle.record.choose_loss)
            log.info(
                "Trial %d: loss %.4f, in %s.", done.number, done.value, format_duration(time.monotonic() - started)
            )
            if self._best().number == done.number:
                self._save(done, bundle)

    def _sample_settings(self, trial: optuna.Trial) -> dict[str, Any]:
        """The draw follows from the trial's number, which no other worker, and no earlier sitting, has had."""
        space, number = self.space, trial.number - self.space.is_default
        if number < 0:
            return {}
        if space.size <= _LISTED_TRIALS:
            order = random.Random(self.options.seed).sample(range(int(space.size)), int(space.size))
            return space.combination(order[number % len(order)])
        seed = random.Random(f"{self.options.seed} {number}").getrandbits(32)
        self.study.sampler = TPESampler(seed=seed, n_startup_trials=_RANDOM_TRIALS)
        return {name: _suggest(trial, name, distribution) for name, distribution in space.ranges.items()}

    def _trial_options(self, settings: dict[str, Any]) -> TrainOptions:
        options = self.options
        start = options.start and Classifier(options.start)
        return check_train_options(
            options.model, self.space.fixed | settings, options.seed, options.device, None, start
        )

    def _train(self, settings: dict[str, Any], after_epoch: Callable[[int, float], None] | None = None) -> Bundle:
        with logging_from(logging.WARNING):
            return run_training(self.dataset, self._trial_options(settings), RunContext(after_epoch=after_epoch))

    def _best(self) -> FrozenTrial:
        finished = self.study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])
        return min(finished, key=lambda trial: (trial.value, trial.number))

    def _saved_trial(self) -> int | None:
        tuning = read_manifest(self.output).get("tuning", {})
        return tuning["trial"] if tuning.get("study") == self.name else None

    def _save(self, trial: FrozenTrial, bundle: Bundle) -> None:
        tuning = {"study": self.name, "trial": trial.number, "settings": trial.user_attrs["settings"]}
        lock = Path(tempfile.gettempdir(), f"branchwise-{digest(str(self.output.resolve()))[:16]}.lock")
        with FileLock(lock):  # workers may share the folder
            if self._best().number == trial.number or self._saved_trial() is None:
                save_model(bundle.with_record(tuning=tuning), self.output, overwrite=True)


def _suggest(trial: optuna.Trial, name: str, distribution: Any) -> Any:
    if isinstance(distribution, optuna.distributions.CategoricalDistribution):
        return trial.suggest_categorical(name, distribution.choices)
    suggest: Any = trial.suggest_int if isinstance(distribution.low, int) else trial.suggest_float
    return suggest(name, distribution.low, distribution.high, step=distribution.step, log=distribution.log)
