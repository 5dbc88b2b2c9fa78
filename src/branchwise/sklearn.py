"""Branchwise as a scikit-learn estimator."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from branchwise.decisions.answers import Answer
from branchwise.io.cells import cell_text, is_sequence
from branchwise.labels.taxonomy import NodePath, format_label, format_path
from branchwise.models.registry import DEFAULT_MODEL
from branchwise.training.train import train

__all__ = ["HierarchicalTextClassifier"]


class HierarchicalTextClassifier(ClassifierMixin, BaseEstimator):
    """The parameters are those of `branchwise.train`; search over settings with a list of `settings` dicts.

    X is texts. y is shaped as in HiClass: (rows, levels), or (rows, paths, levels) for several paths, where
    short paths end early or are filled with "". It may also be one label per row, such as "A > B" or an id.
    `predict` answers in the shape of y. After `fit`, `classifier_` is the trained model, which can be saved.
    """

    def __init__(
        self,
        model: str = DEFAULT_MODEL,
        *,
        settings: Mapping[str, Any] | None = None,
        taxonomy: str | os.PathLike[str] | None = None,
        text_columns: str | Sequence[str] = "text",
        inner_labels: str = "final",
        seed: int = 0,
        device: str = "auto",
        time_limit: str | float | None = None,
    ) -> None:
        self.model, self.settings, self.taxonomy, self.text_columns = model, settings, taxonomy, text_columns
        self.inner_labels, self.seed, self.device, self.time_limit = inner_labels, seed, device, time_limit

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        rows = _rows(y)
        self.classifier_ = train(X, _labels(rows), groups=groups, **self.get_params())
        self._axes = _axes(rows)
        # One label per row comes back as it was given: an id as an id, a number as a number.
        self._as_given = {cell_text(label): label for label in rows} if self._axes == 1 else {}
        space = self.classifier_._bundle.space
        self._columns = np.arange(len(space.taxonomy)) if space.multi_path else space.outcomes
        nodes = [space.taxonomy[number] for number in self._columns]
        self._by_id = any(node.id in self._as_given for node in nodes)
        self.classes_ = np.array([self._label(node.path, node.id) for node in nodes])
        order = np.argsort(self.classes_, kind="stable")  # scikit-learn's metrics assume sorted classes
        self.classes_, self._columns = self.classes_[order], self._columns[order]
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        answers, depth = self.classifier_.predict(X), self.classifier_.taxonomy.depth
        if self._axes == 1:
            return np.array([self._one_label(answer) for answer in answers])
        most = max([1, *(len(answer.predicted) for answer in answers)])
        paths = np.full((len(answers), most, depth), "", dtype=object)
        for row, answer in enumerate(answers):
            for number, prediction in enumerate(answer.predicted):
                paths[row, number, : len(prediction.path)] = prediction.path
        return (paths if self._axes == 3 or self.classifier_.multi_path else paths[:, 0]).astype(str)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Shape (rows, `classes_`): the outcomes, which sum to 1, or for several paths every node."""
        check_is_fitted(self)
        nodes, parent = self.classifier_.predict_proba(X), self.classifier_.taxonomy.parent
        ending_here = nodes.copy()
        if not self.classifier_.multi_path:
            np.subtract.at(ending_here.T, parent[parent >= 0], nodes.T[parent >= 0])
        return ending_here[:, self._columns].clip(min=0)

    def score(self, X: Any, y: Any) -> float:
        """Path accuracy: the share of rows whose whole answer is right."""
        check_is_fitted(self)
        return float(self.classifier_.evaluate(X, _labels(_rows(y)))["path_accuracy"])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = tags.target_tags.multi_output = True
        return tags

    def _one_label(self, answer: Answer) -> Any:
        labels = [self._label(prediction.path, prediction.id) for prediction in answer.predicted]
        return labels[0] if len(labels) == 1 else format_label(map(str, labels))

    def _label(self, path: NodePath, code: str | None) -> Any:
        text = code if self._by_id and code else format_path(path)
        return self._as_given.get(text, text)


def _rows(y: Any) -> list[Any]:
    return y.to_numpy(dtype=object).tolist() if hasattr(y, "to_numpy") else list(y)


def _axes(rows: list[Any]) -> int:
    nested = [row for row in rows if is_sequence(row)]
    return 1 + bool(nested) + any(is_sequence(item) for row in nested for item in row)


def _labels(rows: list[Any]) -> list[Any]:
    """To Branchwise a list is several paths, and to HiClass the levels of one."""
    if _axes(rows) == 3:
        return [list(row) for row in rows]
    return [tuple(row) if is_sequence(row) else row for row in rows]
