"""What the report shows beyond the figures, gathered row by row in bounded memory."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from branchwise.decisions.answers import Answer
from branchwise.decisions.evidence import Claim, count_unconfirmed
from branchwise.evaluation.metrics import Scoreboard
from branchwise.labels.space import LabelSpace
from branchwise.labels.taxonomy import Label, deepest

_RESAMPLES = 1000
_STEPS = 10_000
_CONFUSIONS = 50_000  # kinds held at once; past it, the rarer half is dropped
_EXAMPLES, _EXAMPLE_LENGTH = 3, 240
_RARITIES = (0, 1, 5, 20, 100, 1000)  # the fewest training rows in each band


class Breakdown:
    def __init__(self, space: LabelSpace, partial: bool) -> None:
        self.space, self.board = space, Scoreboard(space, partial)
        self.confusions = Counter[tuple[Label, Label]]()
        self.examples: defaultdict[tuple[Label, Label], list[str]] = defaultdict(list)
        self._by_confidence = np.zeros((_STEPS + 1, 2))  # rows, and the sum of their errors
        self._resampled = np.zeros((_RESAMPLES, 5))  # rows, exact rows, and nodes hit, extra and missed
        self._rng = np.random.default_rng(0)

    def add(self, label: Label, answer: Answer, claim: Claim | None) -> None:
        truth, predicted = self.board.add(label, answer)
        counts = [1, truth == predicted, len(truth & predicted), len(predicted - truth), len(truth - predicted)]
        self._resampled += np.outer(self._rng.poisson(size=_RESAMPLES), counts)  # a bootstrap that needs no second pass
        if claim and answer.predicted and not any(map(self.space.is_partial, label)):
            self._by_confidence[round(claim.confidence * _STEPS)] += (
                1,
                count_unconfirmed(label, answer, self.space.is_partial) / len(answer.predicted),
            )
        if truth != predicted:
            several = self.space.multi_path
            self._count_confusion(
                (deepest(truth - predicted), deepest(predicted - truth)) if several else (label, deepest(predicted)),
                answer,
            )

    def intervals(self) -> dict[str, tuple[float, float]]:
        """95% intervals, by the name of the figure."""
        rows, exact, hit, extra, missed = self._resampled[self._resampled[:, 0] > 0].T
        rates = {
            "path_accuracy": exact / rows,
            "micro_f1": 2 * hit / (2 * hit + extra + missed),
            "hierarchical_precision": hit / np.maximum(hit + extra, 1),
            "hierarchical_recall": hit / (hit + missed),
        }
        return {
            name: (float(np.quantile(rate, 0.025)), float(np.quantile(rate, 0.975))) for name, rate in rates.items()
        }

    def automation(self) -> tuple[np.ndarray, np.ndarray]:
        """As ever less sure answers are accepted: their share of the rows, and their error."""
        rows, errors = np.cumsum(self._by_confidence[self._by_confidence[:, 0] > 0][::-1], axis=0).T
        return rows / (rows.max(initial=1) if self.space.partial else self.board.rows), errors / rows

    def reliability(self, bins: int = 10) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Per bin of about equal size: the mean confidence, the share that is right, and the rows."""
        steps = np.flatnonzero(self._by_confidence[:, 0])
        rows, errors = self._by_confidence[steps].T
        number = np.unique((np.cumsum(rows) - rows) * bins // rows.sum(), return_inverse=True)[1]
        sizes = np.bincount(number, rows)
        return np.bincount(number, rows * steps / _STEPS) / sizes, 1 - np.bincount(number, errors) / sizes, sizes

    def by_rarity(self, training_rows: np.ndarray) -> list[dict[str, Any]]:
        """The outcomes that occur in the labels, in bands by their training rows."""
        board, taxonomy, bands = self.board, self.space.taxonomy, defaultdict(list)
        for node in self.space.outcomes:
            if board.hit[taxonomy[node].path] + board.missed[taxonomy[node].path]:
                bands[int(np.digitize(training_rows[node], _RARITIES)) - 1].append(taxonomy[node].path)
        return [
            {
                "fewest": _RARITIES[band],
                "most": _RARITIES[band + 1] - 1 if band + 1 < len(_RARITIES) else None,
                "classes": len(paths),
                "rows": (rows := sum(board.hit[path] + board.missed[path] for path in paths)),
                "recall": sum(board.hit[path] for path in paths) / rows,
                "macro_f1": sum(map(board.f1, paths)) / len(paths),
            }
            for band, paths in sorted(bands.items())
        ]

    def _count_confusion(self, kind: tuple[Label, Label], answer: Answer) -> None:
        self.confusions[kind] += 1
        if len(self.examples[kind]) < _EXAMPLES:
            self.examples[kind].append(answer.text[:_EXAMPLE_LENGTH] + "…" * (len(answer.text) > _EXAMPLE_LENGTH))
        if len(self.confusions) > _CONFUSIONS:
            for rare, _ in self.confusions.most_common()[_CONFUSIONS // 2 :]:
                del self.confusions[rare], self.examples[rare]
