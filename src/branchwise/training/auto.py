"""Which models a run trains, and how they share the time."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from branchwise.data.dataset import Dataset
from branchwise.features.tfidf import are_short
from branchwise.models.registry import AUTO, MODELS
from branchwise.models.scorer import FitContext
from branchwise.models.settings import NetworkSettings
from branchwise.support.errors import InputError, Unavailable
from branchwise.support.option_names import spell
from branchwise.support.progress import Deadline, log
from branchwise.training.context import RunContext
from branchwise.training.members import Member, build_network, seconds_to_score_a_row, train_member
from branchwise.training.options import TrainOptions

if TYPE_CHECKING:
    from branchwise.models.neural.scorer import NetworkScorer

FEWEST_ROWS_TO_CROSS_FIT, _MOST_ROWS_TO_CROSS_FIT = 30, 1200
_SECONDS_FOR_A_NETWORK = 20
_TRAINING_PER_SCORING = 3  # the time that a row takes to train on, against scoring it
_TIME_FOR_ONE_MODEL, _TIME_FOR_A_BLEND = 0.95, 0.96  # of the time left; the rest goes to calibrating and saving


def train_members(
    context: FitContext, options: TrainOptions, run: RunContext, columns: Sequence[str], rows_to_score: int
) -> tuple[list[Member], dict[str, str]]:
    """The trained members, and why each other model is not one. Time is left to score some rows with them all."""
    if options.model == AUTO:
        return _Auto(context, options, run, columns).train(rows_to_score)
    name, settings = options.model, options.settings[options.model]
    if MODELS[name].needs_labels and not len(context.training):
        raise InputError(f"{spell('model', name)} needs labelled rows. Give some, or leave {spell('model')} out.")
    if context.unlabelled and not MODELS[name].replaces:
        log.warning("%s does not use the unlabelled texts.", spell("model", name))
    network = build_network(name, settings, context, columns) if MODELS[name].downloads else None
    context = replace(context, deadline=Deadline(run.deadline.seconds_left() * _TIME_FOR_ONE_MODEL))
    return [train_member(name, settings, network, context, run, rows_to_score)], {}


class _Auto:
    def __init__(self, context: FitContext, options: TrainOptions, run: RunContext, columns: Sequence[str]) -> None:
        self.context, self.settings, self.run, self.columns = context, options.settings, run, columns
        self.deadline = Deadline(run.deadline.seconds_left() * _TIME_FOR_A_BLEND)
        self.skipped = {name: reason for name in MODELS if (reason := self._why_unsuited(name))}
        if context.unlabelled and all(name in self.skipped for name, entry in MODELS.items() if entry.replaces):
            log.warning("With so many labelled rows, the unlabelled texts would add nothing, so they are not used.")

    def train(self, rows_to_score: int) -> tuple[list[Member], dict[str, str]]:
        networks, members = self._build_networks(), list[Member]()
        for name, entry in MODELS.items():
            if entry.needs_a_network_beside_it and not networks and not self.context.start:
                self.skipped.setdefault(name, "Without the networks, the linear model is delivered alone.")
        if not len(self.context.validation) and (alone := [name for name in networks if MODELS[name].replaces]):
            others = [name for name in self._candidates() if name not in alone]
            self.skipped |= dict.fromkeys(others, "Without real labels to blend on, the matcher is delivered alone.")
        names, long_texts = self._candidates(), not are_short(self.context.sample_texts)
        for name in names:
            seconds = self.deadline.seconds_left() - rows_to_score * sum(member.seconds_per_row for member in members)
            # Choosing a blend of n members takes about as long as n squared calibrations of one.
            seconds -= len(names) ** 2 * max((member.seconds_to_calibrate for member in members), default=0)
            if not members or self._has_time(name, seconds - _SECONDS_FOR_A_NETWORK / 2):
                log.info("Training %s.", name)
                share = 1 if name == names[-1] else MODELS[name].time_shares[long_texts]
                context = replace(self.context, deadline=Deadline(seconds * share))
                members.append(
                    train_member(name, self.settings[name], networks.get(name), context, self.run, rows_to_score)
                )
        if not members:
            raise InputError(
                f"The time limit leaves no room for any of the model's members. Raise {spell('time_limit')}."
            )
        return members, self.skipped

    def _build_networks(self) -> "dict[str, NetworkScorer]":
        networks = {}
        for name in self._candidates():
            source, settings = MODELS[name].downloads, self.settings[name]
            if source and self._has_time(name, self.deadline.seconds_left() - _SECONDS_FOR_A_NETWORK):
                named = source in settings.model_fields_set
                try:
                    if source == "encoder" and not named:
                        settings = settings.model_copy(update={source: self._encoder})
                    networks[name] = build_network(name, settings, self.context, self.columns)
                except Unavailable as error:
                    if named:
                        raise
                    self._skip(name, str(error).splitlines()[0])
        learning = [name for name in networks if isinstance(self.settings[name], NetworkSettings)]
        for name in learning if len(learning) > 1 and not self.context.start else ():
            if MODELS[name].needs_a_whole_epoch:  # one network that learns adds more than two that only begin to
                row_seconds = _TRAINING_PER_SCORING * seconds_to_score_a_row(networks[name], self.context)
                seconds = self.run.saved.earlier_seconds + self.deadline.seconds_left()
                if not self._has_time(name, seconds - row_seconds * len(self.context.training)):
                    del networks[name]
        return networks

    def _candidates(self) -> list[str]:
        return sorted((name for name in MODELS if name not in self.skipped), key=lambda name: MODELS[name].cost)

    def _why_unsuited(self, name: str) -> str | None:
        if self.context.start:
            return None if name in self.context.start.members else f"The {spell('start_from')} model lacks it."
        entry, corpus = MODELS[name], self.context.training
        if entry.replaces and not self._is_cold_start:
            return "It is for unlabelled texts, or for a taxonomy in which most leaves have no rows."
        if self._is_cold_start and any(other.replaces == name for other in MODELS.values()):
            return "The matcher takes its place."
        if entry.needs_labels and not len(corpus):
            return "It needs labelled rows."
        if self.context.folds:
            return None if entry.cross_fits else "So few rows are better spent on models that can be cross-fitted."
        return entry.why_unsuited(corpus, self.settings[name])

    def _has_time(self, name: str, seconds_left: float) -> bool:
        if not (enough := seconds_left >= 0 or self.run.saved.holds(name)):
            self._skip(name, "The time limit leaves no room for it.")
        return enough

    def _skip(self, name: str, reason: str) -> None:
        log.warning("Going on without %s. %s", name, reason)
        self.skipped[name] = reason

    @cached_property
    def _is_cold_start(self) -> bool:
        targets = self.context.training.targets
        return bool(self.context.unlabelled) or (targets.counts()[targets.space.leaves] == 0).mean() > 0.5

    @cached_property
    def _encoder(self) -> str:
        from branchwise.encoders.language import choose_encoder  # imports torch

        return choose_encoder(self.context.sample_texts)


def should_cross_fit(dataset: Dataset, options: TrainOptions) -> bool:
    """With few rows, unless a setting is meant for a model that cannot be cross-fitted."""
    if options.model != AUTO or options.start or dataset.valid is not None:
        return False
    given = {flag: set[str]() for flag in (True, False)}
    for name, settings in options.settings.items():
        given[MODELS[name].cross_fits] |= settings.model_fields_set
    few = dataset.train.is_real.sum() >= FEWEST_ROWS_TO_CROSS_FIT and len(dataset.train) < _MOST_ROWS_TO_CROSS_FIT
    return bool(few and given[False] <= given[True])
