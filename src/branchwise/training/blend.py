"""The stage that chooses the members to keep and fits their decider, and the figures that describe it."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from branchwise.data.corpus import Corpus
from branchwise.data.dataset import Dataset
from branchwise.decisions.blending import choose_blend
from branchwise.decisions.decider import Decider, fit_decider
from branchwise.decisions.replies import PredictOptions
from branchwise.decisions.scores import Scores
from branchwise.evaluation.evaluate import evaluate_scores
from branchwise.evaluation.metrics import TOP_K
from branchwise.labels.space import Targets
from branchwise.labels.taxonomy import NodePath, with_ancestors
from branchwise.models.scorer import FitContext
from branchwise.training.crosswise import answer_crosswise
from branchwise.training.members import Member

_NEW_CLASS = "\0"  # in no taxonomy
_FEWEST_LEARNED_ROWS, _FOLDS = 10, 5


@dataclass(frozen=True)
class Blender:
    """`unseen` is the share of new rows whose class the model will not have, which the validation rows do not show.

    `unlearned` marks, under cross-fitting, the rows whose class would be in no taxonomy without them.
    """

    validation: Corpus
    unseen: float = 0.0
    unlearned: np.ndarray | None = None

    def choose(self, members: list[Member]) -> tuple[list[Member], Decider]:
        rows = self._learned(np.arange(len(self.validation)))
        targets, scores = self.validation.targets[rows], [member.scores[rows] for member in members]
        if len(members) == 1 and len(rows) == len(self.validation):
            numbers, decider = [0], members[0].alone
        else:
            numbers, decider = choose_blend(scores, targets)
        return [members[n] for n in numbers], self._allow_for_unseen(decider, [scores[n] for n in numbers], targets)

    def fit(self, scores: Sequence[Scores], rows: np.ndarray) -> Decider:
        rows = self._learned(rows)
        scores, targets = [member[rows] for member in scores], self.validation.targets[rows]
        return self._allow_for_unseen(fit_decider(scores, targets), scores, targets)

    def evaluate(self, decider: Decider, scores: Sequence[Scores]) -> dict[str, Any] | None:
        corpus = self.validation
        if self.unlearned is None:
            return evaluate_scores(decider, corpus, scores)
        # On so few rows, even the decider's own weights would flatter it.
        replies = answer_crosswise(corpus, scores, self.fit, PredictOptions(top_k=max(TOP_K)), _FOLDS)
        counts = Counter(node for label in corpus.labels for node in with_ancestors(label))

        def hide(path: NodePath) -> NodePath:
            return tuple(name if counts[path[:depth]] > 1 else name + _NEW_CLASS for depth, name in enumerate(path, 1))

        labels = [
            tuple(map(hide, label)) if hidden else label
            for label, hidden in zip(corpus.labels, self.unlearned, strict=True)
        ]
        figures = evaluate_scores(decider, replace(corpus, labels=labels), scores, replies)
        assert figures
        # Out-of-fold errors are not independent, which about doubles the variance of their mean. The two or three rows
        # of a rare class add to that, since they are right or wrong together.
        sizes = np.array([min(counts[path] for path in label) for label in corpus.labels])
        widening = math.sqrt(2 + np.isin(sizes, (2, 3)).sum() / max(1, (sizes > 1).sum()))
        for name in ("path_accuracy", "micro_f1"):
            ends = figures[name] + widening * (np.array(figures[f"{name}_interval"]) - figures[name])
            figures[f"{name}_interval"] = ends.clip(0, 1).tolist()
        return figures | {"unknown_labels": {}}

    def describe(self, member: Member, kept: bool) -> dict[str, Any]:
        """How the member does alone."""
        figures = self.evaluate(member.alone, [member.scores]) or {}
        return {
            "model": member.name,
            "kept": kept,
            **{name: figures.get(name) for name in ("path_accuracy", "micro_f1", "macro_f1")},
            "training_seconds": round(member.training_seconds, 2),
            "rows_per_second": round(1 / member.seconds_per_row) if figures else None,
        }

    def _learned(self, rows: np.ndarray) -> np.ndarray:
        learned = rows if self.unlearned is None else rows[~self.unlearned[rows]]
        return learned if len(learned) >= _FEWEST_LEARNED_ROWS else rows

    def _allow_for_unseen(self, decider: Decider, scores: Sequence[Scores], targets: Targets) -> Decider:
        return decider.allow_for_unseen(scores, targets, self.unseen) if self.unseen and len(targets) else decider


def make_blender(dataset: Dataset, context: FitContext, row_counts: np.ndarray) -> Blender:
    """A new row's class may have no training rows. The classes of one row say how often (Good, 1953)."""
    validation, leaf_rows = context.validation, row_counts[context.training.targets.space.leaves]
    unseen = float(np.count_nonzero(leaf_rows == 1) / max(1, leaf_rows.sum()))
    if dataset.valid is not None:
        return Blender(validation)
    if context.folds and dataset.options.taxonomy_given:  # out of fold, a row shows how a class without rows fares
        return Blender(validation, 0.0, np.zeros(len(validation), dtype=bool))
    return Blender(validation, unseen, validation.targets.ends @ (row_counts == 1) > 0 if context.folds else None)
