"""What every model is: texts in, one score per node out."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy import sparse

from branchwise.labels.space import LabelSpace, Targets
from branchwise.support.progress import Deadline


def node_texts(name: str, description: str | None) -> list[str]:
    """Those of a node's name and description that a model can learn from. Without letters, they are codes."""
    return [text for text in (name.replace("_", " "), description or "") if any(map(str.isalpha, text))]


@dataclass(frozen=True)
class Rows:
    """Texts and their labels."""

    texts: list[str]
    targets: Targets

    def __len__(self) -> int:
        return len(self.texts)

    def subset(self, rows: np.ndarray) -> "Rows":
        return Rows([self.texts[row] for row in rows], self.targets[rows])

    def with_node_names(self) -> "Rows":
        """These rows, and one more for each leaf's name and for its description."""
        space, taxonomy = self.targets.space, self.targets.space.taxonomy
        uses = Counter(node.path[-1] for node in taxonomy)
        texts, labels = [], []
        for node in (taxonomy[leaf] for leaf in np.flatnonzero(taxonomy.is_leaf)):
            name = node.path[-1] if uses[node.path[-1]] == 1 else " ".join(dict.fromkeys(node.path[-2:]))
            for text in node_texts(name, node.description):
                texts.append(text)
                labels.append((node.path,))
        ends = sparse.vstack([self.targets.ends, space.targets(labels).ends], format="csr")
        return Rows(self.texts + texts, Targets(space, ends))


@dataclass(frozen=True)
class WarmStart:
    """An earlier model to go on from. Per tree node: `source` is its node there, or -1, and `rows` its rows there."""

    members: "dict[str, Scorer]"
    source: np.ndarray
    rows: np.ndarray


@dataclass(frozen=True)
class FitContext:
    """What a model is trained from."""

    fit: Rows
    choose: Rows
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

    @abstractmethod
    def warm_start(self, settings: Any, context: FitContext) -> Self:
        """As `create`, but starting from this scorer's weights for the nodes that `job.start` matches."""

    @classmethod
    @abstractmethod
    def load(cls, folder: Path, settings: Any, space: LabelSpace, device: str) -> Self: ...

    @abstractmethod
    def save(self, folder: Path) -> None: ...

    @abstractmethod
    def scores(self, texts: Sequence[str]) -> np.ndarray:
        """Shape (rows, tree nodes), float32. A row's scores do not depend on the other rows."""
