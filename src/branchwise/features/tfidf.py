"""Sublinear TF-IDF, with each kind of n-gram scaled to a length of its own."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from scipy import sparse

from branchwise.features.ngrams import JoinedTexts, Ngrams

_LENGTHS = {"words": 1.0, "characters": 1.0, "ends": 0.45, "shapes": 0.45}
_CHARACTER_SIZES = (3, 4, 5)
# Model format 1 does not store them.
_FORMAT_1_LENGTHS = {"words": 1.0, "characters": 1.0, "ends": 0.45, "shapes": 0.45}
_FORMAT_1_CHARACTER_SIZES = (3, 4, 5)
_SHORT_TEXT = 300  # characters; in longer texts the words say enough
_CHARACTERS_AT_ONCE = 1 << 20
_ROW_MIX = np.uint64(0xD6E8FEB86659FD93)


@dataclass(frozen=True)
class _Block:
    vocabulary: np.ndarray  # sorted hashes
    idf: np.ndarray
    length: float  # of each text's vector

    def counts(self, grams: Ngrams, rows: int) -> sparse.csr_array:
        """Shape (rows, vocabulary)."""
        if not len(self.vocabulary):
            return sparse.csr_array((rows, 0), dtype=np.float32)
        order = np.argsort(grams.hashes)  # sorted keys are found far faster, and leave each row's columns sorted
        hashes = grams.hashes[order]
        columns = np.searchsorted(self.vocabulary, hashes).astype(np.int32)
        known = self.vocabulary.take(columns, mode="clip") == hashes
        cells = (np.ones(known.sum(), dtype=np.float32), (grams.rows[order[known]], columns[known]))
        return sparse.csr_array(cells, shape=(rows, len(self.vocabulary)))

    def vectors(self, grams: Ngrams, rows: int) -> sparse.csr_array:
        matrix = self.counts(grams, rows)
        values = (1 + np.log(matrix.data)) * self.idf[matrix.indices]
        row = np.repeat(np.arange(rows), np.diff(matrix.indptr))
        matrix.data = self.length * values / np.sqrt(np.bincount(row, values * values), dtype=np.float32)[row]
        return matrix


@dataclass(frozen=True)
class Tfidf:
    blocks: dict[str, _Block]  # by the method of JoinedTexts that gives their n-grams
    character_sizes: tuple[int, ...]

    @classmethod
    def fit(cls, texts: Sequence[str], characters: bool, form: bool = False) -> "Tfidf":
        """With `form`, also the ends of the texts and the shapes of their words."""
        blocks = {}
        for kind in compress(_LENGTHS, (True, characters, form, form)):
            # Each hash once for every row that has it.
            once = []
            for chunk in _chunks(texts):
                rows, hashes = getattr(JoinedTexts(chunk, _CHARACTER_SIZES), kind)()
                once.append(hashes[np.unique(hashes + rows.astype(np.uint64) * _ROW_MIX, return_index=True)[1]])
            vocabulary, rows_with = np.unique(np.concatenate(once), return_counts=True)
            blocks[kind] = _Block(
                vocabulary, (1 + np.log((1 + len(texts)) / (1 + rows_with))).astype(np.float32), _LENGTHS[kind]
            )
        return cls(blocks, _CHARACTER_SIZES)

    def extend(self, newer: "Tfidf") -> tuple["Tfidf", np.ndarray]:
        """With the n-grams of `later` too, and the column there of each column here. Known ones keep their idf."""
        blocks, columns, first = {}, [], 0
        for kind, new in newer.blocks.items():
            old = self.blocks[kind]
            vocabulary, sources = np.unique(np.concatenate([old.vocabulary, new.vocabulary]), return_index=True)
            rarer = old.idf.max(initial=0) - new.idf.max(initial=0)  # a new n-gram was in none of the earlier rows
            blocks[kind] = _Block(vocabulary, np.concatenate([old.idf, new.idf + max(rarer, 0)])[sources], old.length)
            columns.append(first + np.searchsorted(vocabulary, old.vocabulary))
            first += len(vocabulary)
        return replace(self, blocks=blocks), np.concatenate(columns)

    def reweight(self, factors: np.ndarray) -> "Tfidf":
        """Shape of factors: (width,). An n-gram whose factor is 0 is left out."""
        parts = np.split(factors, np.cumsum([len(block.idf) for block in self.blocks.values()])[:-1])
        pairs = zip(self.blocks.items(), parts, strict=True)
        blocks = {
            kind: _Block(block.vocabulary[part > 0], (block.idf * part)[part > 0], block.length)
            for (kind, block), part in pairs
        }
        return replace(self, blocks=blocks)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Tfidf":
        blocks = {
            kind: _Block(
                arrays[f"{kind}.vocabulary"], arrays[f"{kind}.idf"], float(arrays.get(f"{kind}.length", length))
            )
            for kind, length in _FORMAT_1_LENGTHS.items()
            if f"{kind}.idf" in arrays
        }
        return cls(blocks, tuple(map(int, arrays.get("character_sizes", _FORMAT_1_CHARACTER_SIZES))))

    def arrays(self) -> dict[str, np.ndarray]:
        values = {f"{kind}.{name}": value for kind, block in self.blocks.items() for name, value in vars(block).items()}
        return {name: np.asarray(value) for name, value in (values | {"character_sizes": self.character_sizes}).items()}

    @property
    def width(self) -> int:
        return sum(len(block.idf) for block in self.blocks.values())

    def vectors(self, texts: Sequence[str]) -> sparse.csr_array:
        """Shape (rows, width)."""
        parts = []
        for chunk in _chunks(texts):
            joined = JoinedTexts(chunk, self.character_sizes)
            blocks = [block.vectors(getattr(joined, kind)(), len(chunk)) for kind, block in self.blocks.items()]
            parts.append(sparse.hstack(blocks, format="csr"))
        return sparse.vstack(parts, format="csr")


def are_short(texts: Sequence[str]) -> bool:
    return bool(np.mean([len(text) for text in texts]) < _SHORT_TEXT)


def _chunks(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    part = np.cumsum([len(text) for text in texts], dtype=np.int64) // _CHARACTERS_AT_ONCE
    cuts = (np.flatnonzero(np.diff(part)) + 1).tolist()
    return (texts[start:stop] for start, stop in zip([0, *cuts], [*cuts, len(texts)], strict=True))
