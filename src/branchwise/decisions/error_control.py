"""The confidence thresholds that keep a chosen error rate, from the evidence of held-out rows."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Protocol

import numpy as np

from branchwise.data.seen_rows import SeenRows
from branchwise.decisions.candidates import START_LEVEL, Candidates
from branchwise.decisions.error_counts import ErrorCount
from branchwise.decisions.evidence import Evidence
from branchwise.decisions.thresholds import WORST_ROW, Thresholds
from branchwise.labels.space import LabelSpace
from branchwise.labels.taxonomy import Taxonomy

_NAME = "evidence"


class Control(Protocol):
    """A model's evidence for its error rates."""

    @property
    def counts(self) -> str:
        """What an error is: one of the "paths" in `predicted`, or one of the "nodes" on them."""

    @property
    def rows(self) -> int:
        """How many independent rows can prove a rate."""

    def arrays(self) -> dict[str, np.ndarray]: ...

    def fewest_rows(self, max_error: float) -> int:
        """To prove the rate if all are right."""

    def thresholds(self, max_error: float, seen: SeenRows | None = None) -> Thresholds: ...

    def complete_threshold(self, max_error: float) -> float: ...

    def count_errors(self) -> ErrorCount:
        """At each of some thresholds."""


@dataclass(frozen=True)
class ErrorControl:
    """A threshold must pass twice: on texts never seen, and on random rows, among which common texts come again."""

    evidence: Evidence
    counts: str = "paths"

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "ErrorControl":
        return cls(Evidence(*(arrays[f"{_NAME}.{column.name}"] for column in fields(Evidence))))

    def arrays(self) -> dict[str, np.ndarray]:
        return {f"{_NAME}.{name}": array for name, array in vars(self.evidence).items()}

    @property
    def rows(self) -> int:
        return int(self.evidence.is_new_text.sum())

    def fewest_rows(self, max_error: float) -> int:
        return math.ceil(math.log(START_LEVEL) / math.log1p(-max_error))

    def thresholds(self, max_error: float, seen: SeenRows | None = None) -> Thresholds:
        complete = self.complete_threshold(max_error)
        return Thresholds(complete, self._partial_threshold(max_error, complete), max_error, seen)

    def complete_threshold(self, max_error: float) -> float:
        """A looser rate lets more repeated texts in, and could fail where this one passes. So those are tried too."""
        rows, candidates = self.evidence, self._candidates
        looser = np.unique(
            rows.disagreements[rows.is_random_row & (rows.disagreements > max_error) & (rows.disagreements < 1)]
        )
        thresholds = []
        for rate in (max_error, *looser.tolist()):
            kinds = rows.is_new_text, rows.is_random_row & (rows.disagreements <= rate)
            p_values = np.maximum(*(_p_values(self._sum_accepted(kind), rate) for kind in kinds))
            thresholds.append(candidates.pick(p_values))
        # A very accurate model could keep the average while it accepts plain guesses, and texts that belong nowhere.
        return max(*thresholds, 1 - WORST_ROW * max_error)

    def complete_share(self, max_error: float) -> float:
        """Of the next file's rows."""
        rows = self.evidence
        accepted = (rows.confidences >= self.complete_threshold(max_error)) & (rows.disagreements <= max_error)
        return float((accepted & rows.is_random_row).sum() / max(1, rows.is_random_row.sum()))

    def count_errors(self) -> ErrorCount:
        return ErrorCount.of_paths(*self._sum_accepted(self.evidence.is_new_text)[:3])

    @cached_property
    def _candidates(self) -> Candidates:
        return Candidates.among(self.evidence.confidences[self.evidence.is_new_text])

    @cached_property
    def _by_confidence(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows from the surest down, their terms, and how many of them each candidate accepts."""
        rows, order = self.evidence, np.argsort(-self.evidence.confidences)
        accepted = np.searchsorted(-rows.confidences[order], -self._candidates.thresholds, side="right")
        return order, _terms(rows.wrong_paths, rows.paths)[:, order], accepted

    def _sum_accepted(self, kind: np.ndarray) -> np.ndarray:
        """Shape (terms, candidates)."""
        order, terms, accepted = self._by_confidence
        return np.cumsum(terms * kind[order], axis=1)[:, accepted - 1]

    def _partial_threshold(self, max_error: float, complete: float) -> float:
        """On the rows that are not complete. It reuses them, so its 90% is approximate."""
        rows, p_values = self.evidence, []
        is_left = rows.confidences < complete
        candidates = Candidates.among(rows.node_confidences[(is_left & rows.is_new_text)[rows.node_rows]])
        repeats_left = (is_left | (rows.disagreements > max_error)) & rows.is_random_row
        kinds = (
            (is_left & rows.is_new_text)[rows.node_rows],
            repeats_left[rows.node_rows] & (rows.node_disagreements <= max_error),
        )
        for kind in kinds:
            sums = [
                self._sum_partial(kind & (rows.node_confidences >= threshold)) for threshold in candidates.thresholds
            ]
            p_values.append(_p_values(np.reshape(sums, (-1, 5)).T, max_error))
        return max(candidates.pick(np.maximum(*p_values)), 1 - WORST_ROW * max_error)

    def _sum_partial(self, kept: np.ndarray) -> np.ndarray:
        """An answer lists the kept nodes that have no kept child."""
        rows, listed = self.evidence, np.append(kept, False)
        listed[rows.node_parents[kept]] = False
        wrong, paths = (np.bincount(rows.node_rows, listed[:-1] * weight) for weight in (rows.node_errors, 1))
        return _terms(wrong, paths).sum(axis=1)


NO_EVIDENCE = ErrorControl(Evidence.gather(LabelSpace(Taxonomy.from_paths([("a",)])), []))


def _terms(wrong: np.ndarray, paths: np.ndarray) -> np.ndarray:
    """Shape (5, rows): what `_p_values` needs the sums of."""
    return np.stack([wrong, paths, np.square(paths), wrong / np.maximum(paths, 1), paths > 0])


def _p_values(sums: np.ndarray, rate: float) -> np.ndarray:
    """The rate must hold among all listed paths, and for the average row. With one path a row, these are the same."""
    return np.maximum(ErrorCount.of_paths(*sums[:3]).p_value(rate), ErrorCount(*sums[3:]).p_value(rate))
