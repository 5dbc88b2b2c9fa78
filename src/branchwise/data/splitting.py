"""The one split of the rows into training, validation and proof rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from branchwise.data.corpus import Corpus
from branchwise.labels.space import Targets
from branchwise.support.digests import hash_64
from branchwise.support.spelling import fold_spelling, wording

_VALIDATION_SCORES = 1 << 26  # rows times nodes held at once
_ROWS_FOR_VALIDATION = 100
_ROWS_FOR_PROOF = 2000
_VALID_ROWS_FOR_PROOF = 400


@dataclass(frozen=True)
class Split:
    """Row numbers. Validation rows stop training and calibrate, and proof rows are kept unseen.

    The held-out parts are in hash order, so that their first rows are a fair sample. `representative` marks one
    row of each set that stays together: such rows are not independent, so evidence counts the set once.
    `trained_on` holds hashes of the texts and groups of the training rows, here and in every split before this one.
    """

    corpus: Corpus
    training: np.ndarray
    validation: np.ndarray
    proof: np.ndarray
    validation_share: float
    proof_share: float
    representative: np.ndarray
    seed: int
    trained_on: np.ndarray | None = None

    @property
    def scored_validation(self) -> np.ndarray:
        """In a large tree, the first validation rows are enough."""
        assert self.corpus.space
        return self.validation[: max(200, _VALIDATION_SCORES // len(self.corpus.space.tree))]


def split_rows(corpus: Corpus, seed: int, valid_rows: int = 0, trained_on: np.ndarray | None = None) -> Split:
    """Split by a seeded hash. When `valid_rows` is given, the last so many rows supply both held-out parts.

    Such a row that shares its text or group with a training row is in no part. Nothing that an earlier split
    `trained_on` is held out.
    """
    unit, position, keys = _find_units(corpus, seed)
    rows, earlier = len(corpus), keys[0, :0] if trained_on is None else trained_on
    unseen = ~np.isin(unit, unit[np.isin(keys, earlier).any(axis=0)])
    if valid_rows:
        training = np.arange(rows) < rows - valid_rows
        usable = unseen & ~np.isin(unit, unit[training])
        proof_share = 0.5 if usable.sum() >= _VALID_ROWS_FOR_PROOF else 0.0
        validation_share = 1 - proof_share
        proof = usable & (position < proof_share)
        validation = usable & ~proof
    else:
        share = min(0.1, max(0.05, 200 / rows), 5000 / rows)
        proof_share = share if rows >= _ROWS_FOR_PROOF else 0.0
        validation_share = share if rows >= _ROWS_FOR_VALIDATION else 0.0
        # The parts lie at opposite ends, so that the smaller shares of a larger data set take no former training row.
        proof, validation = unseen & (position < proof_share), unseen & (position >= 1 - validation_share)
        validation &= ~np.isin(unit, _units_with_last_rows(unit, corpus.targets, ~proof & ~validation, validation))
        training = ~proof & ~validation
        if not training.any():  # a few huge groups, all drawn as proof rows
            training, proof = proof, training
    parts = np.flatnonzero(training), _in_order(validation, position), _in_order(proof, position)
    return Split(
        corpus,
        *parts,
        validation_share,
        proof_share,
        _one_of_each(unit, seed),
        seed,
        np.union1d(earlier, keys[:, training]),
    )


def halve_rows(corpus: Corpus, seed: int) -> Split:
    """Only validation and proof rows."""
    unit, position, _ = _find_units(corpus, seed)
    validation, proof = _in_order(position >= 0.5, position), _in_order(position < 0.5, position)
    return Split(corpus, validation[:0], validation, proof, 0.5, 0.5, _one_of_each(unit, seed), seed)


def split_into_folds(corpus: Corpus, count: int) -> list[np.ndarray]:
    """Row numbers in up to `count` parts, each in hash order."""
    _, position, _ = _find_units(corpus, 0)
    part = np.unique(position, return_inverse=True)[1] % count
    return [_in_order(part == number, position) for number in np.unique(part)]


def text_hashes(texts: Sequence[str], seed: int) -> np.ndarray:
    return np.array([_hash("text", wording(text), seed) for text in texts], dtype=np.uint64)


def _find_units(corpus: Corpus, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Per row: the number of the set that it must stay with, that set's place in [0, 1), and its two hashes."""
    by_text = text_hashes(corpus.texts, seed)
    by_group = by_text.copy()
    for row, group in enumerate(corpus.groups):
        if group.strip():
            by_group[row] = _hash("group", fold_spelling(group), seed)
    hashes = np.stack([by_text, by_group])
    keys, links = np.unique(hashes, return_inverse=True)
    graph = sparse.coo_array((np.ones(len(corpus)), tuple(links)), shape=(len(keys), len(keys)))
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
    return hash_64(f"{seed}:{kind}:{key}")


def _units_with_last_rows(
    unit: np.ndarray, targets: Targets, training: np.ndarray, validation: np.ndarray
) -> list[int]:
    """The validation units that must go back, so that each of their classes has a training row."""
    trained = set(targets.ends[training].indices.tolist())
    returned = []
    for row in np.flatnonzero(validation):
        ends = targets.ends.indices[targets.ends.indptr[row] : targets.ends.indptr[row + 1]].tolist()
        if not trained.issuperset(ends):
            trained.update(ends)
            returned.append(int(unit[row]))
    return returned
