"""The piecewise-linear map from an SVM's margins to scores.

Margins crowd around -1 and spread out above it, so no one temperature turns them into probabilities.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from branchwise.decisions.probabilities import path_weights
from branchwise.decisions.single_path import SinglePathDecider, fit_weights, rows_to_fit
from branchwise.labels.space import Targets

_ROWS_TO_FIT = 200
_USUAL_SLOPE = 3.0


def fit_slopes(margins: np.ndarray, knots: Sequence[float], targets: Targets) -> np.ndarray:
    """One slope for each piece. Shape of margins: (held-out rows, tree nodes)."""
    space, slopes = targets.space, np.full(len(knots) + 1, _USUAL_SLOPE)
    if space.multi_path or len(targets) < _ROWS_TO_FIT:
        return slopes
    rows = slice(rows_to_fit(space, len(slopes)))
    margins, targets, covered = margins[rows], targets[rows], space.levels_covered
    mixer = path_weights(
        space, SinglePathDecider.fit([map_margins(margins, knots, slopes) * covered], targets).weights[0]
    )
    pieces = (np.clip(margins, low, high) * covered for low, high in pairwise([None, *knots, None]))
    fitted = fit_weights(np.stack([piece @ mixer.T for piece in pieces]) * _USUAL_SLOPE, targets)
    return slopes * np.maximum(fitted, 0.05)  # a flat piece would turn different margins into ties


def map_margins(margins: np.ndarray, knots: Sequence[float], slopes: np.ndarray) -> np.ndarray:
    """A margin of 0 stays 0."""
    scores, scratch = margins * float(slopes[0]), np.empty_like(margins)
    offset = 0.0
    for knot, bend in zip(knots, np.diff(slopes).tolist(), strict=True):
        np.maximum(margins, knot, out=scratch)
        scratch *= bend
        scores += scratch
        offset += bend * max(knot, 0)
    scores -= offset
    return scores
