"""The choice between an English encoder and a multilingual one."""

import re
from collections.abc import Sequence
from typing import Any

from branchwise.encoders.pretrained import fetch_tokenizer
from branchwise.support.errors import Unavailable, quote
from branchwise.support.option_names import spell_pair
from branchwise.support.progress import log

ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_SAMPLED_ROWS, _SAMPLED_CHARACTERS = 1000, 500
_LETTERS = re.compile(r"[^\W\d_]+")
_PLAINLY_ENGLISH = 1.2  # pieces per word
_FOREIGN = 1.55  # English product titles reach 1.35, and French starts at 1.7
_UNKNOWN_SHARE = 0.03
_MULTILINGUAL_VOCABULARY = 100_000  # tokens; such a vocabulary cuts the languages that it knows into many pieces too


def choose_encoder(texts: Sequence[str]) -> str:
    """A vocabulary cuts the languages that it knows into fewer pieces, whatever their script."""
    words = _sample_words(texts)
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


def warn_of_foreign_language(tokenizer: Any, texts: Sequence[str], setting: str) -> None:
    """`setting` is the one that named the tokenizer's encoder."""
    pieces = _pieces(tokenizer, words := _sample_words(texts))
    unreadable = pieces.count(tokenizer.unk_token_id) > _UNKNOWN_SHARE * len(pieces)
    if unreadable or (len(pieces) > _FOREIGN * len(words) and len(tokenizer) < _MULTILINGUAL_VOCABULARY):
        log.warning(
            "%s does not seem to know the language of these texts: its vocabulary misses or cuts up many of their "
            "words. Try a multilingual one: %s",
            *(quote(tokenizer.name_or_path, 200), spell_pair("settings", setting, MULTILINGUAL_ENCODER)),
        )


def _sample_words(texts: Sequence[str]) -> list[str]:
    sample = " ".join(text[:_SAMPLED_CHARACTERS] for text in texts[:: max(1, len(texts) // _SAMPLED_ROWS)])
    return _LETTERS.findall(sample.lower())


def _pieces(tokenizer: Any, words: list[str]) -> list[int]:
    return tokenizer(" ".join(words), add_special_tokens=False, verbose=False)["input_ids"]
