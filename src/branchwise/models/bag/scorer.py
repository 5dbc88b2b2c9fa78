"""The bag as a scorer: a text is the sum of its n-grams' vectors, and each node reads that sum."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save_file

from branchwise.features.tfidf import Tfidf, are_short
from branchwise.labels.space import LabelSpace
from branchwise.models.bag.descent import BATCH, Weights, descend
from branchwise.models.bag.settings import Settings
from branchwise.models.bag.vocabulary import telling_ngrams
from branchwise.models.scorer import Job, Rows, Scorer

_FILE = "weights.safetensors"
_EPOCHS, _EPOCHS_TO_GO_ON, _FEWEST_STEPS = 6, 2, 500


@dataclass(frozen=True)
class BagScorer(Scorer):
    settings: Settings
    tfidf: Tfidf
    weights: Weights

    @classmethod
    def create(cls, settings: Settings, job: Job) -> Self:
        short, fit = are_short(job.fit.texts), job.fit.with_node_names() if settings.node_names else job.fit
        epochs = max(_EPOCHS, math.ceil(_FEWEST_STEPS / math.ceil(len(fit) / BATCH)))
        settings = settings.with_defaults(char_ngrams=short, form=short, epochs=epochs)
        tfidf = telling_ngrams(fit, settings)
        return cls(settings, tfidf, _blank(tfidf, fit, settings, job.seed))._trained(fit, job)

    def carried(self, settings: Settings, job: Job) -> Self:
        assert job.start
        fit, source = job.fit.with_node_names() if settings.node_names else job.fit, job.start.source
        tfidf, columns = self.tfidf.extended(telling_ngrams(fit, settings))
        weights = _blank(tfidf, fit, settings, job.seed)
        weights.ngrams[columns] = self.weights.ngrams
        weights.nodes[:, source >= 0] = self.weights.nodes[:, source[source >= 0]]
        return type(self)(settings.with_defaults(epochs=_EPOCHS_TO_GO_ON), tfidf, weights)._trained(fit, job)

    def _trained(self, fit: Rows, job: Job) -> Self:
        descend(self.weights, self.tfidf.vectors(fit.texts), fit.targets, self.settings, job.seed, job.deadline)
        self.weights.ngrams[:] = self.weights.ngrams.astype(np.float16)  # as they are saved
        return self

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace, device: str) -> Self:
        arrays = load_file(folder / _FILE)
        return cls(settings, Tfidf.from_arrays(arrays), Weights(arrays["ngrams"].astype(np.float32), arrays["nodes"]))

    def save(self, folder: Path) -> None:
        weights = {"ngrams": self.weights.ngrams.astype(np.float16), "nodes": self.weights.nodes}
        save_file(self.tfidf.arrays() | weights, folder / _FILE)

    def scores(self, texts: Sequence[str]) -> np.ndarray:
        ngrams, nodes = self.weights
        return self.tfidf.vectors(texts) @ ngrams @ nodes[:-1] + nodes[-1]


def _blank(tfidf: Tfidf, fit: Rows, settings: Settings, seed: int) -> Weights:
    """An n-gram that training never reaches stays at zero."""
    space, width = fit.targets.space, settings.width
    nodes = np.random.default_rng(seed).uniform(-1, 1, (width + 1, len(space.tree))) / math.sqrt(width)
    nodes[-1] = fit.targets.log_odds() if space.multi_path else 0
    return Weights(np.zeros((tfidf.width, width), dtype=np.float32), nodes.astype(np.float32))
