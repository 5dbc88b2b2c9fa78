"""Which n-grams the bag keeps, and how much each counts."""

import numpy as np
from scipy.special import entr

from branchwise.data.corpus import Corpus
from branchwise.features.tfidf import Tfidf
from branchwise.models.bag.settings import Settings

_MOST_WEIGHTS = 1 << 25
_DOUBT = 2.0  # nats for an n-gram of one row; few rows agree by chance
_LEAST_FACTOR = 0.05


def select_ngrams(corpus: Corpus, settings: Settings) -> Tfidf:
    """The commonest of those in several rows. One counts for less, the more evenly it is spread over the labels."""
    tfidf = Tfidf.fit(corpus.texts, bool(settings.char_ngrams), bool(settings.form))
    present = tfidf.vectors(corpus.texts)
    present.data[:] = 1
    rows, by_label = np.bincount(present.indices, minlength=tfidf.width), present.T @ corpus.targets.ends
    shares = (by_label / np.maximum(by_label.sum(axis=1), 1)[:, None]).tocsr()
    shares.data = entr(shares.data)
    spread = (shares.sum(axis=1) + _DOUBT / rows) / np.log(len(corpus.targets.space.tree))
    factors = np.maximum(1 - spread, _LEAST_FACTOR).astype(np.float32) * (rows > 1)
    factors[np.argsort(-rows, kind="stable")[_MOST_WEIGHTS // settings.width :]] = 0
    return tfidf.reweight(factors)
