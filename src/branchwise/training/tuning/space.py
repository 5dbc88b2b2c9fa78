"""A search space, in the format that DB-BHCN's authors published."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from branchwise.io.config_file import read_config
from branchwise.models.registry import model_entry
from branchwise.support.errors import InputError, format_list, quote
from branchwise.support.option_names import spell
from branchwise.support.progress import log

_MODES = ("uniform", "log", "choice", "fixed")
_PUBLISHED_NAMES = {"bhcn": "db_bhcn"}


@dataclass(frozen=True)
class Space:
    """`is_default` marks a model's default space, whose first trial is the default settings."""

    fixed: dict[str, Any]
    ranges: dict[str, BaseDistribution]
    is_default: bool

    @property
    def size(self) -> float:
        """The number of different trials."""
        return math.prod(
            len(values) if (values := _values(distribution)) else math.inf for distribution in self.ranges.values()
        )

    def combination(self, number: int) -> dict[str, Any]:
        """In a finite space, a different one for each number below the size."""
        settings = {}
        for name, distribution in self.ranges.items():
            number, place = divmod(number, len(values := _values(distribution)))
            settings[name] = values[place]
        return settings


def search_space(model: str, file: Path | None, given: Mapping[str, Any]) -> Space:
    """A setting in `given` is fixed, whatever the file says."""
    try:
        fixed, modes = _read(model, file) if file else ({}, model_entry(model).settings_class().SEARCH_SPACE)
        ranges = {name: _distribution(model, name, *mode) for name, mode in modes.items()}
        model_entry(model).settings_class().parse(fixed)
    except InputError as error:
        raise InputError(str(error) if str(file) in str(error) else f"{file}: {error}") from None
    if file and (held := [name for name in ranges if name in given]):
        log.warning("Not searching %s, which is fixed by the given settings.", format_list(held))
    ranges = {name: distribution for name, distribution in ranges.items() if name not in given}
    if not ranges:
        raise InputError(
            f"Every setting is fixed, so there is nothing to search. Give a {spell('space')} with a range."
        )
    fixed = model_entry(model).settings_class().parse(fixed | dict(given)).model_dump(exclude_unset=True)
    return Space(fixed, ranges, is_default=file is None)


def _read(model: str, file: Path) -> tuple[dict[str, Any], dict[str, tuple[str, Any]]]:
    space = read_config(file)
    if "range" not in space and "mode" not in space:
        names = [name for name in (model, _PUBLISHED_NAMES.get(model)) if name in space]
        if not names:
            raise InputError(f'there is no "range", and no space for {model}: only {format_list(list(space)) or "{}"}.')
        space = space[names[0]]
    if not (isinstance(space, dict) and all(isinstance(space.get(key), dict) for key in ("range", "mode"))):
        raise InputError('a space needs "range" and "mode", each with an entry for every setting to search.')
    ranges, modes = space["range"], space["mode"]
    if lone := sorted(ranges.keys() ^ modes.keys()):
        raise InputError(f'{quote(lone[0])} is in only one of "range" and "mode". Put it in both.')
    fixed = {name: value for name, value in space.items() if name not in {"display_name", "range", "mode"}}
    fixed = {name: value for name, value in fixed.items() if name not in ranges}
    fixed |= {name: ranges[name] for name, mode in modes.items() if mode == "fixed"}
    return fixed, {name: (mode, ranges[name]) for name, mode in modes.items() if mode != "fixed"}


def _distribution(model: str, name: str, mode: str, values: Any) -> BaseDistribution:
    if mode not in _MODES:
        raise InputError(f"the mode of {quote(name)} cannot be {quote(mode)}. Choose one of: {', '.join(_MODES)}.")
    if not isinstance(values, list) or (not values if mode == "choice" else len(values) != 2):
        wanted = "a list of values" if mode == "choice" else "[lowest, highest]"
        raise InputError(f"the range of {quote(name)} cannot be {quote(values)}. The mode {mode} takes {wanted}.")
    settings = model_entry(model).settings_class()
    values = [getattr(settings.parse({name: value}), name) for value in values]
    if mode == "choice":
        return CategoricalDistribution(list(dict.fromkeys(values)))
    field, (low, high) = settings.model_fields[name], values
    if not all(type(value) in {int, float} for value in values):
        raise InputError(f"{name} does not range over numbers. Give it the mode choice.")
    if low > high:
        raise InputError(f"the range of {name}, {values}, is reversed. Put the lowest value first.")
    if mode == "log" and low <= 0:
        raise InputError(f"the range of {name}, {values}, must lie above 0 for the mode log. Use uniform.")
    if int not in (field.annotation, *get_args(field.annotation)):
        return CategoricalDistribution([low]) if low == high else FloatDistribution(low, high, log=mode == "log")
    step = max(getattr(rule, "multiple_of", 1) for rule in field.metadata)
    return IntDistribution(low, high, log=mode == "log" and step == 1, step=step)


def _values(distribution: BaseDistribution) -> Sequence[Any]:
    """Empty for a range of fractions, and for a logarithmic one too wide to list evenly."""
    if isinstance(distribution, IntDistribution):
        values = range(distribution.low, distribution.high + 1, distribution.step)
        return () if distribution.log and len(values) > 100 else values
    return distribution.choices if isinstance(distribution, CategoricalDistribution) else ()
