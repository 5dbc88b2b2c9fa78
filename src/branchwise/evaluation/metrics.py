"""Accuracy, F1 and calibration, counted row by row in constant memory."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from branchwise.decisions.answers import CONFIDENCE_DIGITS, Answer
from branchwise.decisions.evidence import count_unconfirmed
from branchwise.evaluation.verdict import PromiseCheck
from branchwise.labels.space import LabelSpace
from branchwise.labels.taxonomy import Label, NodePath, format_path, with_ancestors

TOP_K = (1, 3, 5)

_BINS = 15
_STEPS = 10**CONFIDENCE_DIGITS


class Scoreboard:
    """Running totals of answers against labels. A node is its whole path, never its bare name."""

    def __init__(self, space: LabelSpace, partial: bool, promise: PromiseCheck | None = None) -> None:
        self.space, self.partial, self.promise = space, partial, promise
        self.index_rows = Counter[str]()  # right, wrong, and never to be coded
        self.judged, self.paths, self.wrong_paths = Counter[str](), Counter[str](), Counter[str]()
        self.statuses, self.wrong, self.wrong_share = Counter[str](), Counter[str](), defaultdict[str, float](float)
        self.rows = self.exact = 0
        self.hit, self.extra, self.missed = Counter[NodePath](), Counter[NodePath](), Counter[NodePath]()
        self.unknown = Counter[NodePath]()
        self.level_rows, self.level_right, self.within = Counter[int](), Counter[int](), Counter[int]()
        self.ranked = False
        self.by_confidence = np.zeros((_STEPS + 1, 2), dtype=np.int32)  # wrong and right rows at each confidence

    def add(self, label: Label, answer: Answer) -> tuple[set[NodePath], set[NodePath]]:
        """Gives the nodes that were compared: the label's, and the answer's."""
        self.unknown.update(path for path in label if path not in self.space.taxonomy.index)
        truth = with_ancestors(label)
        predicted = with_ancestors(self._cut_to_label(label, prediction.path) for prediction in answer.predicted)
        self.rows += 1
        self.exact += truth == predicted
        self.hit.update(truth & predicted)
        self.extra.update(predicted - truth)
        self.missed.update(truth - predicted)
        wrong_depths = set(map(len, truth ^ predicted))
        for depth in set(map(len, truth)):
            self.level_rows[depth] += 1
            self.level_right[depth] += depth not in wrong_depths
        if answer.source == "index":
            self.index_rows["unsure" if not answer.predicted else "right" if truth == predicted else "wrong"] += 1
        if self.promise:
            self._count_status(self.promise, label, answer, truth, predicted)
        elif answer.predicted and answer.alternatives is not None and not self.space.multi_path:
            self.ranked = True
            right = [
                (self._cut_to_label(label, prediction.path),) == label
                for prediction in answer.predicted + answer.alternatives
            ]
            self.within.update(k for k in TOP_K if any(right[:k]))
            # The model's confidence is about a whole path, which a partial label cannot judge.
            if answer.source != "index" and not self._is_partial(label[0]):
                self.by_confidence[round(answer.predicted[0].confidence * _STEPS), int(right[0])] += 1
        return truth, predicted

    def _count_status(
        self, promise: PromiseCheck, label: Label, answer: Answer, truth: set[NodePath], predicted: set[NodePath]
    ) -> None:
        """Errors are those of the model's own answers, and include what a partial label cannot confirm."""
        status, unconfirmed = answer.status, count_unconfirmed(label, answer, self._is_partial)
        promise.add(answer, unconfirmed, truth, predicted)
        self.statuses[status] += 1
        if answer.source != "index":
            self.judged[status] += 1
            self.wrong[status] += bool(unconfirmed) or (status == "complete" and truth != predicted)
            self.wrong_share[status] += len(predicted - truth) / max(1, len(predicted))
            self.paths[status] += len(answer.predicted)
            self.wrong_paths[status] += unconfirmed

    def f1(self, node: NodePath) -> float:
        return 2 * self.hit[node] / (2 * self.hit[node] + self.extra[node] + self.missed[node])

    def figures(self) -> dict[str, Any]:
        """Every rate is a fraction."""
        hit, extra, missed = self.hit.total(), self.extra.total(), self.missed.total()
        f1 = [self.f1(node) for node in sorted({*self.hit, *self.extra, *self.missed})]
        figures: dict[str, Any] = {
            "rows": self.rows,
            "path_accuracy": self.exact / self.rows,
            "level_accuracy": [self.level_right[depth] / rows for depth, rows in sorted(self.level_rows.items())],
            "micro_f1": 2 * hit / (2 * hit + extra + missed),
            "macro_f1": sum(f1) / len(f1),
            "macro_f1_all_nodes": sum(f1) / len(self.space.taxonomy),
            "hierarchical_precision": hit / max(hit + extra, 1),
            "hierarchical_recall": hit / (hit + missed),
        }
        if self.ranked:
            figures["top_k_accuracy"] = {str(k): self.within[k] / self.rows for k in TOP_K}
        if self.by_confidence.any():
            figures["calibration_error"] = self._calibration_error()
        for status in ("complete", "partial", "unsure") if self.promise else ():
            figures[f"{status}_share"] = self.statuses[status] / self.rows
            if status != "unsure" and (rows := self.judged[status]):
                figures[f"{status}_error"] = self.wrong[status] / rows
                if self.space.multi_path:
                    figures[f"{status}_node_error"] = self.wrong_share[status] / rows
                    figures[f"{status}_path_error"] = self.wrong_paths[status] / self.paths[status]
        if rows := self.index_rows.total():
            coded = rows - self.index_rows["unsure"]
            error = self.index_rows["wrong"] / coded if coded else None
            figures["index"] = {"rows": rows, "share": rows / self.rows, "unsure_rows": rows - coded, "error": error}
        figures["unknown_labels"] = {format_path(path): rows for path, rows in self.unknown.most_common()}
        return figures | (self.promise.figures() if self.promise else {})

    def _is_partial(self, path: NodePath) -> bool:
        taxonomy = self.space.taxonomy
        return self.partial and path in taxonomy.index and not taxonomy.is_leaf[taxonomy.index[path]]

    def _cut_to_label(self, label: Label, path: NodePath) -> NodePath:
        """The predicted path, without the levels that a partial label says nothing about."""
        for end in label:
            if self._is_partial(end) and (not self.space.multi_path or path[: len(end)] == end):
                return path[: len(end)]
        return path

    def _calibration_error(self) -> float:
        """The gap between confidence and accuracy, over bins that each hold the same number of rows."""
        steps = np.flatnonzero(self.by_confidence.any(axis=1))
        rows, right = self.by_confidence[steps].sum(axis=1), self.by_confidence[steps, 1]
        gap_so_far = np.cumsum([0, *(rows * steps / _STEPS - right)])
        edges = rows.sum() * np.arange(_BINS + 1) // _BINS
        return float(np.abs(np.diff(np.interp(edges, np.cumsum([0, *rows]), gap_so_far))).sum() / rows.sum())
