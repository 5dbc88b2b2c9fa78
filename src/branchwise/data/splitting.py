"""The one split of the rows into training, validation and proof rows."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from branchwise.data.corpus import Corpus
from branchwise.data.hashing import WORDING_VERSION, row_hashes
from branchwise.data.seen_rows import SeenRows
from branchwise.labels.space import Targets

_VALIDATION_SCORES = 1 << 26  # rows times nodes held at once
_ROWS_FOR_VALIDATION = 100
_ROWS_FOR_PROOF = 2000
_VALID_ROWS_FOR_PROOF = 400
_AMPLE_ERRORS, _FEWEST_ERRORS = 200, 10  # that the held-out rows would have at the rate to be proved
_EXTRA_PROOF_SHARE = 0.08  # training on that many fewer rows costs under a point of accuracy
_LARGEST_PROOF_SHARE = 0.3


@dataclass(frozen=True)
class Split:
    """Row numbers in `corpus`. Validation rows stop training and calibrate, and proof rows only test error rates.

    Both are in hash order, so that their first rows are a fair sample. Rows with one text or group stay together, and
    are not independent: `representative` marks the one that speaks for each such set as a text never seen.
    `random_rows` are instead like the rows of the next file, where common texts come again. None of them trains.
    `returned` counts the validation rows that train after all, because their class had no other row.
    """

    corpus: Corpus
    training: np.ndarray
    validation: np.ndarray
    proof: np.ndarray
    validation_share: float
    proof_share: float
    representative: np.ndarray
    random_rows: np.ndarray
    seen: SeenRows
    returned: int = 0

    @property
    def scored_validation(self) -> np.ndarray:
        """In a large tree, the first validation rows are enough."""
        assert self.corpus.space
        return self.validation[: max(200, _VALIDATION_SCORES // len(self.corpus.space.tree))]


class _Sets(NamedTuple):
    """Per row: the number of the set that it must stay with, that set's position in [0, 1), and its two hashes."""

    number: np.ndarray
    position: np.ndarray
    hashes: np.ndarray

    def sharing_with(self, rows: np.ndarray) -> np.ndarray:
        return np.isin(self.number, self.number[rows])

    def in_order(self, marked: np.ndarray) -> np.ndarray:
        return np.flatnonzero(marked)[np.argsort(self.position[marked], kind="stable")]

    def pick_one_of_each(self, among: np.ndarray, seed: int) -> np.ndarray:
        order, marked = np.random.default_rng(seed).permutation(len(among)), np.zeros(len(among), dtype=bool)
        order = order[among[order]]
        marked[order[np.unique(self.number[order], return_index=True)[1]]] = True
        return marked


def split_rows(
    corpus: Corpus,
    earlier: SeenRows,
    valid_rows: int = 0,
    *,
    max_error: float | None = None,
    validate: bool = True,
    as_released: bool = False,
) -> Split:
    """Split by a hash, under the seed of the `earlier` rows. Nothing that trained an earlier model is held out.

    When `valid_rows` is given, the last so many rows supply both held-out parts. `as_released` gives the training rows
    of saved progress in format 1.
    """
    version = 1 if as_released else WORDING_VERSION
    sets, fair = _find_sets(corpus, earlier.seed, version), corpus.can_prove | as_released
    trained_before, returned = sets.sharing_with(earlier.contains(earlier.trained_on, corpus)), 0
    usable = fair & ~trained_before
    is_new_row = fair & (~trained_before | earlier.is_another_row(corpus)) if trained_before.any() else fair
    if valid_rows:
        training = np.arange(len(corpus)) < len(corpus) - valid_rows
        usable &= ~sets.sharing_with(training)
        proof_share = 0.5 if usable.sum() >= _VALID_ROWS_FOR_PROOF or (max_error and usable.any()) else 0.0
        validation_share = 1 - proof_share
        proof = usable & (sets.position < proof_share)
        validation, drawn = usable & ~proof, is_new_row & ~training
    else:
        validation_share, proof_share = _choose_shares(int(fair.sum()), max_error, validate)
        # The parts lie at opposite ends, so that the smaller shares of a larger data set take no former training row.
        proof, validation = usable & (sets.position < proof_share), usable & (sets.position >= 1 - validation_share)
        last_rows = _last_rows_of_classes(corpus.targets, ~sets.sharing_with(proof | validation), validation)
        validation, returned = validation & ~sets.sharing_with(last_rows), len(np.unique(sets.number[last_rows]))
        training = ~sets.sharing_with(proof | validation)
        if len(corpus) and not training.any():  # a few huge groups, all drawn as proof rows
            training, proof = ~training, training
        chances = np.random.default_rng([earlier.seed, 1]).random(len(corpus))
        drawn = is_new_row & (chances < (validation_share + proof_share) * bool(proof_share))
    drawn &= ~(training & as_released)
    representative = sets.pick_one_of_each(proof | validation, earlier.seed)
    random_rows = _find_random_rows(sets, representative, drawn)
    training[random_rows] = False
    seen = _add_to_seen(earlier, sets, version, trained_on=training, validated_on=validation, proved_on=proof)
    held_out = sets.in_order(validation), sets.in_order(proof), validation_share, proof_share
    return Split(
        corpus, np.flatnonzero(training), *held_out, representative, random_rows, seen.with_repeats_of(corpus), returned
    )


