"""What a model remembers of the rows behind it, so that they never pass for new ones. It keeps hashes, not texts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from branchwise.data.corpus import Corpus
from branchwise.data.hashed_labels import NO_LABELS, HashedLabels
from branchwise.data.hashing import WORDING_VERSION, row_hashes, text_hashes
from branchwise.labels.taxonomy import Label

_HASH_SETS = ("trained_on", "validated_on", "proved_on")


@dataclass(frozen=True, eq=False)
class SeenRows:
    """The hashes of the texts and groups of the training, validation and proof rows, of this model and those before it.

    None means that the model does not say. `repeats` has how each text that filled several rows was labelled.
    """

    seed: int
    trained_on: np.ndarray | None = None
    validated_on: np.ndarray | None = None
    proved_on: np.ndarray | None = None
    wording_versions: tuple[int, ...] = (WORDING_VERSION,)
    repeats: HashedLabels = NO_LABELS

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], seed: int) -> "SeenRows":
        versions = tuple(map(int, arrays.get("wording_versions", [1])))
        repeats = HashedLabels.from_arrays(arrays, "repeats") if "repeats.hashes" in arrays else NO_LABELS
        trained_on, validated_on, proved_on = map(arrays.get, _HASH_SETS)
        return cls(seed, trained_on, validated_on, proved_on, versions, repeats)

    def arrays(self) -> dict[str, np.ndarray]:
        known = {name: hashes for name in _HASH_SETS if (hashes := getattr(self, name)) is not None}
        return known | {"wording_versions": np.array(self.wording_versions)} | self.repeats.arrays("repeats")

    def contains(self, known: np.ndarray | None, corpus: Corpus) -> np.ndarray:
        """Shape (rows,): whether the row's text or group is among the `known` hashes."""
        if known is None or not len(known):
            return np.zeros(len(corpus), dtype=bool)
        hashes = np.vstack([row_hashes(corpus, self.seed, version) for version in self.wording_versions])
        return np.isin(hashes, known).sum(axis=0) > 0

    def labels_of(self, texts: Sequence[str]) -> dict[int, Counter[Label]]:
        """For the repeated texts among these, by their position."""
        return self.repeats.look_up(text_hashes(texts, self.seed)) if len(self.repeats) else {}

    def is_another_row(self, corpus: Corpus) -> np.ndarray:
        """Shape (rows,): whether the text has this label more often than the model knows of, so that the row is new."""
        keys = list(zip(text_hashes(corpus.texts, self.seed).tolist(), corpus.labels, strict=True))
        known, is_new = self.repeats.to_counts(), np.ones(len(corpus), dtype=bool)
        counted = {text_hash for text_hash, _ in known}
        for key, _ in Counter(keys).most_common():
            if key[0] not in counted:  # it filled one row, whose label was not kept
                known[key] = 1
                counted.add(key[0])
        for row, key in enumerate(keys):
            is_new[row], known[key] = known[key] <= 0, known[key] - 1
        return is_new

    def with_repeats_of(self, corpus: Corpus) -> "SeenRows":
        """The corpus may hold the rows that were counted before, so the larger of two counts is kept."""
        corpus = corpus.subset(np.flatnonzero(corpus.is_real))
        hashes = text_hashes(corpus.texts, self.seed).tolist()
        counts = self.repeats.to_counts() | Counter(zip(hashes, corpus.labels, strict=True))
        totals = Counter[int]()
        for (text_hash, _), rows in counts.items():
            totals[text_hash] += rows
        return replace(
            self, repeats=HashedLabels.from_counts({key: n for key, n in counts.items() if totals[key[0]] > 1})
        )
