"""`--model auto`: which models to train, and how they share the time."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from branchwise.data.dataset import Dataset
from branchwise.errors import Unavailable
from branchwise.models.scorer import Job
from branchwise.models.settings import ModelSettings
from branchwise.progress import Deadline, log
from branchwise.training.member import Member, trained_member, untrained_network
from branchwise.training.plan import Plan

if TYPE_CHECKING:
    from branchwise.models.network import NetworkScorer

_SOURCES = {"bhcn": "encoder", "hidilated": "embeddings"}  # the setting that names what a network downloads
_ROWS_FOR_HIDILATED = 1000  # it learns all but its word vectors from the rows
_LONG_TEXT = 300  # characters
_HIDILATED_SHARE = {False: 0.35, True: 0.6}  # of the networks' time, by whether texts are long
_LINEAR_SHARE = 0.5
_SECONDS_FOR_A_NETWORK = 20
_TIME_TO_TRAIN = 0.94  # of the time left; the rest goes to blending and saving


def auto_members(plan: Plan, job: Job, dataset: Dataset, later: int) -> tuple[list[Member], dict[str, str]]:
    """The trained members, and why each other model is not one. Time is left to score `later` rows with them all."""
    deadline, skipped = Deadline(plan.deadline.seconds_left() * _TIME_TO_TRAIN), {}

    def skip(name: str, reason: str) -> None:
        log.warning("Going on without %s. %s", name, reason)
        skipped[name] = reason

    networks: dict[str, NetworkScorer] = {}
    for name in ("hidilated", "bhcn"):  # the faster first, so that the time it leaves is used
        settings = plan.settings[name]
        named = _SOURCES[name] in settings.model_fields_set
        if name == "hidilated" and len(job.fit) < _ROWS_FOR_HIDILATED and not named:
            skipped[name] = f"It needs {_ROWS_FOR_HIDILATED:,} training rows."
        elif deadline.seconds_left() < _SECONDS_FOR_A_NETWORK:
            skip(name, "The time limit leaves no room for it.")
        else:
            try:
                suited = _with_encoder(settings, job) if name == "bhcn" and not named else settings
                networks[name] = untrained_network(name, suited, job, dataset)
            except Unavailable as error:
                if named:
                    raise
                skip(name, str(error).splitlines()[0])

    long = bool(np.mean([len(text) for text in job.fit.texts]) > _LONG_TEXT)
    shares = {
        "linear": _LINEAR_SHARE if networks else 1,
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


def _with_encoder(settings: ModelSettings, job: Job) -> ModelSettings:
    from branchwise.features.language import suited_encoder  # imports torch

    return settings.model_copy(update={"encoder": suited_encoder(job.fit.texts)})
