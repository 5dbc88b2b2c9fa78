"""The step after the matcher's network. It needs no torch, so an exported model has it too."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy import sparse

from branchwise.decisions.probabilities import softmax
from branchwise.features.tfidf import Tfidf
from branchwise.labels.space import LabelSpace

_FILE = "spelling.safetensors"


@dataclass(frozen=True)
class SpellingMatch:
    """Adds how alike a text and a node are spelled. Shape of weights: (n-grams, tree nodes).

    With several paths, the nodes share out `paths_per_text` among them, and a node's score is the logit of the
    chance that one of those lies in its branch.
    """

    space: LabelSpace
    tfidf: Tfidf
    weights: sparse.csr_array
    paths_per_text: float

    @classmethod
    def load(cls, folder: Path, space: LabelSpace) -> "SpellingMatch | None":
        if not (folder / _FILE).exists():
            return None
        tfidf = Tfidf.from_arrays(arrays := load_file(folder / _FILE))
        weights = sparse.csr_array(
            (arrays["data"], arrays["indices"], arrays["indptr"]), (tfidf.width, len(space.tree))
        )
        return cls(space, tfidf, weights, float(arrays["paths_per_text"]))

    def save(self, folder: Path) -> None:
        weights = {name: getattr(self.weights, name) for name in ("data", "indices", "indptr")}
        save_file(self.tfidf.arrays() | weights | {"paths_per_text": np.asarray(self.paths_per_text)}, folder / _FILE)

    def finish(self, texts: Sequence[str], scores: np.ndarray) -> np.ndarray:
        if not len(texts):
            return scores
        scores = scores + (self.tfidf.vectors(texts) @ self.weights).toarray()
        if not self.space.multi_path:
            return scores
        shares = np.clip(softmax(scores) @ self.space.paths, 1e-7, 1 - 1e-4)
        absent = np.float32(self.paths_per_text) * np.log1p(-shares)
        return np.log(-np.expm1(absent)) - absent
