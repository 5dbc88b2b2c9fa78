"""The error control of models that were saved with the first release's evidence, whose answers must not change.

Its validation rows fix the candidate thresholds and the first to test, and its proof rows pass or fail each in turn.
"""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import scipy  # loads scipy.special only when it is used

from branchwise.data.seen_rows import SeenRows
from branchwise.decisions.error_counts import ErrorCount
from branchwise.decisions.thresholds import WORST_ROW, Thresholds

_LEVEL, _CANDIDATES = 0.1, 50
_STORED_PARTS = ("choose", "promise")


class _Rows(NamedTuple):
    """Shapes: confidences and errors are (rows,). The other three have one entry for each node of each claim."""

    confidences: np.ndarray
    errors: np.ndarray
    node_rows: np.ndarray
    node_confidences: np.ndarray
    node_errors: np.ndarray


# From rows and a threshold to the accepted rows' errors: as they were, and as the confidences foretold them.
_Errors = Callable[[_Rows, float], tuple[np.ndarray, np.ndarray]]


class ReleasedControl:
    """With several paths, an error is the share of an answer's nodes that are wrong, ancestors included."""

    def __init__(self, arrays: Mapping[str, np.ndarray], multi_path: bool) -> None:
        self._arrays = {name: array for name, array in arrays.items() if name.startswith(_STORED_PARTS)}
        self._validation, self._proof = (
            _Rows(*(arrays[f"{part}.{name}"] for name in _Rows._fields)) for part in _STORED_PARTS
        )
        self._multi_path, self.counts = multi_path, "nodes" if multi_path else "paths"

    @property
    def rows(self) -> int:
        return len(self._proof.errors) if len(self._validation.errors) else 0

    def arrays(self) -> dict[str, np.ndarray]:
        return self._arrays

    def fewest_rows(self, max_error: float) -> int:
        return math.ceil(math.log(_LEVEL) / math.log1p(-max_error))

    def count_errors(self) -> ErrorCount:
        errors = self._proof.errors[np.argsort(-self._proof.confidences)]
        return ErrorCount(np.cumsum(errors), np.arange(1, len(errors) + 1))

    def complete_threshold(self, max_error: float) -> float:
        def errors(rows: _Rows, threshold: float) -> tuple[np.ndarray, np.ndarray]:
            return rows.errors[rows.confidences >= threshold], 1 - rows.confidences[rows.confidences >= threshold]

        return self._lowest_safe(self._validation.confidences, errors, max_error)

    def thresholds(self, max_error: float, seen: SeenRows | None = None) -> Thresholds:
        complete, validation = self.complete_threshold(max_error), self._validation

        def errors(rows: _Rows, threshold: float) -> tuple[np.ndarray, np.ndarray]:
            kept = (rows.node_confidences >= threshold) & (rows.confidences[rows.node_rows] < complete)
            _, starts, counts = np.unique(rows.node_rows[kept], return_index=True, return_counts=True)
            both = np.stack([rows.node_errors[kept], 1 - rows.node_confidences[kept]])
            by_row = (
                np.add.reduceat(both, starts, axis=1) / counts
                if self._multi_path
                else np.maximum.reduceat(both, starts, axis=1)
            )
            return by_row[0], by_row[1]

        left = validation.node_confidences[validation.confidences[validation.node_rows] < complete]
        return Thresholds(complete, self._lowest_safe(left, errors, max_error), by_nodes=self._multi_path)

    def _lowest_safe(self, confidences: np.ndarray, errors: _Errors, max_error: float) -> float:
        def chance_of_passing(threshold: float) -> float:
            seen, foretold = errors(self._validation, threshold)
            return float(max_error * len(seen) - (seen.sum() + foretold.sum()) / 2) / math.sqrt(max(1, len(seen)))

        confidences, safe = confidences[confidences > 0], math.inf
        if len(confidences):
            quantiles = np.quantile(confidences, np.linspace(0, 1, _CANDIDATES + 1), method="lower")
            grid = np.unique(np.maximum(quantiles, 1 - WORST_ROW * max_error))[::-1].tolist()
            for threshold in grid[grid.index(max(grid, key=chance_of_passing)) :]:
                if self._p_value(errors(self._proof, threshold)[0], max_error) > _LEVEL:
                    break
                safe = threshold
        return safe

    def _p_value(self, errors: np.ndarray, max_error: float) -> float:
        """The binomial tail, or for several paths the Hoeffding-Bentkus bound."""
        if not len(errors):
            return 1.0
        tail = float(scipy.special.bdtr(math.ceil(errors.sum() - 1e-9), len(errors), max_error))
        if not self._multi_path:
            return tail
        mean = min(float(errors.mean()), max_error)
        divergence = scipy.special.rel_entr(mean, max_error) + scipy.special.rel_entr(1 - mean, 1 - max_error)
        return min(math.exp(-len(errors) * divergence), math.e * tail)
