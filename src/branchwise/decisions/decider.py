"""The choice between the two ways from scores to answers."""

from collections.abc import Mapping, Sequence

import numpy as np

from branchwise.decisions.multi_path import MultiPathDecider
from branchwise.decisions.single_path import SinglePathDecider
from branchwise.labels.space import LabelSpace, Targets

Decider = SinglePathDecider | MultiPathDecider


def fit_decider(scores: Sequence[np.ndarray], targets: Targets) -> Decider:
    """Fit on held-out rows, of which there may be none. `scores` holds one (rows, tree nodes) array per member."""
    return (MultiPathDecider if targets.space.multi_path else SinglePathDecider).fit(scores, targets)


def restore_decider(space: LabelSpace, arrays: Mapping[str, np.ndarray]) -> Decider:
    return MultiPathDecider(space, **arrays) if space.multi_path else SinglePathDecider(space, **arrays)
