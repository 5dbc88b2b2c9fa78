"""Two models' answers to the same rows, and whether they differ by more than chance."""

from dataclasses import replace
from typing import Any

import numpy as np

from branchwise.decisions.answers import Answer
from branchwise.evaluation.metrics import Scoreboard
from branchwise.labels.space import LabelSpace
from branchwise.labels.taxonomy import Label, Taxonomy, renamed_paths
from branchwise.support.digests import hash_64

_RESAMPLES = 2000
_WORSE_NODES = 50
_RIGHT, _WRONG = (1, 1, 2, 2), (1, 0, 0, 2)  # rows, exact rows, and the two sides of micro-F1's fraction


class Comparison:
    """A paired Bayesian bootstrap, in constant memory. Rows of one group share their weights.

    It starts from one imagined row that each model alone gets right, so that a few real ones prove nothing.
    """

    def __init__(self, space: LabelSpace, partial: bool, baseline: Taxonomy) -> None:
        self.space, self.boards = space, [Scoreboard(space, partial) for _ in range(2)]
        self._renamed = renamed_paths(baseline, space.taxonomy)
        self._rng = np.random.default_rng(0)
        imagined = np.array([[*_RIGHT, *_WRONG], [*_WRONG, *_RIGHT]])
        self._resampled = imagined.T @ self._rng.standard_exponential((2, _RESAMPLES))

    def add(self, label: Label, group: str, new: Answer, baseline: Answer) -> None:
        renamed = tuple(
            replace(prediction, path=self._renamed.get(prediction.path, prediction.path))
            for prediction in baseline.predicted
        )
        counts = []
        for board, answer in zip(self.boards, (new, replace(baseline, predicted=renamed)), strict=True):
            truth, predicted = board.add(label, answer)
            counts += [1, truth == predicted, 2 * len(truth & predicted), len(truth) + len(predicted)]
        rng = np.random.default_rng(list(hash_64(group).to_bytes(8))) if group else self._rng
        self._resampled += np.outer(counts, rng.standard_exponential(_RESAMPLES))

    def figures(self) -> dict[str, Any]:
        """Differences are the new model's figure less the baseline's, with 95% intervals."""
        (new, old), totals = (board.figures() for board in self.boards), self._resampled.reshape(2, 2, 2, -1)
        rates = {"path_accuracy": totals[:, 0, 1] / totals[:, 0, 0], "micro_f1": totals[:, 1, 0] / totals[:, 1, 1]}
        figures: dict[str, Any] = {
            name: {
                "new": new[name],
                "baseline": old[name],
                "difference": new[name] - old[name],
                "interval": np.quantile(rate[0] - rate[1], [0.025, 0.975]).tolist(),
            }
            for name, rate in rates.items()
        }
        judge = "micro_f1" if self.space.multi_path else "path_accuracy"
        low, high = figures[judge]["interval"]
        verdict = "worse" if high < 0 else "better" if low > 0 else "unclear"
        return figures | {"judged_by": judge, "verdict": verdict, "worse_nodes": self._worse_nodes()}

    def _worse_nodes(self) -> list[dict[str, Any]]:
        """Those with a lower F1, the most added errors first. A parent that only repeats a child is left out."""
        new, old = self.boards
        added = (new.extra + new.missed) - (old.extra + old.missed)
        nodes = [node for node in added if old.hit[node] and new.f1(node) < old.f1(node)]
        repeats = {node[:-1] for node in nodes if added[node[:-1]] == added[node]}
        return [
            {
                "path": list(node),
                "rows": new.hit[node] + new.missed[node],
                "added_errors": added[node],
                "f1": new.f1(node),
                "baseline_f1": old.f1(node),
            }
            for node in sorted(set(nodes) - repeats, key=lambda node: (-added[node], node))[:_WORSE_NODES]
        ]
