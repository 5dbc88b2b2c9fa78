"""Finding the labelled rows that are most like a text."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from branchwise.features.tfidf import Tfidf
from branchwise.labels.taxonomy import Label

_CHARACTERS = 300  # of each text; they bound the time of a search
_VOCABULARY_ROWS = 30_000
_RECENT = 200  # rows added one by one, before they join the index by feature
_LEAST = 0.1


class SimilarRows:
    """Texts are numbered in the order in which they were added. `upcoming` are those that may be added."""

    def __init__(self, examples: Sequence[tuple[str, Label]], upcoming: Sequence[str]) -> None:
        self.texts, self.labels = [text for text, _ in examples], list[Label | None](label for _, label in examples)
        sample = [text for part in (self.texts, upcoming) for text in part[:: 1 + len(part) // _VOCABULARY_ROWS]]
        self._tfidf = Tfidf.fit([text[:_CHARACTERS] for text in sample] or [""], characters=True)
        self._indexes = [self._vectors(self.texts).T.tocsr()] if self.texts else []
        self._recent = sparse.csr_array((0, self._tfidf.width), dtype=np.float32)

    def add(self, text: str, label: Label) -> int:
        self.texts.append(text)
        self.labels.append(label)
        self._recent = sparse.vstack([self._recent, self._vectors([text])], format="csr")
        if self._recent.shape[0] == _RECENT:
            self._indexes.append(self._recent.T.tocsr())
            self._recent = self._recent[:0]
        return len(self.texts) - 1

    def remove(self, number: int) -> None:
        self.labels[number] = None

    def nearest(self, text: str, count: int) -> list[tuple[str, Label]]:
        query = self._vectors([text])
        parts = [query.data @ index[query.indices] for index in self._indexes]
        nearness = np.concatenate([*parts, self._recent @ query.toarray()[0]])
        close = np.flatnonzero(nearness > _LEAST)
        matches: list[tuple[str, Label]] = []
        for number in close[np.argsort(-nearness[close])]:
            if (label := self.labels[number]) and (self.texts[number], label) not in matches:
                matches.append((self.texts[number], label))
            if len(matches) == count:
                break
        return matches

    def _vectors(self, texts: Sequence[str]) -> sparse.csr_array:
        return self._tfidf.vectors([text[:_CHARACTERS] for text in texts])
