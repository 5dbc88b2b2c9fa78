"""The options of a training run, checked before any data is read."""

import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from branchwise.bundle.folder import Bundle, load_model
from branchwise.models.registry import AUTO, SCORERS, settings_class
from branchwise.models.settings import ModelSettings
from branchwise.support.errors import InputError, nearest, quote
from branchwise.support.progress import Deadline
from branchwise.training.processes import ProcessGroup
from branchwise.training.saved_run import SavedRun

DEVICES = ("auto", "cpu", "cuda", "mps")

_AUTO_SECONDS, _AUTO_SECONDS_TO_GO_ON = 15 * 60, 4 * 60
_DURATION = re.compile(r"(\d+\.?\d*) ?(s|sec|m|min|h|)")


@dataclass(frozen=True)
class Plan:
    """`settings` has an entry for each model that may be trained. The clock starts when the plan is made.

    `after_epoch` is given the epoch's number and its loss on the choose rows, and may raise to end the run.
    """

    model: str
    settings: dict[str, ModelSettings]
    seed: int
    device: str
    seconds: float | None
    deadline: Deadline
    start: Bundle | None = None
    processes: ProcessGroup = field(default_factory=ProcessGroup)
    saved: SavedRun = field(default_factory=SavedRun)
    after_epoch: Callable[[int, float], None] | None = None

    @classmethod
    def checked(
        cls,
        model: str,
        settings: Mapping[str, Any],
        seed: int,
        device: str,
        time_limit: str | float | None,
        start: Bundle | Path | None = None,
    ) -> "Plan":
        began = time.monotonic()
        if device not in DEVICES:
            raise InputError(f"There is no device {quote(device)}. Choose one of: {', '.join(DEVICES)}.")
        if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**63:
            raise InputError(f"The seed cannot be {quote(seed)}. Give a whole number from 0 up.")
        values = {str(key): value for key, value in settings.items()}
        if model == AUTO:
            members = _by_member(values)
        else:
            members = {model: {key.removeprefix(f"{model}."): value for key, value in values.items()}}
        parse = {name: settings_class(name).parse(own) for name, own in members.items()}
        start = load_model(start, "cpu") if isinstance(start, Path) else start
        if start:
            parse = _continued(start, members)
        default = None if model != AUTO else _AUTO_SECONDS_TO_GO_ON if start else _AUTO_SECONDS
        seconds = default if time_limit is None else _seconds(time_limit)
        deadline = Deadline(seconds and seconds - (time.monotonic() - began))
        return cls(model, parse, int(seed), device, seconds, deadline, start)


def _continued(start: Bundle, members: Mapping[str, Mapping[str, Any]]) -> dict[str, ModelSettings]:
    if any(scorer.runtime for scorer in start.members.values()):
        raise InputError("An exported model cannot be trained. Start from the model that it was exported from.")
    found = {name: one.settings.for_warm_start(members[name]) for name, one in start.members.items() if name in members}
    if not found:
        raise InputError(
            f"The --start-from model has no member {', '.join(members)}. "
            f"Leave --model out, or choose one of: {', '.join(start.members)}."
        )
    return found


def _by_member(values: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """`bhcn.epochs` reaches one member, and wins over a bare `epochs`, which reaches all that have it."""
    members: dict[str, dict[str, Any]] = {name: {} for name in SCORERS}
    for key in sorted(values, key=lambda key: "." in key):
        member, _, bare = key.rpartition(".")
        reached = [
            name for name in SCORERS if (name == member if member else bare in settings_class(name).model_fields)
        ]
        if not reached:
            known = sorted({setting for name in SCORERS for setting in settings_class(name).model_fields})
            guess = nearest(bare, known)
            raise InputError(
                f"No model has the setting {quote(key)}. Write KEY, or MODEL.KEY with one of: {', '.join(SCORERS)}. "
                f"The keys are: {', '.join(known)}." + (f"\nDid you mean {guess}?" if guess else "")
            )
        for name in reached:
            members[name][bare] = values[key]
    return members


def _seconds(limit: str | float) -> float:
    match = _DURATION.fullmatch(str(limit).strip().lower())
    if not match or not float(match[1]):
        raise InputError(f"The time limit cannot be {quote(limit)}. Write it as 90s, 15m or 2h.")
    return float(match[1]) * {"m": 60, "h": 3600}.get(match[2][:1], 1)
