"""Every row's scores from models that never saw it: the linear one, and centroids of frozen sentence vectors."""

from collections.abc import Callable, Iterator

import numpy as np

from branchwise.data.corpus import Corpus
from branchwise.data.splitting import split_into_folds
from branchwise.decisions.decider import Decider, fit_decider
from branchwise.features.vectors import to_unit_length
from branchwise.labels.space import Targets
from branchwise.models.linear.scorer import LinearScorer
from branchwise.models.linear.settings import Settings
from branchwise.models.scorer import FitContext
from branchwise.support.errors import InputError
from branchwise.support.progress import log

_FOLDS = 5
_SCORES_AT_ONCE = 1 << 22
_SHRINKAGE = 1.0  # of the covariance, towards that of noise
_SLOPE = 10.0


def score_out_of_fold(corpus: Corpus) -> Iterator[tuple[np.ndarray, Decider, list[np.ndarray]]]:
    """Row numbers, a decider, and the members' scores for those rows. Each row comes once."""
    from branchwise.encoders.embedding import embed_texts  # imports torch

    folds = split_into_folds(corpus, _FOLDS)
    if len(folds) < 2:
        raise InputError("The rows are all one text or one group, so none can be checked against others.")
    vectors, window = embed_texts(corpus.texts), max(200, _SCORES_AT_ONCE // len(corpus.targets.space.tree))
    for number, held in enumerate(folds, 1):
        log.info("Fold %d of %d.", number, len(folds))
        others, sample = np.setdiff1d(np.arange(len(corpus.texts)), held), corpus.subset(held[:window])
        linear = LinearScorer.create(Settings.parse({}), FitContext(corpus.subset(others), sample))
        centroids = None if vectors is None else _centroid_scorer(vectors[others], corpus.targets[others])
        for start in range(0, len(held), window):
            rows = held[start : start + window]
            scores = [linear.scores([corpus.texts[row] for row in rows])]
            scores += [centroids(vectors[rows])] if centroids and vectors is not None else []
            if not start:
                decider = fit_decider(scores, sample.targets)  # a few weights, which cannot learn any one label
            yield rows, decider, scores


def _centroid_scorer(vectors: np.ndarray, targets: Targets) -> Callable[[np.ndarray], np.ndarray]:
    """Cosines to each node's centroid, after whitening, which quietens what all the texts share."""
    centre = vectors.mean(axis=0)
    spread, axes = np.linalg.eigh((vectors - centre).T @ (vectors - centre) / len(vectors))
    whitening = axes / np.sqrt(np.maximum(spread, 0) + _SHRINKAGE * spread.mean() + 1e-9)
    directions = to_unit_length(targets.positive.T.astype(np.float32) @ to_unit_length((vectors - centre) @ whitening))
    return lambda new: _SLOPE * to_unit_length((new - centre) @ whitening) @ directions.T * targets.space.levels_covered
