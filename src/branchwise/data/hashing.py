"""Texts as 64-bit hashes, which is all that a model keeps of them. A change here is a change of the model format."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np

from branchwise.data.corpus import Corpus
from branchwise.support.digests import hash_64
from branchwise.support.spelling import fold_spelling, word_pattern

WORDING_VERSION = 2  # version 1 took a combining mark for a gap between words, and so lost the vowels of Indic scripts

_WORD_WITHOUT_MARKS = re.compile(r"\w+")


def wording(text: str, version: int = WORDING_VERSION) -> str:
    """The same for texts that differ only in case, punctuation or word order."""
    text = fold_spelling(text)
    word = _WORD_WITHOUT_MARKS if version == 1 or text.isascii() else _word_with_marks()
    return " ".join(sorted(word.findall(text))) or text


def text_hashes(texts: Sequence[str], seed: int, version: int = WORDING_VERSION) -> np.ndarray:
    return np.array([hash_64(f"{seed}:text:{wording(text, version)}") for text in texts], dtype=np.uint64)


def row_hashes(corpus: Corpus, seed: int, version: int = WORDING_VERSION) -> np.ndarray:
    """Shape (2, rows): of each row's text, and of its group. A row without a group has its text's twice."""
    hashes = np.tile(text_hashes(corpus.texts, seed, version), (2, 1))
    for row, group in enumerate(corpus.groups):
        if group.strip():
            hashes[1, row] = hash_64(f"{seed}:group:{fold_spelling(group)}")
    return hashes


@cache
def _word_with_marks() -> re.Pattern[str]:
    return re.compile(word_pattern())