def split_new_rows(corpus: Corpus, earlier: SeenRows, left_out: np.ndarray, proof_share: float) -> Split:
    """Only validation and proof rows. One that is `left_out` may yet be a new row with a common text."""
    sets = _find_sets(corpus, earlier.seed)
    proof, validation = ~left_out & (sets.position < proof_share), ~left_out & (sets.position >= proof_share)
    representative = sets.pick_one_of_each(~left_out, earlier.seed)
    random_rows = _find_random_rows(sets, representative, ~left_out | earlier.is_another_row(corpus))
    seen = _add_to_seen(earlier, sets, WORDING_VERSION, validated_on=validation, proved_on=proof).with_repeats_of(
        corpus
    )
    held_out = sets.in_order(validation), sets.in_order(proof), 1 - proof_share, proof_share
    return Split(corpus, np.arange(0), *held_out, representative, random_rows, seen)


def split_into_folds(corpus: Corpus, count: int) -> list[np.ndarray]:
    """Row numbers in up to `count` parts, each in hash order."""
    sets = _find_sets(corpus, 0)
    part = np.unique(sets.position, return_inverse=True)[1] % count
    return [sets.in_order(part == number) for number in np.unique(part)]


def split_positions(corpus: Corpus, seed: int, version: int = WORDING_VERSION) -> np.ndarray:
    """Shape (rows,), in [0, 1): proof rows have the lowest, and validation rows the highest."""
    return _find_sets(corpus, seed, version).position


def _choose_shares(rows: int, max_error: float | None, validate: bool) -> tuple[float, float]:
    share = min(0.1, max(0.05, 200 / max(rows, 1)), 5000 / max(rows, 1))
    validation, proof = share * (validate and rows >= _ROWS_FOR_VALIDATION), share * (rows >= _ROWS_FOR_PROOF)
    if max_error and rows * _LARGEST_PROOF_SHARE * max_error >= _FEWEST_ERRORS / 2:
        ample, fewest = (errors / max_error / rows - validation for errors in (_AMPLE_ERRORS, _FEWEST_ERRORS))
        proof = min(max(proof, fewest, min(ample, proof + _EXTRA_PROOF_SHARE)), _LARGEST_PROOF_SHARE)
    return validation, proof


def _find_sets(corpus: Corpus, seed: int, version: int = WORDING_VERSION) -> _Sets:
    hashes = row_hashes(corpus, seed, version)
    keys, links = np.unique(hashes, return_inverse=True)
    graph = sparse.coo_array((np.ones(len(corpus)), tuple(links)), shape=(len(keys), len(keys)))
    count, set_of_key = connected_components(graph, directed=False)
    number, lowest = set_of_key[links[0]], np.full(count, np.iinfo(np.uint64).max, dtype=np.uint64)
    np.minimum.at(lowest, number, hashes[1])
    return _Sets(number, (lowest[number] & np.uint64(0xFFFFFFFF)) / 2**32, hashes)  # the minimum skews only high bits


def _find_random_rows(sets: _Sets, representative: np.ndarray, drawn: np.ndarray) -> np.ndarray:
    """The rows of a repeated text are `drawn` one by one. A text of one row, or a group, is held out as a whole."""
    _, text, rows = np.unique(sets.hashes[0], return_inverse=True, return_counts=True)
    repeated = (rows[text] > 1) & (sets.hashes[0] == sets.hashes[1])
    return np.flatnonzero(np.where(repeated, drawn, representative))


def _add_to_seen(earlier: SeenRows, sets: _Sets, version: int, **rows: np.ndarray) -> SeenRows:
    changes: dict[str, Any] = {"wording_versions": tuple(sorted({version, *earlier.wording_versions}))}
    for name, marked in rows.items():
        before = getattr(earlier, name)
        changes[name] = np.union1d(sets.hashes[0, :0] if before is None else before, sets.hashes[:, marked])
    return replace(earlier, **changes)


def _last_rows_of_classes(targets: Targets, training: np.ndarray, validation: np.ndarray) -> np.ndarray:
    """The validation rows that must train, so that each of their classes has a training row."""
    trained, last_rows = set(targets.ends[training].indices.tolist()), []
    for row in np.flatnonzero(validation):
        ends = targets.ends.indices[targets.ends.indptr[row] : targets.ends.indptr[row + 1]].tolist()
        if not trained.issuperset(ends):
            trained.update(ends)
            last_rows.append(row)
    return np.array(last_rows, dtype=int)
