"""What every model is: texts in, one score per node out."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from branchwise.data.corpus import Corpus
from branchwise.decisions.scores import Scores, to_dense
from branchwise.labels.space import LabelSpace
from branchwise.support.progress import Deadline


@dataclass(frozen=True)
class WarmStart:
    """An earlier model to go on from. Per tree node: `source` is its node there, or -1, and `rows` its rows there."""

    members: "dict[str, Scorer]"
    source: np.ndarray
    rows: np.ndarray


@dataclass(frozen=True)
class FitContext:
    """What a model is trained from.

    With `folds` of row numbers, the validation rows are the training rows with a real label. Each is scored by a model
    that was fitted on the other folds.
    """

    training: Corpus
    validation: Corpus
    seed: int = 0
    device: str = "auto"
    deadline: Deadline = field(default_factory=Deadline)
    start: WarmStart | None = None
    folds: Sequence[np.ndarray] = ()
    unlabelled: Sequence[str] = ()

    @property
    def sample_texts(self) -> list[str]:
        """Texts like those to be predicted or, without any, the names of the nodes."""
        return [*self.training.texts, *self.unlabelled] or self.training.targets.space.names()


class Scorer(ABC):
    settings: Any
    runtime: str | None = None  # what runs an exported one

    @classmethod
    @abstractmethod
    def create(cls, settings: Any, context: FitContext) -> Self:
        """A trained scorer or, for a network, one that is ready for the training loop."""

    def warm_start(self, settings: Any, context: FitContext) -> Self:
        """As `create`, but starting from this scorer's weights for the nodes that `context.start` matches."""
        return self.create(settings, context)

    def embed(self, texts: Sequence[str]) -> np.ndarray | None:
        """Unit vectors of the texts' meaning, from a model that has a sentence encoder."""
        return None

    def score_out_of_fold(self, context: FitContext) -> np.ndarray:
        """Shape (training rows, tree nodes), from models with this one's settings."""
        corpus = context.training
        scores = np.empty((len(corpus), len(corpus.targets.space.tree)), dtype=np.float32)
        for number, fold in enumerate(context.folds):
            deadline = Deadline(context.deadline.seconds_left() / (len(context.folds) - number))
            others = corpus.subset(np.setdiff1d(np.arange(len(corpus)), fold))
            scorer = self.create(self.settings, replace(context, training=others, deadline=deadline, folds=()))
            scores[fold] = to_dense(scorer.scores([corpus.texts[row] for row in fold]))
        return scores

    @classmethod
    @abstractmethod
    def load(cls, folder: Path, settings: Any, space: LabelSpace, device: str) -> Self: ...

    @abstractmethod
    def save(self, folder: Path) -> None: ...

    @abstractmethod
    def scores(self, texts: Sequence[str]) -> Scores:
        """A row's scores do not depend on the other rows."""
