"""The options of a training run, checked before any data is read."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from branchwise.bundle.bundle import Bundle
from branchwise.data.reader import FilePath
from branchwise.decisions.provable_rates import check_max_error
from branchwise.io.config_file import read_config
from branchwise.models.registry import AUTO, MODELS, model_entry
from branchwise.models.settings import ModelSettings
from branchwise.prediction.classifier import bundle_of
from branchwise.support.errors import InputError, nearest, quote
from branchwise.support.limits import check_seed
from branchwise.support.option_names import spell

DEVICES = ("auto", "cpu", "cuda", "mps")

_AUTO_SECONDS, _AUTO_SECONDS_TO_GO_ON = 15 * 60, 4 * 60
_DURATION = re.compile(r"(\d+\.?\d*) ?(s|sec|m|min|h|)")


@dataclass(frozen=True)
class TrainOptions:
    """`settings` has an entry for each model that may be trained. `start` is an earlier model to go on from."""

    model: str
    settings: dict[str, ModelSettings]
    seed: int
    device: str
    seconds: float | None
    start: Bundle | None = None
    max_error: float | None = None
    paths: str | None = None


def check_train_options(
    model: str,
    settings: Mapping[str, Any],
    seed: int,
    device: str,
    time_limit: str | float | None,
    start_from: Any = None,
    max_error: float | None = None,
    paths: str | None = None,
) -> TrainOptions:
    if device not in DEVICES:
        raise InputError(f"There is no device {quote(device)}. Choose one of: {', '.join(DEVICES)}.")
    if paths not in {None, "single", "multi"}:
        raise InputError(f"{spell('paths')} cannot be {quote(paths)}. Choose single or multi.")
    seed = check_seed(seed)
    if max_error is not None:
        check_max_error(max_error)
    if model == AUTO:
        members = _by_member(settings)
    else:
        members = {model: {key.removeprefix(f"{model}."): value for key, value in settings.items()}}
    parsed = {name: model_entry(name).settings_class().parse(values) for name, values in members.items()}
    start = bundle_of(start_from, "cpu", "start_from") if start_from else None
    if start:
        parsed = _settings_for_warm_start(start, members)
    default = None if model != AUTO else _AUTO_SECONDS_TO_GO_ON if start else _AUTO_SECONDS
    seconds = default if time_limit is None else _parse_seconds(time_limit)
    return TrainOptions(model, parsed, seed, device, seconds, start, max_error, paths)


def merge_settings(config: FilePath | None, settings: Mapping[str, Any] | None) -> dict[str, Any]:
    return (read_config(Path(config)) if config else {}) | {str(key): value for key, value in (settings or {}).items()}


def _settings_for_warm_start(start: Bundle, members: Mapping[str, Mapping[str, Any]]) -> dict[str, ModelSettings]:
    if start.is_exported:
        raise InputError("An exported model cannot be trained. Start from the model that it was exported from.")
    settings = {
        name: scorer.settings.for_warm_start(members[name]) for name, scorer in start.members.items() if name in members
    }
    if not settings:
        raise InputError(
            f"The {spell('start_from')} model has no member {', '.join(members)}. "
            f"Leave {spell('model')} out, or choose one of: {', '.join(start.members)}."
        )
    return settings


def _by_member(values: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """`bhcn.epochs` reaches one member, and wins over a bare `epochs`, which reaches all that have it."""
    members: dict[str, dict[str, Any]] = {name: {} for name in MODELS}
    for key in sorted(values, key=lambda key: "." in key):
        member, _, bare = key.rpartition(".")
        reached = [
            name
            for name in MODELS
            if (name == member if member else bare in model_entry(name).settings_class().model_fields)
        ]
        if not reached:
            known = sorted({setting for name in MODELS for setting in model_entry(name).settings_class().model_fields})
            guess = nearest(bare, known)
            raise InputError(
                f"No model has the setting {quote(key)}. Write KEY, or MODEL.KEY with one of: {', '.join(MODELS)}. "
                f"The keys are: {', '.join(known)}." + (f"\nDid you mean {guess}?" if guess else "")
            )
        for name in reached:
            members[name][bare] = values[key]
    return members


def _parse_seconds(limit: str | float) -> float:
    match = _DURATION.fullmatch(str(limit).strip().lower())
    if not match or not float(match[1]):
        raise InputError(f"The time limit cannot be {quote(limit)}. Write it as 90s, 15m or 2h.")
    return float(match[1]) * {"m": 60, "h": 3600}.get(match[2][:1], 1)
