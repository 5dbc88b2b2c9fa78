"""The order and the levels at which thresholds are tested, after Learn-then-Test (Angelopoulos et al., 2021).


The candidates are quantiles of the held-out confidences. Testing starts at the lowest that passes at a strict level,
and moves to lower ones while they pass at a looser level. Neither depends on the rate, so a looser rate never does
worse. If accepting less confident answers never lowers the error, the promise is false with a chance of at most 10%:
tests/decisions/test_error_control.py works that out for the least favourable cases.
"""

import math
from typing import Any, NamedTuple

import numpy as np

FAILURE_CHANCE = 0.1
START_LEVEL = 0.0125
CANDIDATES = 50


class Candidates(NamedTuple):
    """Thresholds from the highest down, and the share of the rows that each accepts."""

    thresholds: np.ndarray
    shares: np.ndarray

    @classmethod
    def among(cls, confidences: np.ndarray) -> "Candidates":
        if not len(confidences := np.sort(confidences[confidences > 0])):
            return cls(confidences, confidences)
        thresholds = np.unique(confidences[np.arange(CANDIDATES) * len(confidences) // CANDIDATES])[::-1]
        return cls(thresholds, 1 - np.searchsorted(confidences, thresholds) / len(confidences))

    def pick(self, p_values: np.ndarray) -> float:
        if not len(starts := np.flatnonzero(p_values <= START_LEVEL)):
            return math.inf
        passing = (p_values <= walk_level(self.shares))[starts[-1] + 1 :]
        return float(self.thresholds[starts[-1] + np.cumprod(passing).sum()])


def walk_level(share: Any) -> Any:
    """What is left of the failure chance beside the starts below a candidate. The higher it lies, the more of those."""
    return np.maximum(START_LEVEL, FAILURE_CHANCE * (1 - np.exp(-5 * share)))
