"""The bag as a scorer: a text is the sum of its n-grams' vectors, and each node reads that sum."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save_file

from branchwise.data.corpus import Corpus
from branchwise.features.tfidf import Tfidf, are_short
from branchwise.labels.space import LabelSpace
from branchwise.models.bag.descent import BATCH, Weights, train_weights
from branchwise.models.bag.settings import Settings
from branchwise.models.bag.vocabulary import select_ngrams
from branchwise.models.scorer import FitContext, Scorer

_FILE = "weights.safetensors"
_EPOCHS, _EPOCHS_TO_GO_ON, _FEWEST_STEPS = 6, 2, 500


@dataclass(frozen=True)
class BagScorer(Scorer):
    settings: Settings
    tfidf: Tfidf
    weights: Weights

    @classmethod
    def create(cls, settings: Settings, context: FitContext) -> Self:
        short, corpus = (
            are_short(context.training.texts),
            context.training.with_node_names() if settings.node_names else context.training,
        )
        epochs = max(_EPOCHS, math.ceil(_FEWEST_STEPS / math.ceil(len(corpus) / BATCH)))
        settings = settings.with_defaults(char_ngrams=short, form=short, epochs=epochs)
        tfidf = select_ngrams(corpus, settings)
        return cls(settings, tfidf, _initial_weights(tfidf, corpus, settings, context.seed))._trained(corpus, context)

    def warm_start(self, settings: Settings, context: FitContext) -> Self:
        assert context.start
        corpus, source = (
            context.training.with_node_names() if settings.node_names else context.training,
            context.start.source,
        )
        tfidf, columns = self.tfidf.extend(select_ngrams(corpus, settings))
        weights = _initial_weights(tfidf, corpus, settings, context.seed)
        weights.ngrams[columns] = self.weights.ngrams
        weights.nodes[:, source >= 0] = self.weights.nodes[:, source[source >= 0]]
        return type(self)(settings.with_defaults(epochs=_EPOCHS_TO_GO_ON), tfidf, weights)._trained(corpus, context)

    def _trained(self, corpus: Corpus, context: FitContext) -> Self:
        train_weights(
            self.weights,
            self.tfidf.vectors(corpus.texts),
            corpus,
            self.settings,
            context.seed,
            context.deadline,
        )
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


def _initial_weights(tfidf: Tfidf, corpus: Corpus, settings: Settings, seed: int) -> Weights:
    """An n-gram that training never reaches stays at zero."""
    space, width = corpus.targets.space, settings.width
    nodes = np.random.default_rng(seed).uniform(-1, 1, (width + 1, len(space.tree))) / math.sqrt(width)
    nodes[-1] = corpus.targets.log_odds() if space.multi_path else 0
    return Weights(np.zeros((tfidf.width, width), dtype=np.float32), nodes.astype(np.float32))
