"""The one split of the rows into fit, choose and promise parts."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from branchwise.labels.space import Targets
from branchwise.support.spelling import fold_spelling

_ROWS_FOR_CHOOSE = 100
_ROWS_FOR_PROMISE = 2000
_VALID_ROWS_FOR_PROMISE = 400
_WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class Split:
    """Row numbers. Fit rows train; choose rows stop training and calibrate; promise rows are kept unseen.

    The held-out parts are in hash order, so that their first rows are a fair sample. `counts` is true for one
    row of each set that stays together: such rows are not independent, so evidence counts the set once.
    `trained_on` holds hashes of the texts and groups of the fit rows, here and in every split before this one.
    """

    fit: np.ndarray
    choose: np.ndarray
    promise: np.ndarray
    choose_share: float
    promise_share: float
    counts: np.ndarray
    seed: int
    trained_on: np.ndarray | None = None


def split_rows(
    texts: Sequence[str],
    groups: Sequence[str] | None,
    targets: Targets,
    seed: int,
    valid_rows: int = 0,
    trained_on: np.ndarray | None = None,
) -> Split:
    """Split by a seeded hash. When `valid_rows` is given, the last so many rows supply both held-out parts.

    Such a row that shares its text or group with a training row is in no part. Nothing that an earlier split
    `trained_on` is held out.
    """
    unit, position, keys = _units(texts, groups, seed)
    rows, earlier = len(texts), keys[0, :0] if trained_on is None else trained_on
    unseen = ~np.isin(unit, unit[np.isin(keys, earlier).any(axis=0)])
    if valid_rows:
        fit = np.arange(rows) < rows - valid_rows
        usable = unseen & ~np.isin(unit, unit[fit])
        promise_share = 0.5 if usable.sum() >= _VALID_ROWS_FOR_PROMISE else 0.0
        choose_share = 1 - promise_share
        promise = usable & (position < promise_share)
        choose = usable & ~promise
    else:
        share = min(0.1, max(0.05, 200 / rows), 5000 / rows)
        promise_share = share if rows >= _ROWS_FOR_PROMISE else 0.0
        choose_share = share if rows >= _ROWS_FOR_CHOOSE else 0.0
        # The parts lie at opposite ends, so that the smaller shares of a larger data set take no former fit row.
        promise, choose = unseen & (position < promise_share), unseen & (position >= 1 - choose_share)
        choose &= ~np.isin(unit, _units_with_last_rows(unit, targets, ~promise & ~choose, choose))
        fit = ~promise & ~choose
        if not fit.any():  # a few huge groups, all drawn as promise rows
            fit, promise = promise, fit
    parts = np.flatnonzero(fit), _in_order(choose, position), _in_order(promise, position)
    return Split(*parts, choose_share, promise_share, _one_of_each(unit, seed), seed, np.union1d(earlier, keys[:, fit]))


def halve_rows(texts: Sequence[str], groups: Sequence[str] | None, seed: int) -> Split:
    """Only choose and promise rows."""
    unit, position, _ = _units(texts, groups, seed)
    choose, promise = _in_order(position >= 0.5, position), _in_order(position < 0.5, position)
    return Split(choose[:0], choose, promise, 0.5, 0.5, _one_of_each(unit, seed), seed)


def folds(texts: Sequence[str], groups: Sequence[str] | None, count: int) -> list[np.ndarray]:
    """Row numbers in up to `count` parts, each in hash order."""
    _, position, _ = _units(texts, groups, 0)
    part = np.unique(position, return_inverse=True)[1] % count
    return [_in_order(part == number, position) for number in np.unique(part)]


def wording(text: str) -> str:
    """The same for texts that differ only in case, punctuation or word order."""
    text = fold_spelling(text)
    return " ".join(sorted(_WORD.findall(text))) or text


def text_hashes(texts: Sequence[str], seed: int) -> np.ndarray:
    return np.array([_hash("text", wording(text), seed) for text in texts], dtype=np.uint64)


def _units(texts: Sequence[str], groups: Sequence[str] | None, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Per row: the number of the set that it must stay with, that set's place in [0, 1), and its two hashes."""
    by_text = text_hashes(texts, seed)
    by_group = by_text.copy()
    for row, group in enumerate(groups or ()):
        if group.strip():
            by_group[row] = _hash("group", fold_spelling(group), seed)
    hashes = np.stack([by_text, by_group])
    keys, links = np.unique(hashes, return_inverse=True)
    graph = sparse.coo_array((np.ones(len(texts)), tuple(links)), shape=(len(keys), len(keys)))
    count, unit_of_key = connected_components(graph, directed=False)
    unit = unit_of_key[links[0]]
    lowest = np.full(count, np.iinfo(np.uint64).max, dtype=np.uint64)
    np.minimum.at(lowest, unit, by_group)
    return unit, (lowest[unit] & np.uint64(0xFFFFFFFF)) / 2**32, hashes  # the minimum skews only the high bits


def _in_order(marked: np.ndarray, position: np.ndarray) -> np.ndarray:
    return np.flatnonzero(marked)[np.argsort(position[marked], kind="stable")]


def _one_of_each(unit: np.ndarray, seed: int) -> np.ndarray:
    order, marked = np.random.default_rng(seed).permutation(len(unit)), np.zeros(len(unit), dtype=bool)
    marked[order[np.unique(unit[order], return_index=True)[1]]] = True
    return marked


def _hash(kind: str, key: str, seed: int) -> int:
    return int.from_bytes(hashlib.blake2b(f"{seed}:{kind}:{key}".encode(), digest_size=8).digest())


def _units_with_last_rows(unit: np.ndarray, targets: Targets, fit: np.ndarray, choose: np.ndarray) -> list[int]:
    """The choose units that must go back, so that each of their classes has a fit row."""
    trained = set(targets.ends[fit].indices.tolist())
    returned = []
    for row in np.flatnonzero(choose):
        ends = targets.ends.indices[targets.ends.indptr[row] : targets.ends.indptr[row + 1]].tolist()
        if not trained.issuperset(ends):
            trained.update(ends)
            returned.append(int(unit[row]))
    return returned
