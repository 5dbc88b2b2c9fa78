"""Every row's scores from models that never saw it: the linear one, and centroids of frozen sentence vectors."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from branchwise.data.splitting import folds
from branchwise.decisions.decider import Decider, fit_decider
from branchwise.encoders.embedding import embed_texts
from branchwise.labels.space import Targets
from branchwise.models.linear.scorer import LinearScorer
from branchwise.models.linear.settings import Settings
from branchwise.models.scorer import FitContext, Rows
from branchwise.support.errors import InputError
from branchwise.support.progress import log

_FOLDS = 5
_SCORES_AT_ONCE = 1 << 22
_SHRINKAGE = 1.0  # of the covariance, towards that of noise
_SLOPE = 10.0


def score_out_of_fold(rows: Rows, groups: Sequence[str]) -> Iterator[tuple[np.ndarray, Decider, list[np.ndarray]]]:
    """Row numbers, a decider, and the members' scores for those rows. Each row comes once."""
    parts = folds(rows.texts, groups, _FOLDS)
    if len(parts) < 2:
        raise InputError("The rows are all one text or one group, so none can be checked against others.")
    vectors, window = embed_texts(rows.texts), max(200, _SCORES_AT_ONCE // len(rows.targets.space.tree))
    for number, held in enumerate(parts, 1):
        log.info("Fold %d of %d.", number, len(parts))
        fit, sample = np.setdiff1d(np.arange(len(rows.texts)), held), rows.subset(held[:window])
        linear = LinearScorer.create(Settings.parse({}), FitContext(rows.subset(fit), sample))
        centroids = None if vectors is None else _centroid_scorer(vectors[fit], rows.targets[fit])
        for start in range(0, len(held), window):
            own = held[start : start + window]
            scores = [linear.scores([rows.texts[row] for row in own])]
            scores += [centroids(vectors[own])] if centroids and vectors is not None else []
            if not start:
                decider = fit_decider(scores, sample.targets)  # a few weights, which cannot learn any one label
            yield own, decider, scores


def _centroid_scorer(vectors: np.ndarray, targets: Targets) -> Callable[[np.ndarray], np.ndarray]:
    """Cosines to each node's centroid, after whitening, which quietens what all the texts share."""
    centre = vectors.mean(axis=0)
    spread, axes = np.linalg.eigh((vectors - centre).T @ (vectors - centre) / len(vectors))
    whitening = axes / np.sqrt(np.maximum(spread, 0) + _SHRINKAGE * spread.mean() + 1e-9)
    directions = _unit(targets.positive.T.astype(np.float32) @ _unit((vectors - centre) @ whitening))
    return lambda new: _SLOPE * _unit((new - centre) @ whitening) @ directions.T * targets.space.levels_covered


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)
