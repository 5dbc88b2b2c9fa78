"""The choice between an English encoder and a multilingual one."""

import re
from collections.abc import Sequence
from typing import Any

from branchwise.encoders.pretrained import fetch_tokenizer
from branchwise.encoders.tokens import MULTILINGUAL_ENCODER
from branchwise.support.errors import Unavailable

ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

_SAMPLED_ROWS, _SAMPLED_CHARACTERS = 1000, 500
_LETTERS = re.compile(r"[^\W\d_]+")
_PLAINLY_ENGLISH = 1.2  # pieces per word
_UNKNOWN_SHARE = 0.03


def choose_encoder(texts: Sequence[str]) -> str:
    """A vocabulary cuts the languages that it knows into fewer pieces, whatever their script."""
    sample = " ".join(text[:_SAMPLED_CHARACTERS] for text in texts[:: max(1, len(texts) // _SAMPLED_ROWS)])
    words = _LETTERS.findall(sample.lower())
    english = fetch_tokenizer(ENGLISH_ENCODER, "encoder")
    pieces = _pieces(english, words)
    unreadable = pieces.count(english.unk_token_id) > _UNKNOWN_SHARE * len(pieces)
    if not unreadable and len(pieces) <= _PLAINLY_ENGLISH * len(words):
        return ENGLISH_ENCODER
    try:
        multilingual = fetch_tokenizer(MULTILINGUAL_ENCODER, "encoder")
    except Unavailable:
        return ENGLISH_ENCODER
    fewer = len(_pieces(multilingual, words)) < len(pieces)
    return MULTILINGUAL_ENCODER if unreadable or fewer else ENGLISH_ENCODER


def _pieces(tokenizer: Any, words: list[str]) -> list[int]:
    return tokenizer(" ".join(words), add_special_tokens=False, verbose=False)["input_ids"]
