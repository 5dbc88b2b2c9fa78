"""The rows whose labels would teach a model most: unsure ones, among many like them, and unlike each other."""

import numpy as np
from scipy import sparse

from branchwise.bundle.bundle import Bundle
from branchwise.data.abbreviations import expand_all
from branchwise.data.corpus import Corpus
from branchwise.data.hashing import text_hashes
from branchwise.decisions.replies import PredictOptions
from branchwise.features.tfidf import Tfidf
from branchwise.features.vectors import nearest_neighbours, rows_to_unit_length, to_unit_length
from branchwise.prediction.index_answers import look_up_index
from branchwise.prediction.predict import predict_texts

_NEIGHBOURS = 20


def pick_for_learning(bundle: Bundle, texts: list[str], count: int) -> list[int]:
    """Row numbers, the most useful first. A text comes once, unless it trained the model or is in its index."""
    first_rows = np.sort(np.unique(text_hashes(texts, 0), return_index=True)[1])
    is_new = ~bundle.seen.contains(bundle.seen.trained_on, Corpus([texts[row] for row in first_rows]))
    rows = first_rows[is_new]
    rows = np.delete(rows, list(look_up_index(bundle, [texts[row] for row in rows])))
    if not len(rows):
        return []
    texts = [texts[row] for row in rows]
    doubts = np.array(
        [1 - claim.confidence for *_, claim in predict_texts(bundle, texts, PredictOptions(claims=True)) if claim]
    )
    vectors = _embed(bundle, expand_all(bundle.abbreviations, texts))
    return rows[cover_doubts(vectors, doubts, count)].tolist()


def cover_doubts(vectors: np.ndarray | sparse.csr_array, doubts: np.ndarray, count: int) -> list[int]:
    """Take, again and again, the row whose neighbourhood holds the most remaining doubt."""
    reach = nearest_neighbours(vectors, _NEIGHBOURS) + sparse.eye_array(len(doubts), format="csr")
    remaining, picked = doubts.astype(float), list[int]()
    for _ in range(min(count, len(doubts))):
        gains = reach @ remaining
        gains[picked] = -1
        picked.append(int(gains.argmax()))
        near = slice(*reach.indptr[picked[-1] : picked[-1] + 2])
        remaining[reach.indices[near]] *= (1 - reach.data[near]).clip(min=0)
    return picked


def _embed(bundle: Bundle, texts: list[str]) -> np.ndarray | sparse.csr_array:
    """By a member's own sentence encoder, or else by the texts' spelling."""
    for scorer in bundle.members.values():
        if (vectors := scorer.embed(texts)) is not None:
            return to_unit_length(vectors - vectors.mean(axis=0))
    return rows_to_unit_length(Tfidf.fit(texts, characters=False).vectors(texts))
