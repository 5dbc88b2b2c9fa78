"""The order in which training sees the rows."""

import numpy as np

_BATCHES_PER_POOL = 8  # a larger pool saves little more padding, and ties a batch's classes to its length


def shuffle_batches(lengths: np.ndarray, size: int, by_length: bool, rng: np.random.Generator) -> list[np.ndarray]:
    """One epoch: every row once. With `by_length`, a batch's rows are of similar length."""
    order = rng.permutation(len(lengths))
    if by_length:
        pool = np.arange(len(order)) // (size * _BATCHES_PER_POOL)
        order = order[np.lexsort((lengths[order], pool))]
    batches = np.split(order, range(size, len(order), size))
    return [batches[number] for number in rng.permutation(len(batches))]
