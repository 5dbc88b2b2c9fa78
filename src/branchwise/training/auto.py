"""`--model auto`: which models to train, and how they share the time."""

from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING

from branchwise.data.dataset import Dataset
from branchwise.features.tfidf import are_short
from branchwise.models.registry import SCORERS
from branchwise.models.scorer import FitContext
from branchwise.support.errors import InputError, Unavailable
from branchwise.support.progress import Deadline, log
from branchwise.training.members import Member, seconds_to_score_a_row, train_member, untrained_network
from branchwise.training.options import Plan

if TYPE_CHECKING:
    from branchwise.models.neural.scorer import NetworkScorer

# The setting that names what each downloads. The faster come first, so that the time they leave is used.
_SOURCES = {"prototypes": "encoder", "hidilated": "embeddings", "bhcn": "encoder"}
_FEW_ROWS_PER_LEAF = 20  # the prototypes are for classes too small to train weights on
_FEWEST_ROWS = 1000  # for the bag and HiDilated, which learn nearly everything from the rows
_HIDILATED_SHARE = {True: 0.35, False: 0.6}  # of the networks' time, by whether texts are short
_LINEAR_SHARE, _BAG_SHARE, _PROTOTYPES_SHARE = 0.5, 0.3, 0.7
_SECONDS_FOR_A_NETWORK = 20
_TRAINING_PER_SCORING = 3  # the time that a row takes to train on, against scoring it
_TIME_TO_TRAIN = 0.96  # of the time left; the rest goes to saving


def auto_members(plan: Plan, job: FitContext, dataset: Dataset, later: int) -> tuple[list[Member], dict[str, str]]:
    """The trained members, and why each other model is not one. Time is left to score `later` rows with them all."""
    deadline, unsuited = Deadline(plan.deadline.seconds_left() * _TIME_TO_TRAIN), _unsuited(plan, job)
    skipped = dict(unsuited)

    def skip(name: str, reason: str) -> None:
        log.warning("Going on without %s. %s", name, reason)
        skipped[name] = reason

    def has_time(name: str, spare: float) -> bool:
        if not (enough := spare >= 0 or plan.saved.holds(name)):
            skip(name, "The time limit leaves no room for it.")
        return enough

    networks: dict[str, NetworkScorer] = {}
    encoder = cache(partial(_suited_encoder, job))
    for name, source in _SOURCES.items():
        if name not in unsuited and has_time(name, deadline.seconds_left() - _SECONDS_FOR_A_NETWORK):
            settings = plan.settings[name]
            named = source in settings.model_fields_set
            try:
                if source == "encoder" and not named:
                    settings = settings.model_copy(update={source: encoder()})
                networks[name] = untrained_network(name, settings, job, dataset)
            except Unavailable as error:
                if named:
                    raise
                skip(name, str(error).splitlines()[0])
    if {"hidilated", "bhcn"} <= networks.keys() and not job.start:
        # One network that learns adds more to the blend than two that only begin to.
        epoch = _TRAINING_PER_SCORING * seconds_to_score_a_row(networks["bhcn"], job) * len(job.fit)
        if not has_time("bhcn", plan.saved.earlier_seconds + deadline.seconds_left() - epoch):
            del networks["bhcn"]

    shares = {
        "linear": _LINEAR_SHARE if networks else 1,
        "bag": _BAG_SHARE if networks else 1,
        "prototypes": _PROTOTYPES_SHARE,
        "hidilated": _HIDILATED_SHARE[are_short(job.fit.texts)] if "bhcn" in networks else 1,
    }
    members: list[Member] = []
    if not networks and not job.start:
        skipped.setdefault("bag", "Without the networks, the linear model is delivered alone.")
    names = [*(name for name in ("linear", "bag") if name not in skipped), *networks]
    for name in names:
        seconds = deadline.seconds_left() - later * sum(member.seconds_per_row for member in members)
        # Choosing a blend of n members takes about as long as n squared calibrations of one.
        seconds -= len(names) ** 2 * max((member.seconds_to_calibrate for member in members), default=0)
        if not members or has_time(name, seconds - _SECONDS_FOR_A_NETWORK / 2):
            log.info("Training %s.", name)
            own = replace(job, deadline=Deadline(seconds * shares.get(name, 1)))
            members.append(train_member(name, networks.get(name), own, plan, later))
    if not members:
        raise InputError("The time limit leaves no room for any of the model's members. Raise --time-limit.")
    return members, skipped


def _unsuited(plan: Plan, job: FitContext) -> dict[str, str]:
    """Why the data's size and shape speak against a model. Naming embeddings asks for HiDilated all the same."""
    if job.start:
        return {name: "The --start-from model lacks it." for name in SCORERS if name not in job.start.members}
    reasons = {}
    if len(job.fit) >= _FEW_ROWS_PER_LEAF * len(job.fit.targets.space.leaves):
        reasons["prototypes"] = f"They are for data with fewer than {_FEW_ROWS_PER_LEAF} rows per leaf."
    if len(job.fit) < _FEWEST_ROWS:
        reasons["bag"] = f"It needs {_FEWEST_ROWS:,} training rows."
        if _SOURCES["hidilated"] not in plan.settings["hidilated"].model_fields_set:
            reasons["hidilated"] = reasons["bag"]
    return reasons


def _suited_encoder(job: FitContext) -> str:
    from branchwise.encoders.language import choose_encoder  # imports torch

    return choose_encoder(job.fit.texts)
