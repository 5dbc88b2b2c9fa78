"""Labels by the hash of a text: the form in which a model keeps its index, and how repeated texts were labelled."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from branchwise.labels.taxonomy import Label, NodePath, deepest


@dataclass(frozen=True, eq=False)
class HashedLabels:
    """Entry n says that `counts[n]` rows with the hash `hashes[n]` had the label `labels[numbers[n]]`."""

    hashes: np.ndarray  # sorted
    numbers: np.ndarray
    counts: np.ndarray
    labels: list[Label]

    @classmethod
    def from_counts(cls, counts: Mapping[tuple[int, Label], int]) -> "HashedLabels":
        labels: dict[Label, int] = {}
        numbers = np.array([labels.setdefault(label, len(labels)) for _, label in counts], dtype=np.uint32)
        hashes = np.array([text_hash for text_hash, _ in counts], dtype=np.uint64)
        order = np.argsort(hashes, kind="stable")
        return cls(hashes[order], numbers[order], np.array(list(counts.values()), np.uint32)[order], list(labels))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], name: str) -> "HashedLabels":
        labels = [tuple(map(tuple, label)) for label in json.loads(arrays[f"{name}.labels"].tobytes())]
        return cls(arrays[f"{name}.hashes"], arrays[f"{name}.numbers"], arrays[f"{name}.counts"], labels)

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        labels = np.frombuffer(json.dumps(self.labels).encode(), dtype=np.uint8)
        return {f"{name}.{key}": array for key, array in (vars(self) | {"labels": labels}).items()}

    def __len__(self) -> int:
        return len(self.hashes)

    def to_counts(self) -> Counter[tuple[int, Label]]:
        keys = zip(self.hashes.tolist(), map(self.labels.__getitem__, self.numbers.tolist()), strict=True)
        counts = Counter[tuple[int, Label]]()
        for key, rows in zip(keys, self.counts.tolist(), strict=True):
            counts[key] += rows
        return counts

    def look_up(self, hashes: np.ndarray) -> dict[int, Counter[Label]]:
        """The labels of those hashes that are here, by their position."""
        if not len(self):
            return {}
        starts = np.searchsorted(self.hashes, hashes)
        positions = np.flatnonzero(self.hashes.take(starts, mode="clip") == hashes)
        stops, labels = (
            np.searchsorted(self.hashes, hashes[positions], side="right"),
            defaultdict[int, Counter[Label]](Counter),
        )
        for position, start, stop in zip(positions.tolist(), starts[positions].tolist(), stops.tolist(), strict=True):
            for entry in range(start, stop):
                labels[position][self.labels[self.numbers[entry]]] += int(self.counts[entry])
        return dict(labels)

    def rename(self, paths: Mapping[NodePath, NodePath]) -> "HashedLabels":
        return replace(self, labels=[deepest(paths.get(path, path) for path in label) for label in self.labels])


NO_LABELS = HashedLabels.from_counts({})
