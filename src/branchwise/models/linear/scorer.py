"""The linear model as a scorer: TF-IDF, and an SVM for every node."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy import sparse

from branchwise.data.corpus import Corpus
from branchwise.features.tfidf import Tfidf, are_short
from branchwise.labels.space import LabelSpace, Targets
from branchwise.models.linear.margins import fit_slopes, map_margins
from branchwise.models.linear.settings import Settings
from branchwise.models.linear.svm import BLANK_BIAS, Prior, fit_svms
from branchwise.models.scorer import FitContext, Scorer

_FILE = "weights.safetensors"
KNOTS = (-0.8, -0.4, 0.1)  # of the map from margins to scores
_FORMAT_1_KNOTS = (-0.8, -0.4, 0.1)  # model format 1 does not store them
_ROWS_PER_COST = 50_000  # many rows bear a closer fit
_EPOCHS_TO_GO_ON = 2  # after one, the classes of the last rows win too often
_DENSE_SHARE = 0.1  # of the SVMs; a feature that more of them use is multiplied faster as a dense row
_DENSE_CELLS = 1 << 24
_THREADS, _ROWS_FOR_A_THREAD = 2, 64


@dataclass(frozen=True)
class LinearScorer(Scorer):
    """Shapes: weights is (features, SVMs), biases (SVMs,), and svm_of (tree nodes,)."""

    settings: Settings
    space: LabelSpace
    tfidf: Tfidf
    weights: sparse.csr_array
    biases: np.ndarray
    svm_of: np.ndarray
    slopes: np.ndarray
    knots: tuple[float, ...]

    @classmethod
    def create(cls, settings: Settings, context: FitContext) -> Self:
        space = context.training.targets.space
        cost = 1.0 if space.multi_path else min(2.0, max(0.5, round(len(context.training) / _ROWS_PER_COST, 1)))
        settings = settings.with_defaults(c=cost, char_ngrams=are_short(context.sample_texts))
        corpus = context.training.with_node_names() if settings.node_names else context.training
        return cls._fit(settings, context, corpus, Tfidf.fit(corpus.texts, bool(settings.char_ngrams)))

    def warm_start(self, settings: Settings, context: FitContext) -> Self:
        """The SVMs are drawn towards the earlier weights, in place of zero."""
        assert context.start
        corpus = context.training.with_node_names() if settings.node_names else context.training
        tfidf, columns = self.tfidf.extend(Tfidf.fit(corpus.texts, bool(settings.char_ngrams)))
        known = self.weights.tocoo()
        shape = tfidf.width, len(self.biases) + 1  # the last SVM is a blank one, for new nodes
        weights = sparse.csc_array((known.data, (columns[known.row], known.col)), shape)
        earlier = np.where(context.start.source >= 0, self.svm_of[context.start.source], len(self.biases))
        prior = Prior(weights[:, earlier], np.append(self.biases, np.float32(BLANK_BIAS))[earlier])
        return self._fit(settings.with_defaults(epochs=_EPOCHS_TO_GO_ON), context, corpus, tfidf, prior, earlier)

    @classmethod
    def _fit(
        cls,
        settings: Settings,
        context: FitContext,
        corpus: Corpus,
        tfidf: Tfidf,
        prior: Prior | None = None,
        earlier: np.ndarray | int = 0,
    ) -> Self:
        """`prior` has a column for each node, and `earlier` says which nodes share one."""
        assert settings.c
        space = corpus.targets.space
        kinds = _first_with_same_rows(corpus.targets) + earlier * len(space.tree)
        _, solved, svm_of = np.unique(kinds, return_index=True, return_inverse=True)
        weights, biases = fit_svms(
            tfidf.vectors(corpus.texts),
            corpus.targets.positive.tocsc()[:, solved],
            corpus.targets.unknown.tocsc()[:, solved],
            prior=prior and prior.columns(solved),
            c=settings.c if corpus.is_real.all() else settings.c * corpus.weights,
            epochs=settings.epochs,
            prune=settings.prune,
            seed=context.seed,
            deadline=context.deadline,
        )
        scorer = cls(settings, space, tfidf, weights, biases, svm_of, np.empty(0), KNOTS)
        return replace(
            scorer,
            slopes=fit_slopes(scorer._margins(context.validation.texts)[:, svm_of], KNOTS, context.validation.targets),
        )

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace, device: str) -> Self:
        arrays = load_file(folder / _FILE)
        tfidf, biases = Tfidf.from_arrays(arrays), arrays["biases"]
        weights = sparse.csr_array((arrays["data"], arrays["indices"], arrays["indptr"]), (tfidf.width, len(biases)))
        knots = tuple(map(float, arrays.get("knots", _FORMAT_1_KNOTS)))
        return cls(settings, space, tfidf, weights, biases, arrays["svm_of"], arrays["slopes"], knots)

    def save(self, folder: Path) -> None:
        weights = {name: getattr(self.weights, name) for name in ("data", "indices", "indptr")}
        rest = {"biases": self.biases, "svm_of": self.svm_of, "slopes": self.slopes, "knots": np.array(self.knots)}
        save_file(self.tfidf.arrays() | weights | rest, folder / _FILE)

    def scores(self, texts: Sequence[str]) -> np.ndarray:
        by_svm = np.empty((len(self.biases), len(texts)), dtype=np.float32)

        def fill(rows: slice) -> None:
            by_svm[:, rows] = map_margins(self._margins(texts[rows]), self.knots, self.slopes).T

        size = max(_ROWS_FOR_A_THREAD, math.ceil(len(texts) / _THREADS))
        with ThreadPoolExecutor(_THREADS) as pool:  # NumPy and SciPy release the interpreter's lock
            list(pool.map(fill, (slice(start, start + size) for start in range(0, len(texts), size))))
        scores = by_svm[self.svm_of].T  # laid out by node, which is how the decider reads them
        scores *= self.space.levels_covered
        return scores

    def _margins(self, texts: Sequence[str]) -> np.ndarray:
        """Shape (rows, SVMs)."""
        vectors = self.tfidf.vectors(texts)
        common, dense, rest = self._split_weights
        margins = vectors[:, common].tocsc() @ dense  # by column, so that each dense row is fetched once
        margins += (vectors @ rest).toarray()
        margins += self.biases
        return margins

    @cached_property
    def _split_weights(self) -> tuple[np.ndarray, np.ndarray, sparse.csr_array]:
        """The commonest features, their weights as a dense array, and the other weights."""
        used, svms = np.diff(self.weights.indptr), len(self.biases)
        common = np.argsort(-used, kind="stable")[: min((used > _DENSE_SHARE * svms).sum(), _DENSE_CELLS // svms)]
        is_rest = np.ones(len(used), dtype=np.float32)
        is_rest[common] = 0
        return common, self.weights[common].toarray(), sparse.diags_array(is_rest, format="csr") @ self.weights


def _first_with_same_rows(targets: Targets) -> np.ndarray:
    """Shape (tree nodes,): the highest ancestor with just the node's rows, or the node. They can share one SVM."""
    tree, counts = targets.space.tree, targets.counts()
    first = np.arange(len(tree))
    for level in tree.levels[1:]:
        parents = tree.parent[level]
        first[level] = np.where(counts[level] == counts[parents], first[parents], first[level])
    return first
