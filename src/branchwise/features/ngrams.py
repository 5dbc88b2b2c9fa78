"""Word and character n-grams as 64-bit hashes, computed for many texts at once.

Saved models hold these hashes, so a change to them is a change of the model format.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from branchwise.support.spelling import as_typed

_BASE = 0x9E3779B97F4A7C15  # odd, so that it has an inverse modulo 2^64
_PAIR = np.uint64(0xC2B2AE3D27D4EB4F)
_SPACE = ord(" ")

_IN_WORD = np.ones(1 << 16, dtype=bool)  # by code point; everything past the table is part of a word
_IN_WORD[:0xC0] = [chr(code).isalnum() for code in range(0xC0)]
_IN_WORD[0x2000:0x2070] = _IN_WORD[0x3000:0x3005] = _IN_WORD[0x3008:0x3020] = False  # punctuation
_UNSPACED = np.zeros(1 << 16, dtype=bool)  # scripts without spaces between words, and emoji past the table
_UNSPACED[0x0E00:0x1100] = _UNSPACED[0x1780:0x1800] = _UNSPACED[0x3040:] = True
_PAST_TWO = re.compile(r"(.)(?=\1\1)")  # what a run of one character has beyond two


class Ngrams(NamedTuple):
    """One entry per occurrence."""

    rows: np.ndarray
    hashes: np.ndarray


class _Shapes(dict[int, str]):
    """For `str.translate`: one mark each for capitals, other letters and digits."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        return self.setdefault(
            code,
            "u" if character.isupper() else "l" if character.isalpha() else "0" if character.isdigit() else character,
        )


_SHAPES = _Shapes()


class JoinedTexts:
    """Texts laid end to end with a space on each side, so that any stretch's hash is a difference of two sums."""

    def __init__(self, texts: Sequence[str], character_sizes: Sequence[int] = ()) -> None:
        self._texts, self._character_sizes = list(map(as_typed, texts)), character_sizes
        spaced = [f" {' '.join(text.casefold().split())} " for text in self._texts]
        self.codes = np.frombuffer("".join(spaced).encode("utf-32-le"), dtype=np.uint32)
        self.row = np.repeat(np.arange(len(texts), dtype=np.int32), [len(text) for text in spaced])
        powers, self._inverses = (
            np.cumprod(np.full(len(self.codes), base, dtype=np.uint64)) for base in (_BASE, pow(_BASE, -1, 2**64))
        )
        self._sums = np.cumulative_sum((self.codes + 1) * powers, include_initial=True)

    def words(self) -> Ngrams:
        """Words and pairs of words. In a script without spaces, every character is a word."""
        return _with_pairs(self._single_words())

    def ends(self) -> Ngrams:
        """The first and last word and pair of words, where titles have their brand and their kind of thing."""
        words, pieces = self._single_words(), []
        for rows, hashes in (words, _pairs(words)):
            changes = np.diff(rows, prepend=-1, append=-1) != 0
            pieces += [
                Ngrams(rows[changes[:-1]], hashes[changes[:-1]]),
                Ngrams(rows[changes[1:]], ~hashes[changes[1:]]),
            ]
        return _concatenate(pieces)

    def shapes(self) -> Ngrams:
        """The words' capitals, digits and punctuation, alone and in pairs. They tell who wrote a title."""
        shaped = JoinedTexts([f"^ {_PAST_TWO.sub('', text.translate(_SHAPES))} $" for text in self._texts])
        spaces = np.flatnonzero(shaped.codes == _SPACE)
        apart = np.diff(spaces) > 1
        return _with_pairs(shaped._grams(spaces[:-1][apart] + 1, spaces[1:][apart]))

    def characters(self) -> Ngrams:
        """Every run of `character_sizes` characters, from 3 up, with no space inside it."""
        solid, pieces = self.codes != _SPACE, []
        unbroken = np.ones(max(0, len(solid) - 1), dtype=bool)
        for size in range(3, max(self._character_sizes) + 1):
            unbroken = unbroken[:-1] & solid[size - 2 : -1]
            starts = np.flatnonzero(unbroken & (size in self._character_sizes))
            pieces.append(self._grams(starts, starts + size))
        return _concatenate(pieces)

    def _single_words(self) -> Ngrams:
        in_word, alone = _IN_WORD.take(self.codes, mode="clip"), _UNSPACED.take(self.codes, mode="clip")
        border = ~in_word | alone
        starts = np.flatnonzero(in_word[1:] & (border[:-1] | alone[1:])) + 1
        ends = np.flatnonzero(in_word[:-1] & (border[1:] | alone[:-1])) + 1
        return self._grams(starts, ends)

    def _grams(self, starts: np.ndarray, ends: np.ndarray) -> Ngrams:
        return Ngrams(self.row[starts], (self._sums[ends] - self._sums[starts]) * self._inverses[starts])


def _pairs(words: Ngrams) -> Ngrams:
    rows, hashes = words
    paired = rows[:-1] == rows[1:]
    return Ngrams(rows[1:][paired], (hashes[:-1] * _PAIR + hashes[1:])[paired])


def _with_pairs(words: Ngrams) -> Ngrams:
    return _concatenate([words, _pairs(words)])


def _concatenate(parts: Sequence[Ngrams]) -> Ngrams:
    return Ngrams(*map(np.concatenate, zip(*parts, strict=True)))
