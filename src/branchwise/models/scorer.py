"""What every model is: texts in, one score per node out."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from branchwise.data.corpus import Corpus
from branchwise.decisions.scores import Scores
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
    """What a model is trained from."""

    training: Corpus
    validation: Corpus
    seed: int = 0
    device: str = "auto"
    deadline: Deadline = field(default_factory=Deadline)
    start: WarmStart | None = None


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

    @classmethod
    @abstractmethod
    def load(cls, folder: Path, settings: Any, space: LabelSpace, device: str) -> Self: ...

    @abstractmethod
    def save(self, folder: Path) -> None: ...

    @abstractmethod
    def scores(self, texts: Sequence[str]) -> Scores:
        """A row's scores do not depend on the other rows."""
