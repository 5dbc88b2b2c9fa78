"""The confidence thresholds that keep a chosen error rate: Learn-then-Test (Angelopoulos et al., 2021)."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from numbers import Real

import numpy as np
import scipy  # loads scipy.special only when it is used

from branchwise.decisions.answers import Answer, deepest_predictions
from branchwise.decisions.evidence import Claim, Evidence
from branchwise.labels.taxonomy import Taxonomy
from branchwise.support.errors import InputError, format_count, quote
from branchwise.support.option_names import spell, spell_command

FAILURE_CHANCE = 0.1  # the chance, over the draw of the proof rows, that a promise is false

_STORED_PARTS = ("choose", "promise")
_GRID = 50
_LOWEST_RATE = 1e-12
_WORST_ROW = 10  # no accepted answer's own chance of being wrong is more than this many times the rate

# From evidence and a threshold to the accepted rows' errors: as they were, and as the confidences foretold them.
Errors = Callable[[Evidence, float], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Thresholds:
    """The least confidence of a complete answer, and of each node of a partial one. Infinity accepts nothing."""

    complete: float
    partial: float

    def apply(self, taxonomy: Taxonomy, answer: Answer, claim: Claim) -> Answer:
        """An answer that is cut back becomes the first of its own alternatives."""
        if not answer.predicted or claim.confidence >= self.complete:
            return answer
        probabilities = np.zeros(len(taxonomy))
        probabilities[claim.nodes] = claim.node_confidences
        safe = deepest_predictions(taxonomy, probabilities >= self.partial, probabilities)
        others = answer.alternatives
        if others:
            others = (*(prediction for prediction in answer.predicted if prediction not in safe), *others)[
                : len(others)
            ]
        return replace(answer, status="partial" if safe else "unsure", predicted=safe, alternatives=others)


@dataclass(frozen=True)
class ErrorControl:
    """Validation rows fix which thresholds are tested, and in what order. Proof rows only pass or fail them."""

    validation: Evidence
    proof: Evidence

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "ErrorControl":
        return cls(*(Evidence(*(arrays[f"{part}.{f.name}"] for f in fields(Evidence))) for part in _STORED_PARTS))

    def arrays(self) -> dict[str, np.ndarray]:
        parts = zip(_STORED_PARTS, (self.validation, self.proof), strict=True)
        return {f"{part}.{name}": array for part, rows in parts for name, array in vars(rows).items()}

    def thresholds(self, max_error: float, multi_path: bool) -> Thresholds:
        self._require_rows(max_error, multi_path)
        complete = self._lowest_safe(self.validation.confidences, _complete_errors, max_error, multi_path)

        def partial_errors(rows: Evidence, threshold: float) -> tuple[np.ndarray, np.ndarray]:
            kept = (rows.node_confidences >= threshold) & (rows.confidences[rows.node_rows] < complete)
            _, starts, counts = np.unique(rows.node_rows[kept], return_index=True, return_counts=True)
            errors = np.stack([rows.node_errors[kept], 1 - rows.node_confidences[kept]])
            seen, foretold = (
                np.add.reduceat(errors, starts, axis=1) / counts
                if multi_path
                else np.maximum.reduceat(errors, starts, axis=1)
            )
            return seen, foretold

        left = self.validation.node_confidences[self.validation.confidences[self.validation.node_rows] < complete]
        return Thresholds(complete, self._lowest_safe(left, partial_errors, max_error, multi_path))

    def _lowest_safe(self, confidences: np.ndarray, errors: Errors, max_error: float, fractional: bool) -> float:
        """Walk down a grid, and stop at the first failure.

        The highest thresholds accept too few rows to prove anything, so the walk starts where the validation rows say
        that passing is likeliest. The grid has a floor, because a very accurate model could keep the average while
        accepting plain guesses, and texts that belong nowhere are among those.
        """

        def chance_of_passing(threshold: float) -> float:
            seen, foretold = errors(self.validation, threshold)
            return float(max_error * len(seen) - (seen.sum() + foretold.sum()) / 2) / math.sqrt(max(1, len(seen)))

        confidences, safe = confidences[confidences > 0], math.inf
        if len(confidences):
            quantiles = np.quantile(confidences, np.linspace(0, 1, _GRID + 1), method="lower")
            grid = np.unique(np.maximum(quantiles, 1 - _WORST_ROW * max_error))[::-1].tolist()
            for threshold in grid[grid.index(max(grid, key=chance_of_passing)) :]:
                if p_value(errors(self.proof, threshold)[0], max_error, fractional) > FAILURE_CHANCE:
                    break
                safe = threshold
        return safe

    def _require_rows(self, max_error: float, multi_path: bool) -> None:
        if not isinstance(max_error, Real) or not _LOWEST_RATE <= max_error < 1:
            raise InputError(
                f"{spell('max_error')} cannot be {quote(max_error)}. Give a share between 0 and 1: 0.05 is 5%."
            )
        needed = math.ceil(math.log(FAILURE_CHANCE) / math.log1p(-max_error))
        if len(self.proof) < needed or not len(self.validation):
            raise InputError(
                f"This model has {format_count(len(self.proof), 'row')} set aside to prove an error rate. Proving "
                f"{100 * max_error:g}% takes {needed:,} even if all are right, and about {math.ceil(10 / max_error):,} "
                f"to be of use.\nRun {spell_command('calibrate')} with twice as many labelled rows "
                "that it was not trained on."
            )


NO_EVIDENCE = ErrorControl(*(Evidence(*np.empty((5, 0))) for _ in range(2)))


def p_value(errors: np.ndarray, max_error: float, fractional: bool) -> float:
    """A bound on the chance of so little error if the true rate were above `max_error`.

    It is the binomial tail for errors of 0 or 1, and the Hoeffding-Bentkus bound for fractional ones.
    """
    if not len(errors):
        return 1.0
    tail = float(scipy.special.bdtr(math.ceil(errors.sum() - 1e-9), len(errors), max_error))
    if not fractional:
        return tail
    mean = min(float(errors.mean()), max_error)
    divergence = scipy.special.rel_entr(mean, max_error) + scipy.special.rel_entr(1 - mean, 1 - max_error)
    return min(math.exp(-len(errors) * divergence), math.e * tail)


def _complete_errors(rows: Evidence, threshold: float) -> tuple[np.ndarray, np.ndarray]:
    accepted = rows.confidences >= threshold
    return rows.errors[accepted], 1 - rows.confidences[accepted]
