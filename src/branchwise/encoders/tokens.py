"""Texts to token ids."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

_FILE = "tokenizer.json"
_CHUNK = 2048
_CHARACTERS_PER_TOKEN = 50  # far above any real text's, so cutting there only spares the tokenizer's time


class TokenReader:
    """A tokenizer that keeps the first `max_len` tokens. With `framed`, it adds the encoder's start and end marks."""

    def __init__(self, tokenizer: Tokenizer, max_len: int, *, framed: bool) -> None:
        self.tokenizer, self.max_len, self.framed = tokenizer, max_len, framed
        tokenizer.no_padding()
        tokenizer.enable_truncation(max_len)

    @classmethod
    def load(cls, folder: Path, max_len: int, *, framed: bool) -> "TokenReader":
        return cls(Tokenizer.from_file(str(folder / _FILE)), max_len, framed=framed)

    def with_max_len(self, max_len: int) -> "TokenReader":
        return TokenReader(Tokenizer.from_str(self.tokenizer.to_str()), max_len, framed=self.framed)

    def save(self, folder: Path) -> None:
        (folder / _FILE).write_text(self.tokenizer.to_str(), encoding="utf-8")

    def ids(self, texts: Sequence[str]) -> list[np.ndarray]:
        """At least one token for every text."""
        tokens: list[np.ndarray] = []
        for start in range(0, len(texts), _CHUNK):
            chunk = [text[: self.max_len * _CHARACTERS_PER_TOKEN] for text in texts[start : start + _CHUNK]]
            encodings = self.tokenizer.encode_batch_fast(chunk, add_special_tokens=self.framed)
            tokens += [np.array(encoding.ids or [0], dtype=np.int32) for encoding in encodings]
        return tokens

    def characters_read(self, texts: Sequence[str]) -> list[int]:
        """How far into each text the tokens reach."""
        encodings = self.tokenizer.encode_batch(list(texts), add_special_tokens=self.framed)
        return [max((end for _, end in encoding.offsets), default=0) for encoding in encodings]

    def drop_tokens(self, ids: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
        """Without a random share of the tokens. Never without all of the text, or the marks around it."""
        keep = rng.random(len(ids)) >= share
        if self.framed:
            keep[[0, -1]] = True
        return ids[keep] if keep.sum() > 2 * self.framed else ids


def batches_by_length(tokens: Sequence[np.ndarray], size: int) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Row numbers, ids and mask."""
    order = np.argsort([len(ids) for ids in tokens], kind="stable")
    for start in range(0, len(order), size):
        rows = order[start : start + size]
        yield rows, *pad_tokens([tokens[row] for row in rows])


def pad_tokens(tokens: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Ids, and a mask that is true at real tokens. Shapes: (rows, longest)."""
    lengths = np.array([len(ids) for ids in tokens])
    mask = np.arange(lengths.max()) < lengths[:, None]
    ids = np.zeros(mask.shape, dtype=np.int64)
    ids[mask] = np.concatenate(tokens)
    return ids, mask
