"""What a count of wrong paths says about their true rate."""

import math
from typing import Any, NamedTuple

import numpy as np
import scipy  # loads scipy.special only when it is used


class ErrorCount(NamedTuple):
    """As many errors in so many independent trials. Either may be a fraction, or an array."""

    errors: Any
    trials: Any

    @classmethod
    def of_paths(cls, wrong: Any, paths: Any, squared_paths: Any) -> "ErrorCount":
        """From sums over rows. The paths of a row may all fail together, so a row counts at most once (Kish, 1965)."""
        weight = paths / np.maximum(squared_paths, 1)
        return cls(wrong * weight, paths * weight)

    def p_value(self, rate: float) -> Any:
        """The chance of so few errors if their true rate were `rate`: the binomial tail."""
        right = self.trials - self.errors
        return np.where(right > 0, scipy.special.betainc(np.maximum(right, 1e-9), self.errors + 1, 1 - rate), 1.0)

    def interval(self, confidence: float = 0.95) -> tuple[float, float]:
        """Of the true rate (Clopper and Pearson, 1934)."""
        right, tail = self.trials - self.errors, (1 - confidence) / 2
        low = scipy.special.betaincinv(self.errors, right + 1, tail) if self.errors > 0 else 0
        return float(low), float(scipy.special.betaincinv(self.errors + 1, right, 1 - tail) if right > 1e-9 else 1)


def trials_to_tell(true_rate: float, rate: float, level: float) -> int | None:
    """About how many trials show, at this test level, on which side of `rate` the true one lies. None for millions."""
    trials = np.unique(np.geomspace(1, 1e6, 1400).astype(int))
    if true_rate > rate:
        true_rate, rate = 1 - true_rate, 1 - rate
    enough = ErrorCount(true_rate * trials, trials).p_value(rate) <= level
    return int(trials[enough][0]) if enough.any() else None


def round_up(rows: float) -> int:
    """To two digits, as befits an estimate."""
    step = 10 ** max(0, len(str(math.ceil(rows))) - 2)
    return math.ceil(rows / step) * step
