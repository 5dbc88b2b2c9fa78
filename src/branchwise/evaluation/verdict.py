"""Whether the model's complete answers kept the promised rate."""

from typing import Any

from branchwise.decisions.answers import Answer
from branchwise.decisions.error_counts import ErrorCount, round_up, trials_to_tell
from branchwise.labels.taxonomy import NodePath

_CONFIDENCE = 0.95


class PromiseCheck:
    """`counts` is what the model's promise counts: the listed paths, or all their nodes."""

    def __init__(self, max_error: float, counts: str) -> None:
        self.max_error, self.counts, self.rows = max_error, counts, 0
        self._unconfirmed = self._wrong = self._paths = self._squared_paths = 0.0

    def add(self, answer: Answer, unconfirmed: int, truth: set[NodePath], predicted: set[NodePath]) -> None:
        """`predicted` has the answer's nodes, without those that a partial label says nothing about."""
        self.rows += 1
        if answer.status != "complete" or answer.source == "index":
            return
        paths, wrong = len(answer.predicted), float(truth != predicted)
        if self.counts == "nodes":
            paths, wrong = 1, len(predicted - truth) / len(predicted)
        elif answer.multi_path:
            wrong = sum(node.path in predicted - truth for node in answer.predicted)
        self._unconfirmed += wrong if self.counts == "nodes" else unconfirmed
        self._wrong += wrong
        self._paths += paths
        self._squared_paths += paths**2

    def figures(self) -> dict[str, Any]:
        """An answer that a partial label cannot confirm stands in the way of "kept", but never makes "broken"."""
        fewest, most = (
            ErrorCount.of_paths(errors, self._paths, self._squared_paths) for errors in (self._wrong, self._unconfirmed)
        )
        low, high = fewest.interval(_CONFIDENCE)[0], most.interval(_CONFIDENCE)[1]
        verdict = "kept" if high <= self.max_error else "broken" if low > self.max_error else "too few rows"
        figures = {"max_error": self.max_error, "promise_counts": self.counts, "complete_error_interval": [low, high]}
        figures |= {"verdict": verdict, "unconfirmed_paths": round(self._unconfirmed - self._wrong)}
        if verdict == "too few rows":
            trials = self._paths and trials_to_tell(
                self._unconfirmed / self._paths, self.max_error, (1 - _CONFIDENCE) / 2
            )
            figures["rows_needed"] = round_up(max(self.rows * trials / most.trials, self.rows + 1)) if trials else None
        return figures
