"""Texts that share most of their words, found by MinHash in nearly linear time (Broder, 1997)."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from scipy import sparse

_SHARED = 0.8  # of the words in either text
_BANDS, _HASHES_PER_BAND = 6, 4  # a pair just at that share meets in some band 96 times in 100
_CHUNK = 100_000


def similar_pairs(texts: Sequence[str]) -> np.ndarray:
    """Shape (pairs, 2): row numbers. Not every pair, but one for nearly every text that has a partner.

    Each text has at least one word, and spaces between its words.
    """
    if len(texts) < 2:
        return np.empty((0, 2), dtype=int)
    words, rng = _word_sets(texts), np.random.default_rng(0)
    candidates = []
    for _ in range(_BANDS):
        key = np.zeros(len(texts), dtype=np.uint64)
        for ranks in rng.integers(2**64, size=(_HASHES_PER_BAND, words.shape[1]), dtype=np.uint64):
            key += np.minimum.reduceat(ranks[words.indices], words.indptr[:-1])
        order = np.argsort(key, kind="stable")
        # Only neighbours in a bucket are compared, so a large bucket costs no more than its size.
        candidates.append((order[:-1] * len(texts) + order[1:])[np.diff(key[order]) == 0])
    pairs = np.stack(np.divmod(np.unique(np.concatenate(candidates)), len(texts)), axis=1)
    sizes, kept = np.diff(words.indptr), []
    for chunk in np.array_split(pairs, 1 + len(pairs) // _CHUNK):
        both = np.diff(words[chunk[:, 0]].multiply(words[chunk[:, 1]]).tocsr().indptr)
        kept.append(chunk[both / (sizes[chunk].sum(axis=1) - both) >= _SHARED])
    return np.concatenate(kept)


def _word_sets(texts: Sequence[str]) -> sparse.csr_array:
    """Shape (texts, words)."""
    numbers: dict[str, int] = {}
    rows = [sorted({numbers.setdefault(word, len(numbers)) for word in text.split(" ")}) for text in texts]
    columns = np.fromiter(chain.from_iterable(rows), dtype=np.int64)
    return sparse.csr_array((np.ones(len(columns), dtype=bool), columns, np.cumsum([0, *map(len, rows)])))
