"""Unit vectors, and their neighbours."""

import numpy as np
from scipy import sparse

_CHUNK = 512


def to_unit_length(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)


def rows_to_unit_length(matrix: sparse.csr_array) -> sparse.csr_array:
    lengths = np.sqrt(matrix.power(2).sum(axis=1))
    return sparse.csr_array(matrix * (1 / np.maximum(lengths, 1e-6)).astype(np.float32)[:, None])


def nearest_neighbours(vectors: np.ndarray | sparse.csr_array, count: int) -> sparse.csr_array:
    """Shape (rows, rows): each unit vector's cosine to its nearest others, where that is above 0."""
    rows = vectors.shape[0]
    if not (count := min(count, rows - 1)) > 0:
        return sparse.csr_array((rows, rows), dtype=np.float32)
    columns, cosines = np.empty((rows, count), dtype=np.int32), np.empty((rows, count), dtype=np.float32)
    for start in range(0, rows, _CHUNK):
        block = vectors[start : start + _CHUNK] @ vectors.T
        block = block if isinstance(block, np.ndarray) else block.toarray()
        np.fill_diagonal(block[:, start:], -np.inf)
        nearest = columns[start : start + _CHUNK] = np.argpartition(block, -count, axis=1)[:, -count:]
        cosines[start : start + _CHUNK] = np.take_along_axis(block, nearest, axis=1).clip(min=0)
    return sparse.csr_array((cosines.ravel(), columns.ravel(), np.arange(rows + 1) * count), shape=(rows, rows))
