"""`--model auto`: which models to train, and how they share the time."""

from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np

from branchwise.data.dataset import Dataset
from branchwise.errors import Unavailable
from branchwise.models.scorer import Job
from branchwise.progress import Deadline, log
from branchwise.training.member import Member, trained_member, untrained_network
from branchwise.training.plan import Plan

if TYPE_CHECKING:
    from branchwise.models.network import NetworkScorer

# The setting that names what each downloads. The faster come first, so that the time they leave is used.
_SOURCES = {"prototypes": "encoder", "hidilated": "embeddings", "bhcn": "encoder"}
_FEW_ROWS_PER_LEAF = 20  # the prototypes are for classes too small to train weights on
_ROWS_FOR_HIDILATED = 1000  # it learns all but its word vectors from the rows
_LONG_TEXT = 300  # characters
_HIDILATED_SHARE = {False: 0.35, True: 0.6}  # of the networks' time, by whether texts are long
_LINEAR_SHARE, _PROTOTYPES_SHARE = 0.5, 0.7
_SECONDS_FOR_A_NETWORK = 20
_TIME_TO_TRAIN = 0.94  # of the time left; the rest goes to blending and saving


def auto_members(plan: Plan, job: Job, dataset: Dataset, later: int) -> tuple[list[Member], dict[str, str]]:
    """The trained members, and why each other model is not one. Time is left to score `later` rows with them all."""
    deadline, skipped = Deadline(plan.deadline.seconds_left() * _TIME_TO_TRAIN), {}

    def skip(name: str, reason: str) -> None:
        log.warning("Going on without %s. %s", name, reason)
        skipped[name] = reason

    networks: dict[str, NetworkScorer] = {}
    unsuited, encoder = _unsuited(plan, job), cache(partial(_suited_encoder, job))
    for name, source in _SOURCES.items():
        settings = plan.settings[name]
        named = source in settings.model_fields_set
        if name in unsuited:
            skipped[name] = unsuited[name]
        elif deadline.seconds_left() < _SECONDS_FOR_A_NETWORK:
            skip(name, "The time limit leaves no room for it.")
        else:
            try:
                if source == "encoder" and not named:
                    settings = settings.model_copy(update={source: encoder()})
                networks[name] = untrained_network(name, settings, job, dataset)
            except Unavailable as error:
                if named:
                    raise
                skip(name, str(error).splitlines()[0])

    long = bool(np.mean([len(text) for text in job.fit.texts]) > _LONG_TEXT)
    shares = {
        "linear": _LINEAR_SHARE if networks else 1,
        "prototypes": _PROTOTYPES_SHARE,
        "hidilated": _HIDILATED_SHARE[long] if "bhcn" in networks else 1,
    }
    members: list[Member] = []
    for name in ("linear", *networks):
        seconds = deadline.seconds_left() - later * sum(member.seconds_per_row for member in members)
        if name in networks and seconds < _SECONDS_FOR_A_NETWORK / 2:
            skip(name, "The time limit leaves no room for it.")
            continue
        log.info("Training %s.", name)
        own = replace(job, deadline=Deadline(seconds * shares.get(name, 1)))
        members.append(trained_member(name, plan.settings[name], networks.get(name), own, later))
    return members, skipped


def _unsuited(plan: Plan, job: Job) -> dict[str, str]:
    """Why the data's size and shape speak against a model. Naming embeddings asks for HiDilated all the same."""
    reasons = {}
    if len(job.fit) >= _FEW_ROWS_PER_LEAF * len(job.fit.targets.space.leaves):
        reasons["prototypes"] = f"They are for data with fewer than {_FEW_ROWS_PER_LEAF} rows per leaf."
    if len(job.fit) < _ROWS_FOR_HIDILATED and _SOURCES["hidilated"] not in plan.settings["hidilated"].model_fields_set:
        reasons["hidilated"] = f"It needs {_ROWS_FOR_HIDILATED:,} training rows."
    return reasons


def _suited_encoder(job: Job) -> str:
    from branchwise.features.language import suited_encoder  # imports torch

    return suited_encoder(job.fit.texts)
